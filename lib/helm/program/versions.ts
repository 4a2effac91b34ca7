import { gt, parse, rcompare, satisfies, validRange } from 'semver';
import { redactQuoted } from '../../secrets/text/mask';
import { partsOf, type RemoteChart } from '../../sources/remote-chart';
import { lookUp } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { metadataOf } from '../chart/metadata';
import { freshIndexes } from './indexes';
import { loginRemedy, pullChart, type Pulled } from './pull';
import { complaintIn } from './run';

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
  private readonly indexes = freshIndexes();

  pull(remote: RemoteChart): Promise<Pulled> {
    return pullChart(remote, this.indexes);
  }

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
    const index = await this.indexes(repo);
    if ('stderr' in index) {
      throw new BrownfieldError(
        `Cannot read the index of ${repo}: ${redactQuoted(complaintIn(index.stderr))}`,
        loginRemedy(remote, index.stderr) ?? 'Check the URL and the network.',
      );
    }
    const listed = lookUp(index.charts, chart) ?? [];
    if (listed.length === 0)
      throw new BrownfieldError(`${repo} lists no chart ${chart}.`, 'Check its name, and whether it has moved.');
    yield* listed
      .map(({ version, kubeVersion }) => ({ version, kubeVersion }))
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

/** As Helm judges it. A constraint that cannot be read rules nothing out: the plan will tell. */
export function allows(kubeVersion: string | undefined, cluster: string): boolean {
  const constraint = kubeVersion?.replaceAll(',', ' ');
  if (!constraint || validRange(constraint, { loose: true }) === null) return true;
  // A distribution's suffix, as in 1.31.2-eks-7f9249a, says nothing of what it can run.
  const [, major, minor, patch = '0'] = /^v?(\d+)\.(\d+)(?:\.(\d+))?/.exec(cluster) ?? [];
  return satisfies(`${major}.${minor}.${patch}`, constraint, { loose: true });
}
