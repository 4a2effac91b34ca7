import { dirname } from 'node:path';
import { type HelmOptions, options as helmOptions, releaseOf } from '../../addons/helm/options';
import { ejectionIn, obstacleTo } from '../../cluster/helm-obstacles';
import { EJECTED_FROM, type HelmRecord, readRelease, recordsOf, type StoredRelease } from '../../cluster/helm-records';
import { isOfRelease } from '../../cluster/inheritance';
import { inspecting, type LiveOptions } from '../../cluster/inspect';
import type { Inspector } from '../../cluster/inspector';
import type { HelmRelease } from '../../cluster/snapshot';
import { parseOptions } from '../../constructs/options';
import { BrownfieldError } from '../../errors';
import { forEachValue } from '../../kubernetes/credentials';
import { parseManifests } from '../../kubernetes/manifest';
import { at, type Fields, formatPath, isEmpty, type KubeObject, textAt } from '../../kubernetes/object';
import { asMap, asText } from '../../kubernetes/views/tolerant';
import { parseYaml } from '../../kubernetes/yaml-read';
import { toYaml } from '../../kubernetes/yaml-write';
import { asPrivateYaml, PRIVATE_DEFAULTS, PRIVATE_VALUES } from '../../sources/private-files';
import { closestTo, listOf } from '../../text';
import { Passwords } from '../project/passwords';
import { privateFilesOption } from '../project/private-files';
import { type AddonEntry, type ImportedFile, type ImportProject, type ImportReport, nameOf } from '../project/project';
import { CHART_FORMS, findInRepositories, givenChart } from './chart-source';
import { rebuiltChart, storedChartOf } from './stored-chart';
import { splitDefaults, splitValues } from './values';

export interface ReleaseImport extends LiveOptions {
  /** The addon's. @default the release's */
  readonly name?: string;
  readonly chart?: string;
  readonly plainHttp?: boolean;
}

/** From here on, a template prints a number from a file with an exponent. */
const LARGE_NUMBER = 1_000_000;

/** Adds an entry that takes a release over, with its values and, if need be, its chart. It only reads the cluster. */
export async function importRelease(
  release: HelmRelease,
  project: ImportProject,
  options: ReleaseImport,
): Promise<ImportReport> {
  const subject = `${release.namespace}/${release.name}`;
  const declared = project.entries.find((entry) => declares(entry, release));
  if (declared && declared.with?.takeOver !== true) {
    throw new BrownfieldError(
      `The addon ${nameOf(declared)} in ${project.path} already declares the release ${subject}.`,
      'Set "takeOver: true" in its options, or remove that entry and import again.',
    );
  }
  if (!declared) project.requireFreeName(options.name ?? release.name);
  return inspecting(options, async (inspector) => {
    const records = await recordsOf(release, inspector.list);
    const ejected = ejectionIn(records, project.platform);
    const state = ejected ? `declares ${subject}` : `takes over ${subject}`;
    const report = declared
      ? project.unchanged(declared, `The addon ${nameOf(declared)} ${state} already.`)
      : await writeRelease(await readDeployed(release, records, inspector), project, options);
    if (!ejected) return report;
    const note = `This platform has ejected ${subject}, so the plan is blocked until you remove the label ${EJECTED_FROM}.`;
    return { ...report, notes: [...report.notes, note], runFirst: ejected.undo };
  });
}

