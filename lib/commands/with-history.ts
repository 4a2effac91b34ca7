// `history`, `rollback` and `restore` work from what the cluster has stored. A config only says which platform is meant,
// so none of its addons, charts or secret inputs is loaded.

import { existsSync } from 'node:fs';
import type { RunContext } from '../apply/context';
import { type LockedRun, type RunSettings, withLock } from '../apply/run';
import type { ApiClient } from '../cluster/client/api';
import { describeHistory, findHistories, noHistory, revisionsOf } from '../cluster/history/find';
import type { StoredRevision } from '../cluster/history/head';
import { DEFAULT_CONFIG } from '../config/default-path';
import type { ConfiguredCluster } from '../config/read';
import { checkedName, platformWithoutConfig } from '../constructs/platform-root';
import { DEFAULT_INVENTORY_NAMESPACE, type PlatformIdentity } from '../model/inventory';
import { BrownfieldError } from '../support/errors';
import { listOf } from '../support/text';
import { chooseDestination, type FleetRequest } from './fleet';

export interface PlatformRequest extends FleetRequest {
  /** Where there is no config: `NAME`, or `NAMESPACE/NAME` with the namespace of its inventory. */
  readonly platform?: string;
}

/** As much of a platform as the request says. */
export interface NamedPlatform extends Partial<PlatformIdentity> {
  readonly keep?: number;
}

export interface PlatformHistory {
  readonly platform: PlatformIdentity;
  /** Oldest first. There is at least one. */
  readonly revisions: readonly StoredRevision[];
}

export async function namedBy({
  platform,
  file,
}: PlatformRequest): Promise<{ platform: NamedPlatform; clusters: readonly ConfiguredCluster[] }> {
  const clusters = [{ labels: {} }];
  if (platform !== undefined) {
    const slash = platform.indexOf('/');
    const inventoryNamespace = slash > 0 ? platform.slice(0, slash) : undefined;
    return { platform: { name: checkedName(platform.slice(slash + 1)), inventoryNamespace }, clusters };
  }
  if (file === undefined && !existsSync(DEFAULT_CONFIG)) return { platform: {}, clusters };
  // Only this needs the config's schemas, which are slow to load.
  return (await import('../config/read.js')).readClusters(file);
}

export async function locate(api: ApiClient, named: NamedPlatform): Promise<PlatformIdentity> {
  const { name, inventoryNamespace, id, fleetEntry } = named;
  if (name !== undefined && inventoryNamespace !== undefined) return { name, inventoryNamespace, id, fleetEntry };
  const found = await findHistories(api, name);
  if (name !== undefined && found.length <= 1)
    return found[0] ?? { name, inventoryNamespace: DEFAULT_INVENTORY_NAMESPACE };
  throw new BrownfieldError(
    name === undefined ? `There is no ${DEFAULT_CONFIG} in this folder.` : `Several platforms are named ${name}.`,
    `Name the platform with --platform. ${found.length > 0 ? `This cluster has revisions of ${listOf(found.map(describeHistory), 10)}.` : 'No revisions were found in this cluster.'}`,
  );
}

/** A run under the platform's lock, with its revisions as they are once that is held. */
export async function withHistory<Proposal, Result>(
  command: 'rollback' | 'restore',
  request: PlatformRequest,
  given: RunSettings,
  caller: RunContext<Proposal>,
  use: (history: PlatformHistory, run: LockedRun) => Promise<Result>,
): Promise<Result> {
  const { platform: named, clusters } = await namedBy(request);
  const { cluster, settings, context } = chooseDestination(clusters, request, given, caller);
  let platform: PlatformIdentity;
  return withLock(
    async (api) => {
      platform = await locate(api, { ...named, fleetEntry: cluster.entry });
      const newest = (await revisionsOf(api, platform)).at(-1);
      if (!newest) throw await noHistory(api, platform);
      // A config with the platform's name and without its id may be another team's.
      if (request.platform === undefined && platform.id === undefined && newest.id !== undefined) {
        throw new BrownfieldError(
          `Platform ${platform.name} in this cluster was applied from a config with the id ${newest.id}, and this config has none.`,
          `If you mean that platform, update your checkout, or pass --platform ${describeHistory(platform)}.`,
        );
      }
      platform = { ...platform, id: platform.id ?? newest.id };
      const { name, inventoryNamespace, id } = platform;
      return platformWithoutConfig(name, { inventoryNamespace, id, history: { keep: named.keep ?? newest.keep } });
    },
    command,
    settings,
    context,
    async (run) => use({ platform, revisions: await revisionsOf(run.api, platform) }, run),
  );
}
