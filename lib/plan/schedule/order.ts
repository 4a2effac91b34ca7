import { groupBy } from '../../collections';
import { type KindId, parseKey } from '../../kubernetes/identity';
import { API_SERVICE, podSpecPath, type Stage, stageOf, STAGES } from '../../kubernetes/kinds';
import type { Step } from '../step';

/** The group, in the inventory's place, of the inventory itself. */
export const INVENTORY_GROUP = '(inventory)';

export function isInventoryStep(step: Step): boolean {
  return step.entry?.group === INVENTORY_GROUP;
}

export function stageOfStep(step: Step): Stage {
  return isInventoryStep(step) ? 'retained' : stageOf(parseKey(step.key).kind);
}

/** Within a stage, each phase is applied and ready before the next: the inventory, then addons by their requirements. */
export function phaseOf(step: Step): number {
  const { declaration } = step;
  if (stageOfStep(step) === 'retained') return isInventoryStep(step) ? -1 : 0;
  return declaration ? declaration.depth * 1000 + (declaration.handling.order ?? 0) : 0;
}

/** Within a phase: what pods need, then pods, then what sends the API server's own requests to pods. */
function tierOf(kind: KindId): number {
  if (kind === API_SERVICE || kind.endsWith('.admissionregistration.k8s.io')) return 3;
  if (podSpecPath(kind) || kind === 'PersistentVolumeClaim' || kind === 'Ingress.networking.k8s.io') return 2;
  return kind.endsWith('RoleBinding.rbac.authorization.k8s.io') || kind === 'Secret' ? 1 : 0;
}

/** Sorts by stage, phase, addon and tier, and otherwise keeps the order of declaration. */
export function inApplyOrder(steps: readonly Step[]): Step[] {
  const addons = new Map([...groupBy(steps, (step) => step.addon).keys()].map((name, index) => [name, index]));
  const ranked = steps.map((step) => ({
    step,
    rank: [
      STAGES.indexOf(stageOfStep(step)),
      phaseOf(step),
      addons.get(step.addon) ?? 0,
      tierOf(parseKey(step.key).kind),
    ],
  }));
  const compare = (left: number[], right: number[]): number =>
    left.reduce((gap, part, index) => gap || part - (right[index] ?? 0), 0);
  return ranked.sort((left, right) => compare(left.rank, right.rank)).map(({ step }) => step);
}

/** Steps of one stage in batches. Those of a batch do not depend on each other. */
export function wavesOf<Member extends Step>(steps: readonly Member[]): Member[][] {
  const waves = groupBy(steps, (step) => phaseOf(step) * 10 + tierOf(parseKey(step.key).kind));
  return [...waves].sort(([left], [right]) => left - right).map(([, wave]) => wave);
}
