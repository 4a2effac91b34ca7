import type { Owner } from '../cluster/owners/owners';
import { unlessUnknown } from '../cluster/snapshot/cluster';
import type { InheritedRelease } from '../constructs/contract';
import type { ObjectKey } from '../kubernetes/objects/identity';
import type { Fields, KubeObject } from '../kubernetes/objects/object';
import type { AddonSource, RollbackHook } from '../model/desired';
import { isManaged, isSameAddon } from '../model/inventory';
import { type Problem, warning } from '../model/problem';
import type { HelmRelease } from '../model/snapshot';
import type { Provision } from '../plan/capabilities/provision';
import type { ReleaseInspection } from './inspection';
import { releaseRecordedIn } from './records/own-objects';
import { findRecords, isUninstalled, readRelease, type StoredRelease } from './records/read';
import { takeOver, type Taker } from './take-over';
import { emptyReleaseWarning } from './take-over/empty-release';

/** Where the rendering of an addon collects these. */
interface Collected {
  readonly problems: Problem[];
  readonly sources: AddonSource[];
}

/** A rollback hook as its chart renders it. */
export interface RenderedHook extends RollbackHook {
  readonly place: string;
  /** For an object that names none. */
  readonly namespace: string;
  /** It is an install or upgrade hook too. */
  readonly isShared: boolean;
}

/** All that the rendering of one addon has to do with Helm's releases. */
export class Releases {
  isTakingOver = false;
  /** Lets `brownfield eject` give the addon to Helm. */
  offered?: OfferedRelease;
  readonly rollbackHooks: RenderedHook[] = [];
  /** For each chart with a new revision. Each runs Helm, so only `apply` calls them. */
  readonly notes: (() => Promise<string>)[] = [];
  /** For each chart: what an upgrade, a rollback or a removal may create. Each runs Helm, so only `vendor` calls them. */
  readonly laterObjects: (() => Promise<{ readonly object: KubeObject; readonly namespace: string }[]>)[] = [];
  private readonly taker: Taker;
  private readonly inspection: ReleaseInspection;
  private readonly collected: Collected;

  constructor(taker: Taker, inspection: ReleaseInspection, collected: Collected) {
    this.taker = taker;
    this.inspection = inspection;
    this.collected = collected;
  }

  /** The plan is written as files, for another program to apply. */
  get isEmitted(): boolean {
    return this.taker.isEmitted;
  }

  /** As `AddonContext.takeOverRelease`. */
  async takeOver(release: HelmRelease, onlyIfBegun: boolean): Promise<InheritedRelease | undefined> {
    const outcome = await takeOver({ ...this.taker, ...release, onlyIfBegun }, this.inspection);
    this.collected.problems.push(...outcome.problems);
    this.isTakingOver ||= outcome.release !== undefined;
    return outcome.release;
  }

  /** Helm's newest record of a release, also one that was taken over. Undefined if there is none, or it cannot be read. */
  async recorded(release: HelmRelease): Promise<StoredRelease | undefined> {
    const { list } = this.inspection.source;
    if (!list) return undefined;
    return unlessUnknown(async () => {
      const newest = (await findRecords(release, list)).at(-1);
      if (!newest || isUninstalled(newest)) return undefined;
      return readRelease(newest, list);
    });
  }

  /** Whether this platform has hidden the release from Helm. */
  async isTakenOver(release: HelmRelease): Promise<boolean> {
    const { source, ownership } = this.inspection;
    const { list } = source;
    const records = list && (await unlessUnknown(() => findRecords(release, list)));
    return records?.at(-1)?.takenOverBy === ownership.platform.name;
  }

  /** The releases that the inventory lists for the addon with this id. None if that is a part of the one being rendered. */
  managedBy(addonId: string): HelmRelease[] {
    if (addonId !== this.taker.addonId) return [];
    return Object.entries(this.inspection.ownership.inventory.objects).flatMap(([key, entry]) =>
      isSameAddon(entry, this.taker) && isManaged(entry) && !entry.flags.includes('deleted')
        ? (releaseRecordedIn(key) ?? [])
        : [],
    );
  }

  /** Whether the inventory listed an object before this run. */
  hasWritten(key: ObjectKey): boolean {
    const { inventory, isInventoryMissing } = this.inspection.ownership;
    return !this.isTakingOver && (isInventoryMissing || key in inventory.objects);
  }

  noteChart(chart: Omit<Extract<AddonSource, { type: 'chart' }>, 'type'>): void {
    this.collected.sources.push({ type: 'chart', ...chart });
  }

  /** What was found by a release's record is no installation if none of the release's objects exists. */
  async unlessEmpty(found: Provision | undefined): Promise<Provision | undefined> {
    if (!found?.releaseOnRecord || found.evidence) return found;
    const empty = await emptyReleaseWarning(found.releaseOnRecord, this.inspection);
    if (empty) this.collected.problems.push(empty);
    return empty ? undefined : found;
  }
}

/** For an installation that is reused in spite of `onExisting: adopt`. */
export function notAdoptedWarnings(addon: string, product: string, owner: Owner | undefined): Problem[] {
  if (owner?.tool !== 'helm' && product !== 'helm') return [];
  return [
    warning(
      'release-not-adopted',
      `The addon ${addon} reuses a live Helm release: "onExisting: adopt" does not take one over.`,
      'To manage it from now on, set "takeOver: true" if the addon has that option. Otherwise use the helm addon: "brownfield import" writes such an entry.',
    ),
  ];
}

/** What Helm needs to manage a rendered chart. */
export interface OfferedRelease {
  /** The objects that Helm lists in a release's manifest: no hooks, and nothing from `crds/`. */
  readonly objects: readonly { readonly object: KubeObject; readonly template: string }[];
  /** The record that Helm would store for an install. It holds the user's values. */
  record(): Promise<Fields>;
}
