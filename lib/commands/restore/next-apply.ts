import type { StoredRevision } from '../../cluster/history/head';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { formatPath } from '../../kubernetes/objects/field-path';
import { keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { at, type FieldPath, type KubeObject, sameJson, withValueAt } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { Declaration } from '../../model/declaration';
import { type Desired, wantedIn } from '../../model/desired';
import type { Inventory } from '../../model/inventory';
import { appliedAs, type Plan } from '../../model/plan';
import { isError } from '../../model/problem';
import { isChange, type Step } from '../../model/step';
import { listShownPaths } from '../../plan/diff/difference';
import { planDesired } from '../../render/flow';
import { groupBy } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import type { Revisions } from './revisions';

/** An object as it will be once it is restored. */
export interface Upcoming {
  readonly key: ObjectKey;
  readonly object: KubeObject;
  /** The one that it is or was listed under. */
  readonly addon?: string;
}

/**
 * For people: what the next `apply` does to each object, if the config is the one that was last applied.
 * @param source The cluster as it will be.
 * @param inventory As it is now.
 */
export async function nextApplyOf(
  objects: readonly Upcoming[],
  revisions: Revisions,
  source: ClusterSource,
  inventory: Inventory,
): Promise<Map<ObjectKey, string>> {
  const lastApplyOf = ({ addon = '' }: Upcoming): StoredRevision | undefined =>
    withLastConfig(addon, revisions.newestFirst, inventory);
  const said = new Map<ObjectKey, string>();
  for (const [stored, group] of groupBy(objects, lastApplyOf)) {
    const describe = await describerFor(stored, group, revisions, source);
    for (const one of group) said.set(one.key, describe(one));
  }
  return said;
}

/**
 * The revision that declares an addon as the last applied config does. After a rollback or a destroy, that is still the last
 * apply. But an apply that ends a rollback and changes nothing stores no revision: its config is what the rollback went to.
 */
export function withLastConfig(
  addon: string,
  newestFirst: readonly StoredRevision[],
  { rollback }: Pick<Inventory, 'rollback'>,
): StoredRevision | undefined {
  const runs = newestFirst.filter(
    ({ command, only }) => ['apply', 'rollback', 'destroy'].includes(command) && (only?.includes(addon) ?? true),
  );
  const [last] = runs;
  // One that was killed may not have recorded itself in the inventory.
  const hasEnded = last?.command === 'rollback' && last.result !== 'unfinished' && !rollback;
  return hasEnded ? last : runs.find(({ command }) => command === 'apply');
}

async function describerFor(
  stored: StoredRevision | undefined,
  objects: readonly Upcoming[],
  revisions: Revisions,
  source: ClusterSource,
): Promise<(one: Upcoming) => string> {
  if (!stored) return () => unknown('no revision of an apply is left');
  const { desired, target, only, revision } = await revisions.open(stored);
  if (!desired) return () => unknown(`revision ${revision} cannot be read`);
  let plan: Plan;
  try {
    ({ plan } = await planDesired(asRenderedAgain(desired, objects), source, appliedAs(target, only)));
  } catch (cause) {
    if (!BrownfieldError.is(cause)) throw cause;
    return () => unknown(`revision ${revision} cannot be planned: ${cause.fault.replace(/\.$/, '')}`);
  }
  return ({ key, object, addon }) => {
    const step = plan.steps.find((one) => one.key === key);
    const declaration = wantedIn(desired).find((one) => keyOf(one.object) === key);
    const isIncomplete = plan.problems.some((one) => one.code === 'revision-incomplete' && one.addon === addon);
    if (isIncomplete && !declaration) return unknown(`a part of revision ${revision} cannot be read`);
    if (!step) return 'The next apply leaves it as it is. A config that declares it takes it back.';
    const kept = declaration && step.action !== 'blocked' ? keptIn(declaration, object).map(formatPath) : [];
    if (kept.length === 0) return `The next apply ${describeStep(step)}.`;
    const keeps = `keeps what its chart generated in ${listOf(kept, 3)}`;
    return `The next apply ${step.differences?.length ? `${describeStep(step)}. It ${keeps}` : keeps}. Any other text there follows the config.`;
  };
}

function unknown(why: string): string {
  return `What the next apply does to it is unknown, because ${why}. Run "brownfield plan" first.`;
}

/** A chart takes what it generates from the live object, and a stored declaration has what was live then. */
function asRenderedAgain(desired: Desired, objects: readonly Upcoming[]): Desired {
  const byKey = new Map(objects.map(({ key, object }) => [key, object]));
  const again = (declaration: Declaration): Declaration => {
    const live = byKey.get(keyOf(declaration.object));
    if (!live) return declaration;
    const object = keptIn(declaration, live).reduce(
      (rest, path) => withValueAt(rest, path, at(live, ...path)),
      withEncodedData(declaration.object),
    );
    return { ...declaration, object };
  };
  return {
    ...desired,
    addons: desired.addons.map((one) => ({ ...one, declarations: one.declarations.map(again) })),
    removals: { ...desired.removals, isRollback: false },
    rollback: undefined,
  };
}

/** The generated fields in which the live object differs from its declaration. */
function keptIn(
  { object, handling: { generatedKeys = [], generated = [] } }: Declaration,
  live: KubeObject,
): FieldPath[] {
  const declared = withEncodedData(object);
  return [...generatedKeys.map((key) => ['data', key]), ...generated.map(({ path }) => path)].filter((path) => {
    const [then, now] = [at(declared, ...path), at(live, ...path)];
    return then !== undefined && now !== undefined && !sameJson(then, now);
  });
}

function describeStep(step: Step): string {
  const { action, reason, differences = [] } = step;
  const refusal = step.problems?.find(isError);
  if (refusal)
    return `is blocked [${refusal.code}]: ${action === 'blocked' ? reason : refusal.message.replace(/\.$/, '')}`;
  if (action === 'blocked') return `is blocked: ${reason}`;
  if (action === 'delete') return 'deletes it';
  if (action === 'release') return 'leaves it as it is, and stops managing it';
  if (step.isUncompared) return 'writes the values from the config again';
  if (!isChange(step)) return 'leaves it as it is';
  if (differences.length > 0) return `overwrites ${listShownPaths(differences)} again, unless you change the config`;
  return action === 'patch'
    ? "changes the platform's labels on it again"
    : "changes only brownfield's own labels and annotations";
}
