import { defaultRollbackTarget, type Revision } from '../../model/revision';

const DESTRUCTIVE_KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/**
 * The revisions to remove. The last `keep` stay, and so do the destructive ones of the last seven days.
 * @param revisions Oldest first.
 */
export function expiredAmong<One extends Revision>(revisions: readonly One[], keep: number, now: number): One[] {
  // A row of failures must not push out the way back. After a success, the newest revision can be undone by itself.
  const needsTarget = keep > 1 || (keep === 1 && revisions.at(-1)?.result !== 'succeeded');
  const target = needsTarget ? defaultRollbackTarget(revisions) : undefined;
  return revisions
    .slice(0, Math.max(0, revisions.length - keep))
    .filter(({ revision }) => revision !== target)
    .filter(({ isDestructive, time }) => !isDestructive || now - Date.parse(time) > DESTRUCTIVE_KEPT_MS);
}
