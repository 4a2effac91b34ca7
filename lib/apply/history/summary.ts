import type { History } from '../../cluster/history/read';
import type { PlatformIdentity } from '../../model/inventory';
import type { Basis, ExecutablePlan } from '../../model/operation';
import type { Revision, RevisionAddon } from '../../model/revision';
import { isManagedStep } from '../../model/step';
import { addonChangesOf, removedAddonsOf } from '../../plan/addon-change';
import { versionAfter } from '../../plan/addon-versions';
import { groupBy, lookUp } from '../../support/collections';
import { formatTime } from '../../support/text';
import type { Change } from './changes';

interface Occasion extends Pick<Revision, 'command' | 'target' | 'keep' | 'user' | 'commit'> {
  readonly platform: PlatformIdentity;
}

/** The next revision, as `history` lists it while its run is under way. */
export function summaryOf(
  { basis, notes, givenUp }: ExecutablePlan,
  changes: readonly Change[],
  { revisions, lastNumber }: History,
  { platform, command, target, keep, user, commit }: Occasion,
): Revision {
  // A take-over that was cut short has listed some already.
  const listed = revisions.flatMap(({ inherited = [] }) => inherited);
  const inherited = notes?.inherited?.filter(
    ({ release, revision, time }) =>
      !listed.some((one) => one.release === release && one.revision === revision && one.time === time),
  );
  const id = basis?.plan.platform.id ?? platform.id ?? basis?.plan.previousInventory.id;
  const count = (fate: Change['fate']): number => changes.filter((change) => change.fate === fate).length;
  return {
    revision: lastNumber + (inherited?.length ?? 0) + 1,
    time: formatTime(new Date()),
    user,
    commit,
    command,
    only: basis?.mode.addons,
    ...notes,
    inherited: inherited?.length ? inherited : undefined,
    result: 'unfinished',
    id,
    target,
    keep,
    previous: revisions.findLast((one) => one.result === 'succeeded' && (!one.id || !id || one.id === id))?.revision,
    addons: basis ? addonsIn(basis) : (givenUp?.addons ?? []).map((name) => ({ name, change: command })),
    counts: { created: count('created'), changed: count('changed'), deleted: count('deleted') },
    isDestructive: changes.some(({ isDestructive }) => isDestructive),
  };
}

/** Each addon that a plan covers, with the version that it will have. */
function addonsIn({ plan }: Basis): RevisionAddon[] {
  const changes = addonChangesOf(plan);
  const stepsOf = groupBy(plan.steps.filter(isManagedStep), ({ addon }) => addon);
  return [
    ...plan.addons.map(({ name, action }) => ({
      name,
      version: versionAfter(name, stepsOf.get(name) ?? [], lookUp(plan.sources, name) ?? []),
      change: changes.get(name)?.change ?? action,
    })),
    ...removedAddonsOf(plan).map(({ name }) => ({ name, change: 'remove' })),
  ];
}