async function writeRelease(
  stored: StoredRelease,
  project: ImportProject,
  { name: addon = stored.name, chart: given, plainHttp = false }: ReleaseImport,
): Promise<ImportReport> {
  const chart = storedChartOf(stored);
  const { source, notes } =
    given === undefined
      ? { source: await findInRepositories(chart), notes: [] }
      : await givenChart(given, chart, dirname(project.path), plainHttp);
  const nowhere = `The chart ${chart.name} ${chart.version} is in none of your Helm repositories`;
  if (!source && chart.hasSubcharts) {
    throw new BrownfieldError(
      `${nowhere}, and Helm's record lacks its subcharts. Nothing was written.`,
      `Run "helm repo add" or "helm repo update", or give --chart ${CHART_FORMS}.`,
    );
  }

  const values = asMap(stored.body.config);
  const passwords = new Passwords(objectsOf(stored), values);
  const own = splitValues(values, passwords);
  const defaults = splitDefaults(source ? {} : chart.defaults, values, own.secretPaths, passwords);
  const chartFiles = source ? [] : rebuiltChart(chart, defaults.open, passwords);
  // Later files win, so defaults come first.
  const valueFiles: ImportedFile[] = [
    ...(isEmpty(defaults.secret) ? [] : [privateFile(PRIVATE_DEFAULTS, defaults.secret)]),
    { path: 'values.yaml', content: toYaml(own.open) },
    ...(isEmpty(own.secret) ? [] : [privateFile(PRIVATE_VALUES, own.secret)]),
  ];

  const settings = {
    ...(source ?? { chart: project.pathIn(addon, 'chart') }),
    release: stored.name,
    namespace: stored.namespace,
    takeOver: true,
    valueFiles: valueFiles.map(({ path }) => project.pathIn(addon, path)),
    ...privateFilesOption(project, addon, chartFiles),
  };
  parseOptions(helmOptions, settings, `The entry for ${stored.namespace}/${stored.name}`, 'Nothing was written.');
  const [moved = [], movedDefaults = []] = [own, defaults].map(({ secretPaths }) => secretPaths.map(formatPath));
  return project.add(
    { use: 'helm', name: addon, with: settings },
    [...valueFiles, ...chartFiles],
    [
      ...notes,
      ...(source ? [] : [`${nowhere}, so it was rebuilt from Helm's record.`]),
      ...(moved.length > 0 ? [`Treated as passwords, or as containing one: ${listOf(moved, 12)}.`] : []),
      ...(movedDefaults.length > 0
        ? [
            `These defaults of the chart look like passwords, so they moved to ${PRIVATE_DEFAULTS}, which your values override: ${listOf(movedDefaults, 12)}.`,
          ]
        : []),
      ...notesOnNumbers(values, stored),
    ],
  );
}

function privateFile(path: string, values: Fields): ImportedFile {
  return { path, content: asPrivateYaml(toYaml(values)), holdsSecrets: true };
}

function declares({ use, with: options }: AddonEntry, { name, namespace }: HelmRelease): boolean {
  const chart = asText(options?.chart) ?? textAt(options?.chart, 'url') ?? '';
  return (
    use === 'helm' &&
    (asText(options?.namespace) ?? 'default') === namespace &&
    releaseOf({ chart, release: asText(options?.release) } as HelmOptions) === name
  );
}

async function readDeployed(
  release: HelmRelease,
  records: readonly HelmRecord[],
  inspector: Inspector,
): Promise<StoredRelease> {
  const subject = `${release.namespace}/${release.name}`;
  const snapshot = await inspector.cover([]);
  const newest = records.at(-1);
  if (!newest || newest.object.metadata.labels?.status === 'uninstalled') {
    const known = snapshot.helmReleases.map(({ namespace, name }) => `${namespace}/${name}`);
    const meant = known.find((one) => one.endsWith(`/${release.name}`)) ?? closestTo(subject, known);
    throw new BrownfieldError(
      `There is no Helm release ${subject}.`,
      meant ? `Did you mean ${meant}?` : '"brownfield import" lists the releases.',
    );
  }
  if (newest.takenOverBy !== undefined) {
    throw new BrownfieldError(
      `The platform ${newest.takenOverBy} has taken over ${subject} already.`,
      'Use the config of that platform, or run "brownfield eject" there first.',
    );
  }
  const live = snapshot.objects.filter((object) => isOfRelease(object, release));
  const obstacle = await obstacleTo(newest, live, inspector.list);
  if (obstacle)
    throw new BrownfieldError(`The Helm release ${subject} cannot be imported: ${obstacle.reason}.`, obstacle.steps);
  return readRelease(newest, inspector.list);
}

function objectsOf({ name, namespace, manifest, hooks }: StoredRelease): KubeObject[] {
  const place = `the record of the Helm release ${namespace}/${name}`;
  return parseYaml(`${manifest}\n${hooks}`, place, 'helm')
    .filter(({ value }) => at(value, 'metadata', 'name') !== undefined || at(value, 'items') !== undefined)
    .flatMap(({ value }) => parseManifests(JSON.stringify(value), place))
    .map(({ object }) => object);
}

/** Helm reads a whole number from --set as an integer, and one from a file as floating point. */
function notesOnNumbers(values: Fields, { manifest }: StoredRelease): string[] {
  const paths: string[] = [];
  forEachValue(values, 'free', (text, _, path) => {
    const value = at(values, ...path);
    if (typeof value === 'number' && Math.abs(value) >= LARGE_NUMBER && manifest.includes(text))
      paths.push(formatPath(path));
  });
  return paths.length > 0
    ? [
        `Helm may print a large number from a file as 1e+06. If the plan shows that, put quotes around ${listOf(paths)}.`,
      ]
    : [];
}
