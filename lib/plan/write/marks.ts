import { declaredDigest, digestWithout, isFormerDigest } from '../../cluster/owners/declared-digest';
import { hasOurKeepMarks } from '../../cluster/owners/keep-marks';
import { isWithheld, withheldIn } from '../../cluster/snapshot/withheld';
import { kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { type KubeObject, type StringMap, withMetadata } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import type { Entry } from '../../model/inventory';
import {
  DIGEST_ANNOTATION,
  NO_PRUNE_ANNOTATIONS,
  ORIGIN_ANNOTATION,
  PLATFORM_LABEL,
  WRITTEN_ANNOTATION,
  writtenMark,
} from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { mismatches } from '../diff/compare';
import type { WriteContext } from './context';

/** Whether the declaration differs from the one that we last applied to this object. */
export function isRedeclared(object: KubeObject, live: LiveObject): boolean {
  const applied = live.metadata.annotations?.[DIGEST_ANNOTATION];
  if (applied === undefined || isWithheld(applied)) return false;
  const isSame = applied === digestWithout(object, live.metadata.digestOmits ?? []) || isFormerDigest(applied, object);
  return !isSame || hasChangedInput(object, live);
}

/** The digest leaves out secret inputs, so only the live values can tell. */
function hasChangedInput(object: KubeObject, live: LiveObject): boolean {
  if (kindOf(object) === 'Secret' || !holdsSecretInput(object)) return false;
  return mismatches(object, live).some((one) => holdsSecretInput(one.declared) && withheldIn(one.live) === undefined);
}

export function lacksMarks(live: LiveObject): boolean {
  return !live.metadata.labels?.[PLATFORM_LABEL] || !live.metadata.annotations?.[ORIGIN_ANNOTATION];
}

/** Why an object is written although nothing in it is seen to differ; undefined if it is not. */
export function whyWrittenAgain({ object }: Declaration, live: LiveObject): string | undefined {
  if (isUncompared(object, live)) return 'its values could not be compared, so it is written anyway';
  if (isRedeclared(object, live))
    return "the change to your config has no effect on it, so only brownfield's annotations are updated";
  const isRestored = live.metadata.fieldSets?.length === 0 && kindOf(live) !== NAMESPACE;
  return isRestored
    ? 'it has lost its managedFields, so applying only restores the record of which fields the platform owns'
    : undefined;
}

/** Whether the snapshot withholds a declared value, or the fingerprint that would show a dropped one. */
export function isUncompared(object: KubeObject, live: LiveObject): boolean {
  if (live.metadata.withheld) return true;
  if (withheldIn(live) === undefined) return false;
  return (
    isWithheld(live.metadata.annotations?.[DIGEST_ANNOTATION]) ||
    mismatches(object, live).some((one) => isWithheld(one.live))
  );
}

/** The object to send, with the marks that say it is ours. */
export function withMarks(
  object: KubeObject,
  { object: declared, handling }: Declaration,
  entry: Entry,
  { platform, consumer }: WriteContext,
  { live, keptLabels }: { readonly live?: LiveObject; readonly keptLabels?: StringMap } = {},
): KubeObject {
  const labels = { [PLATFORM_LABEL]: platform };
  const isGenerated = handling.writeOnce === true || handling.isGenerated === true;
  // Only YAML may be delivered by a tool that prunes. Elsewhere our marks would hide one that a person sets.
  const mayBePruned = consumer.prunesUnchecked || (live !== undefined && hasOurKeepMarks(live));
  const isKept =
    entry.flags.includes('retained') || entry.flags.includes('ours-until-edited') || (isGenerated && mayBePruned);
  const annotations = { ...(isKept ? NO_PRUNE_ANNOTATIONS : {}), [ORIGIN_ANNOTATION]: entry.origin };
  if (entry.flags.includes('schema-kept')) {
    return {
      apiVersion: object.apiVersion,
      kind: object.kind,
      metadata: { name: object.metadata.name, labels, annotations },
    };
  }
  return withMetadata(object, {
    labels: { ...keptLabels, ...object.metadata.labels, ...labels },
    annotations: {
      ...annotations,
      ...object.metadata.annotations,
      ...(handling.yieldToEdits ? { [WRITTEN_ANNOTATION]: writtenMark(object) } : {}),
      // The lack of a digest is what marks a generated Secret.
      ...(isGenerated ? {} : { [DIGEST_ANNOTATION]: declaredDigest(declared) }),
    },
  });
}
