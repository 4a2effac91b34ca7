import { createHash } from 'node:crypto';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { digestOf } from '../../kubernetes/objects/digest';
import { at, type Fields, fieldsAt, filterEntries, isFields, isList, mapValues } from '../../kubernetes/objects/object';
import { parseAhead } from '../../kubernetes/yaml/read';
import { toYaml } from '../../kubernetes/yaml/write';
import { credentialsIn } from '../../secrets/classifier';
import { registerSecrets } from '../../secrets/text/known';
import { redactQuoted } from '../../secrets/text/mask';
import { allTogether, BrownfieldError } from '../../support/errors';
import type { RunResult } from '../../support/process';
import { cannotRead } from '../../support/text-file';
import { withoutOutdatedDefaults } from '../values/chart-defaults';
import { integerFlags } from '../values/integers';
import { layersInFile } from '../values/file';
import { type ChartFile, type ChartFiles, plainFiles, readChart, writeChart } from './chart-files';
import { type Features, featuresOf } from './features';
import type { ClusterView } from './lookup-server';
import { complaintIn, inPrivateFolder, isHelm3, runHelm } from './run';
import { type Stamp, stamped } from './stamp';

export interface ChartRequest {
  /** The path of a folder or archive, or an archive's bytes. */
  readonly chart: string | Buffer;
  readonly release: string;
  readonly namespace: string;
  /** Later files win, and `values` wins over all of them. */
  readonly valueFiles: readonly string[];
  readonly values: Fields;
  /** The keys of the values that are passed as integers. */
  readonly integers?: readonly string[];
  /** The defaults that `import` took out of a chart count only for that chart. */
  readonly chartDefaultsWin?: boolean;
  readonly kubeVersion?: string;
  readonly apiVersions: readonly string[];
  /** @default false */
  readonly isUpgrade?: boolean;
  readonly stamp?: Stamp;
  /**
   * Called once for each render.
   * @default lookup finds nothing
   */
  readonly cluster?: () => ClusterView;
}

type ValueSources = Pick<ChartRequest, 'valueFiles' | 'values'> & Partial<ChartRequest>;

// Promises, because the clusters of a fleet all ask at once.
const renders = new Map<string, Promise<readonly [string, string]>>();
const featuresByChart = new Map<string, Promise<Features>>();

/** A request, less all that its chart does not use. */
interface Rendering extends ChartRequest {
  /** The chart must get its capabilities from a server. Without one, Helm adds its own APIs, and may cut the version. */
  readonly asksServer?: boolean;
  /** A second render would be the same. */
  readonly isSteady?: boolean;
  /** What Helm is given in place of `chart`. */
  readonly copy?: ChartFiles;
}

const NO_OBJECTS: ClusterView = { resources: [], lookUp: () => Promise.resolve([]) };

/** Two outputs of `helm template`, with `crds/` and hooks. Where they differ, the chart generates values. */
export async function renderChart(given: ChartRequest): Promise<readonly [string, string] & { features: Features }> {
  const chart = typeof given.chart === 'string' ? resolve(given.chart) : given.chart;
  const layers = await layersOf(given);
  registerSecrets(credentialsIn(layers));
  const identity = digestOf([fingerprint(chart), layers], 64);
  let crds: Iterable<string> = [];
  const reading =
    featuresByChart.get(identity) ??
    readChart(chart).then(({ files }) => {
      crds = printedCrds(files);
      return featuresOf(files, leavesOf(layers));
    });
  featuresByChart.set(identity, reading);
  const features = await reading;
  const rendering = renderTwice(narrowed({ ...given, chart }, features), identity, layers);
  parseAhead(crds, rendering);
  return Object.assign([...(await rendering)] as const, { features });
}

