import { Unknown } from '../../cluster/snapshot/cluster';
import { CRD, describeObject, keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { runsToCompletion } from '../../kubernetes/objects/kinds';
import { conditionsOf, type ObjectView } from '../../kubernetes/views/common';
import { asList, asText } from '../../kubernetes/views/tolerant';
import type { Decision, Manage } from '../../model/decision';
import type { Declaration } from '../../model/declaration';
import { isManaged } from '../../model/inventory';
import { listOf } from '../../support/text';
import { decideCrd } from '../crd/decide';
import { showMismatch } from '../diff/difference';
import type { DecisionContext } from './context';
import { decideNamespace } from './namespace';
import { decideForeign, decideOurs } from './object';
import { unlessOverwriting } from './overwriting';
import { replacingEarlierRun } from './replacing';
import { block, managedEntry, policyReason, type Subject } from './subject';
import { withWhatIsTaken } from './taking';

/** The inventory is written before the objects, so it cannot tell the two causes apart. */
const MISSING = 'in the inventory, but missing from the cluster: it was deleted, or an earlier run did not get to it';

export function decideAbsent(declaration: Declaration, { ownership }: DecisionContext): Manage {
  const { object } = declaration;
  const labels = kindOf(object) === NAMESPACE ? { ours: object.metadata.labels ?? {}, dropped: [] } : undefined;
  const listed = ownership.inventory.objects[keyOf(object)];
  const isMissing = listed !== undefined && isManaged(listed) && !isShortLived(declaration);
  return {
    action: 'create',
    reason: isMissing ? MISSING : 'not in the cluster',
    isMissing,
    entry: managedEntry({ declaration, ownership }, 'created'),
    labels,
  };
}

/** Hooks are cleaned up after they have run. A Job or a Pod with an order is one. */
export function isShortLived({ object, handling: { isTransient = false, order = 0 } }: Declaration): boolean {
  return isTransient || (order !== 0 && runsToCompletion(kindOf(object)));
}

/**
 * The decision table: what to do about a declared object that exists.
 * @throws Unknown
 */
export function decide(subject: Subject, decisionContext: DecisionContext): Decision {
  if (subject.live.metadata.deletionTimestamp) return beingDeleted(subject);
  const replacing = replacingEarlierRun(subject);
  if (replacing) return replacing;
  const isOurs = subject.ownership.isOurs(subject.live);
  const decision = unlessOverwriting(decideByKind(subject, isOurs, decisionContext), subject, decisionContext.cluster);
  return withWhatIsTaken(decision, subject, isOurs);
}

function decideByKind(subject: Subject, isOurs: boolean, decisionContext: DecisionContext): Decision {
  const { declaration, live, ownership } = subject;
  const kind = kindOf(declaration.object);
  if (!isOurs && declaration.onExisting === 'fail') {
    const remedy = `Remove it from the declaration, or set ${declaration.isPolicyByFlag ? '--on-existing' : 'onExisting'} to auto, reuse or adopt.`;
    return block(
      subject,
      'already-exists',
      `it exists, and ${policyReason(subject, 'fail')}`,
      remedy,
      ownership.ownerOf(live),
    );
  }
  if (kind === NAMESPACE) return decideNamespace(subject, isOurs);
  if (kind === CRD) return withRemovals(decideCrd(subject, isOurs, decisionContext), subject);
  if (live.metadata.withheld && kind !== 'Secret' && (isOurs || declaration.onExisting !== 'reuse')) {
    throw new Unknown(`the content of ${describeObject(live)}`);
  }
  return isOurs ? decideOurs(subject) : decideForeign(subject);
}

/** A CRD's own rules list the changes to its schema, but not the annotations that its adopted manifest had. */
function withRemovals(decision: Decision, subject: Subject): Decision {
  if (decision.action !== 'adopt' || decision.entry.flags.includes('schema-kept')) return decision;
  return {
    ...decision,
    differences: [...(decision.differences ?? []), ...subject.comparison().dropped.removals.map(showMismatch)],
  };
}

function beingDeleted(subject: Subject): Decision {
  const live: ObjectView = subject.live;
  const conditions = conditionsOf(live)
    .filter(({ type, status }) => status === 'True' && /Deletion|Remaining|Terminating/.test(asText(type) ?? ''))
    .map(({ type, message }) => `${type ?? ''}: "${asText(message) ?? ''}"`);
  const finalizers = asList(live.metadata.finalizers).map((name) => `finalizer ${name}`);
  const causes = [...conditions, ...finalizers];
  const reason = `it is being deleted${causes.length > 0 ? `, held up by ${listOf(causes)}` : ''}`;
  return block(
    subject,
    'being-deleted',
    reason,
    'Wait until it is gone, and plan again. If it holds data, copy that now, and leave its finalizers in place until you have.',
  );
}
