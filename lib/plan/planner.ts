import { type Cluster, Unknown } from '../cluster/cluster';
import { reusedGroup } from '../cluster/inventory';
import type { Ownership } from '../cluster/ownership';
import { groupBy } from '../collections';
import { describeKey, formatKey, kindOf, NAMESPACE, type ObjectKey, parseKey } from '../kubernetes/identity';
import { type Fields, omit } from '../kubernetes/object';
import { meetRequirements } from './capabilities/requirements';
import { type CheckMode, checkStep } from './checks';
import { decide, type Surroundings } from './decide';
import type { AddonOutcome, Declaration } from './declaration';
import { type Distinct, distinctDeclarations } from './decide/duplicates';
import { inventoryStep } from './write/inventory-step';
import { withMarks } from './write/marks';
import { nextInventory } from './write/next-inventory';
import { inApplyOrder } from './schedule/order';
import { decideUndeclared } from './decide/prune';
import { labelsHeldAlone } from './diff/removals';
import { blocked, type Decision, type Plan, type Problem, type Step } from './step';
import { World } from './world';

export interface PlanInput {
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  readonly declarations: readonly Declaration[];
  readonly addons: readonly AddonOutcome[];
  /** What the addons found wrong. */
  readonly problems: readonly Problem[];
  /** The facts of the capabilities that addons provide. */
  readonly provided: ReadonlyMap<string, Fields>;
  readonly mode: CheckMode;
}

/** Makes every decision. Pure: the same input gives the same plan. */
export function plan({ cluster, ownership, declarations, addons, problems, provided, mode }: PlanInput): Plan {
  const distinct = [...distinctDeclarations(declarations)];
  const wanted = distinct.filter(([, { declaration }]) => declaration.skip === undefined);
  const byKind = groupBy(
    wanted.map(([, { declaration }]) => declaration.object),
    kindOf,
  );
  const surroundings: Surroundings = { cluster, ownership, declaredOfKind: (kind) => byKind.get(kind) ?? [] };

  const declared = wanted.map(([key, one]) => declaredStep(key, one, surroundings));
  const undeclared = undeclaredSteps(new Set(wanted.map(([key]) => key)), addons, surroundings);
  const pruned = new Set(undeclared.map(({ key }) => key));
  const skipped = distinct.flatMap(([key, { declaration }]): Step[] => {
    const { skip, object, addon } = declaration;
    if (skip === undefined || pruned.has(key)) return [];
    return [{ key, apiVersion: object.apiVersion, addon, declaration, action: 'skip', reason: skip }];
  });

  const world = new World(cluster, ownership, [...declared, ...undeclared], {
    expected: addons.flatMap(({ expected }) => expected),
    provided,
  });
  const withCrd = (step: Step): Step => {
    const crd = world.knownCrdOf(parseKey(step.key).kind);
    return crd ? { ...step, crd } : step;
  };
  const steps = [
    ...declared.map((step) => checkStep(withCrd(step), world, mode)),
    ...skipped,
    ...undeclared.map(withCrd),
  ];
  const inventory = nextInventory(steps, addons, ownership);
  const all = inApplyOrder([inventoryStep(inventory, surroundings), ...steps]);
  const requirements = meetRequirements(addons, world, mode);
  const blockedAddons = new Map(steps.filter(({ action }) => action === 'blocked').map((step) => [step.addon, step]));
  return {
    platform: ownership.platform,
    clusterId: cluster.snapshot.cluster.id,
    steps: all,
    addons: requirements.addons.map((addon) => {
      const cause = addon.action === 'blocked' ? undefined : blockedAddons.get(addon.name);
      return cause ? { ...addon, action: 'blocked', reason: `${describeKey(cause.key)} is blocked` } : addon;
    }),
    supplies: requirements.supplies,
    problems: distinctProblems([...problems, ...requirements.problems, ...all.flatMap((step) => step.problems ?? [])]),
    previousInventory: ownership.inventory,
    inventory,
  };
}

function declaredStep(key: ObjectKey, { declaration, clash }: Distinct, surroundings: Surroundings): Step {
  const { object, addon } = declaration;
  const { apiVersion } = object;
  try {
    const live = surroundings.cluster.get(kindOf(object), object.metadata.name, object.metadata.namespace);
    const decision = clash ?? decide(declaration, live, surroundings);
    const kept =
      live && decision.entry?.origin === 'adopted'
        ? omit(labelsHeldAlone(live), decision.labels?.dropped ?? [])
        : undefined;
    const manifest =
      decision.entry && withMarks(declaration, decision.entry, surroundings.ownership.platform.name, kept);
    return { key, apiVersion, addon, declaration, live, manifest, ...decision };
  } catch (cause) {
    return { key, apiVersion, addon, declaration, ...undecidable(key, cause) };
  }
}

function undeclaredSteps(
  declared: ReadonlySet<ObjectKey>,
  addons: readonly AddonOutcome[],
  surroundings: Surroundings,
): Step[] {
  const { objects, labels } = surroundings.ownership.inventory;
  const installed = new Set(addons.map(({ group }) => group));
  // A blocked addon rendered nothing, which does not mean that its objects are unwanted.
  const undecided = new Set(
    addons.filter(({ action }) => action === 'blocked').flatMap(({ group }) => [group, reusedGroup(group)]),
  );
  const listed = new Set([
    ...[...objects]
      .filter(([, { flags, group }]) => !flags.has('released') && !undecided.has(group))
      .map(([key]) => key),
    ...[...labels.keys()].map((name) => formatKey({ kind: NAMESPACE, name })),
  ]);
  return [...listed].flatMap((key): Step[] => {
    if (declared.has(key)) return [];
    const { kind, name, namespace } = parseKey(key);
    const addon = objects.get(key)?.group ?? 'namespaces';
    try {
      const live = surroundings.cluster.get(kind, name, namespace);
      const decision = live && decideUndeclared(key, live, surroundings, installed);
      return decision ? [{ key, apiVersion: live.apiVersion, addon, live, ...decision }] : [];
    } catch (cause) {
      return [{ key, apiVersion: '', addon, ...undecidable(key, cause) }];
    }
  });
}

function undecidable(key: ObjectKey, cause: unknown): Decision {
  if (!Unknown.is(cause)) throw cause;
  return blocked(describeKey(key), 'unknown', `nothing can be decided, because ${cause.message}`, cause.remedy);
}

function distinctProblems(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()];
}
