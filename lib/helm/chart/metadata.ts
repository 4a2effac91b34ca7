import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { textAt } from '../../kubernetes/objects/object';
import { CHART_VERSION } from '../../kubernetes/objects/version-labels';
import { parseYaml } from '../../kubernetes/yaml/read';
import { LIMITS } from '../../support/limits';
import { readTextFile } from '../../support/text-file';
import { readChart } from '../program/chart-files';
import { fieldsIn } from '../values/chart-defaults';

/** What an archive's Chart.yaml says. */
export async function metadataOf(archive: Buffer): Promise<{ version?: string; kubeVersion?: string }> {
  const metadata = fieldsIn(await readChart(archive), 'Chart.yaml');
  return { version: textAt(metadata, 'version'), kubeVersion: textAt(metadata, 'kubeVersion') };
}

/** Of a chart on disk. An archive goes by the name that "helm package" gave it. */
export function describeLocalChart(path: string): { name: string; version?: string } {
  const file = join(path, 'Chart.yaml');
  const name = basename(path).replace(/\.(?:tgz|tar\.gz)$/, '');
  if (!existsSync(file)) return { name, version: CHART_VERSION.exec(name)?.[0].slice(1) };
  const metadata = parseYaml(readTextFile(file, LIMITS.yamlBytes), file, 'helm')[0]?.value;
  return { name: textAt(metadata, 'name') ?? name, version: textAt(metadata, 'version') };
}
