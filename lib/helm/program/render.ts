import { createHash } from 'node:crypto';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { digestOf } from '../../kubernetes/objects/digest';
import { at, type Fields, fieldsAt, filterEntries, isFields, isList, mapValues } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import { credentialsIn } from '../../secrets/classifier';
import { readDocuments } from '../../secrets/inputs/sops';
import { registerSecrets } from '../../secrets/text/known';
import { redactQuoted } from '../../secrets/text/mask';
import { allTogether, BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import type { RunResult } from '../../support/process';
import { cannotRead, readBytes } from '../../support/text-file';
import type { ClusterView } from './lookup-server';
import { complaintIn, inPrivateFolder, runHelm } from './run';

export interface ChartRequest {
  /** The path of a folder or archive, or an archive's bytes. */
  readonly chart: string | Buffer;
  readonly release: string;
  readonly namespace: string;
  /** Later files win, and `values` wins over all of them. */
  readonly valueFiles: readonly string[];
  readonly values: Fields;
  readonly kubeVersion?: string;
  readonly apiVersions: readonly string[];
  /** @default false */
  readonly isUpgrade?: boolean;
  /**
   * Called once for each render.
   * @default lookup finds nothing
   */
  readonly cluster?: () => ClusterView;
}

type ValueSources = Pick<ChartRequest, 'valueFiles' | 'values'>;

// Promises, because the clusters of a fleet all ask at once.
const renders = new Map<string, Promise<readonly [string, string]>>();
const featuresByChart = new Map<string, Features>();

/** What a chart's text mentions. One that mentions neither needs no server, and renders an upgrade as an install. */
interface Features {
  readonly looksUp: boolean;
  readonly knowsUpgrades: boolean;
}

/** Two outputs of `helm template`, with `crds/` and hooks. Where they differ, the chart generates values. */
export async function renderChart(given: ChartRequest): Promise<readonly [string, string]> {
  const chart = typeof given.chart === 'string' ? resolve(given.chart) : given.chart;
  const layers = await layersOf(given);
  registerSecrets(credentialsIn(layers));
  const identity = digestOf([fingerprint(chart), layers], 64);
  // Values may hold templates too.
  const features =
    featuresByChart.get(identity) ?? featuresOf([...contentsOf(chart), Buffer.from(JSON.stringify(layers))]);
  featuresByChart.set(identity, features);
  const request = {
    ...given,
    chart,
    isUpgrade: features.knowsUpgrades && given.isUpgrade === true,
    cluster: features.looksUp ? given.cluster : undefined,
  };
  const render = (): Promise<string> => template(request, layers);
  if (request.cluster) return Promise.all([render(), render()]);

  const key = digestOf({ ...request, chart: identity, values: undefined }, 64);
  const remembered = renders.get(key);
  if (remembered) {
    const [first, second] = await remembered;
    // Two clusters must never be given the same generated password.
    return first === second ? [first, second] : [await render(), second];
  }
  const rendering = Promise.all([render(), render()]);
  renders.set(key, rendering);
  rendering.catch(() => renders.delete(key));
  return rendering;
}

/** The record that `helm install` would store: the chart, the values and the hooks. Only `cluster` is talked to. */
export async function recordOfInstall(given: ChartRequest & Required<Pick<ChartRequest, 'cluster'>>): Promise<Fields> {
  const chart = typeof given.chart === 'string' ? resolve(given.chart) : given.chart;
  const layers = await layersOf(given);
  const command = ['install', '--take-ownership', '--output=json'];
  return fieldsAt(JSON.parse(await dryRun(command, { ...given, chart }, layers)));
}

/** Each text and number in a chart's values, starting with those that are named like credentials. */
export async function textsInValues(request: ChartRequest): Promise<string[]> {
  const layers = await layersOf(request);
  return [...credentialsIn(layers), ...leavesOf(layers)];
}

/** What Helm is given. */
export async function mergedValues(sources: ValueSources): Promise<Fields> {
  return mergedLayers(await layersOf(sources));
}

export function mergedLayers(layers: readonly Fields[]): Fields {
  return layers.reduce(merged, {});
}

async function layersOf({ valueFiles, values }: ValueSources): Promise<Fields[]> {
  return [...(await allTogether(valueFiles.map(readValues))), values];
}

async function readValues(file: string): Promise<Fields> {
  const documents = await readDocuments(file);
  const values = documents[0]?.value ?? {};
  if (isFields(values) && documents.length <= 1) return values;
  throw new BrownfieldError(`${file} is not one map of values.`, 'Write it as one document of "key: value" lines.');
}

function fingerprint(chart: string | Buffer): unknown {
  if (typeof chart !== 'string') return createHash('sha256').update(chart).digest('hex');
  try {
    const names = statSync(chart).isDirectory() ? readdirSync(chart, { recursive: true, encoding: 'utf8' }) : [''];
    return names.map((name) => {
      const stats = statSync(join(chart, name), { throwIfNoEntry: false });
      return [chart, name, stats?.size, stats?.ctimeMs];
    });
  } catch (error) {
    throw cannotRead(chart, error);
  }
}

function contentsOf(chart: string | Buffer): Buffer[] {
  const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true;
  if (typeof chart === 'string' && !isFile(chart) && !statSync(chart).isDirectory())
    throw new BrownfieldError(`The chart ${chart} is a device or a pipe.`, "Name the chart's folder or its .tgz file.");
  // Helm loads no file of this size, so in a folder it can only be one that .helmignore names.
  const isLoadable = (path: string): boolean => isFile(path) && statSync(path).size <= LIMITS.snapshotBytes;
  const files =
    typeof chart !== 'string' || isFile(chart)
      ? [chart]
      : readdirSync(chart, { recursive: true, encoding: 'utf8' })
          .map((name) => join(chart, name))
          .filter(isLoadable);
  return files.map((file) => {
    const bytes = typeof file === 'string' ? readBytes(file, LIMITS.snapshotBytes) : file;
    try {
      return gunzipSync(bytes, { maxOutputLength: LIMITS.snapshotBytes });
    } catch {
      return bytes;
    }
  });
}

function featuresOf(contents: readonly Buffer[]): Features {
  const texts = contents.map((bytes) => bytes.toString('latin1'));
  // An archive within an archive cannot be seen into.
  const mentions = (word: RegExp): boolean => texts.some((text) => word.test(text) || /\.tgz\0/.test(text));
  return { looksUp: mentions(/\{\{[^}]*\blookup\b/), knowsUpgrades: mentions(/Is(Upgrade|Install)/) };
}

function template(request: ChartRequest, layers: readonly Fields[]): Promise<string> {
  const { kubeVersion, apiVersions, isUpgrade } = request;
  const command = [
    'template',
    '--include-crds',
    ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
    ...apiVersions.map((apiVersion) => `--api-versions=${apiVersion}`),
    ...(isUpgrade ? ['--is-upgrade'] : []),
  ];
  return dryRun(command, request, layers);
}

function dryRun(command: readonly string[], request: ChartRequest, layers: readonly Fields[]): Promise<string> {
  const { chart, release, namespace, cluster } = request;
  return inPrivateFolder(async (folder) => {
    const flags = [
      `--namespace=${namespace}`,
      ...(cluster ? ['--dry-run=server', '--disable-openapi-validation'] : []),
      // On standard input, the values are never on disk, however this process ends.
      '--values=-',
    ];
    const path = typeof chart === 'string' ? chart : './chart.tgz';
    if (typeof chart !== 'string') writeFileSync(join(folder, path), chart);
    const values = toYaml(mergedLayers(layers));
    const helm = (server?: string): Promise<RunResult> =>
      runHelm([...command, ...flags, '--', release, path], folder, values, server);
    const { ok, stdout, stderr } = await (cluster ? withServer(request, cluster(), helm) : helm());
    if (ok) return stdout;
    // Charts and their schemas quote the values that they refuse, and any value may be a secret.
    throw new BrownfieldError(
      `Helm cannot render ${release}: ${redactQuoted(complaintIn(stderr), leavesOf(layers))}`,
      'Correct the values or the chart. Your values are masked here; "helm template" shows the whole message.',
    );
  });
}

/** Helm 4 refuses to print a kind that the server lacks, though the plan may bring its CRD. So it is told of those. */
async function withServer(
  { kubeVersion = '', apiVersions }: ChartRequest,
  view: ClusterView,
  helm: (server: string) => Promise<RunResult>,
): Promise<RunResult> {
  // Loaded late, since few charts need it.
  const { withLookupServer } = await import('./lookup-server.js');
  const apis = new Set(apiVersions);
  for (;;) {
    const result = await withLookupServer({ view, kubeVersion, apiVersions: [...apis] }, helm);
    const lacking = [...result.stderr.matchAll(/no matches for kind "([^"]+)" in version "([^"]+)"/g)]
      .map(([, kind = '', apiVersion = '']) => `${apiVersion}/${kind}`)
      .filter((api) => !apis.has(api));
    if (result.ok || lacking.length === 0) return result;
    for (const api of lacking) apis.add(api);
  }
}

/** As Helm merges several value files: maps key by key, and all else whole. A null stays, to remove a default. */
function merged(base: Fields, layer: Fields): Fields {
  const over = mapValues(layer, (value, key) => {
    const below = at(base, key);
    return isFields(value) && isFields(below) ? merged(below, value) : value;
  });
  return { ...base, ...filterEntries(over, (_, value) => value !== undefined) };
}

function leavesOf(value: unknown): string[] {
  if (isList(value) || isFields(value)) return Object.values(value).flatMap(leavesOf);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}
