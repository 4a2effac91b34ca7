import type { LockedRun } from '../../apply/run';
import { parseInventory } from '../../cluster/inventory/format';
import type { Lister } from '../../cluster/snapshot/source';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { releaseRecordKey } from '../../helm/records/own-objects';
import { withoutHookRuns } from '../../helm/rollback/declarations';
import { broughtBack, type Discarded, discardedRecords, listingAlso } from '../../helm/rollback/discarded-records';
import { withReleases } from '../../helm/rollback/releases';
import { keyOf } from '../../kubernetes/objects/identity';
import { type Declared, type Desired, type DesiredAddon, type Removals } from '../../model/desired';
import {
  EMPTY_INVENTORY,
  entriesByAddon,
  entriesOf,
  type Inventory,
  inventoryName,
  type PlatformIdentity,
} from '../../model/inventory';
import type { InheritedRevision } from '../../model/revision';
import { BrownfieldError } from '../../support/errors';
import { formatTime, listOf } from '../../support/text';
import type { PlatformHistory } from '../with-history';
import { CarriedOver } from './carried-over';
import { earlierDesired, type EarlierDesired } from './earlier-desired';
import { lostHandEdits, withHandEdits } from './hand-edits';
import { stayingRestored, withRestored } from './restored';
import { timelineAround } from './target';

/** A rollback says what it means, so what it lacks is no sign of broken input. */
const REMOVALS: Omit<Removals, 'deleteHooks' | 'disabled'> = {
  isEverything: false,
  isDestroy: false,
  isRollback: true,
  withEmptySource: [],
  emptyFiles: [],
};

interface Occasion {
  /** The target, if it is a revision of one Helm release. */
  readonly inherited?: InheritedRevision;
  /** The run that has just failed undoes itself. */
  readonly isAfterFailure: boolean;
}

/** What a rollback plans: the platform as it was at the target, for the cluster as it is now. */
export async function desiredAt(
  target: number,
  history: PlatformHistory,
  source: Inspector,
  run: LockedRun,
  { inherited, isAfterFailure }: Occasion,
): Promise<EarlierDesired & { readonly discarded: readonly Discarded[] }> {
  const { platform, revisions } = history;
  const [timeline, user, inventory] = await Promise.all([
    timelineAround(target, history, run.api),
    run.recorder.user(),
    inventoryOf(platform, source.list),
    // The plan will start with this.
    source.cover([{ kind: 'ConfigMap', namespace: platform.inventoryNamespace }]),
  ]);
  const stored = earlierDesired(timeline, inventory);
  if (!stored) {
    throw new BrownfieldError(
      `No stored revision of ${platform.name} applied a config, so there is nothing to roll back.`,
      'To put single objects back, use "brownfield restore".',
    );
  }

  const discarded = await discardedRecords(timeline.later, platform.name, source.list);
  const withRecords = { list: listingAlso(discarded, source.list), cover: source.cover.bind(source) };
  const ofReleases = await withReleases({ ...stored.desired, platform }, inventory, withRecords, inherited);
  const earlier = { desired: ofReleases, only: inherited ? [inherited.addon] : stored.only };

  const wasThroughTerraform = revisions.some((one) => one.target === 'terraform');
  const carried = new CarriedOver(timeline.later, source.list, wasThroughTerraform && run.target !== 'terraform');
  // After an earlier failure, what this run found is no state to go back to.
  const failed = isAfterFailure && timeline.later.length === 1 ? timeline.later[0] : undefined;
  const forNow = async <One extends Declared & Pick<DesiredAddon, 'rollbackHooks'>>(declared: One): Promise<One> => {
    const asLeft = await withRestored(declared.declarations, timeline, platform.name, source.list);
    const lasting = await withoutHookRuns(asLeft, declared.rollbackHooks ?? [], source.list);
    return { ...declared, declarations: await carried.into(failed ? withHandEdits(lasting, failed) : lasting) };
  };
  // Why an addon was installed then says nothing about the cluster now.
  const addons = earlier.desired.addons.map((addon) => ({
    ...addon,
    outcome: { ...addon.outcome, isOnlyDeclared: true },
  }));
  const asked = run.addons?.map((name) => formerName(name, earlier.desired, inventory));
  const only = chosenAmong(earlier, asked, inventory);
  const desired: Desired = {
    ...earlier.desired,
    platform,
    home: inventory.home,
    addons: await Promise.all(addons.map(forNow)),
    own: await forNow(earlier.desired.own),
    // Those come back hidden.
    inheritances: earlier.desired.inheritances.map((one) =>
      discarded.some(({ release }) => releaseRecordKey(release) === releaseRecordKey(one))
        ? { ...one, records: [] }
        : one,
    ),
    removals: {
      ...REMOVALS,
      disabled: broughtBack(timeline.later, inventory),
      deleteHooks: earlier.desired.removals.deleteHooks,
    },
    problems: [
      ...earlier.desired.problems,
      ...(failed ? [] : lostHandEdits(timeline.later, only)),
      ...stayingRestored(timeline, earlier.desired),
    ],
    rollback: { to: target, time: formatTime(new Date()), user, only },
  };
  return { desired, only, discarded };
}

/** If it cannot be read, the plan says so. */
async function inventoryOf({ name, inventoryNamespace }: PlatformIdentity, list: Lister): Promise<Inventory> {
  const listing = await list({ kind: 'ConfigMap', namespace: inventoryNamespace, name: inventoryName(name) });
  const [stored] = 'resources' in listing ? listing.resources : [];
  return stored ? parseInventory(stored) : EMPTY_INVENTORY;
}

/** What the target calls an addon that has been renamed since. */
function formerName(name: string, { addons }: Desired, inventory: Inventory): string {
  if (addons.some(({ outcome }) => outcome.name === name)) return name;
  const keys = new Set(entriesOf(inventory, name).map(([key]) => key));
  const isGone = ({ outcome }: DesiredAddon): boolean => !entriesByAddon(inventory).has(outcome.name);
  const former = addons
    .filter(isGone)
    .find(({ declarations }) => declarations.some(({ object }) => keys.has(keyOf(object))));
  return former?.outcome.name ?? name;
}

function chosenAmong(
  { desired, only }: EarlierDesired,
  asked: readonly string[] | undefined,
  inventory: Inventory,
): readonly string[] | undefined {
  if (!only) return asked;
  const unknown = asked?.filter((name) => !only.includes(name)) ?? [];
  if (unknown.length > 0) {
    throw new BrownfieldError(
      `No stored revision has changed ${listOf(unknown)}.`,
      `Those that can be rolled back are ${listOf(only)}.`,
    );
  }
  const exists = (name: string): boolean =>
    entriesByAddon(inventory).has(name) || desired.addons.some(({ outcome }) => outcome.name === name);
  return asked ?? only.filter(exists);
}
