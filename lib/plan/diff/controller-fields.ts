import { kindOfManager } from '../../cluster/owners/managed-fields';
import { Unknown } from '../../cluster/snapshot/cluster';
import { formatPath, isWithin, pathsMatching } from '../../kubernetes/objects/field-path';
import { CRD, type KindId, kindOf } from '../../kubernetes/objects/identity';
import { controllerFilledPaths } from '../../kubernetes/objects/normalize';
import {
  at,
  type FieldPath,
  fieldsAt,
  filterEntries,
  isList,
  type KubeObject,
  startsWithPath,
  withValueAt,
} from '../../kubernetes/objects/object';
import { parseQuantity } from '../../kubernetes/objects/quantity';
import { isCertificateBundle } from '../../kubernetes/objects/webhooks';
import type { Field } from '../../kubernetes/schemas/field-set';
import { isAtomic } from '../../kubernetes/schemas/structure';
import { isTakeOver } from '../../model/declaration';
import type { LiveObject } from '../../model/snapshot';
import { isRedeclared } from '../write/marks';
import type { FieldMismatch, Mismatch } from './compare';
import { atomicRoot, locate, type Sides } from './sides';

/** A declared field whose live value stays. */
export interface ControllerField {
  readonly field: Field;
  readonly declared: unknown;
  readonly live: unknown;
  readonly why: 'ignored' | 'controller' | 'data';
  /** Who has it, for people. */
  readonly holder?: string;
}

const REPLICAS: FieldPath = ['spec', 'replicas'];

