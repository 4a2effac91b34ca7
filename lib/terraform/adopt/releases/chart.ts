import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Cluster, Unknown } from '../../../cluster/snapshot/cluster';
import type { Lister } from '../../../cluster/snapshot/source';
import { apiVersionsOf } from '../../../helm/chart/api-versions';
import { type ChartObject, readOutput } from '../../../helm/chart/output';
import { lookUpWith, resourcesOf } from '../../../helm/program/cluster-view';
import { cachedChart } from '../../../helm/program/pull';
import { renderChart } from '../../../helm/program/render';
import { kindOf } from '../../../kubernetes/objects/identity';
import { type Fields, type KubeObject, textAt } from '../../../kubernetes/objects/object';
import { parseYaml } from '../../../kubernetes/yaml/read';
import type { HelmRelease } from '../../../model/snapshot';
import { unique } from '../../../support/collections';
import { BrownfieldError } from '../../../support/errors';
import { LIMITS } from '../../../support/limits';
import { readTextFile } from '../../../support/text-file';

/** Where a release is looked at. */
export interface Site {
  readonly cluster: Cluster;
  /** Undefined for a snapshot. */
  readonly list: Lister | undefined;
  /** Where Terraform runs. */
  readonly directory: string;
}

/** The chart that a `helm_release` names, as far as that can be told without Helm. */
export interface DeclaredChart {
  readonly name?: string;
  readonly version?: string;
  /** Of a local one. */
  readonly path?: string;
  readonly reference: string;
  readonly repo?: string;
}

/** `abspath()` gives a path in the trial plan's tree of links, which is gone. */
const TRIAL_TREE = /^.*\/brownfield-adopt-\w+\/tree(?=\/)/;

export function chartOf(given: Fields, directory: string): DeclaredChart {
  const chart = textAt(given, 'chart') ?? '';
  const repository = textAt(given, 'repository')?.replace(/\/+$/, '') ?? '';
  const version = /^v?\d+\.\d+\.\d+\S*$/.exec(textAt(given, 'version')?.trim() ?? '')?.[0];
  const name = /\.(tgz|tar\.gz)$/.test(chart) ? undefined : basename(chart).replace(/[:@].*/, '');
  if (/^(?!oci:)\w+:\/\//.test(repository) && !chart.includes('://'))
    return { name, version, reference: chart, repo: repository };
  const isJoined = repository.startsWith('oci:') || (repository !== '' && !chart.includes('/'));
  const reference = isJoined ? `${repository}/${chart}` : chart;
  const path = resolve(directory, reference.replace(TRIAL_TREE, ''));
  if (!reference || !(existsSync(path) || /^[./]/.test(reference))) return { name, version, reference };
  const file = join(path, 'Chart.yaml');
  const metadata = existsSync(file)
    ? parseYaml(readTextFile(file, LIMITS.yamlBytes), file, 'helm')[0]?.value
    : undefined;
  return { name: textAt(metadata, 'name'), version: textAt(metadata, 'version') ?? version, path, reference };
}

/**
 * What Helm would write, and the hooks that it would run.
 * @throws BrownfieldError, Unknown
 */
export async function objectsOfChart(
  { path, reference, repo, version }: DeclaredChart,
  { name, namespace, values, event }: HelmRelease & { readonly values: Fields; readonly event: 'install' | 'upgrade' },
  { cluster, list }: Site,
): Promise<ChartObject[]> {
  const chart = path ?? (version && (await cachedChart({ chart: reference, repo, version })));
  if (!chart) throw new BrownfieldError('it names no exact version of its chart', 'Set "version".');
  const resources = resourcesOf(cluster);
  const served = resources.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
  const render = async (apiVersions: readonly string[]): Promise<ChartObject[]> => {
    const [text] = await renderChart({
      chart,
      release: name,
      namespace,
      valueFiles: [],
      values,
      kubeVersion: cluster.snapshot.cluster.version,
      apiVersions: unique(apiVersions),
      isUpgrade: event === 'upgrade',
      cluster: list && resources.length > 0 ? () => ({ resources, lookUp: lookUpWith(list) }) : undefined,
    });
    return readOutput(text).objects.filter(
      ({ hooks }) => hooks.length === 0 || hooks.some((one) => one.endsWith(event)),
    );
  };
  const objects = await render(served);
  // Helm installs crds/ before it renders, so templates can count on those APIs.
  const bundled = objects.flatMap(({ object, isBundledCrd }) => (isBundledCrd ? apiVersionsOf(object) : []));
  return event === 'upgrade' || bundled.every((api) => served.includes(api))
    ? objects
    : render([...served, ...bundled]);
}

/**
 * With its real values, unless the cluster is a snapshot.
 * @throws Unknown
 */
export async function liveObjectOf(object: KubeObject, { cluster, list }: Site): Promise<KubeObject | undefined> {
  const { apiVersion, kind, metadata } = object;
  const { name, namespace } = metadata;
  if (!list) return cluster.get(kindOf(object), name, namespace);
  return (await lookUpWith(list)({ apiVersion, kind, name, namespace }))[0];
}

/** Why something could not be found out. */
export interface Doubt {
  readonly why: string;
  readonly remedy: string;
}

export function doubtOf(cause: unknown): Doubt {
  if (Unknown.is(cause)) return { why: cause.message, remedy: cause.remedy };
  if (!BrownfieldError.is(cause)) throw cause;
  return { why: cause.fault.replace(/\s+/g, ' ').replace(/\.$/, ''), remedy: cause.remedy };
}
