import { join, resolve } from 'node:path';
import type { ChartFiles } from '../../../helm/program/chart-files';
import { cachedChart } from '../../../helm/program/pull';
import type { StoredChart } from '../../../helm/records/stored-chart';
import { fieldsIn, textIn } from '../../../helm/values/chart-defaults';
import { fetchPinned } from '../../../sources/pinned';
import { remoteChartIn } from '../../../sources/remote-chart';
import { writeAtomically } from '../../../support/write-files';
import type { ImportedFile } from '../../project/imported-file';
import type { ChartSource } from '../chart-source';

/** @param directory The config's. */
export async function chartAt(source: ChartSource, directory: string): Promise<string | Buffer> {
  const remote = remoteChartIn(source);
  if (remote) return cachedChart(remote);
  return typeof source.chart === 'string' ? resolve(directory, source.chart) : fetchPinned(source.chart);
}

/** @returns The chart's folder. */
export function writeRebuilt(files: readonly ImportedFile[], folder: string): string {
  writeAtomically(...files.map((file) => ({ ...file, path: join(folder, file.path) })));
  return join(folder, 'chart');
}

/** Another version, or a copy with other templates, is a change that the user means. */
export function isChartOfRecord(chart: ChartFiles, stored: StoredChart): boolean {
  const metadata = fieldsIn(chart, 'Chart.yaml');
  const isSame = (ours: unknown, helms: unknown): boolean =>
    typeof ours === 'number' ? ours === Number(helms) : ours === helms;
  return (
    ['version', 'appVersion'].every((key) => isSame(metadata[key], stored.metadata[key])) &&
    stored.templates.every(({ path, content }) => textIn(chart, path)?.replace(/^\uFEFF/, '') === content.toString())
  );
}
