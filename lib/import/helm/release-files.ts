import { dirname } from 'node:path';
import type { StoredRelease } from '../../helm/records/read';
import { storedChartOf } from '../../helm/records/stored-chart';
import { printedObjectsOf } from '../../helm/records/stored-objects';
import { formatPath } from '../../kubernetes/objects/field-path';
import { type Fields, isEmpty } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import { asPrivateYaml, PRIVATE_DEFAULTS, PRIVATE_VALUES } from '../../secrets/inputs/private-files';
import { Passwords } from '../../secrets/passwords';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import type { ImportedFile } from '../project/imported-file';
import type { ImportProject } from '../project/project';
import { CHART_FORMS, type ChartSource, findInRepositories, givenChart } from './chart-source';
import { rebuiltChart } from './rebuilt-chart';
import { requiredKeysOf } from './required-keys';
import { splitDefaults, type SplitValues, splitValues } from './values';

export const OPEN_VALUES = 'values.yaml';

export interface ChartChoice {
  readonly chart?: string;
  readonly plainHttp?: boolean;
}

export interface FoundChart {
  /** Undefined if it is to be rebuilt from the record. */
  readonly source?: ChartSource;
  readonly notes: readonly string[];
}

/** What `import` writes for one revision of a release. */
export interface ReleaseFiles {
  readonly own: SplitValues;
  readonly defaults: SplitValues;
  /** Later files win. */
  readonly valueFiles: readonly ImportedFile[];
  readonly chartFiles: readonly ImportedFile[];
  readonly notes: readonly string[];
  /** The keys that a private file of these values must supply. */
  readonly keysOf: (values: Fields) => string[];
}

export async function findChart(
  stored: StoredRelease,
  project: ImportProject,
  { chart: given, plainHttp = false }: ChartChoice,
): Promise<FoundChart> {
  const chart = storedChartOf(stored);
  if (given !== undefined) return givenChart(given, chart, dirname(project.path), plainHttp);
  const source = await findInRepositories(chart);
  if (source) return { source, notes: [] };
  const nowhere = `The chart ${chart.name} ${chart.version} is in none of your Helm repositories`;
  if (!chart.hasSubcharts) return { notes: [`${nowhere}, so it was rebuilt from Helm's record.`] };
  throw new BrownfieldError(
    `${nowhere}, and Helm's record lacks its subcharts. Nothing was written.`,
    `Run "helm repo add" or "helm repo update", or give --chart ${CHART_FORMS}.`,
  );
}

/** @param values In place of those that Helm was given. */
export function filesOf(stored: StoredRelease, isRebuilt: boolean, values: Fields = stored.values): ReleaseFiles {
  const chart = storedChartOf(stored);
  const passwords = new Passwords(printedObjectsOf(stored), values);
  const own = splitValues(values, passwords);
  const defaults = splitDefaults(isRebuilt ? chart.defaults : {}, values, own.secretPaths, passwords);
  const [moved = [], movedDefaults = []] = [own, defaults].map(({ secretPaths }) => secretPaths.map(formatPath));
  const chartFiles = isRebuilt ? rebuiltChart(chart, defaults, passwords, values) : [];
  const optional = chartFiles.flatMap(({ path, holdsSecrets, isOptional }) => (holdsSecrets && isOptional ? path : []));
  return {
    own,
    defaults,
    keysOf: (secret) => requiredKeysOf(secret, passwords),
    valueFiles: [
      ...(isEmpty(defaults.secret) ? [] : [privateFile(PRIVATE_DEFAULTS, defaults.secret)]),
      { path: OPEN_VALUES, content: toYaml(own.open) },
      ...(isEmpty(own.secret) ? [] : [privateFile(PRIVATE_VALUES, own.secret)]),
    ],
    chartFiles,
    notes: [
      ...(moved.length > 0 ? [`Treated as passwords, or as containing one: ${listOf(moved, 12)}.`] : []),
      ...(movedDefaults.length > 0
        ? [
            `These defaults of the chart look like passwords, so they moved to ${PRIVATE_DEFAULTS}, which your values and a later chart override: ${listOf(movedDefaults, 12)}.`,
          ]
        : []),
      ...(optional.length > 0
        ? [
            `These have text that looks like a password, so Git ignores them, but a clone can plan without them: ${listOf(optional, 8)}.`,
          ]
        : []),
    ],
  };
}

export function privateFile(path: string, values: Fields): ImportedFile {
  return { path, content: asPrivateYaml(toYaml(values)), holdsSecrets: true };
}
