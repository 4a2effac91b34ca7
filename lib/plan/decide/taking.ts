import { kindOfManager } from '../../cluster/owners/managed-fields';
import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { describeObject } from '../../kubernetes/objects/identity';
import type { Decision, Manage } from '../../model/decision';
import { isError, type Problem, warning } from '../../model/problem';
import { groupBy } from '../../support/collections';
import { listPaths } from '../diff/difference';
import { policyRule, type Subject } from './subject';
import { trafficMove } from './traffic';

/** Adds to a decision what it takes, or would take, from someone else: their traffic, and their fields. */
export function withWhatIsTaken(decision: Decision, subject: Subject, isOurs: boolean): Decision {
  return withTraffic(withForcedManagers(decision, subject), subject, isOurs);
}

function isWritten(decision: Decision): decision is Manage & { action: 'adopt' | 'update' } {
  return (decision.action === 'adopt' || decision.action === 'update') && !decision.entry.flags.includes('schema-kept');
}

function withProblems(decision: Decision, problems: readonly Problem[]): Decision {
  return problems.length > 0 ? { ...decision, problems: [...(decision.problems ?? []), ...problems] } : decision;
}

/** A program that leaves no mark that we know may still reconcile the object. Its field manager is all that shows it. */
function withForcedManagers(decision: Decision, subject: Subject): Decision {
  if (!isWritten(decision) || decision.owner !== undefined) return decision;
  const { changes, managers } = subject.comparison();
  const forced = changes.flatMap((change) => {
    const holder = managers.otherHolderOf(change.id);
    const isProgram = holder && ['unknown', 'controller'].includes(kindOfManager(holder));
    return isProgram && !CONTROL_PLANE.includes(holder.manager) ? [{ change, manager: holder.manager }] : [];
  });
  const unnamed = forced.filter(({ change }) => !decision.changedBy?.some((manager) => manager === change.manager));
  return withProblems(
    decision,
    [...groupBy(unnamed, ({ manager }) => manager)].map(([manager, fields]) =>
      warning(
        'fields-forced',
        `${describeObject(subject.live)}: ${listPaths(fields.map(({ change }) => change))} will be taken from the field manager ${manager}, which may change it back.`,
        `If that program still manages the object, make the change there, and set ${policyRule(subject, 'reuse')}.`,
      ),
    ),
  );
}

function withTraffic(decision: Decision, subject: Subject, isOurs: boolean): Decision {
  const { declaration, live } = subject;
  const move = trafficMove(declaration.object, live);
  if (!move || (isOurs && !isRedirectedByOthers(decision, subject))) return decision;
  const { traffic, to } = move;
  const from = decision.owner === undefined ? move.from : `${move.from} (${decision.owner})`;
  const wouldMove = `Taking it would move ${traffic} from ${from} to ${to}.`;
  if (isWritten(decision)) {
    const message = `${describeObject(live)}: this moves ${traffic} from ${from} to ${to}.`;
    const remedy = `Check that nobody depends on ${move.from} for that. To leave it, set ${policyRule(subject, 'reuse')}.`;
    return withProblems(decision, [warning('traffic-moves', message, remedy)]);
  }
  const { problems = [] } = decision;
  const reported = problems.find(isError) ?? problems.find(({ code }) => code === 'reused-but-different');
  return {
    ...decision,
    problems: problems.map((one) => (one === reported ? { ...one, message: `${one.message} ${wouldMove}` } : one)),
  };
}

/** Renaming our own Service takes nothing from anyone. */
function isRedirectedByOthers(decision: Decision, { comparison }: Subject): boolean {
  return decision.action !== 'unchanged' && comparison().changes.some(({ manager }) => manager !== undefined);
}
