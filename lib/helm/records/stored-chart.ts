import { type Fields, listAt, sameJson } from '../../kubernetes/objects/object';
import { asMap, asText, items } from '../../kubernetes/views/tolerant';
import type { StoredFile, StoredRelease } from './read';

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

/** By their metadata and templates. */
export function hasSameChart({ body: one }: StoredRelease, { body: other }: StoredRelease): boolean {
  return sameJson(
    [asMap(one.chart?.metadata), one.chart?.templates],
    [asMap(other.chart?.metadata), other.chart?.templates],
  );
}
