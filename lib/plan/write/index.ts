import { Withheld, withheldIn } from '../../cluster/snapshot/withheld';
import { formatPath } from '../../kubernetes/objects/field-path';
import { CRD, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { type KubeObject, omit, withValueAt } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { LabelChanges, Manage } from '../../model/decision';
import type { Declaration } from '../../model/declaration';
import type { Entry } from '../../model/inventory';
import { fieldManagers, KEPT_ANNOTATION, MOVES_ANNOTATION } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import type { Precondition, Write } from '../../model/step';
import type { Comparison } from '../diff/comparison';
import type { WriteContext } from './context';
import { contestedFields, staysForced } from './forcing';
import { whyWrittenAgain, withMarks } from './marks';
import { preservedIn } from './preserved';
import { movesMark } from './terraform-moves';

/** The write that creates an object. */
export function createWrite(declaration: Declaration, entry: Entry, { platform, consumer }: WriteContext): Write {
  return {
    method: 'apply',
    isNeeded: true,
    body: withMarks(withEncodedData(withoutPlaceholders(declaration.object)), declaration, entry, {
      platform,
      consumer,
    }),
    force: consumer.keepsState && staysForced(entry),
    forcedFields: [],
    leftToControllers: [],
    removedLabels: [],
    precondition: { expects: 'absent' },
  };
}

/** The write for an object that exists, and is in our care from now on. */
export function updateWrite(
  declaration: Declaration,
  { action, entry, labels }: Manage,
  live: LiveObject,
  { desired, leftToControllers, sharedLists, dropped, managers }: Comparison,
  { platform, consumer }: WriteContext,
): Write {
  const kind = kindOf(desired);
  const removedLabels = labels?.dropped ?? [];
  const isAdopted = entry.origin === 'adopted';
  // An adopted object may have had a label before we declared it, so we go on sending it.
  const keptLabels = isAdopted ? omit(managers.labelsHeldAlone(live), removedLabels) : undefined;
  const keptItems = sharedLists.flatMap(({ kept }) => kept).join(',') || undefined;
  const marked = withMarks(
    withoutPlaceholders(desired),
    declaration,
    entry,
    { platform, consumer },
    { live, keptLabels },
  );
  const moves = movesMark(desired, live, platform, consumer);
  const moved = withValueAt(marked, ['metadata', 'annotations', MOVES_ANNOTATION], moves);
  const body = withValueAt(moved, ['metadata', 'annotations', KEPT_ANNOTATION], keptItems);

  const isFrozen = entry.flags.includes('schema-kept') || declaration.handling.writeOnce === true;
  const isNeeded = !isFrozen && (action !== 'unchanged' || whyWrittenAgain(declaration, live) !== undefined);
  const names = fieldManagers(platform);
  const forcedFields = isNeeded
    ? contestedFields(body, live, consumer.hasOurFieldManager ? names.objects : names.yaml)
    : [];
  const force = consumer.keepsState ? staysForced(entry) : forcedFields.length > 0;
  const mustNotBeLost = kind === CRD || entry.flags.includes('ours-until-edited') || entry.flags.includes('retained');
  const method = kind === NAMESPACE ? 'merge' : 'apply';
  return {
    method: isFrozen ? 'none' : method,
    isNeeded,
    body,
    force,
    forcedFields: force ? forcedFields : [],
    leftToControllers: isFrozen
      ? []
      : leftToControllers.flatMap(({ field: { path }, declared, live: kept }) =>
          declared === undefined ? [] : { path, value: kept === undefined || withheldIn(kept) ? declared : kept },
        ),
    removedLabels,
    preserved:
      kind === NAMESPACE || isAdopted
        ? preservedIn(live, body, removedLabels, isFrozen ? undefined : consumer)
        : undefined,
    handover: isNeeded ? dropped.handover : undefined,
    precondition: preconditionOn(live, mustNotBeLost),
  };
}

/** The write for a hook that stays as it is. If it is being taken over, it gains our marks. */
export function markingWrite(
  declaration: Declaration,
  { action, entry }: Manage,
  live: LiveObject,
  context: WriteContext,
): Write {
  const { apiVersion, kind, metadata } = declaration.object;
  const isNeeded = action === 'adopt';
  const bare = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } };
  return {
    method: isNeeded ? 'merge' : 'none',
    isNeeded,
    body: withMarks(isNeeded ? bare : withEncodedData(declaration.object), declaration, entry, context),
    force: false,
    forcedFields: [],
    leftToControllers: [],
    removedLabels: [],
    precondition: preconditionOn(live, false),
  };
}

/** The write that sets and removes our labels on someone else's namespace. */
export function labelWrite(live: LiveObject, { ours, dropped }: LabelChanges, { consumer }: WriteContext): Write {
  const body = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name: live.metadata.name, labels: ours } };
  return {
    method: 'merge',
    isNeeded: dropped.length > 0 || Object.entries(ours).some(([key, value]) => live.metadata.labels?.[key] !== value),
    body,
    force: false,
    forcedFields: [],
    leftToControllers: [],
    removedLabels: dropped,
    preserved: preservedIn(live, body, dropped, consumer),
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

/** A placeholder must never reach a cluster, whether it came by a shared list or from an addon that read a snapshot. */
export function withoutPlaceholders(body: KubeObject): KubeObject {
  const path = withheldIn(body);
  if (path) throw new Withheld(`the value that ${formatPath(path)} must keep`);
  return body;
}
