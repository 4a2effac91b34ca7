import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { redactQuoted } from '../../secrets/text/mask';
import { partsOf, type RemoteChart } from '../../sources/remote-chart';
import { type Resolved, Resolver } from '../../sources/resolver';
import { cacheFolder, mirrorFolder } from '../../sources/store';
import { BrownfieldError } from '../../support/errors';
import type { RunResult } from '../../support/process';
import { namesOfRepository, updateIndex } from './repositories';
import { complaintIn, inPrivateFolder, runHelm } from './run';

export const PULLS_AT_ONCE = 6;

/** @param folder The config's, which has the lock file. */
export function resolverIn(folder: string, onResolved?: (resolved: Resolved) => void): Resolver {
  return new Resolver(folder, async (remote) => (await pullChart(remote)).archive, onResolved);
}

/** For a command that only looks at a chart, and so pins nothing in a project. */
export async function cachedChart(remote: RemoteChart): Promise<Buffer> {
  return (await resolverIn(cacheFolder()).chart(remote)).bytes;
}

export interface Pulled {
  readonly archive: Buffer;
  /** That of its manifest, in an OCI registry. */
  readonly digest?: string;
}

/** A chart as it is published now. Its version may be a range, of which Helm takes the newest. */
export function pullChart(remote: RemoteChart): Promise<Pulled> {
  // The folder is empty, so Helm cannot take the chart's name for a local path.
  return inPrivateFolder(async (folder) => {
    const { ok, stdout, stderr } = await pull(remote, folder);
    const [file] = readdirSync(folder);
    if (!ok || file === undefined) throw cannotPull(remote, stderr);
    const digest = /^Digest: (sha256:[0-9a-f]{64})$/m.exec(`${stdout}\n${stderr}`)?.[1];
    return { archive: readFileSync(join(folder, file)), digest };
  });
}

/** Helm sends its stored credentials only for a repository that is called by its name, and ignores them for a URL. */
async function pull(remote: RemoteChart, folder: string): Promise<RunResult> {
  const { chart, repo, plainHttp } = remote;
  const { source, version, digest } = partsOf(remote);
  const flags = [...(digest ? [] : [`--version=${version ?? ''}`]), ...(plainHttp ? ['--plain-http'] : [])];
  const helmPull = (...args: string[]): Promise<RunResult> => runHelm(['pull', ...flags, ...args], folder);
  if (!repo) return helmPull('--', digest ? `${source}@${digest}` : source);
  let result: RunResult | undefined;
  for (const name of await namesOfRepository(repo)) {
    result = await helmPull('--', `${name}/${chart}`);
    if (result.ok) break;
    // Helm's copy of the index may be older than the version, or gone.
    const update = await updateIndex(name, folder);
    result = update.ok ? await helmPull('--', `${name}/${chart}`) : update;
    if (result.ok) break;
  }
  return result ?? helmPull(`--repo=${repo}`, '--', chart);
}

function cannotPull(remote: RemoteChart, stderr: string): BrownfieldError {
  const { chart, repo, version } = remote;
  const what = [chart, version, repo && `from ${repo}`].filter(Boolean).join(' ');
  return new BrownfieldError(
    `Cannot pull ${what}: ${redactQuoted(complaintIn(stderr))}`,
    loginRemedy(remote, stderr) ?? `Check the name and the version. ${offlineRemedy()}`,
  );
}

function offlineRemedy(): string {
  const mirror = mirrorFolder();
  if (mirror === undefined)
    return 'For a site without a network, run "brownfield vendor DIR" elsewhere, and set BROWNFIELD_MIRROR=DIR.';
  return existsSync(mirror)
    ? `The mirror ${mirror} lacks it: run "brownfield vendor" again where there is a network.`
    : `BROWNFIELD_MIRROR is ${mirror}, which does not exist.`;
}

/** Undefined if Helm's complaint is not about a login. */
export function loginRemedy({ chart, repo, plainHttp }: RemoteChart, stderr: string): string | undefined {
  const helper = /docker-credential-[\w.-]+/.exec(stderr)?.[0];
  if (helper)
    return `Helm's or Docker's config gets this login from ${helper}. Put that on PATH and check that it works, or remove it from that config.`;
  const isRefused =
    /\b40[13]:? (?:unauthorized|forbidden|denied)|status code 40[13]\b|credential not found|authorization failed/i;
  if (!isRefused.test(stderr)) return undefined;
  const host = /^oci:\/\/(?:[^/]*@)?([^/]+)/.exec(chart)?.[1] ?? 'HOST';
  const login = repo
    ? `helm repo add NAME ${repo} --username USER --force-update`
    : `helm registry login ${host}${plainHttp ? ' --plain-http' : ''}`;
  return `It needs a login, and Helm has none that it accepts. Store one with: ${login}`;
}
