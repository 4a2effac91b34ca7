import pMap from 'p-map';
import type { RunContext } from '../../apply/context';
import { DEFAULT_CONFIG } from '../../config/default-path';
import { isModule, openConfig } from '../../config/file';
import { loadFleet, type Member } from '../../config/load';
import { metadataOf } from '../../helm/chart/metadata';
import { type Newest, Publishers } from '../../helm/program/versions';
import { LockFile } from '../../sources/lock-file';
import { addressOf, partsOf } from '../../sources/remote-chart';
import { requireAsLocked } from '../../sources/resolver';
import { groupBy, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { suggest } from '../../support/text';
import { type Failure, failureOf } from '../failure';
import { chooseClusters, type FleetRequest } from '../fleet';
import type { SourceRequest } from '../source';
import { type Update, updateConfig } from './update';
import { type ChartUse, idOf, kubernetesVersionOf, usesIn } from './uses';

const CHARTS_AT_ONCE = 6;

export interface OutdatedRequest extends FleetRequest, SourceRequest {
  /** Change the config and the lock: for all addons, or for these. */
  readonly update?: true | readonly string[];
}

export interface OutdatedAddon {
  readonly name: string;
  /** In a fleet: those that have this version from one place in the config. */
  readonly clusters?: readonly string[];
  /** Null if the reference has only a digest, and cannot be pulled. */
  readonly current: string | null;
  /** The current one if there is no newer. Null if that is unknown. */
  readonly latest: string | null;
  readonly ruledOut?: Newest['ruledOut'];
  readonly updated?: true;
  readonly error?: Failure;
}

/** What `outdated --json` prints. */
export interface OutdatedReport {
  readonly version: 1;
  readonly addons: readonly OutdatedAddon[];
  /** The addons that name no chart in a repository or a registry. */
  readonly notChecked: readonly string[];
}

/** Finds the newest version of each chart, and changes the config to it if asked. */
export async function outdated(request: OutdatedRequest, context: RunContext): Promise<OutdatedReport> {
  const { file = DEFAULT_CONFIG, update } = request;
  if (update && isModule(file))
    throw new BrownfieldError(
      `--update cannot edit ${file}, which is a program.`,
      'Leave it out, and edit the versions by hand.',
    );
  const members = await loadFleet(file);
  const config = isModule(file) ? undefined : openConfig(file);
  const ofMember = new Map(members.map((member) => [member, usesIn(member, config)]));
  const chosen = chooseClusters(members, request, context);
  const listed = chosen.flatMap((member) => ofMember.get(member) ?? []);
  const uses = listed.filter((use) => typeof use !== 'string');
  const notChecked = unique(listed.filter((use) => typeof use === 'string'));
  const isAsked = (addon: string): boolean => update === undefined || update === true || update.includes(addon);
  if (update !== undefined && update !== true) requireCharts(update, uses, notChecked);

  const versions = await kubernetesVersions(uses.length > 0 ? chosen : [], request, context);
  const lock = new LockFile(members[0]?.platform.directory ?? '.');
  const publishers = new Publishers();
  const groups = [
    ...groupBy(
      uses.filter(({ addon }) => isAsked(addon)),
      idOf,
    ).values(),
  ];
  const check = async (group: ChartUse[]): Promise<{ uses: ChartUse[]; addon: OutdatedAddon }> => {
    const clusters = group.flatMap(({ cluster }) => versions.get(cluster) ?? []);
    return { uses: group, addon: await checkChart(group, clusters, publishers, lock) };
  };
  const checked = await pMap(groups, check, { concurrency: CHARTS_AT_ONCE });
  if (!update) return { version: 1, addons: checked.map(({ addon }) => addon), notChecked };

  const updates = checked.flatMap(({ uses: group, addon: { current, latest, error } }): Update[] =>
    latest === null || latest === current || error ? [] : [{ uses: group, version: latest }],
  );
  const all = [...ofMember.values()].flat().filter((use) => typeof use !== 'string');
  await updateConfig(updates, all, lock, publishers, file);
  const isUpdated = (group: ChartUse[]): boolean => updates.some((one) => one.uses === group);
  const addons = checked.map(({ uses: group, addon }) =>
    isUpdated(group) ? { ...addon, updated: true as const } : addon,
  );
  return { version: 1, addons, notChecked };
}

function requireCharts(names: readonly string[], uses: readonly ChartUse[], others: readonly string[]): void {
  const known = unique(uses.map(({ addon }) => addon));
  const name = names.find((one) => !known.includes(one));
  if (name === undefined) return;
  throw others.includes(name)
    ? new BrownfieldError(`The addon ${name} names no chart in a repository or a registry.`, 'Leave it out.')
    : new BrownfieldError(`The config has no enabled addon ${name}.`, suggest(name, known));
}

async function kubernetesVersions(
  members: readonly Member[],
  request: OutdatedRequest,
  context: RunContext,
): Promise<Map<string | undefined, string | undefined>> {
  const versionOf = async (member: Member): Promise<[string | undefined, string | undefined]> => {
    const name = member.entry?.name;
    const progress = (message: string): void => context.progress(name === undefined ? message : `${name}: ${message}`);
    return [name, await kubernetesVersionOf(member, request, { ...context, progress })];
  };
  return new Map(await pMap(members, versionOf, { concurrency: request.concurrency ?? CHARTS_AT_ONCE }));
}

async function checkChart(
  uses: readonly ChartUse[],
  kubernetes: readonly string[],
  publishers: Publishers,
  lock: LockFile,
): Promise<OutdatedAddon> {
  const [{ addon: name, remote, cluster }] = uses as [ChartUse];
  const clusters = cluster === undefined ? undefined : uses.flatMap((use) => use.cluster ?? []);
  let known: OutdatedAddon = { name, clusters, current: partsOf(remote).version ?? null, latest: null };
  try {
    const current = known.current ?? (await metadataOf((await publishers.pull(remote)).archive)).version ?? '0.0.0';
    known = { ...known, current };
    const { version = current, ruledOut } = await publishers.newest(remote, current, kubernetes);
    known = { ...known, latest: version, ruledOut };
    // Other commands take a locked chart from the cache, and would not notice.
    if (version === current && lock.get(addressOf(remote)) !== undefined)
      requireAsLocked(lock, addressOf(remote), (await publishers.pull(remote)).archive);
    return known;
  } catch (cause) {
    if (!BrownfieldError.is(cause)) throw cause;
    return { ...known, error: failureOf(cause) };
  }
}