/** Drift whose setting back would delete data. */
const PROTECTS_DATA: readonly (readonly [KindId, string, (found: Mismatch, live: LiveObject) => boolean])[] = [
  ['PersistentVolume', 'spec.persistentVolumeReclaimPolicy', ({ live }): boolean => live === 'Retain'],
  ['PersistentVolumeClaim', 'spec.resources.requests.storage', isLarger],
  ['StatefulSet.apps', 'spec.persistentVolumeClaimRetentionPolicy', ({ declared }): boolean => declared === 'Delete'],
  [
    'StatefulSet.apps',
    'spec.replicas',
    (found, live): boolean =>
      isLarger(found) && at(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled') === 'Delete',
  ],
];

function isLarger({ declared, live }: Mismatch): boolean {
  return (parseQuantity(live) ?? 0) > (parseQuantity(declared) ?? Infinity);
}

/**
 * The declared fields that are no longer ours to set.
 * @param found Where the live object differs.
 */
export function controllerFields(found: readonly FieldMismatch[], sides: Sides): ControllerField[] {
  const leftToControllers = [...ignoredFields(sides), ...unseenPlaceholders(sides), ...autoscaled(sides)];
  for (const mismatch of found) {
    const isCovered = leftToControllers.some(({ field }) => startsWithPath(mismatch.path, field.path));
    const one = isCovered ? undefined : leaveToController(mismatch, sides);
    if (one) leftToControllers.push(one);
  }
  return leftToControllers;
}

function leaveToController(found: FieldMismatch, sides: Sides): ControllerField | undefined {
  // No manager holds the order of a list's items, and leaving out the list would remove all of ours.
  if (!found.isInsideAtomic && isList(found.declared) && !isAtomic(found.declared, found.schema)) return undefined;
  const { declaration, desired, live, managers, isOurs } = sides;
  const kind = kindOf(desired);
  const isSameDeclaration = isOurs && !isRedeclared(declaration.object, live);
  // Terraform sends live values back with each update, and so comes to share a field that was taken from it.
  const holder = managers.otherHolderOf(found.id);
  const isTaken =
    !managers.isOurs(found.id) || isSameDeclaration || found.declared === '' || holder?.subresource === 'scale';
  const taker = isTaken ? holder : undefined;
  const as = (why: ControllerField['why'], path: FieldPath = found.path): ControllerField => ({
    ...locate(path, sides),
    declared: at(desired, ...path),
    why,
    holder: taker?.manager,
  });

  const filled = controllerFilledPaths(desired).find((path) => startsWithPath(found.path, path));
  // A placeholder must never replace a real bundle, whatever else has changed.
  if (filled?.at(-1) === 'caBundle' && found.live !== undefined && !isCertificateBundle(found.declared))
    return as('controller');
  // A restored object has lost its managedFields, and with them the name of whoever changed the field.
  const isOthers = taker !== undefined || (managers.isKnown && !managers.isOurs(found.id));
  if (isOthers && found.declared === '' && found.live !== undefined && found.path[0] === 'data')
    return as('controller');
  const path = formatPath(found.path);
  // A default that nobody holds is no one's change, when the field is declared for the first time.
  const isFirstDeclared = !taker && !isSameDeclaration && managers.ours.length > 0;
  if (
    isOthers &&
    !isFirstDeclared &&
    PROTECTS_DATA.some(([of, field, loses]) => of === kind && isWithin(path, field) && loses(found, live))
  )
    return as('data');
  if (filled && isSameDeclaration && locate(filled, sides).live !== undefined && (taker ?? !managers.isOurs(found.id)))
    return as('controller', filled);

  if (!taker || kindOfManager(taker) !== 'controller' || (filled && filled.at(-1) !== 'caBundle') || kind === CRD)
    return undefined;
  // On someone else's object a controller may hold every field, as the operator that made it does. On ours, "adopt" on
  // that very object takes the fields back.
  const isTheirs = taker.subresource === 'scale' || (isOurs && !isTakeOver(declaration));
  return isTheirs ? as('controller', atomicRoot(found.path, sides)) : undefined;
}

/** Scaling leaves no entry if nobody held the field, and leaving out a field that we still hold would reset it. */
function autoscaled(sides: Sides): ControllerField[] {
  const { desired, live, managers } = sides;
  const [declared, actual] = [at(desired, ...REPLICAS), at(live, ...REPLICAS)];
  if (actual === undefined || declared === actual) return [];
  const { field } = locate(REPLICAS, sides);
  const isHandedOver = managers.isOurs(field.id) === (declared === undefined);
  const autoscaler = isHandedOver && managers.isKnown ? sides.autoscaler() : undefined;
  if (autoscaler === undefined) return [];
  const manager = managers.takerOf(field.id)?.manager;
  const holder = manager ? `${autoscaler} (${manager})` : autoscaler;
  return [{ field, declared, live: actual, why: 'controller', holder }];
}

/** A snapshot has no values of a Secret, but it shows who holds each key. */
function unseenPlaceholders(sides: Sides): ControllerField[] {
  const keys = sides.live.metadata.withheld
    ? Object.keys(filterEntries(fieldsAt(sides.desired, 'data'), (_, value) => value === ''))
    : [];
  return keys.flatMap((key): ControllerField[] => {
    const { field, live } = locate(['data', key], sides);
    const taker = sides.managers.otherHolderOf(field.id);
    const isRestored = sides.live.metadata.fieldSets?.length === 0;
    return taker || isRestored ? [{ field, declared: '', live, why: 'controller', holder: taker?.manager }] : [];
  });
}

function ignoredFields(sides: Sides): ControllerField[] {
  const { declaration, desired } = sides;
  const patterns = (declaration.ignore ?? []).map((pattern) =>
    desired.kind === 'Secret' ? pattern.replace(/^stringData/, 'data') : pattern,
  );
  return patterns
    .flatMap((pattern) => pathsMatching(pattern, desired))
    .map((path) => ({ ...locate(path, sides), declared: at(desired, ...path), why: 'ignored' }));
}

/**
 * Server-side apply keeps another manager's field if we leave it out, and removes one of ours. So for that we send the
 * live value.
 * @throws Unknown
 */
export function withoutControllerFields(
  object: KubeObject,
  leftToControllers: readonly ControllerField[],
  sides: Sides,
): KubeObject {
  const { managers } = sides;
  return leftToControllers.reduce((rest, { field: { path, id, isInsideAtomic }, why }) => {
    const { live } = locate(path, sides);
    const isItem = typeof path.at(-1) === 'number';
    const mayBeOurs = managers.isKnown ? managers.isOurs(id) && !managers.otherHolderOf(id) : why === 'ignored';
    if (!mayBeOurs && !isInsideAtomic && !isItem) return withValueAt(rest, path, undefined);
    if (sides.live.metadata.withheld) throw new Unknown(`the value of ${formatPath(path)}, which "ignore" keeps`);
    return isItem && live === undefined ? rest : withValueAt(rest, path, live);
  }, object);
}
