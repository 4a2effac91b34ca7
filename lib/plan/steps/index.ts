import { formatKey, kindOf, NAMESPACE, type ObjectKey } from '../../kubernetes/objects/identity';
import type { Inventory } from '../../model/inventory';
import type { Step } from '../../model/step';
import { groupBy, unique } from '../../support/collections';
import { crdDirections } from '../crd/direction';
import { distinctDeclarations } from '../decide/duplicates';
import type { Facts } from '../input';
import type { Scope } from '../scope';
import { declaredStep, skippedStep, type StepContext, undeclaredStep } from './step';

/** One step for each object that is declared, or that the inventory lists. */
export function decideSteps(
  { cluster, ownership, declarations, addons, observed, mode, removals }: Facts,
  { previous, selection, covers }: Scope,
): { decided: Step[]; context: StepContext } {
  const distinct = [...distinctDeclarations(declarations)];
  const wanted = distinct.filter(([, { declaration }]) => declaration.skip === undefined);
  const byKind = groupBy(
    wanted.map(([, { declaration }]) => declaration.object),
    kindOf,
  );
  const context: StepContext = {
    cluster,
    ownership,
    declaredOfKind: (kind) => byKind.get(kind) ?? [],
    isPlanned: covers,
    crdDirection: crdDirections(declarations, cluster, ownership, removals.isRollback),
    platform: ownership.platform.name,
    consumer: mode.consumer,
    secrets: new Map(Object.entries(observed.secrets)),
  };
  const declared = wanted
    .filter(([key]) => selection.hasObject(key))
    .map(([key, one]) => declaredStep(key, selection.narrowed(key, one), context));

  const wantedKeys = new Set(wanted.map(([key]) => key));
  const undeclared = listedKeys(previous)
    .filter((key) => !wantedKeys.has(key) && covers(key))
    .flatMap((key) => undeclaredStep(key, previous.objects[key], addons, context) ?? []);

  const pruned = new Set(undeclared.map(({ key }) => key));
  const skipped = distinct
    .filter(
      ([key, { declaration }]) => !wantedKeys.has(key) && !pruned.has(key) && selection.hasAddon(declaration.addon),
    )
    .map(([key, { declaration }]) => skippedStep(key, declaration, context));
  return { decided: [...declared, ...skipped, ...undeclared], context };
}

/** What the inventory says that we manage or have labelled. */
function listedKeys({ objects, labels }: Inventory): ObjectKey[] {
  return unique([
    ...Object.entries(objects)
      .filter(([, { flags }]) => !flags.includes('released'))
      .map(([key]) => key),
    ...Object.keys(labels).map((name) => formatKey({ kind: NAMESPACE, name })),
  ]);
}
