import type { RunContext } from '../../apply/context';
import { originOfOption } from '../../config/entries';
import { spanOfScalar } from '../../config/edit/scalar-text';
import type { ConfigFile } from '../../config/file';
import type { Member } from '../../config/load';
import type { Addon } from '../../constructs/addon';
import { addonsUnder } from '../../constructs/tree';
import { releaseDeclaredBy } from '../../helm/chart/declared-release';
import { at, type FieldPath } from '../../kubernetes/objects/object';
import { nameOf } from '../../render/addons/order';
import { addressOf, partsOf, type RemoteChart } from '../../sources/remote-chart';
import { BrownfieldError } from '../../support/errors';
import { sourceOf, type SourceRequest } from '../source';

/** Where a config sets an option, or would. */
export interface Setting {
  readonly file: ConfigFile;
  readonly path: FieldPath;
  /** The same for all that share one text, through a variable or an anchor. */
  readonly id: string;
  readonly isWritten: boolean;
}

/** One addon's chart, in one cluster. */
export interface ChartUse {
  readonly addon: string;
  readonly cluster?: string;
  readonly remote: RemoteChart;
  /** Undefined in a program. */
  readonly version?: Setting;
  /** Only for a reference with a digest. */
  readonly chart?: Setting;
}

/** The uses of one chart that can change only together. */
export function idOf({ addon, remote, version, chart }: ChartUse): string {
  return JSON.stringify([addon, addressOf(remote), version?.id, chart?.id]);
}

/** @returns Also the names of the addons that have no chart in a repository or a registry. */
export function usesIn({ platform, entry }: Member, config: ConfigFile | undefined): (ChartUse | string)[] {
  return addonsUnder(platform).map((addon) => {
    const remote = releaseDeclaredBy(addon)?.remote;
    if (!remote) return nameOf(addon);
    const hasDigest = partsOf(remote).digest !== undefined;
    const [version, chart] = ['version', 'chart'].map((option) => config && settingOf(addon, option, config));
    return { addon: nameOf(addon), cluster: entry?.name, remote, version, chart: hasDigest ? chart : undefined };
  });
}

function settingOf(addon: Addon, option: string, config: ConfigFile): Setting | undefined {
  const origin = originOfOption(addon, option, config);
  if (!origin) return undefined;
  const { file, path } = origin;
  const id = JSON.stringify([file.path, spanOfScalar(file.text, path)?.start ?? path]);
  return { file, path, id, isWritten: at(file.value, ...path) !== undefined };
}

/** Undefined if the cluster cannot be reached, which is no reason to list nothing. */
export async function kubernetesVersionOf(
  member: Member,
  request: SourceRequest,
  context: RunContext,
): Promise<string | undefined> {
  const assumeEmpty = request.assumeEmpty === true || request.kubernetesVersion !== undefined;
  const source = sourceOf(member, { ...request, assumeEmpty }, context);
  if (source.cluster) return source.cluster.cluster.version;
  const { inspecting } = await import('../../cluster/snapshot/inspect.js');
  try {
    return await inspecting(source, async (inspector) => (await inspector.cover([])).cluster.version);
  } catch (cause) {
    if (!BrownfieldError.is(cause)) throw cause;
    const [why] = cause.fault.split('\n');
    context.progress(
      `The cluster's version is unknown, so no chart is ruled out by it. Give --kubernetes-version. ${why ?? ''}`,
    );
    return undefined;
  }
}
