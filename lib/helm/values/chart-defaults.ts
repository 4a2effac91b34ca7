import { basename, dirname, resolve } from 'node:path';
import { load } from 'js-yaml';
import { at, type Fields, fieldsAt, isEmpty, isFields, sameJson } from '../../kubernetes/objects/object';
import { SCALARS } from '../../kubernetes/yaml/scalars';
import { PRIVATE_DEFAULTS } from '../../secrets/inputs/private-files';
import { type ChartFiles, readChart } from '../program/chart-files';

/** Heads the `values.yaml` of a rebuilt chart, so that it is known wherever it is moved. */
export const BLANKED = `# The defaults that look like passwords are blank here. ${PRIVATE_DEFAULTS} has them.\n`;

/** @param path Within the chart. */
export function textIn({ isFolder, files }: ChartFiles, path: string): string | undefined {
  return files.find((file) => (isFolder ? file.path : file.path.replace(/^[^/]*\//, '')) === path)?.bytes.toString();
}

/** One of a chart's YAML files. If it is faulty, rendering the chart says so. */
export function fieldsIn(chart: ChartFiles, path: 'Chart.yaml' | 'values.yaml'): Fields {
  try {
    // Only Helm uses them, so a number that our own reader would refuse to round is no fault.
    return fieldsAt(load(textIn(chart, path) ?? '', { schema: SCALARS.kubectl, json: true }));
  } catch {
    return {};
  }
}

/**
 * The defaults that `import` took out of a chart are no values of the user's. Another chart has its own.
 * @param layers What each of the files holds.
 */
export async function withoutOutdatedDefaults(
  layers: readonly Fields[],
  files: readonly string[],
  chart: string | Buffer,
): Promise<readonly Fields[]> {
  const file = files.find((one) => basename(one) === PRIVATE_DEFAULTS);
  if (file === undefined) return layers;
  const content = await readChart(chart);
  const isInPlace = typeof chart === 'string' && resolve(chart) === resolve(dirname(file), 'chart');
  const isRebuilt = isInPlace || textIn(content, 'values.yaml')?.includes(BLANKED.trim());
  const defaults = isRebuilt ? fieldsIn(content, 'values.yaml') : {};
  return layers.map((layer, index) => (files[index] === file ? fillingBlanks(layer, defaults) : layer));
}

function fillingBlanks(taken: Fields, defaults: Fields): Fields {
  const entries = Object.entries(taken).flatMap(([key, value]): [string, unknown][] => {
    const present = at(defaults, key);
    if (present === '' || sameJson(present, [])) return [[key, value]];
    const within = isFields(value) && isFields(present) ? fillingBlanks(value, present) : {};
    return isEmpty(within) ? [] : [[key, within]];
  });
  return Object.fromEntries(entries);
}
