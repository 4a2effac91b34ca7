import type { InheritedRevision, Revision, RevisionResult } from '../../model/revision';
import { targetAmong } from '../rollback/target';
import type { PlatformHistory } from '../with-history';

export const HISTORY_VERSION = 1;

/** What `history --json` prints for one cluster. */
export interface HistoryReport {
  readonly version: typeof HISTORY_VERSION;
  readonly platform: string;
  readonly context: string;
  /** Oldest first. */
  readonly revisions: readonly ListedRevision[];
  /** Where `rollback` goes without a number. One that is not listed stands for the state before the next that is. */
  readonly rollbackTarget: number | null;
}

export interface ListedRevision extends Partial<Pick<Revision, 'target' | 'only' | 'rolledBackTo' | 'counts'>> {
  readonly revision: number;
  readonly time: string | null;
  readonly user: string | null;
  readonly commit: string | null;
  /** The commit's working tree had changes. */
  readonly dirty: boolean;
  readonly command: string;
  readonly result: RevisionResult;
  readonly addons: readonly ListedAddon[];
  /** Set if Helm made it, before a take-over. */
  readonly helm?: Pick<InheritedRevision, 'release' | 'revision'>;
}

export interface ListedAddon {
  readonly name: string;
  readonly version: string | null;
  /** Helm does not record this. */
  readonly change?: string;
}

export function historyReportOf({ platform, revisions }: PlatformHistory, context: string): HistoryReport {
  return {
    version: HISTORY_VERSION,
    platform: platform.name,
    context,
    revisions: revisions.flatMap((one) => [...inheritedBy(one), listed(one)]),
    rollbackTarget: revisions.length > 0 ? targetAmong({ platform, revisions }, undefined) : null,
  };
}

function listed(stored: Revision): ListedRevision {
  const { revision, time, user = null, commit, command, result, target, only, rolledBackTo, counts } = stored;
  return {
    revision,
    time,
    user,
    commit: commit?.id ?? null,
    dirty: commit?.isDirty ?? false,
    command,
    result,
    addons: stored.addons.map(({ name, version = null, change }) => ({ name, version, change })),
    target,
    only,
    rolledBackTo,
    counts,
  };
}

function inheritedBy({ revision: next, inherited = [] }: Revision): ListedRevision[] {
  return inherited.map(({ addon, release, revision, time = null, command, result, version = null }, index) => ({
    revision: next - inherited.length + index,
    time,
    user: null,
    commit: null,
    dirty: false,
    command,
    result,
    addons: [{ name: addon, version }],
    helm: { release, revision },
  }));
}
