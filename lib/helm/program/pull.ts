import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf } from '../../kubernetes/objects/digest';
import { redactQuoted } from '../../secrets/text/mask';
import { cacheFolder } from '../../sources/pinned';
import { BrownfieldError } from '../../support/errors';
import type { RunResult } from '../../support/process';
import { writeAtomically } from '../../support/write-files';
import { helmRepositories } from './repositories';
import { complaintIn, inPrivateFolder, runHelm } from './run';

export interface RemoteChart {
  /** A name in `repo`, or an `oci://` reference. */
  readonly chart: string;
  readonly repo?: string;
  /** Exact, since it keys the cache. */
  readonly version: string;
  readonly plainHttp?: boolean;
}

// Promises, because the clusters of a fleet all ask at once.
const pulls = new Map<string, Promise<Buffer>>();

/** A chart's archive from the cache, or else from its repository or registry. */
export async function pullChart(remote: RemoteChart): Promise<Buffer> {
  const cached = join(cacheFolder(), 'charts', `${digestOf([remote.repo, remote.chart, remote.version], 64)}.tgz`);
  if (existsSync(cached)) return readFileSync(cached);
  const pulling = pulls.get(cached) ?? pullInto(cached, remote).finally(() => pulls.delete(cached));
  pulls.set(cached, pulling);
  return pulling;
}

function pullInto(cached: string, remote: RemoteChart): Promise<Buffer> {
  // The folder is empty, so Helm cannot take the chart's name for a local path.
  return inPrivateFolder(async (folder) => {
    const { ok, stderr } = await pull(remote, folder);
    const [archive] = readdirSync(folder);
    if (!ok || archive === undefined) throw cannotPull(remote, stderr);
    const content = readFileSync(join(folder, archive));
    try {
      writeAtomically({ path: cached, content });
    } catch {
      // A read-only home is no reason to fail: the next run pulls again.
    }
    return content;
  });
}

/** Helm sends its stored credentials only for a repository that is called by its name, and ignores them for a URL. */
async function pull({ chart, repo, version, plainHttp }: RemoteChart, folder: string): Promise<RunResult> {
  const helmPull = (...args: string[]): Promise<RunResult> =>
    runHelm(['pull', `--version=${version}`, ...(plainHttp ? ['--plain-http'] : []), ...args], folder);
  if (!repo) return helmPull('--', chart);
  const bare = (url: string): string => url.replace(/\/+$/, '');
  let result: RunResult | undefined;
  for (const { name } of (await helmRepositories()).filter(({ url }) => bare(url) === bare(repo))) {
    result = await helmPull('--', `${name}/${chart}`);
    if (result.ok) break;
    // Helm's copy of the index may be older than the version, or gone.
    const update = await runHelm(['repo', 'update', '--', name], folder);
    const complaint = `${update.stdout}${update.stderr}`;
    const isUpdated = update.ok && !complaint.includes('Unable to get an update');
    result = isUpdated
      ? await helmPull('--', `${name}/${chart}`)
      : { ok: false, stdout: '', stderr: /^\t(.+)/m.exec(complaint)?.[1] ?? complaint };
    if (result.ok) break;
  }
  return result ?? helmPull(`--repo=${repo}`, '--', chart);
}

function cannotPull(remote: RemoteChart, stderr: string): BrownfieldError {
  const { chart, repo, version } = remote;
  return new BrownfieldError(
    `Cannot pull ${chart} ${version}${repo ? ` from ${repo}` : ''}: ${redactQuoted(complaintIn(stderr))}`,
    remedyFor(remote, stderr),
  );
}

function remedyFor({ chart, repo, plainHttp }: RemoteChart, stderr: string): string {
  const helper = /docker-credential-[\w.-]+/.exec(stderr)?.[0];
  if (helper)
    return `Helm's or Docker's config gets this login from ${helper}. Put that on PATH and check that it works, or remove it from that config.`;
  const isRefused =
    /\b40[13]:? (?:unauthorized|forbidden|denied)|status code 40[13]\b|credential not found|authorization failed/i;
  if (!isRefused.test(stderr))
    return 'Check the name and the version. Without a network, give "chart" a local archive, or one pinned by url and sha256.';
  const host = /^oci:\/\/(?:[^/]*@)?([^/]+)/.exec(chart)?.[1] ?? 'HOST';
  const login = repo
    ? `helm repo add NAME ${repo} --username USER --force-update`
    : `helm registry login ${host}${plainHttp ? ' --plain-http' : ''}`;
  return `It needs a login, and Helm has none that it accepts. Store one with: ${login}`;
}
