import type { Entry } from '../../cluster/inventory';
import {
  DIGEST_ANNOTATION,
  NO_PRUNE_ANNOTATIONS,
  ORIGIN_ANNOTATION,
  PLATFORM_LABEL,
  WRITTEN_ANNOTATION,
  writtenMark,
} from '../../cluster/marks';
import type { LiveObject } from '../../cluster/snapshot';
import { digestOf } from '../../kubernetes/digest';
import { kindOf, NAMESPACE } from '../../kubernetes/identity';
import { fieldsAt, type KubeObject, type StringMap, withMetadata } from '../../kubernetes/object';
import type { Declaration } from '../declaration';

const digests = new WeakMap<KubeObject, string>();

function declaredDigest(object: KubeObject): string {
  let digest = digests.get(object);
  if (digest === undefined) {
    // Of a Secret, only the names of its keys: a hash of a weak password gives it away.
    const keys = (field: string): string[] => Object.keys(fieldsAt(object, field));
    digest = digestOf(
      kindOf(object) === 'Secret' ? { ...object, data: keys('data'), stringData: keys('stringData') } : object,
    );
    digests.set(object, digest);
  }
  return digest;
}

/** Whether the declaration differs from the one that we last applied to this object. */
export function isRedeclared(object: KubeObject, live: LiveObject): boolean {
  const applied = live.metadata.annotations?.[DIGEST_ANNOTATION];
  return applied !== undefined && applied !== declaredDigest(object);
}

export function lacksMarks(live: LiveObject): boolean {
  return !live.metadata.labels?.[PLATFORM_LABEL] || !live.metadata.annotations?.[ORIGIN_ANNOTATION];
}

/** Why an object is written although nothing in it is seen to differ; undefined if it is not. */
export function whyWrittenAgain({ object }: Declaration, live: LiveObject): string | undefined {
  if (live.metadata.withheld)
    return 'without its values the plan cannot tell whether it changed, so it is written again';
  if (isRedeclared(object, live)) return 'its declaration changed to no effect, so applying only updates our marks';
  const isRestored = live.metadata.fieldSets?.length === 0 && kindOf(live) !== NAMESPACE;
  return isRestored ? 'it has lost its managedFields, so applying only claims our fields' : undefined;
}

/** The object to send, with the marks that say it is ours. */
export function withMarks(
  object: KubeObject,
  { object: declared, handling }: Declaration,
  entry: Entry,
  platform: string,
  keptLabels?: StringMap,
): KubeObject {
  const labels = { [PLATFORM_LABEL]: platform };
  const isKept = entry.flags.has('retained') || entry.flags.has('yielding') || handling.writeOnce === true;
  const annotations = { ...(isKept ? NO_PRUNE_ANNOTATIONS : {}), [ORIGIN_ANNOTATION]: entry.origin };
  if (entry.flags.has('as-it-stands')) {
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
      // What is written once is usually random, and may be derived from a secret.
      ...(handling.writeOnce ? {} : { [DIGEST_ANNOTATION]: declaredDigest(declared) }),
    },
  });
}
