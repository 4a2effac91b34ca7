import type { StoredFile, StoredRelease } from '../../helm/records/read';
import { type Fields, listAt } from '../../kubernetes/objects/object';
import { asMap, asText, items } from '../../kubernetes/views/tolerant';
import { toYaml } from '../../kubernetes/yaml/write';
import { BrownfieldError } from '../../support/errors';
import type { ImportedFile } from '../project/imported-file';
import type { Passwords } from '../project/passwords';

export interface ChartFile {
  readonly path: string;
  readonly content: Buffer;
}

/** What a release's record keeps of its chart: all but the subcharts, and where it came from. */
export interface StoredChart {
  readonly name: string;
  readonly version: string;
  readonly hasSubcharts: boolean;
  readonly metadata: Fields;
  readonly defaults: Fields;
  readonly templates: readonly ChartFile[];
  readonly otherFiles: readonly ChartFile[];
}

export function storedChartOf({ body, manifest, hooks }: StoredRelease): StoredChart {
  const { chart } = body;
  const metadata = asMap(chart?.metadata);
  const schema = asText(chart?.schema);
  const schemaFiles = schema ? [{ name: 'values.schema.json', data: schema }] : [];
  const decode = ({ name, data }: StoredFile): ChartFile => ({
    path: asText(name) ?? '',
    content: Buffer.from(asText(data) ?? '', 'base64'),
  });
  return {
    name: asText(metadata.name) ?? '',
    version: asText(metadata.version) ?? '',
    // A chart need not declare what lies in its charts folder.
    hasSubcharts: listAt(metadata, 'dependencies').length > 0 || /^# Source: [^/\n]+\/charts\//m.test(manifest + hooks),
    metadata,
    defaults: asMap(chart?.values),
    templates: items(chart?.templates).map(decode),
    otherFiles: [...items(chart?.files), ...schemaFiles].map(decode),
  };
}

/** The chart as a folder named `chart`. */
export function rebuiltChart(chart: StoredChart, defaults: Fields, passwords: Passwords): ImportedFile[] {
  // A .gitignore of the chart's own could take back what ours says.
  const stored = [...chart.templates, ...chart.otherFiles].filter(({ path }) => !/(^|\/)\.gitignore$/.test(path));
  if (stored.some(({ path }) => /[\\\p{Cc}]|(^|\/)\.{0,2}(\/|$)/u.test(path))) {
    throw new BrownfieldError(
      `The record of the chart ${chart.name} names a file outside the chart, so it was not rebuilt.`,
      'Say where the chart is with --chart.',
    );
  }
  return [
    { path: 'chart/Chart.yaml', content: toYaml(chart.metadata) },
    { path: 'chart/values.yaml', content: toYaml(defaults) },
    ...stored.map(({ path, content }) => ({
      path: `chart/${path}`,
      content,
      holdsSecrets: passwords.areInFile(path, content.toString()),
    })),
  ];
}
