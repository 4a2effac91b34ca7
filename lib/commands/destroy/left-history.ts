import type { LockedRun } from '../../apply/run';
import { ApiError, FEW_NAMESPACES } from '../../cluster/client/api';
import { describeHistory } from '../../cluster/history/find';
import { partsSelector } from '../../cluster/history/head';
import { readHistory } from '../../cluster/history/read';
import type { PlatformIdentity } from '../../model/inventory';
import { unique } from '../../support/collections';
import { shellWord } from '../../support/shell';

/** The revisions that outlive a platform, as commands for people. */
export interface LeftHistory {
  /** Undefined if no revision has the platform as it was. */
  readonly rollback?: string;
  readonly removals: readonly string[];
}

/** Undefined if there is none, or if we may not know. */
export async function historyLeftBy(run: LockedRun, platform: PlatformIdentity): Promise<LeftHistory | undefined> {
  const history = await readHistory(run.api, platform).catch((cause: unknown) => {
    if (cause instanceof ApiError) return undefined;
    throw cause;
  });
  if (!history || history.lastNumber === 0) return undefined;
  const { revisions } = history;
  const { context, isInCluster } = run.api.target;
  const { kubeconfig } = run.connection;
  const connection = [
    ...(kubeconfig === undefined ? [] : ['--kubeconfig', shellWord(kubeconfig)]),
    ...(isInCluster ? [] : ['--context', shellWord(context)]),
  ];

  // Where this run stored none, the default would go one revision too far back.
  const last = revisions.findLast(({ command, result }) => command !== 'destroy' && result === 'succeeded');
  const target = run.recorder.revision !== undefined ? [] : last && [String(last.revision)];
  const namespaces = unique([platform.inventoryNamespace, ...revisions.flatMap(({ parts }) => Object.keys(parts))]);
  // Whoever may work in only a few namespaces cannot list them all.
  const places = namespaces.length > FEW_NAMESPACES ? ['--all-namespaces'] : namespaces.map((one) => `-n ${one}`);
  return {
    rollback:
      target && ['brownfield rollback', ...target, '--platform', describeHistory(platform), ...connection].join(' '),
    removals: places.map((place) =>
      ['kubectl delete secrets', place, '-l', partsSelector(platform), ...connection].join(' '),
    ),
  };
}
