import {
  defaultRollbackTarget,
  type InheritedRevision,
  type Revision,
  type RevisionResult,
} from '../../model/revision';

export const HISTORY_VERSION = 1;

/** What `history --json` prints for one cluster. */
export interface HistoryReport {
  readonly version: typeof HISTORY_VERSION;
  readonly platform: string;
  readonly context: string;
  /** Oldest first. */
  readonly revisions: readonly ListedRevision[];
  /** Where `rollback` goes without a number. */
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

/** @param revisions Oldest first. */
export function historyReportOf(platform: string, context: string, revisions: readonly Revision[]): HistoryReport {
  return {
    version: HISTORY_VERSION,
    platform,
    context,
    revisions: revisions.flatMap((one) => [...inheritedBy(one), listed(one)]),
    rollbackTarget: defaultRollbackTarget(revisions) ?? null,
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
