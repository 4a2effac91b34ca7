import { fieldManagers } from '../../cluster/marks';
import type { LiveObject } from '../../cluster/snapshot';
import { CRD, kindOf, NAMESPACE } from '../../kubernetes/identity';
import {
  at,
  fieldsAt,
  filterEntries,
  isEmpty,
  type KubeObject,
  mapValues,
  omit,
  withValueAt,
} from '../../kubernetes/object';
import { hasReference } from '../../kubernetes/reference';
import type { LabelChanges, Manage } from '../decide/decision';
import type { Declaration } from '../declaration';
import { labelsHeldAlone } from '../diff/removals';
import type { PlanMode } from '../plan';
import type { Precondition, Preserved, Write } from '../step';
import { cededFields, withoutCededFields } from './ceded-fields';
import { contestedFields, staysForced } from './forcing';
import { withMarks } from './marks';

/** The server's own, which it would put back anyway. */
const SERVER_KEYS = ['kubernetes.io/metadata.name', 'deployment.kubernetes.io/revision'];

export interface WriteContext {
  readonly platform: string;
  readonly consumer: PlanMode['consumer'];
}

/** The write for an object in our care. */
export function managedWrite(
  declaration: Declaration,
  { action, entry, labels }: Manage,
  live: LiveObject | undefined,
  { platform, consumer }: WriteContext,
): Write {
  const removedLabels = labels?.dropped ?? [];
  const isAdopted = entry.origin === 'adopted';
  const keptLabels = live && isAdopted ? omit(labelsHeldAlone(live), removedLabels) : undefined;
  const marked = withEncodedData(withMarks(declaration, entry, platform, keptLabels));
  const isForcedForGood = consumer === 'terraform' && staysForced(entry);
  if (!live) {
    const precondition = { expects: 'absent' } as const;
    return {
      method: 'apply',
      isNeeded: true,
      body: marked,
      force: isForcedForGood,
      forcedFields: [],
      ceded: [],
      removedLabels,
      precondition,
    };
  }

  const kind = kindOf(marked);
  const isFrozen = entry.flags.has('as-it-stands') || declaration.handling.writeOnce === true;
  const body = withoutCededFields(marked, declaration.object, live);
  const managers = fieldManagers(platform);
  // Secrets are never compared, so they are always sent.
  const isNeeded = !isFrozen && (action !== 'unchanged' || kind === 'Secret');
  const forcedFields = isNeeded
    ? contestedFields(body, live, consumer === 'kubectl' ? managers.yaml : managers.objects)
    : [];
  const force = consumer === 'terraform' ? isForcedForGood : forcedFields.length > 0;
  const isPrecious = kind === CRD || entry.flags.has('yielding') || entry.flags.has('retained');
  return {
    method: isFrozen ? 'none' : kind === NAMESPACE ? 'merge' : 'apply',
    isNeeded,
    body,
    force,
    forcedFields: force ? forcedFields : [],
    ceded: cededFields(declaration.object, live).map((path) => ({ path, declared: at(declaration.object, ...path) })),
    removedLabels,
    preserved: kind === NAMESPACE || isAdopted ? preservedIn(live, removedLabels) : undefined,
    precondition: preconditionOn(live, isPrecious),
  };
}

/** The write that sets and removes our labels on someone else's namespace. */
export function labelWrite(live: LiveObject, { ours, dropped }: LabelChanges): Write {
  return {
    method: 'merge',
    isNeeded: dropped.length > 0 || Object.entries(ours).some(([key, value]) => live.metadata.labels?.[key] !== value),
    body: { apiVersion: live.apiVersion, kind: live.kind, metadata: { name: live.metadata.name, labels: ours } },
    force: false,
    forcedFields: [],
    ceded: [],
    removedLabels: dropped,
    preserved: preservedIn(live, dropped),
    precondition: preconditionOn(live, true),
  };
}

/** @param mustBeUnmodified Fail if anyone has changed the object since it was inspected, not only if they replaced it. */
export function preconditionOn(
  { metadata: { uid, resourceVersion } }: LiveObject,
  mustBeUnmodified: boolean,
): Precondition {
  return mustBeUnmodified ? { expects: 'unmodified', uid, resourceVersion } : { expects: 'same-object', uid };
}

function preservedIn(live: LiveObject, removedLabels: readonly string[]): Preserved {
  const maps = live.kind === 'ConfigMap' ? ['data', 'binaryData'].filter((map) => map in live) : [];
  return {
    labels: omit(live.metadata.labels, [...SERVER_KEYS, ...removedLabels]),
    annotations: omit(live.metadata.annotations, SERVER_KEYS),
    maps: Object.fromEntries(maps.map((map) => [map, fieldsAt(live, map)])),
  };
}

/**
 * Server-side apply does not track stringData, so a key that is dropped from it would stay in the Secret. A value that
 * only Terraform knows is left there, for Terraform to encode.
 */
function withEncodedData(object: KubeObject): KubeObject {
  if (kindOf(object) !== 'Secret' || object.stringData === undefined) return object;
  const texts = mapValues(fieldsAt(object, 'stringData'), String);
  const unknown = filterEntries(texts, (_, text) => hasReference(text));
  const encoded = mapValues(omit(texts, Object.keys(unknown)), (text) => Buffer.from(text).toString('base64'));
  const secret = { ...object, data: { ...fieldsAt(object, 'data'), ...encoded } };
  return withValueAt(secret, ['stringData'], isEmpty(unknown) ? undefined : unknown);
}
