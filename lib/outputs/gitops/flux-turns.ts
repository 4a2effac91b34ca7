// Flux orders nothing within a Kustomization, so hooks get their own: pre-2, pre-1, addons, post-1, post-2. A chart's
// other objects never leave "addons", which would prune them if it ran before their new Kustomization.

import { type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS, runsToCompletion } from '../../kubernetes/objects/kinds';
import { FLUX_NAME } from '../../model/marks';
import type { Plan } from '../../model/plan';
import { about, type Problem, warning } from '../../model/problem';
import { isManagedStep, type ManagedStep, stageOfStep, type Step } from '../../model/step';
import { linksOf, providersAmong } from '../../plan/schedule/links';
import { groupBy } from '../../support/collections';
import { listOf } from '../../support/text';

/** Turns are negative before the stage "addons", which is 0, and positive after it. */
export interface FluxTurns {
  /** For the objects that are not in turn 0. */
  readonly byKey: ReadonlyMap<ObjectKey, number>;
  /** In order, without 0. One may be empty: it is still to prune, or is ready for the next upgrade. */
  readonly all: readonly number[];
  /** The workloads that must be ready before the first post hook. */
  readonly awaited: readonly ManagedStep[];
  readonly problems: readonly Problem[];
}

export const NO_TURNS: FluxTurns = { byKey: new Map(), all: [], awaited: [], problems: [] };

export function nameOfTurn(turn: number): string {
  return `${turn < 0 ? 'pre' : 'post'}-${Math.abs(turn)}`;
}

export function folderOfTurn(turn: number): string {
  return `2-addons-${nameOfTurn(turn)}`;
}

export function fluxTurnsOf({ steps, addons, platform }: Plan): FluxTurns {
  const ofStage = steps.filter((step) => stageOfStep(step) === 'addons');
  const byAddon = groupBy(ofStage.filter(isManagedStep), ({ addon }) => addon);
  const links = linksOf(addons);
  const isNew = (addon: string): boolean =>
    byAddon.get(addon)?.some(({ key, action }) => action === 'create' && CONTROLLERS.includes(parseKey(key).kind)) ??
    false;
  const liveTurnOf = (step: Step): number | undefined =>
    turnNamed('live' in step ? step.live?.metadata.labels?.[FLUX_NAME] : undefined, platform.name);

  const byKey = new Map<ObjectKey, number>();
  const needed = ofStage.flatMap((step) => liveTurnOf(step) ?? []);
  const awaited: ManagedStep[] = [];
  const problems: Problem[] = [];
  for (const [addon, own] of byAddon) {
    const numberOf = ({ declaration }: ManagedStep): number => declaration.handling.turn?.number ?? 0;
    const runs = own.filter((step) => numberOf(step) !== 0 && runsToCompletion(parseKey(step.key).kind));
    const isDue = runs.some(({ action }) => action === 'create');
    const first = Math.min(0, ...runs.map(numberOf));
    // "addons" would wait for the hook, and the hook for a provider that is in "addons".
    const absent = first < 0 && isDue ? providersAmong(byAddon, addon, links).filter(isNew) : [];
    if (absent.length > 0) problems.push(runsLate(addon, absent));
    const hasPostRuns = runs.some((step) => numberOf(step) > 0);

    for (const step of own) {
      const number = numberOf(step) > 0 && !hasPostRuns ? 0 : numberOf(step);
      const late = number < 0 ? Math.max(1, number - first + 1) : number - first;
      const wanted = absent.length > 0 && number !== 0 ? late : number;
      // An object that moves may be pruned on its way, so it moves only forwards, and only for a Job that needs it.
      const live = liveTurnOf(step) ?? wanted;
      const turn = isDue && !runs.includes(step) ? Math.min(live, wanted) : live;
      if (turn !== 0) byKey.set(step.key, turn);
      needed.push(-(step.declaration.handling.turn?.preUpgradeRuns ?? 0));
    }
    if (runs.some((step) => step.declaration.handling.turn?.awaitsChart === true && numberOf(step) > 0))
      awaited.push(...own.filter(({ key }) => CONTROLLERS.includes(parseKey(key).kind) && !byKey.has(key)));
  }
  const [first, last] = [Math.min, Math.max].map((end) => end(0, ...new Set([...needed, ...byKey.values()])));
  const all = Array.from({ length: (last ?? 0) - (first ?? 0) + 1 }, (_, index) => (first ?? 0) + index);
  return { byKey, all: all.filter((turn) => turn !== 0), awaited, problems };
}

function turnNamed(kustomization: string | undefined, platform: string): number | undefined {
  if (kustomization === `${platform}-addons`) return 0;
  const [, owner, phase, number] = /^(.+)-(pre|post)-(\d{1,3})$/.exec(kustomization ?? '') ?? [];
  return owner === platform ? Number(number) * (phase === 'pre' ? -1 : 1) : undefined;
}

function runsLate(addon: string, providers: readonly string[]): Problem {
  return about(
    { addon },
    warning(
      'hooks-differ',
      `Flux runs the pre hooks of ${addon} after its other objects, because they may need ${listOf(providers)}, which it installs with those.`,
      `To keep the order, deliver ${listOf(providers)} first, in a commit of its own.`,
    ),
  );
}
