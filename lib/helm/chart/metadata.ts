import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CHART_VERSION } from '../../kubernetes/objects/version-labels';
import { LIMITS } from '../../support/limits';
import { readTextFile } from '../../support/text-file';

/** As it is written: a YAML parser would read the version 1.10 as a number. */
export function fieldOfChart(field: 'name' | 'version', chartYaml: string): string | undefined {
  return new RegExp(`^${field}:\\s*["']?([^\\s"']+)`, 'm').exec(chartYaml)?.[1];
}

/** Of a chart on disk. An archive goes by the name that "helm package" gave it. */
export function describeLocalChart(path: string): { name: string; version?: string } {
  const file = join(path, 'Chart.yaml');
  const name = basename(path).replace(/\.(?:tgz|tar\.gz)$/, '');
  if (!existsSync(file)) return { name, version: CHART_VERSION.exec(name)?.[0].slice(1) };
  const text = readTextFile(file, LIMITS.yamlBytes);
  return { name: fieldOfChart('name', text) ?? name, version: fieldOfChart('version', text) };
}
