import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { redactQuoted } from '../../secrets/text/mask';
import { partsOf, type RemoteChart } from '../../sources/remote-chart';
import { type Resolved, Resolver } from '../../sources/resolver';
import { cacheFolder, mirrorFolder } from '../../sources/store';
import { lookUp } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { freshIndexes, type Index, type Indexes, writeIndexOf } from './indexes';
import { complaintIn, inPrivateFolder, runHelm } from './run';

export const PULLS_AT_ONCE = 6;

/** @param folder The config's, which has the lock file. */
export function resolverIn(folder: string, onResolved?: (resolved: Resolved) => void): Resolver {
  const indexes = freshIndexes();
  return new Resolver(folder, async (remote) => (await pullChart(remote, indexes)).archive, onResolved);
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
export function pullChart(remote: RemoteChart, indexes: Indexes = freshIndexes()): Promise<Pulled> {
  const { source, version, digest } = partsOf(remote);
  const flags = [...(digest ? [] : [`--version=${version ?? ''}`]), ...(remote.plainHttp ? ['--plain-http'] : [])];
  // In a new folder, Helm cannot take the chart's name for a local path.
  return inPrivateFolder(async (folder) => {
    const ways = remote.repo
      ? writeIndexOf(remote.chart, await indexWith(remote, indexes(remote.repo)), folder)
      : [['--', digest ? `${source}@${digest}` : source]];
    let complaint = '';
    for (const args of ways) {
      const destination = mkdtempSync(join(folder, 'pulled-'));
      const { ok, stdout, stderr } = await runHelm(['pull', ...flags, ...args], destination);
      const [file] = readdirSync(destination);
      const pulled = /^Digest: (sha256:[0-9a-f]{64})$/m.exec(`${stdout}\n${stderr}`)?.[1];
      if (ok && file !== undefined) return { archive: readFileSync(join(destination, file)), digest: pulled };
      complaint = stderr;
    }
    // Helm would name our copy of the index, and advise to update it.
    throw cannotPull(remote, /not found in \S+ index/.test(complaint) ? 'it has no such version.' : complaint);
  });
}

async function indexWith(remote: RemoteChart, reading: ReturnType<Indexes>): Promise<Index> {
  const index = await reading;
  if ('stderr' in index) throw cannotPull(remote, index.stderr);
  if (!lookUp(index.charts, remote.chart)) throw cannotPull(remote, 'the repository has no chart of that name.');
  return index;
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
