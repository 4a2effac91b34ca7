import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { SHARED, shared } from './shared-folder';

export type Version = 'old' | 'new';

export interface CorpusEntry {
  name: string;
  isChart: boolean;
  namespace?: string;
  /** The names of the entries to install first. */
  needs: string[];
}

/** Empty without the shared folder. */
export function corpusEntries(): CorpusEntry[] {
  if (!SHARED) return [];
  const [header = [], ...rows] = readFileSync(shared('corpus/index.tsv'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split('\t'));
  return rows.map((row) => {
    const cell = (column: string) => row[header.indexOf(column)]?.replace(/^-$/, '') || undefined;
    return {
      name: cell('name')!,
      isChart: cell('source') === 'chart',
      namespace: cell('namespace'),
      needs: cell('needs')?.split(/[, ]+/) ?? [],
    };
  });
}

export function textOf(name: string, version: Version) {
  return gunzipSync(readFileSync(shared('corpus', name, `${version}.yaml.gz`))).toString();
}

/** The files of a chart that prints an entry's output of "helm template" again. Through .Files.Get, "{{" stays text. */
export function corpusChart(name: string, version: Version, folder: string) {
  const files: Record<string, unknown> = { [`${folder}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' } };
  const parts = textOf(name, version).split(/^---\n# Source: (.*)\n/m);
  for (let index = 1; index < parts.length; index += 2) {
    const [source = '', body] = parts.slice(index, index + 2);
    const file = `${String(index).padStart(4, '0')}-${source.split('/').at(-1)}`;
    if (/^[^/]+(\/charts\/[^/]+)*\/crds\//.test(source)) {
      files[`${folder}/crds/${file}`] = body;
    } else {
      files[`${folder}/printed/${file}`] = body;
      files[`${folder}/templates/${file}`] = `{{ .Files.Get "printed/${file}" }}`;
    }
  }
  return files;
}
