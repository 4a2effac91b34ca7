/** A chart in a repository or an OCI registry. */
export interface RemoteChart {
  /** A name in `repo`, or an `oci://` reference, which may end in a digest. */
  readonly chart: string;
  readonly repo?: string;
  /** Exact. Only a reference with a digest can do without. */
  readonly version?: string;
  readonly plainHttp?: boolean;
}

export const OCI_REFERENCE = /^(oci:\/\/[\w.:[\]-]+(?:\/[\w.-]+)+)(?:(?::(\w[\w.+-]*))?@(sha256:[0-9a-f]{64}))?$/;

export function isOci(chart: unknown): chart is string {
  return typeof chart === 'string' && chart.startsWith('oci://');
}

/** Undefined for a chart on disk, and for an archive that is pinned by its URL. */
export function remoteChartIn(options: Omit<RemoteChart, 'chart'> & { chart: unknown }): RemoteChart | undefined {
  const { chart, repo, version, plainHttp } = options;
  const isRemote = typeof chart === 'string' && (repo !== undefined || isOci(chart));
  return isRemote ? { chart, repo, version, plainHttp } : undefined;
}

/** Where the chart's versions are, and which of them it is. */
export function partsOf({ chart, repo, version }: RemoteChart): { source: string; version?: string; digest?: string } {
  if (repo !== undefined) return { source: `${repo.replace(/\/+$/, '')}/${chart}`, version };
  const [, source = chart, tag, digest] = OCI_REFERENCE.exec(chart) ?? [];
  // A tag cannot hold a "+".
  return { source, version: version ?? tag?.replaceAll('_', '+'), digest };
}

/** Its key in a lock file. */
export function addressOf(remote: RemoteChart): string {
  const { source, version, digest } = partsOf(remote);
  return digest === undefined ? `${source}:${version ?? ''}` : `${source}@${digest}`;
}
