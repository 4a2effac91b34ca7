import { at, type FieldPath, isFields, type KubeObject, sameJson } from '../../kubernetes/objects/object';
import type { Entry } from '../../model/inventory';
import type { LiveObject } from '../../model/snapshot';
import { INVENTORY_ADDON_ID } from '../../model/step';

/**
 * The fields in which a write may conflict with another field manager. Only a field whose value changes can conflict.
 * Lists count whole, since the server may treat them so.
 */
export function contestedFields(body: KubeObject, live: LiveObject, manager: string): FieldPath[] {
  const writers = live.metadata.writers ?? [];
  // An object without managedFields gets a manager for all its fields at the first apply.
  if (writers.length > 0 && writers.every((writer) => writer.manager === manager)) return [];
  return changedFields(body, live, []);
}

function changedFields(desired: unknown, live: unknown, path: FieldPath): FieldPath[] {
  // A new label or annotation is nobody's yet. Elsewhere a new key may join a map that one manager holds whole.
  if (live === undefined && path[0] === 'metadata') return [];
  if (!isFields(desired) || !isFields(live)) return sameJson(desired, live) ? [] : [path];
  return Object.keys(desired).flatMap((key) => changedFields(desired[key], at(live, key), [...path, key]));
}

/** Terraform keeps `force_conflicts` in its state, so a value that came and went would show as a change in its plan. */
export function staysForced({ origin, addonId, flags }: Entry): boolean {
  return (
    origin === 'adopted' || addonId === INVENTORY_ADDON_ID || flags.includes('forced') || flags.includes('schema-kept')
  );
}
