import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { ControlPlane } from './control-plane';
import { APPLY, Project } from './project';
import { SHARED, shared } from './shared-folder';

export const VERSIONS = ['old', 'new'] as const;
export type Version = (typeof VERSIONS)[number];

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
  const [header, ...rows] = readFileSync(shared('corpus/index.tsv'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split('\t'));
  return rows.map((row) => {
    const cell = (column: string) => row[header.indexOf(column)].replace(/^-$/, '') || undefined;
    return {
      name: cell('name')!,
      isChart: cell('source') === 'chart',
      namespace: cell('namespace'),
      needs: cell('needs')?.split(/[, ]+/) ?? [],
    };
  });
}

/** A user's folder with one entry in it, as a platform of its own. */
export class CorpusProject extends Project {
  readonly entry: CorpusEntry;

  constructor(cluster: ControlPlane, entry: CorpusEntry, version: Version) {
    super(cluster, { name: entry.name });
    this.entry = entry;
    this.use(version);
  }

  /** Declares this version, in place of the one before. */
  use(version: Version) {
    const { name, namespace, isChart } = this.entry;
    const text = gunzipSync(readFileSync(shared('corpus', name, `${version}.yaml.gz`))).toString();
    if (isChart) {
      rmSync(join(this.folder, 'chart'), { recursive: true, force: true });
      this.write(chartPrinting(name, text));
      this.declare([{ use: 'helm', name, with: { chart: './chart', release: name, namespace } }]);
      return;
    }
    // A manifest without its Namespace tells the user to create one.
    const lacksNamespace = namespace && !namespace.startsWith('kube-') && !/^kind: Namespace$/m.test(text);
    const created = lacksNamespace ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }] : [];
    this.write({ 'objects.yaml': [text, ...created.map((one) => JSON.stringify(one))].join('\n---\n') });
    this.declare([{ use: 'manifests', name, with: { paths: ['objects.yaml'], namespace } }]);
  }

  /** Installs the entries that this one needs, each as another platform. */
  async installNeeds(version: Version) {
    for (const needed of corpusEntries().filter(({ name }) => this.entry.needs.includes(name))) {
      const project = new CorpusProject(this.cluster, needed, version);
      await project.installNeeds(version);
      await project.run(...APPLY);
    }
  }
}

/** The files of a chart that prints this output of "helm template" again. Through .Files.Get, "{{" stays text. */
function chartPrinting(name: string, printed: string) {
  const files: Record<string, unknown> = { 'chart/Chart.yaml': { apiVersion: 'v2', name, version: '1.0.0' } };
  const parts = printed.split(/^---\n# Source: (.*)\n/m);
  for (let index = 1; index < parts.length; index += 2) {
    const [source, body] = parts.slice(index, index + 2);
    const file = `${String(index).padStart(4, '0')}-${source.split('/').at(-1)}`;
    if (/^[^/]+(\/charts\/[^/]+)*\/crds\//.test(source)) {
      files[`chart/crds/${file}`] = body;
    } else {
      files[`chart/printed/${file}`] = body;
      files[`chart/templates/${file}`] = `{{ .Files.Get "printed/${file}" }}`;
    }
  }
  return files;
}
