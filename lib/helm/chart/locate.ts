import { partsOf, remoteChartIn } from '../../sources/remote-chart';
import { BrownfieldError } from '../../support/errors';
import type { HelmContext } from './context';
import { describeLocalChart, metadataOf } from './metadata';

/** The chart's path, or its archive. It notes which chart that is. */
export async function locateChart(context: HelmContext): Promise<string | Buffer> {
  const { chart } = context.options;
  if (typeof chart !== 'string') return context.fetch(chart);
  const remote = remoteChartIn(context.options);
  if (!remote) {
    const path = context.resolvePath(chart);
    context.releases.noteChart(describeLocalChart(path));
    return path;
  }

  const { address, bytes, sha256, whyNotLocked } = await context.resolver.chart(remote);
  if (whyNotLocked !== undefined)
    context.warn(
      'not-locked',
      `${address} is not pinned. ${whyNotLocked}`,
      'Run "brownfield plan" where that file can be written, and commit it.',
    );
  const { source, version, digest } = partsOf(remote);
  const actual = digest === undefined ? version : (await metadataOf(bytes)).version;
  if (version !== undefined && actual?.replace(/^v/, '') !== version.replace(/^v/, ''))
    throw new BrownfieldError(
      `The digest in ${chart} is that of version ${actual ?? 'unknown'}, and not of ${version}.`,
      'Change the version and the digest together. "brownfield outdated --update" does both.',
    );
  context.releases.noteChart({ name: digest ? source : chart, version: actual, digest: sha256 });
  return bytes;
}
