import { isOfRelease } from '../../cluster/owners/inheritance';
import type { Owner } from '../../cluster/owners/owners';
import { clusterOf, Unknown } from '../../cluster/snapshot/cluster';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { redact } from '../../cluster/snapshot/redact';
import type { Lister, Listing } from '../../cluster/snapshot/source';
import { readRelease, recordsOf } from '../../helm/records/read';
import { storedChartOf } from '../../helm/records/stored-chart';
import { ejectionIn, obstacleTo } from '../../helm/take-over/obstacles';
import type { KubeObject } from '../../kubernetes/objects/object';
import { HELM_RELEASES, type HelmRelease } from '../../model/snapshot';
import { groupBy, memoized, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { byText } from '../../support/text';
import { FORGET_FIRST, importStatusOf, readContents } from '../namespace/contents';
import { withReleasedUnmarked } from '../namespace/released';

/** The command that brings something in, or why none does. */
export interface WayIn {
  readonly command?: string;
  readonly reason?: string;
  readonly remedy?: string;
}

export interface InstalledRelease extends HelmRelease, WayIn {
  readonly chart?: string;
  readonly version?: string;
  readonly revision?: number;
  readonly status?: string;
}

export interface LooseObjects extends WayIn {
  readonly namespace: string;
  /** Each as Kind/name. */
  readonly objects: readonly string[];
}

export interface ManagedObjects extends WayIn {
  readonly owner: string;
  readonly tool: string;
  readonly namespaces: readonly string[];
  readonly count: number;
}

/** What is installed in a cluster's namespaces, and by whom. */
export interface Installed {
  readonly releases: readonly InstalledRelease[];
  readonly namespaces: readonly LooseObjects[];
  readonly others: readonly ManagedObjects[];
  /** What could not be listed, with the cause. */
  readonly unread: readonly string[];
}

export async function findInstalled(inspector: Inspector): Promise<Installed> {
  const cluster = clusterOf(await inspector.cover([]));
  // Every release asks for the same lists of what might drive it.
  const listOnce = memoized((query): Promise<Listing> => inspector.list(JSON.parse(query) as Parameters<Lister>[0]));
  const list: Lister = (query) => listOnce(JSON.stringify(query));
  const { objects: listed, unread } = await readContents(cluster, list);
  const objects = await withReleasedUnmarked(listed, cluster, list);
  const { helmReleases, unread: refused } = cluster.snapshot;

  const loose: KubeObject[] = [];
  const managed: { owner: Owner; namespace: string }[] = [];
  for (const object of objects.filter((one) => !helmReleases.some((release) => isOfRelease(one, release)))) {
    const standing = importStatusOf(object, cluster);
    if (standing === 'loose') loose.push(object);
    else if (typeof standing !== 'string') managed.push({ owner: standing, namespace: namespaceOf(object) });
  }
  const releases = await Promise.all(helmReleases.map((release) => describeRelease(release, objects, list)));
  return {
    releases: releases.flat(),
    namespaces: sorted(groupBy(loose, namespaceOf)).map(([namespace, found]) => ({
      namespace,
      objects: found.map(({ kind, metadata }) => `${kind}/${metadata.name}`),
      command: `brownfield import namespace ${namespace}`,
    })),
    others: sorted(groupBy(managed, ({ owner }) => owner.name)).map(([owner, found]) => {
      const tool = found[0]?.owner.tool ?? '';
      return {
        owner,
        tool,
        namespaces: unique(found.map(({ namespace }) => namespace)).sort(),
        count: found.length,
        ...(tool === 'platform'
          ? { reason: 'a config declares them already', remedy: FORGET_FIRST }
          : { reason: 'their owner would undo any change' }),
      };
    }),
    unread: [...(refused[HELM_RELEASES] ? [`Helm's release records (${refused[HELM_RELEASES]})`] : []), ...unread],
  };
}

async function describeRelease(
  release: HelmRelease,
  objects: readonly KubeObject[],
  list: Lister,
): Promise<InstalledRelease[]> {
  const records = await recordsOf(release, list);
  const newest = records.at(-1);
  const status = newest?.object.metadata.labels?.status;
  if (!newest || status === 'uninstalled') return [];
  const facts = { ...release, revision: newest.revision, status };
  try {
    const stored = await readRelease(newest, list);
    const { name: chart, version } = storedChartOf(stored);
    const live = objects.filter((object) => isOfRelease(object, stored)).map((object) => redact(object, false));
    const obstacle = await obstacleTo(newest, live, list);
    const ejected = ejectionIn(records);
    const remedy =
      ejected && `The platform ${ejected.platform} ejected it. To take it over there again, also run: ${ejected.undo}`;
    const wayIn = obstacle
      ? { reason: obstacle.reason, remedy: obstacle.steps }
      : { command: `brownfield import helm ${release.namespace}/${release.name}`, remedy };
    return [{ ...facts, chart, version, ...wayIn }];
  } catch (error) {
    // One release that cannot be read must not hide the others.
    if (Unknown.is(error)) return [{ ...facts, reason: error.message, remedy: error.remedy }];
    if (BrownfieldError.is(error)) return [{ ...facts, reason: error.fault.replace(/\.$/, ''), remedy: error.remedy }];
    throw error;
  }
}

function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? '';
}

function sorted<Value>(groups: ReadonlyMap<string, Value>): [string, Value][] {
  return [...groups].sort(([left], [right]) => byText(left, right));
}
