import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { fieldsAt, listAt, mapValues, textAt } from '../../kubernetes/objects/object';
import { lookUp, memoized, type Table } from '../../support/collections';
import { namesOfRepository } from './repositories';
import { inPrivateFolder, runHelm } from './run';

/** One version of a chart. */
export interface IndexEntry {
  readonly version: string;
  readonly kubeVersion?: string;
  readonly urls: readonly unknown[];
}

export interface Index {
  readonly url: string;
  /** Those under which the user has added the repository. Helm sends its stored credentials only for a name. */
  readonly names: readonly string[];
  readonly charts: Table<readonly IndexEntry[]>;
}

/** The index of the repository at a URL, or Helm's complaint. */
export type Indexes = (url: string) => Promise<Index | { readonly stderr: string }>;

const UNNAMED = 'unnamed';

/** Each is downloaded once. An index can be tens of megabytes, and Helm would parse it again for each chart. */
export function freshIndexes(): Indexes {
  return memoized(readIndex);
}

/** It goes to a folder of its own, so that Helm's older copy can never pass for it. */
function readIndex(url: string): ReturnType<Indexes> {
  return inPrivateFolder(async (folder) => {
    const names = await namesOfRepository(url);
    let complaint = '';
    for (const name of names.length > 0 ? names : [UNNAMED]) {
      const [command, ...operands] = names.length > 0 ? ['update', name] : ['add', name, url];
      const args = ['repo', command, ...flagsFor(folder, names), '--', ...operands];
      const { ok, stdout, stderr } = await runHelm(args, folder);
      // Helm 3 succeeds even if an update fails.
      const failedUpdate = /Unable to get an update.*\n\t(.+)/.exec(`${stdout}${stderr}`)?.[1];
      if (ok && failedUpdate === undefined) return { url, names, charts: chartsIn(indexFile(folder, name)) };
      complaint = failedUpdate ?? stderr;
    }
    return { stderr: complaint };
  });
}

function chartsIn(file: string): Index['charts'] {
  // A version such as 1.10 must stay text.
  const index = load(readFileSync(file, 'utf8'), { schema: FAILSAFE_SCHEMA, json: true });
  return mapValues(fieldsAt(index, 'entries'), (entries) =>
    listAt(entries).map((entry) => ({
      version: textAt(entry, 'version') ?? '',
      kubeVersion: textAt(entry, 'kubeVersion'),
      urls: listAt(entry, 'urls'),
    })),
  );
}

/**
 * Writes an index of this chart alone into the folder.
 * @returns For each login to try, the arguments with which `helm pull` finds the chart there.
 */
export function writeIndexOf(chart: string, { url, names, charts }: Index, folder: string): string[][] {
  const entries = lookUp(charts, chart)?.map(({ version, urls }) => ({ apiVersion: 'v2', name: chart, version, urls }));
  if (names.length === 0) writeFileSync(configFile(folder), JSON.stringify({ repositories: [{ name: UNNAMED, url }] }));
  return (names.length > 0 ? names : [UNNAMED]).map((name) => {
    writeFileSync(indexFile(folder, name), JSON.stringify({ apiVersion: 'v1', entries: { [chart]: entries } }));
    return [...flagsFor(folder, names), '--', `${name}/${chart}`];
  });
}

function flagsFor(folder: string, names: readonly string[]): string[] {
  return [`--repository-cache=${folder}`, ...(names.length > 0 ? [] : [`--repository-config=${configFile(folder)}`])];
}

function indexFile(folder: string, name: string): string {
  return join(folder, `${name}-index.yaml`);
}

function configFile(folder: string): string {
  return join(folder, 'repositories.yaml');
}
