import { dirname } from 'node:path';
import { clusterOf } from '../../../cluster/snapshot/cluster';
import type { Inspector } from '../../../cluster/snapshot/inspector';
import { readChart } from '../../../helm/program/chart-files';
import { mergedLayers } from '../../../helm/program/render';
import { inPrivateFolder } from '../../../helm/program/run';
import type { StoredRelease } from '../../../helm/records/read';
import { storedChartOf } from '../../../helm/records/stored-chart';
import { printedObjectsOf } from '../../../helm/records/stored-objects';
import { fieldsIn } from '../../../helm/values/chart-defaults';
import { formatPath } from '../../../kubernetes/objects/field-path';
import { type FieldPath, type Fields, startsWithPath } from '../../../kubernetes/objects/object';
import { keyAt, printablePart } from '../../../secrets/inputs/value-keys';
import { Passwords } from '../../../secrets/passwords';
import { unique } from '../../../support/collections';
import { BrownfieldError } from '../../../support/errors';
import { listOf } from '../../../support/text';
import type { AddonFolder } from '../../project/addon-folder';
import type { ImportProject } from '../../project/project';
import type { ChartSource } from '../chart-source';
import { filesOf } from '../release-files';
import { splitValues } from '../values';
import { chartAt, isChartOfRecord, writeRebuilt } from './charts';
import { corrected, type Correction, defaultCorrections, numberCorrections } from './corrections';
import type { Objects } from './differences';
import { type PostRendered, postRendered } from './post-rendered';
import { neededAmong } from './search';
import { type Inputs, type Trial, Trials } from './trial';

/** What it takes for a chart to render what Helm applied. */
export interface Proof extends PostRendered {
  /** With the corrected values. */
  readonly release: StoredRelease;
  readonly integers: readonly string[];
  /** The keys whose values are not those of the record. */
  readonly correctedKeys: readonly string[];
  /** It took nothing. */
  readonly isExact: boolean;
  readonly notes: readonly string[];
}

export async function trialsFor(stored: StoredRelease, inspector: Inspector): Promise<Trials> {
  return new Trials(stored, clusterOf(await inspector.cover([])), inspector.list);
}

/**
 * Renders a release's chart and values, and corrects the values or adds patches until that is Helm's manifest.
 * @param source Undefined if the chart is rebuilt from the record.
 * @returns Undefined if the chart does not render.
 */
export function prove(
  trials: Trials,
  source: ChartSource | undefined,
  project: ImportProject,
  addonFolder: AddonFolder,
): Promise<Proof | undefined> {
  const { stored } = trials;
  const recorded = storedChartOf(stored);
  return inPrivateFolder(async (folder) => {
    const rebuilt = (): Inputs => {
      const { chartFiles, defaults } = filesOf(stored, true);
      return { chart: writeRebuilt(chartFiles, folder), values: mergedLayers([defaults.secret, stored.values]) };
    };
    const given = source ? { chart: await chartAt(source, dirname(project.path)), values: stored.values } : rebuilt();
    const first = await trials.run(given);
    const exact = { release: stored, integers: [], correctedKeys: [], patches: [], files: [], notes: [] };
    if (first.distance === 0) return { ...exact, isExact: true };

    // Only the chart that Helm rendered can tell what else Helm was given.
    const files = await readChart(given.chart);
    const isUpgrade = source !== undefined && !isChartOfRecord(files, recorded);
    const base = isUpgrade && !recorded.hasSubcharts ? rebuilt() : given;
    const passwords = new Passwords(printedObjectsOf(stored), stored.values);
    const { secretPaths } = splitValues(stored.values, passwords);
    const [likely = [], unlikely = []] = numberCorrections(stored.values, (path) =>
      secretPaths.some((above) => startsWithPath(path, above)),
    );
    const defaults =
      source && !isUpgrade ? defaultCorrections(recorded.defaults, fieldsIn(files, 'values.yaml'), stored.values) : [];
    const start = base === given ? first : await trials.run(base);
    const { corrections, trial } = await correct(trials, base, start, [[...likely, ...defaults], unlikely]);
    const [ours] = trial.samples;
    if (!ours) return undefined;

    const proof = { ...exact, ...described(stored, corrections, passwords), isExact: false };
    if (trial.distance === 0 || (isUpgrade && base === given)) return proof;
    const upgraded = isUpgrade ? (await trials.run(inputsWith(given, corrections))).samples : [];
    const elsewhere = await trials.elsewhere(inputsWith(base, corrections));
    const { wanted } = trials.compare([...trial.samples, ...elsewhere, ...upgraded]);
    const isDropped = (key: string): boolean => ours.has(key) && upgraded.some((objects) => !objects.has(key));
    const lasting = (objects: Objects): Objects => new Map([...objects].filter(([key]) => !isDropped(key)));
    return { ...proof, ...postRendered(lasting(ours), lasting(wanted), passwords, addonFolder) };
  }).catch((cause: unknown) => {
    // Checking the entry runs into the same fault, and names it.
    if (BrownfieldError.is(cause)) return undefined;
    throw cause;
  });
}

async function correct(
  trials: Trials,
  base: Inputs,
  start: Trial,
  rounds: readonly (readonly Correction[])[],
): Promise<{ corrections: Correction[]; trial: Trial }> {
  let [corrections, trial] = [[] as Correction[], start];
  for (const round of rounds) {
    const withMore = (more: readonly Correction[]): Correction[] => [
      ...corrections.filter(({ path }) => !more.some((other) => startsWithPath(path, other.path))),
      ...more,
    ];
    const { chosen, result } = await neededAmong(round, trial, (more) => trials.run(inputsWith(base, withMore(more))));
    [corrections, trial] = [withMore(chosen), result];
  }
  return { corrections, trial };
}

function inputsWith({ chart, values }: Inputs, corrections: readonly Correction[]): Inputs {
  return { chart, values: corrected(values, corrections), integers: integersAmong(corrections, values) };
}

function integersAmong(corrections: readonly Correction[], values: Fields): string[] {
  return unique(corrections.flatMap(({ kind, path }) => (kind === 'integer' ? keyAt(values, path) : [])));
}

function described(
  stored: StoredRelease,
  corrections: readonly Correction[],
  passwords: Passwords,
): Pick<Proof, 'release' | 'integers' | 'correctedKeys' | 'notes'> {
  const values = corrected(stored.values, corrections);
  const isSecret = (word: string): boolean => passwords.pathsInValues({ [word]: null }).length > 0;
  const isPrintable = (path: FieldPath): boolean => printablePart(values, path, isSecret).length === path.length;
  const keysOf = (wanted: Correction['kind']): string[] =>
    corrections.flatMap(({ kind, path }) => (kind === wanted && isPrintable(path) ? formatPath(path) : []));
  const note = (text: string, keys: readonly string[]): string[] =>
    keys.length > 0 ? [`${text}: ${listOf(keys, 12)}.`] : [];
  return {
    release: { ...stored, values },
    integers: integersAmong(corrections, values),
    correctedKeys: [...keysOf('text'), ...keysOf('default')],
    notes: [
      ...note('The chart got these as integers, as from --set, so "integers" lists them', keysOf('integer')),
      ...note('These numbers are now text, so that they print as they did', keysOf('text')),
      ...note(
        'The release runs with other defaults than the chart has, as after --reuse-values, so its values now set',
        keysOf('default'),
      ),
    ],
  };
}