/** What Helm will print of the `crds/` folders. In many charts that is most of the output. */
function* printedCrds(files: readonly ChartFile[]): Generator<string> {
  for (const { path, bytes } of plainFiles(files))
    if (/(^|\/)crds\/.*\.ya?ml$/.test(path) && !/(^|\/)templates\//.test(path)) yield `${bytes.toString()}\n`;
}

function narrowed(request: ChartRequest, features: Features): Rendering {
  const { kubeVersion, stamp: { number = 1, time, isExact } = {} } = request;
  const isKnown = kubeVersion !== undefined && request.cluster !== undefined;
  const hasSuffix = /[-+]/.test(kubeVersion ?? '');
  const stamp = {
    ...(features.knowsRevision && number !== 1 ? { number } : {}),
    ...(features.knowsTime && time !== undefined ? { time, isExact } : {}),
  };
  // Of a cluster that is only assumed, no API is known. Helm's own list is then the better guess.
  const asksServer = isKnown && (features.knowsApis || (features.knowsVersion && hasSuffix));
  return {
    ...request,
    apiVersions: features.knowsApis || features.looksUp || asksServer ? request.apiVersions : [],
    isSteady: !features.mayVary,
    isUpgrade: features.knowsUpgrades && request.isUpgrade === true,
    cluster: features.looksUp ? request.cluster : undefined,
    stamp: Object.keys(stamp).length > 0 ? stamp : undefined,
    asksServer,
  };
}

async function renderTwice(
  request: Rendering,
  identity: string,
  layers: readonly Fields[],
): Promise<readonly [string, string]> {
  const { chart, stamp } = request;
  let copying: Promise<ChartFiles> | undefined;
  const render = async (): Promise<string> => {
    copying ??= stamp && readChart(chart).then((files) => stamped(files, stamp));
    return template({ ...request, copy: await copying }, layers).catch(async (cause: unknown) => {
      // An error quotes the template, which should be the user's own: one whose clock has not been replaced.
      if (stamp?.time !== undefined)
        await template({ ...request, copy: stamped(await readChart(chart), { number: stamp.number }) }, layers);
      throw cause;
    });
  };
  if (request.cluster) return Promise.all([render(), render()]);

  const key = digestOf({ ...request, chart: identity, values: undefined }, 64);
  const remembered = renders.get(key);
  if (remembered) {
    const [first, second] = await remembered;
    // Two clusters must never be given the same generated password.
    return first === second ? [first, second] : [await render(), second];
  }
  const first = render();
  const rendering = Promise.all([first, request.isSteady ? first : render()]);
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

async function layersOf({ valueFiles, values, chart, chartDefaultsWin }: ValueSources): Promise<Fields[]> {
  const layers = await allTogether(valueFiles.map(readValues));
  return [...(chartDefaultsWin && chart ? await withoutOutdatedDefaults(layers, valueFiles, chart) : layers), values];
}

async function readValues(file: string): Promise<Fields> {
  return mergedLayers(await layersInFile(file));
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

function template(request: Rendering, layers: readonly Fields[]): Promise<string> {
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

function dryRun(command: readonly string[], request: Rendering, layers: readonly Fields[]): Promise<string> {
  const { chart, release, namespace, cluster, asksServer, copy } = request;
  return inPrivateFolder(async (folder) => {
    const flags = [
      `--namespace=${namespace}`,
      ...(await serverFlags(request)),
      // On standard input, the values are never on disk, however this process ends.
      '--values=-',
      ...integerFlags(request.integers ?? [], mergedLayers(layers)),
    ];
    const path = copy ? await writeChart(copy, folder) : pathOf(chart, folder);
    const values = toYaml(mergedLayers(layers));
    const helm = (server?: string): Promise<RunResult> =>
      runHelm([...command, ...flags, '--', release, path], folder, values, server);
    const view = cluster?.() ?? (asksServer ? NO_OBJECTS : undefined);
    const { ok, stdout, stderr } = await (view ? withServer(request, view, helm) : helm());
    if (ok) return stdout;
    // Charts and their schemas quote the values that they refuse, and any value may be a secret.
    throw new BrownfieldError(
      `Helm cannot render ${release}: ${redactQuoted(complaintIn(stderr), leavesOf(layers))}`,
      'Correct the values or the chart. Your values are masked here; "helm template" shows the whole message.',
    );
  });
}

function pathOf(chart: string | Buffer, folder: string): string {
  if (typeof chart === 'string') return chart;
  writeFileSync(join(folder, 'chart.tgz'), chart);
  return './chart.tgz';
}

/** Helm 3 has one flag for lookups and one for capabilities. In Helm 4 either does both, and they exclude each other. */
async function serverFlags({ cluster, asksServer }: Rendering): Promise<string[]> {
  if (!cluster) return asksServer ? ['--validate', '--disable-openapi-validation'] : [];
  return [
    '--dry-run=server',
    '--disable-openapi-validation',
    ...(asksServer && (await isHelm3()) ? ['--validate'] : []),
  ];
}

/** With a server, Helm refuses to print a kind that the server lacks, though the plan may bring its CRD. So it is told of those. */
async function withServer(
  { kubeVersion = '', apiVersions }: ChartRequest,
  view: ClusterView,
  helm: (server: string) => Promise<RunResult>,
): Promise<RunResult> {
  // Loaded late, since many charts do not need it.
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
