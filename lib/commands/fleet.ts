// What commands do with the clusters of a config. A config without "clusters" has one, and it has no entry.

import { join } from 'node:path';
import pMap from 'p-map';
import type { RunContext } from '../apply/context';
import type { RunSettings } from '../apply/run';
import type { ConfiguredCluster } from '../config/read';
import type { StringMap } from '../kubernetes/objects/object';
import { DEFAULT_OUTPUT } from '../model/default-output';
import { BrownfieldError } from '../support/errors';
import { listOf, suggest } from '../support/text';
import { describeFailure } from './failure';

const DEFAULT_CONCURRENCY = 8;

export interface FleetRequest {
  /**
   * A config, or a module that exports a Platform.
   * @default "brownfield.yaml"
   */
  readonly file?: string;
  /** These clusters of a fleet alone. */
  readonly only?: readonly string[];
  /**
   * How many clusters at once.
   * @default 8
   */
  readonly concurrency?: number;
}

/** What came of one cluster: a result, or an error that has been reported as progress. */
export interface Outcome<Result> {
  /** That of its entry. */
  readonly name?: string;
  readonly labels: StringMap;
  readonly result?: Result;
  readonly error?: string;
}

/** Does the work for each chosen cluster, a few at a time. One that fails does not stop the rest. */
export function forEachCluster<Cluster extends ConfiguredCluster, Result>(
  clusters: readonly Cluster[],
  request: FleetRequest,
  context: RunContext,
  work: (cluster: Cluster, context: RunContext) => Promise<Result>,
): Promise<Outcome<Result>[]> {
  const outcomeOf = async (cluster: Cluster): Promise<Outcome<Result>> => {
    context.signal?.throwIfAborted();
    const [name, labels] = [cluster.entry?.name, cluster.labels];
    const prefix = name === undefined ? '' : `${name}: `;
    try {
      const result = await work(cluster, { ...context, progress: (message) => context.progress(prefix + message) });
      return { name, labels, result };
    } catch (cause) {
      const error = describeFailure(cause);
      context.progress(`error: ${prefix}${error}`);
      return { name, labels, error };
    }
  };
  const { concurrency = DEFAULT_CONCURRENCY } = request;
  return pMap(chooseClusters(clusters, request, context), outcomeOf, { concurrency });
}

/** Refuses a choice or a connection that would have no effect on these clusters. */
export function chooseClusters<Cluster extends ConfiguredCluster>(
  clusters: readonly Cluster[],
  { only }: FleetRequest,
  { connection }: RunContext,
): readonly Cluster[] {
  const names = namesOf(clusters);
  if (names.length === 0) {
    if (!only) return clusters;
    throw new BrownfieldError(
      '--only chooses among the clusters of a fleet, and this config has none.',
      'Leave it out.',
    );
  }
  if (connection.context !== undefined) {
    throw new BrownfieldError(
      "A fleet names each cluster's context itself.",
      'Choose clusters with --only instead of --context.',
    );
  }
  const unknown = only?.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new BrownfieldError(`The fleet has no cluster ${unknown}.`, suggest(unknown, names));
  const chosen = clusters.filter(({ entry }) => !only || only.some((name) => name === entry?.name));
  if (connection.kubeconfig !== undefined) checkKubeconfigIsUsed(chosen);
  return chosen;
}

/** The one cluster that is to be changed, with the settings and the context fitted to it. */
export function chooseDestination<Cluster extends ConfiguredCluster, Proposal>(
  clusters: readonly Cluster[],
  request: FleetRequest,
  settings: RunSettings,
  context: RunContext<Proposal>,
): Fitted<Cluster, Proposal> {
  const [cluster, ...others] = chooseClusters(clusters, request, context);
  if (!cluster || others.length > 0 || (cluster.entry && !request.only))
    throw new BrownfieldError('This command is for one cluster at a time.', 'Name it with --only.');
  return fittedTo(cluster, settings, context);
}

interface Fitted<Cluster, Proposal> {
  readonly cluster: Cluster;
  readonly settings: RunSettings;
  readonly context: RunContext<Proposal>;
}

/** For a cluster that is to be changed. */
export function fittedTo<Cluster extends ConfiguredCluster, Proposal>(
  cluster: Cluster,
  settings: RunSettings,
  context: RunContext<Proposal>,
): Fitted<Cluster, Proposal> {
  const { entry, snapshot, terraform } = cluster;
  if (entry && snapshot !== undefined)
    throw new BrownfieldError(
      `The fleet gives ${entry.name} a snapshot, not a cluster to reach.`,
      'Give it a "context", or leave it out with --only.',
    );
  const outdir = pathFor(cluster, settings.outdir ?? DEFAULT_OUTPUT[settings.target ?? 'yaml']);
  return { cluster, settings: { ...settings, outdir, terraform }, context: reaching(cluster, context) };
}

function checkKubeconfigIsUsed(clusters: readonly ConfiguredCluster[]): void {
  const withOwn = namesOf(clusters.filter(({ kubeconfig }) => kubeconfig !== undefined));
  if (withOwn.length > 0)
    throw new BrownfieldError(
      `--kubeconfig cannot be used, because the fleet names a kubeconfig itself for ${listOf(withOwn, 5)}.`,
      'Leave the flag out, choose other clusters with --only, or remove "kubeconfig" from those entries.',
    );
  if (clusters.every(({ snapshot }) => snapshot !== undefined))
    throw new BrownfieldError(
      '--kubeconfig cannot be used, because the fleet gives each of these clusters a snapshot.',
      'Leave the flag out, or give the entries a "context".',
    );
}

/** The names of their entries. */
export function namesOf(clusters: readonly ConfiguredCluster[]): string[] {
  return clusters.flatMap(({ entry }) => entry?.name ?? []);
}

/** The context, with the connection that the config gives this cluster. */
export function reaching<Proposal>(cluster: ConfiguredCluster, context: RunContext<Proposal>): RunContext<Proposal> {
  const { connection } = context;
  // Most shells have it set for other work, so it is no reason to refuse.
  if (cluster.kubeconfig !== undefined && process.env.KUBECONFIG)
    context.progress(`Using the fleet's kubeconfig ${cluster.kubeconfig}, and not KUBECONFIG`);
  const [kubeconfig, name] = [cluster.kubeconfig ?? connection.kubeconfig, cluster.context ?? connection.context];
  return { ...context, connection: { ...connection, kubeconfig, context: name } };
}

/** @param what The command or the flag that cannot do with a snapshot. */
export function requireReachable({ snapshot }: ConfiguredCluster, what: string): void {
  if (snapshot === undefined) return;
  throw new BrownfieldError(
    `${what} needs a cluster to reach, and the fleet gives this one a snapshot.`,
    'Give it a "context", or leave it out with --only.',
  );
}

/** For a fleet, a path that the user gives is a folder, with a place in it for each entry. */
export function pathFor({ entry }: ConfiguredCluster, path: string, extension: string = ''): string {
  return entry ? join(path, entry.name + extension) : path;
}
