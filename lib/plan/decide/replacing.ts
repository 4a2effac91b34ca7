import { healthOf } from '../../kubernetes/health';
import { kindOf } from '../../kubernetes/objects/identity';
import { holdsData, isBuiltIn, runsToCompletion } from '../../kubernetes/objects/kinds';
import type { Manage } from '../../model/decision';
import type { Mismatch } from '../diff/compare';
import { reasonListing, showMismatch } from '../diff/difference';
import { managedEntry, type Subject } from './subject';

// Only a chart's hooks, and its Jobs that have ended, are ever deleted in order to be created again.

/** For a hook that is to run, and whose name an earlier run has. */
export function replacingEarlierRun(subject: Subject): Manage | undefined {
  const { declaration, live } = subject;
  const uid = declaration.handling.hook?.replaces;
  if (uid === undefined || uid !== live.metadata.uid) return undefined;
  const found = live.metadata.withheld ? [] : subject.comparison().changes;
  return {
    action: 'update',
    reason: 'a hook that runs again, so its earlier run is deleted first',
    isReplaced: true,
    entry: managedEntry(subject, 'created'),
    differences: found.filter(({ path }) => path[0] !== 'metadata').map(showMismatch),
  };
}

/**
 * For any other hook of ours, if its policy allows it and no data would be lost.
 * @param fixed Those of the changes that the server would refuse.
 */
export function replacingImmutable(
  subject: Subject,
  found: readonly Mismatch[],
  fixed: readonly Mismatch[],
): Manage | undefined {
  const { declaration, live, ownership } = subject;
  const { isReplaceable = false, isRun = false } = declaration.handling.hook ?? {};
  const kind = kindOf(live);
  const mayHoldData = holdsData(kind, live) || !isBuiltIn(kind) || live.metadata.withheld === true;
  const isJob = runsToCompletion(kind);
  const isRunning = isJob && healthOf(live).state === 'waiting';
  if (
    !isReplaceable ||
    isRun ||
    isRunning ||
    mayHoldData ||
    !ownership.isOurs(live) ||
    ownership.originOf(live) !== 'created'
  )
    return undefined;
  return {
    action: ownership.inheritanceOf(live) ? 'adopt' : 'update',
    ...reasonListing(
      `${isJob ? 'a Job that has ended, and runs' : 'a hook that is deleted and created'} again, to change the immutable `,
      fixed,
      '',
    ),
    isReplaced: true,
    entry: managedEntry(subject, 'created'),
    differences: found.map(showMismatch),
  };
}
