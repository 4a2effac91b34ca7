import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { gt, parse, rcompare, satisfies, validRange } from 'semver';
import { listAt, textAt } from '../../kubernetes/objects/object';
import { redactQuoted } from '../../secrets/text/mask';
import { partsOf, type RemoteChart } from '../../sources/remote-chart';
import { BrownfieldError } from '../../support/errors';
import type { RunResult } from '../../support/process';
import { metadataOf } from '../chart/metadata';
import { loginRemedy, pullChart } from './pull';
import { namesOfRepository, updateIndex } from './repositories';
import { complaintIn, inPrivateFolder, runHelm } from './run';

interface Published {
  readonly version: string;
  readonly kubeVersion?: string;
}

export interface Newest {
  /** Undefined if none is newer than the current one. */
  readonly version?: string;
  /** The newest of all, if its `kubeVersion` rules out one of the clusters. */
  readonly ruledOut?: Published;
}

/** Asks repositories and registries which versions they have now, with the user's own logins. */
export class Publishers {
  private readonly indexes = new Map<string, Promise<unknown>>();

  /** The newest release of a chart that all of these Kubernetes versions can run. */
  async newest(remote: RemoteChart, current: string, clusters: readonly string[]): Promise<Newest> {
    let ruledOut: Published | undefined;
    for await (const one of remote.repo === undefined ? inRegistry(remote, current) : this.inRepository(remote)) {
      if (!gt(one.version, current, { loose: true })) break;
      if (clusters.every((cluster) => allows(one.kubeVersion, cluster))) return { version: one.version, ruledOut };
      ruledOut ??= one;
    }
    return { ruledOut };
  }

  /** Newest first. */
  private async *inRepository(remote: RemoteChart): AsyncGenerator<Published> {
    const { chart, repo = '' } = remote;
    const index = this.indexes.get(repo) ?? readIndex(remote, repo);
    this.indexes.set(repo, index);
    const listed = listAt(await index, 'entries', chart);
    if (listed.length === 0)
      throw new BrownfieldError(`${repo} lists no chart ${chart}.`, 'Check its name, and whether it has moved.');
    yield* listed
      .map((one) => ({ version: textAt(one, 'version') ?? '', kubeVersion: textAt(one, 'kubeVersion') }))
      .filter(({ version }) => parse(version, { loose: true })?.prerelease.length === 0)
      .sort((left, right) => rcompare(left.version, right.version, { loose: true }));
  }
}

/** Newest first. Helm has no command that lists tags, but it pulls the newest in a range. */
async function* inRegistry(remote: RemoteChart, current: string): AsyncGenerator<Published> {
  const { source: chart } = partsOf(remote);
  // With the current one in it, an empty range is a failure. A pre-release there lets in all others.
  for (let range = `>=${current}`; ;) {
    const { version, kubeVersion } = await metadataOf((await pullChart({ ...remote, chart, version: range })).archive);
    const parsed = parse(version, { loose: true });
    if (version === undefined || !parsed || range.endsWith(`<${version}`))
      throw new BrownfieldError(`The tags of ${chart} are not the versions of its charts.`, 'Check it by hand.');
    if (parsed.prerelease.length === 0 || !gt(parsed, current, { loose: true })) yield { version, kubeVersion };
    range = `>=${current} <${version}`;
  }
}

/** It goes to a folder of its own, so that Helm's older copy can never pass for it. */
function readIndex(remote: RemoteChart, repo: string): Promise<unknown> {
  return inPrivateFolder(async (folder) => {
    const cache = [`--repository-cache=${folder}`];
    const add = (name: string): Promise<RunResult> =>
      runHelm(
        ['repo', 'add', ...cache, `--repository-config=${join(folder, 'repositories.yaml')}`, '--', name, repo],
        folder,
      );
    const known = await namesOfRepository(repo);
    let complaint = '';
    for (const name of known.length > 0 ? known : ['unnamed']) {
      const { ok, stderr } = await (known.length > 0 ? updateIndex(name, folder, cache) : add(name));
      // A version such as 1.10 must stay text.
      if (ok)
        return load(readFileSync(join(folder, `${name}-index.yaml`), 'utf8'), { schema: FAILSAFE_SCHEMA, json: true });
      complaint = stderr;
    }
    throw new BrownfieldError(
      `Cannot read the index of ${repo}: ${redactQuoted(complaintIn(complaint))}`,
      loginRemedy(remote, complaint) ?? 'Check the URL and the network.',
    );
  });
}

/** As Helm judges it. A constraint that cannot be read rules nothing out: the plan will tell. */
export function allows(kubeVersion: string | undefined, cluster: string): boolean {
  const constraint = kubeVersion?.replaceAll(',', ' ');
  if (!constraint || validRange(constraint, { loose: true }) === null) return true;
  // A distribution's suffix, as in 1.31.2-eks-7f9249a, says nothing of what it can run.
  const [, major, minor, patch = '0'] = /^v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(cluster) ?? [];
  return satisfies(`${major}.${minor}.${patch}`, constraint, { loose: true });
}
