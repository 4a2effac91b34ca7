// With --addon, another addon may fail to render, as for want of its secrets. The plan goes on by what is installed of it.

import { CRD, describeKey, keyOf, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import { entriesOf, isManaged } from '../../model/inventory';
import { about, error, type Problem, warning } from '../../model/problem';
import { listOf } from '../../support/text';
import type { AddonInputs, RenderedAddon } from './render-addon';

const MOST_NAMED = 5;

export function installedCrdsOf(addon: string, { inventory, inspection }: AddonInputs): KubeObject[] {
  const keys = new Set(entriesOf(inventory, addon).map(([key]) => key));
  return inspection.cluster.listKnown(CRD).filter((crd) => keys.has(keyOf(crd)));
}

/** Objects move between addons, and what an addon that was left out declares is unknown. */
export function leftOutProblems(
  rendered: readonly RenderedAddon[],
  declarations: readonly Declaration[],
  { inventory, isChosen }: AddonInputs,
): Problem[] {
  const leftOut = rendered.filter(({ whyLeftOut }) => whyLeftOut !== undefined);
  if (leftOut.length === 0) return [];
  const declared = new Map(declarations.map(({ object, addon }) => [keyOf(object), addon]));
  const ownKeys = (addon: string): ObjectKey[] =>
    entriesOf(inventory, addon).flatMap(([key, entry]) =>
      isManaged(entry) && entry.order === 0 && ![NAMESPACE, CRD].includes(parseKey(key).kind) ? key : [],
    );
  const named = (keys: readonly ObjectKey[]): string => listOf(keys.map(describeKey), MOST_NAMED);
  const chosen = rendered.map(({ outcome }) => outcome.name).filter(isChosen);
  const dropped = chosen.flatMap(ownKeys).filter((key) => !declared.has(key));

  return leftOut.flatMap(({ outcome: { name }, whyLeftOut = '' }) => {
    const taken = ownKeys(name).filter((key) => chosen.includes(declared.get(key) ?? ''));
    const cause = `The addon ${name} cannot be rendered, so it is unknown whether it`;
    const remedy = `Plan again once this is fixed: ${whyLeftOut}`;
    return [
      ...(taken.length > 0 ? [error('unknown', `${cause} still declares ${named(taken)}.`, remedy)] : []),
      ...(dropped.length > 0 ? [warning('not-checked', `${cause} now declares ${named(dropped)}.`, remedy)] : []),
    ].map((problem) => about({ addon: name }, problem));
  });
}
