import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { cachedChart } from '../../helm/program/pull';
import { helmRepositories, type HelmRepository } from '../../helm/program/repositories';
import { complaintIn, inPrivateFolder, runHelm } from '../../helm/program/run';
import type { StoredChart } from '../../helm/records/stored-chart';
import { at, fieldsAt, filterEntries, listAt, pick, textAt } from '../../kubernetes/objects/object';
import { parseYaml } from '../../kubernetes/yaml/read';
import { redactQuoted } from '../../secrets/text/mask';
import { download } from '../../sources/download';
import type { Pin } from '../../sources/pinned';
import { OCI_REFERENCE, type RemoteChart } from '../../sources/remote-chart';
import { sha256Of } from '../../sources/store';
import { BrownfieldError, messageOf } from '../../support/errors';

/** The options of the helm addon that say where a chart is. */
export type ChartSource = RemoteChart | { readonly chart: string | Pin };

export const SOURCE_OPTIONS = ['chart', 'repo', 'version', 'plainHttp'];

/** @param options An entry's. */
export function sourceOf(options: unknown): ChartSource {
  return filterEntries(pick(fieldsAt(options), SOURCE_OPTIONS), (_, value) => value !== undefined) as ChartSource;
}

export const CHART_FORMS =
  "a folder or an archive, REPOSITORY/CHART, an oci:// reference, or a repository's or an archive's URL";

/** The chart among the user's repositories. Names and versions repeat, so its templates must be the record's. */
export async function findInRepositories(stored: StoredChart): Promise<ChartSource | undefined> {
  const { name, version } = stored;
  const repositories = await helmRepositories();
  if (repositories.length === 0) return undefined;
  const search = await runHelm(['search', 'repo', `--version=${version}`, '--output=json', '--', name], process.cwd());
  const offered = listAt(search.ok ? JSON.parse(search.stdout) : []).map((one) => textAt(one, 'name'));
  for (const repository of repositories) {
    const reference = `${repository.name}/${name}`;
    if (offered.includes(reference) && (await hasSameTemplates(reference, stored)))
      return { chart: name, repo: urlOf(repository), version };
  }
  return undefined;
}

function hasSameTemplates(reference: string, stored: StoredChart): Promise<boolean> {
  const { name, version } = stored;
  return inPrivateFolder(async (folder) => {
    const { ok } = await runHelm(['pull', '--untar', `--version=${version}`, '--', reference], folder);
    return ok && hasTemplates(join(folder, name), stored);
  });
}

/** Whether a chart's folder has the templates of a record. */
export function hasTemplates(folder: string, { templates }: StoredChart): boolean {
  const isThere = (file: string, content: Buffer): boolean => existsSync(file) && readFileSync(file).equals(content);
  return templates.every(({ path, content }) => isThere(join(folder, path), content));
}

/**
 * What `--chart` names, once it is seen to be there.
 * @param directory The config's, from which it spells paths.
 */
export async function givenChart(
  given: string,
  stored: StoredChart,
  directory: string,
  plainHttp: boolean,
): Promise<{ readonly source: ChartSource; readonly notes: readonly string[] }> {
  if (existsSync(given)) {
    const path = relative(directory, given).replaceAll(sep, '/');
    const chart = path.startsWith('../') ? path : `./${path}`;
    return { source: { chart }, notes: await compare(resolve(given), given, stored) };
  }
  if (/^\w+:\/\/([^/]*@|.*\?)/.test(given)) {
    throw new BrownfieldError(
      '--chart has credentials or a query in its URL, which would end up in the config.',
      'Store them with "helm repo add" or "helm registry login", or download the chart and name the file.',
    );
  }
  const isArchive = /^https?:\/\/.*\.(tgz|tar\.gz)$/.test(given);
  const remote = isArchive ? undefined : await remoteChart(given, stored, plainHttp);
  const archive = remote
    ? await cachedChart(remote)
    : await download(given).catch((error: unknown) => {
        throw new BrownfieldError(`Cannot download ${given}: ${messageOf(error)}.`, 'Check the URL.');
      });
  const notes = await inPrivateFolder((folder) => {
    writeFileSync(join(folder, 'chart.tgz'), archive);
    return compare(join(folder, 'chart.tgz'), given, stored);
  });
  const source = remote ?? { chart: { url: given, sha256: sha256Of(archive) } };
  return { source, notes };
}

async function remoteChart(given: string, { name, version }: StoredChart, plainHttp: boolean): Promise<RemoteChart> {
  if (given.startsWith('oci://')) {
    const secure = plainHttp ? { plainHttp } : {};
    if (OCI_REFERENCE.exec(given)?.[3]) return { chart: given, ...secure };
    const [, chart = given, tag] = /^(oci:\/\/[^/]+\/[^:]+):(.+)$/.exec(given) ?? [];
    return { chart, version: tag ?? version, ...secure };
  }
  if (/^https?:\/\//.test(given)) return { chart: name, repo: given, version };
  const [, alias, chart = name] = /^([^/]+)(?:\/([^/]+))?$/.exec(given) ?? [];
  const repository = (await helmRepositories()).find((one) => one.name === alias);
  if (repository) return { chart, repo: urlOf(repository), version };
  throw new BrownfieldError(
    `--chart ${given} is neither a path that exists nor in a repository of "helm repo list".`,
    `Give ${CHART_FORMS}.`,
  );
}

/** Another chart is refused. Another version is an upgrade, which the plan will show. */
async function compare(path: string, given: string, stored: StoredChart): Promise<string[]> {
  const { ok, stdout, stderr } = await runHelm(['show', 'chart', '--', path], process.cwd());
  if (!ok)
    throw new BrownfieldError(`${given} is not a chart: ${redactQuoted(complaintIn(stderr))}`, `Give ${CHART_FORMS}.`);
  const metadata = parseYaml(stdout, given, 'helm')[0]?.value;
  const [name, version] = [String(at(metadata, 'name')), String(at(metadata, 'version'))];
  if (name !== stored.name) {
    throw new BrownfieldError(
      `${given} is the chart ${name}, but the release runs ${stored.name} ${stored.version}.`,
      'Import it with the chart that it runs. You can change the entry afterwards.',
    );
  }
  return version === stored.version
    ? []
    : [`The release runs version ${stored.version} and ${given} is ${version}, so taking it over also changes it.`];
}

function urlOf({ url }: HelmRepository): string {
  return url.replace(/\/\/[^/]*@/, '//');
}
