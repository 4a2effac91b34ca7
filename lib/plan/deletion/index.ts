import { DeletionSurvey } from '../../cluster/dependants/survey';
import { describePlatform, namesakeListing } from '../../cluster/inventory/platforms';
import type { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, type Unknown, unlessUnknown } from '../../cluster/snapshot/cluster';
import { describeKey, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { Observed } from '../../model/observed';
import type { PlanMode } from '../../model/plan';
import { error, type Problem, warning } from '../../model/problem';
import { type DeleteStep, isDeleteStep, isManagedStep, type LeftBehind, type Step } from '../../model/step';
import type { Survey } from '../../model/survey';
import { groupBy, unique } from '../../support/collections';
import { countOf, listOf } from '../../support/text';
import { AddonMembership } from './addon-membership';
import { whyItStays } from './asked-to-stay';
import type { DeletionContext } from './context';
import { dataHeldBy, listKeys } from './data';
import { blockedDeletion, keptDeletion, notPruned } from './outcome';
import { Cascade, type Owned } from './owned';
import { blockedReplacement, deletionIn } from './replacements';
import { GarbageCollector } from './taken-along';
import { Users } from './users';

export interface DeletionInput extends Pick<DeletionContext, 'cluster' | 'inventory' | 'others' | 'knownAddons'> {
  readonly ownership: Ownership;
  readonly chartRoles: Observed['chartRoles'];
  readonly mode: PlanMode;
}

/** The one check before any deletion: it must take nobody's data with it, and pull nothing from under a user. */
export function checkDeletions(
  planned: readonly Step[],
  input: DeletionInput,
): { steps: readonly Step[]; problems: Problem[] } {
  const { cluster, ownership, mode } = input;
  const { consumer } = mode;
  const steps = planned.map((step) => {
    if (!isDeleteStep(step)) return step;
    const why = whyItStays(step, input.chartRoles[step.key]);
    return why === undefined ? step : keptDeletion(step, why, ownership, consumer);
  });
  const deletions = new Map(steps.filter(isDeleteStep).map((step) => [step.key, step]));
  const replaced = new Map(steps.flatMap((step) => deletionIn(step) ?? []).map((step) => [step.key, step]));
  const { survey } = cluster.snapshot;
  if (deletions.size + replaced.size === 0) return { steps, problems: [] };
  if (!survey) return { steps, problems: [uncheckedWarning(deletions.size + replaced.size)] };

  const context = {
    ...input,
    platform: ownership.platform,
    steps,
    deletions,
    surveyed: new DeletionSurvey(survey, cluster),
  };
  const membership = new AddonMembership(context, ownership);
  const cascade = new Cascade(context);
  const users = new Users(context, membership);
  const collector = new GarbageCollector(
    { ...context, deletions: new Map([...deletions, ...replaced]) },
    survey.owned.found,
  );

  const check = (step: DeleteStep): Step => {
    const owned = cascade.ownedBy(step);
    const detached = owned.map(({ ties }) => ties.key);
    const secrets = listKeys(detached);
    const ownUsers = users.oursNaming(step);
    const why =
      alsoManagedBy(step, context) ??
      dataHeldBy(step, owned, context, membership) ??
      (ownUsers.length > 0 ? `it is still used by ${listKeys(ownUsers)}` : undefined) ??
      // The Secret would have to be detached from its owner first.
      (!consumer.runsOperations && owned.length > 0 ? `it owns ${secrets}, which would be deleted with it` : undefined);
    if (why !== undefined) return keptDeletion(step, why, ownership, consumer);

    const using = mode.evenIfInUse ? [] : users.of(step);
    if (using.length > 0) return inUse(step, using);
    const { derived, others } = collector.takesAlong(step, detached);
    if (others.length > 0 && !mode.evenIfInUse) return ownsOthers(step, others);
    const effects = [
      ...(others.length + derived.length > 0 ? [`it takes along ${listKeys([...others, ...derived])}`] : []),
      ...(owned.length > 0 ? [`it leaves behind ${secrets}`] : []),
    ];
    if (effects.length === 0) return step;
    return { ...step, reason: [step.reason, ...effects].join('; '), leftBehind: leftBehind(owned, cluster) };
  };
  // Those who use it find it again, but what it owns does not come back.
  const checkReplaced = (step: Step, deletion: DeleteStep): Step => {
    const owned = cascade.ownedBy(deletion);
    const detached = owned.map(({ ties }) => ties.key);
    const why = dataHeldBy(deletion, owned, context, membership);
    if (why !== undefined) return blockedReplacement(step, why);
    const { others } = collector.takesAlong(deletion, detached);
    if (others.length > 0 && !mode.evenIfInUse) return ownsOthers(deletion, others);
    if (owned.length === 0 || !isManagedStep(step)) return step;
    const reason = `${step.reason}; it leaves behind ${listKeys(detached)}`;
    return { ...step, reason, aroundPaths: undefined, leftBehind: leftBehind(owned, cluster) };
  };
  const checked = steps.map((step) => {
    const deletion = deletions.get(step.key) ?? replaced.get(step.key);
    if (!deletion) return step;
    return unlessUnknown(
      () => (deletion === step ? check(deletion) : checkReplaced(step, deletion)),
      (unknown) => unchecked(deletion, unknown),
    );
  });
  const leftToPruning = consumer.prunesUnchecked ? checked.filter(isDeleteStep) : [];
  const problems = leftToPruning.flatMap((step) => notPruned(step, ownership));
  return { steps: checked, problems: [...problems, ...gapsIn(survey, checked.filter(isDeleteStep).length)] };
}

function alsoManagedBy({ key }: DeleteStep, { others, platform }: DeletionContext): string | undefined {
  const namesake = namesakeListing(key, platform, others);
  return namesake && `${describePlatform(namesake, platform)}, lists it too`;
}

function leftBehind(owned: readonly Owned[], cluster: Cluster): LeftBehind[] {
  return [...groupBy(owned, ({ ties }) => ties)].map(([{ key, uid }, ways]) => ({
    key,
    uid,
    owners: unique(ways.map(({ through }) => through)),
    namespaceUid: cluster.listKnown(NAMESPACE).find(({ metadata }) => metadata.name === parseKey(key).namespace)
      ?.metadata.uid,
  }));
}

function inUse(step: DeleteStep, users: readonly string[]): Step {
  const reason = `it would be deleted, but is in use by ${listOf(unique(users), 5)}`;
  const remedy = 'Keep it, or first move what uses it elsewhere. To delete it anyway, pass --even-if-in-use.';
  return blockedDeletion(step, reason, error('in-use', `${describeKey(step.key)}: ${reason}.`, remedy));
}

function ownsOthers(step: DeleteStep, others: readonly ObjectKey[]): Step {
  const reason = `it would be deleted, and take along ${listKeys(others)}, which no controller made`;
  const remedy =
    'Keep it, or first take it out of their metadata.ownerReferences with "kubectl edit". To delete them with it, pass --even-if-in-use.';
  return blockedDeletion(step, reason, error('in-use', `${describeKey(step.key)}: ${reason}.`, remedy));
}

/** Hardly anyone may list every kind, and the kinds that hold data have been read, so this blocks nothing. */
function gapsIn({ owned }: Survey, deletions: number): Problem[] {
  if (deletions === 0) return [];
  if (owned.unread === 'everything') return [uncheckedWarning(deletions)];
  if (owned.unread.length === 0) return [];
  const message = `brownfield could not list ${listOf(owned.unread, 5)}, so it cannot tell whether a deletion takes any of those along.`;
  return [
    warning('not-checked', message, 'No change is needed. To have them checked, use credentials that may list them.'),
  ];
}

function unchecked(step: DeleteStep, unknown: Unknown): Step {
  const problem = unknown.asProblem((why) => `Cannot check that deleting is safe, because ${why}.`);
  return blockedDeletion(step, `it would be deleted, but ${unknown.message}`, problem);
}

function uncheckedWarning(count: number): Problem {
  return warning(
    'deletion-unchecked',
    `${countOf(count, 'object')} would be deleted, and this snapshot is too old to tell what depends on them.`,
    'Take a new one with "brownfield inspect", or plan against the live cluster.',
  );
}
