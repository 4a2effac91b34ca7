import { keyOf } from '../../kubernetes/objects/identity';
import { STAGES } from '../../kubernetes/objects/kinds';
import type { Consumer } from '../../model/consumer';
import type { Dependency } from '../../model/declaration';
import { type AddonLinks, type Entry, type Inventory, PLATFORM_ADDON_ID, recorded } from '../../model/inventory';
import type { Problem } from '../../model/problem';
import type { Schedule } from '../../model/schedule';
import { isDeleteStep, isManagedStep, isWritingStep, stageOfStep, type Step } from '../../model/step';
import { groupBy, type Table } from '../../support/collections';
import type { PlannedCluster } from '../planned-cluster';
import { deletingGraph } from './deleting';
import { deletingEdges, dependencyProblems, withEdges, writingEdges } from './dependencies';
import { earlyWritesOf } from './early-writes';
import type { Relations } from './edges';
import { Guards } from './guards';
import { writingGraph } from './writing';

interface ScheduleInput {
  readonly plannedCluster: PlannedCluster;
  /** Of the declared addons. */
  readonly links: ReadonlyMap<string, AddonLinks>;
  readonly previous: Inventory;
  readonly dependencies: readonly Dependency[];
  readonly consumer: Consumer;
}

interface Scheduled {
  readonly steps: readonly Step[];
  readonly schedule: Schedule;
  readonly problems: readonly Problem[];
}

export function scheduleSteps(steps: readonly Step[], input: ScheduleInput): Scheduled {
  const { plannedCluster, links, previous, dependencies, consumer } = input;
  const guards = new Guards(plannedCluster);
  const managed = steps.filter(isManagedStep).map(({ key, entry }) => [key, entry] as const);
  const asked = writingEdges(dependencies);
  const byKind = writingGraph(
    steps.filter(isWritingStep),
    relationsOf(Object.fromEntries(managed), links, plannedCluster, guards),
  );
  const { graph: writes, cyclic } = withEdges(byKind, asked);
  // The inventory tells how the objects were written. Where it has no links for an addon, the config may.
  const stored = new Map([...links, ...Object.entries(recorded(previous, 'links'))]);
  const reversed = deletingGraph(
    steps.filter(isDeleteStep),
    relationsOf(previous.objects, stored, plannedCluster, guards),
  );
  const { graph: deletes } = withEdges(reversed, deletingEdges(previous.dependencies));
  const { early, bypasses, problems } = earlyWritesOf(steps, guards);

  const positions = new Map([...writes.order, ...deletes.order].map((key, index) => [key, index]));
  const positionOf = ({ key }: Step): number => positions.get(key) ?? positions.size;
  const byStage = groupBy(
    steps.toSorted((left, right) => positionOf(left) - positionOf(right)),
    stageOfStep,
  );
  return {
    steps: STAGES.flatMap((stage) => byStage.get(stage) ?? []),
    schedule: { early, writes, deletes, bypasses },
    problems: [...problems, ...dependencyProblems(asked, cyclic, consumer)],
  };
}

function relationsOf(
  entries: Table<Entry>,
  links: ReadonlyMap<string, AddonLinks>,
  plannedCluster: PlannedCluster,
  guards: Guards,
): Relations {
  const operators = new Map([...links].flatMap(([addon, { serves }]) => serves.map((kind) => [kind, addon] as const)));
  return {
    links,
    guards,
    platform: Object.values(entries).find(({ addonId }) => addonId === PLATFORM_ADDON_ID)?.addon,
    definerOf: (kind) => {
      const crd = plannedCluster.knownCrdOf(kind);
      return operators.get(kind) ?? (crd && entries[keyOf(crd)]?.addon);
    },
  };
}
