import { type Cluster, unlessUnknown } from '../../../cluster/snapshot/cluster';
import { describeObject } from '../../../kubernetes/objects/identity';
import { error, isError, type Problem, warning } from '../../../model/problem';
import { groupBy } from '../../../support/collections';
import { listOf } from '../../../support/text';
import { blockedBy, byPolicy, type Decision, ruleOf, type Subject, takenAs } from '../decide-others';
import type { Taken } from '../decided';
import type { Intent } from '../guard';
import { portWarnings } from '../service-ports';
import type { Site } from './chart';
import type { Collision, Installation } from './collisions';
import type { ExistingRelease } from './existing';
import { inspectRelease } from './inspect';
import { entriesOf } from './values';

const MOST_NAMED = 50;

/** For a `helm_release` that is not in the state, or was imported to be reused. */
export function decideRelease(subject: Subject, site: Site): Promise<Decision> {
  return unlessUnknown(
    async () => {
      const facts = await inspectRelease(subject, site);
      if (facts.is === 'absent') return decideInstall(subject, facts, site.cluster);
      if (facts.is === 'found') return decideExisting(subject, facts);
      const assumed = assumedInState(subject);
      const reason = `the release exists, and cannot be compared, because ${facts.why}`;
      return assumed ?? withImport(subject, byPolicy(subject, subject.object, reason), 'cannot be checked');
    },
    (unknown) => blockedBy(subject.instance, unknown),
  );
}

function decideExisting(subject: Subject, release: ExistingRelease): Decision {
  const { instance, object, onExisting } = subject;
  const { status, obstacle, difference, isWrittenByTerraform } = release;
  // The provider masks set_sensitive only once the state has it, which an import lacks.
  const isSensitive = !instance.isInState && entriesOf(instance.values.set_sensitive).length > 0;
  const leak = isSensitive ? "would print the values of set_sensitive in Terraform's plan" : undefined;
  const disturbance = release.disturbance ?? leak;
  const assumed = isWrittenByTerraform ? assumedInState(subject) : undefined;
  if (assumed) return assumed;
  const about = `${instance.address} (${describeObject(object)})`;
  // Once imported, it is this state that drives it. Unlike a controller, another state does not react to a revision.
  const isShared = instance.isInState === true || onExisting === 'reuse';
  const hindrance = isShared && isWrittenByTerraform && status === 'deployed' ? undefined : obstacle;
  const steps = hindrance?.steps ?? '';
  const bar = hindrance?.reason ?? (release.isImportable ? undefined : 'its records are in another namespace');
  const ifHeld = bar ? `is not safe: ${bar}` : (release.disturbanceIfHeld ?? leak);
  const asDeclared = bar ? ifHeld : difference ? `would change it, since it ${difference}` : disturbance;
  const isLiftedByReuse =
    isWrittenByTerraform && !isShared && release.isImportable && !(release.disturbanceIfHeld ?? leak);
  const reuseRule = isLiftedByReuse ? ruleOf(subject, 'reuse') : undefined;
  const decided = (intent: Intent, reason: string, problems: readonly Problem[] = []): Decision => ({
    action: instance.isInState ? 'unchanged' : intent === 'write' ? 'adopt' : 'reuse',
    reason,
    problems,
    taken: takenRelease(subject, intent, { asDeclared, ifHeld, reuseRule }),
  });
  const shown = `${about}: the provider does not mask the values of a release that it imports, so the first plan prints them.`;
  const exposure =
    isSensitive || (release.hasSecrets && !instance.isInState)
      ? [warning('values-shown', shown, 'Run that plan and apply where their output is not kept.')]
      : [];

  if (onExisting === 'adopt') {
    if (status.startsWith('pending') || status === 'uninstalling' || !release.isImportable) {
      const reason = release.isImportable ? `its last revision is ${status}` : 'its records are in another namespace';
      const remedy = `${steps} Or leave it as it is with ${ruleOf(subject, 'reuse')}.`.trim();
      return { action: 'blocked', reason, problems: [error('cannot-adopt', `${about}: ${reason}.`, remedy)] };
    }
    const noted = hindrance ? [warning('take-over', `${about} is imported, though ${hindrance.reason}.`, steps)] : [];
    const reason = difference ? `the release ${difference}` : upgrading(disturbance);
    return decided('write', reason, [...noted, ...exposure]);
  }
  const unhealthy = status === 'deployed' ? [] : [warning('release-not-deployed', `${about} is ${status}.`, steps)];
  if (onExisting === 'reuse' || instance.isInState) return decided('reuse', 'the release exists', unhealthy);

  if (status !== 'deployed' || difference || onExisting !== 'auto') {
    const findings = [difference, hindrance && `is not imported unasked: ${hindrance.reason}`].filter(Boolean);
    const blocked = byPolicy(subject, object, `the release ${findings.join(', and ') || 'exists'}`);
    const first = hindrance
      ? `Before you adopt it: ${steps}`
      : 'Or declare what "helm get values" and "helm list" show.';
    return { ...blocked, problems: blocked.problems.map((one) => ({ ...one, remedy: `${one.remedy} ${first}` })) };
  }
  if (asDeclared === undefined && instance.isInState === false) return decided('write', upgrading(undefined), exposure);
  // With a state that cannot be read, a later run would take the import for a release that Terraform installed.
  const unread = 'the release is as declared, and the state was not read';
  const reason = bar ? `the release is as declared, but ${bar}` : disturbance ? upgrading(disturbance) : unread;
  const message = `${about}: ${reason}. So it is reused, and edits to the resource have no effect.`;
  const remedy = `To manage it here, use ${ruleOf(subject, 'adopt')}.${steps && ` Before that: ${steps}`}`;
  return decided('reuse', reason, [warning('release-reused', message, remedy)]);
}

function upgrading(disturbance: string | undefined): string {
  return `the release is as declared${disturbance ? `, but the upgrade that follows an import ${disturbance}` : ''}`;
}

function assumedInState({ instance, object, onExisting }: Subject): Decision | undefined {
  if (instance.isInState !== undefined || onExisting !== 'auto') return undefined;
  const message = `${instance.address}: ${describeObject(object)} exists, and is assumed to be in this stack's state, which is remote and was not read.`;
  const remedy = 'If someone else installed it, set onExisting to "reuse" or "adopt" for it.';
  return { action: 'unchanged', reason: 'it exists', problems: [warning('state-not-read', message, remedy)] };
}

function withImport(subject: Subject, decision: Decision, effect: string): Decision {
  const intent = decision.taken?.intent ?? (subject.instance.isInState ? 'reuse' : undefined);
  if (!intent) return decision;
  const taken = takenRelease(subject, intent, { asDeclared: effect, ifHeld: effect });
  return subject.instance.isInState
    ? { action: 'unchanged', reason: 'adopted earlier', problems: [], taken }
    : { ...decision, taken };
}

function takenRelease(
  subject: Subject,
  intent: Intent,
  effects: Omit<NonNullable<Taken['release']>, 'adoptRule'>,
): Taken {
  const { object, instance } = subject;
  const release = { ...effects, adoptRule: ruleOf(subject, 'adopt') };
  return { ...takenAs(intent, object, object, instance.isInState === true), release };
}

function decideInstall(
  subject: Subject,
  installation: Installation & { readonly hasHistory: boolean },
  cluster: Cluster,
): Decision {
  const { instance, onExisting } = subject;
  const { address, values } = instance;
  const { collisions, services, doubt, hasHistory, createsNamespaceTwice } = installation;
  const hit = collisions.filter(({ outcome }) => outcome !== 'skipped');
  if (hit.length > 0 && onExisting === 'reuse') {
    const taken = takenRelease(subject, 'reuse', { isAbsent: true });
    return { action: 'reuse', reason: `its chart's objects exist: ${named(hit, 3)}`, problems: [], taken };
  }
  const problems = [
    ...[...groupBy(collisions, ({ outcome }) => outcome)].map(([outcome, some]) => problemOf(outcome, some, subject)),
    ...portWarnings(address, services, cluster),
  ];
  if (doubt) {
    const risk = values.take_ownership === true ? 'With take_ownership, Helm takes over' : 'Helm stops at';
    const message = `${address}: its chart was not checked against what exists, because ${doubt.why}. ${risk} any of its objects that exists.`;
    problems.push(warning('writes-not-checked', message, doubt.remedy));
  }
  if (hasHistory && values.replace !== true) {
    const message = `${address}: the release was uninstalled with its history kept, so Helm will not use its name again.`;
    problems.push(error('chart-collides', message, 'Set replace = true.'));
  }
  if (createsNamespaceTwice) {
    const message = `${address}: its chart has the namespace that create_namespace makes first, so Helm may fail with "already exists".`;
    problems.push(warning('chart-collides', message, "Leave the namespace out through the chart's values."));
  }
  if (problems.some(isError)) {
    const reason = hit.length > 0 ? `its chart's objects exist: ${named(hit, 3)}` : 'Helm still has its history';
    return { action: 'blocked', reason, problems };
  }
  const isGuarded = hit.some(({ outcome }) => outcome === 'taken');
  const taken = isGuarded ? takenRelease(subject, 'write', { isAbsent: true }) : undefined;
  return { action: 'create', reason: 'the release does not exist', problems, taken };
}

function problemOf(outcome: Collision['outcome'], collisions: readonly Collision[], subject: Subject): Problem {
  const { instance, onExisting } = subject;
  const has = `${instance.address}: its chart has what exists already: ${named(collisions, MOST_NAMED)}.`;
  const avoid = `Leave them out through the chart's values, or switch the release off with ${ruleOf(subject, 'reuse')}.`;
  const unlessAdopted = (message: string): Problem =>
    onExisting === 'adopt'
      ? warning('chart-collides', message, 'No action is needed.')
      : error('chart-collides', message, `${avoid} Or allow it with ${ruleOf(subject, 'adopt')}.`);
  switch (outcome) {
    case 'skipped':
      return warning(
        'chart-collides',
        `${has} They are in crds/, so Helm leaves them as they are, even if they are older.`,
        'Check that they serve the versions that the chart uses. skip_crds = true ends this warning.',
      );
    case 'refused':
      return error(
        'chart-collides',
        `${has} Helm would fail with "invalid ownership metadata".`,
        `${avoid} Or give them to the release with take_ownership = true (helm provider 3.1), and adopt again, which keeps destroy from deleting them.`,
      );
    case 'in-the-way':
      return error('chart-collides', `${has} They are hooks, and Helm would fail with "already exists".`, avoid);
    case 'replaced':
      return unlessAdopted(`${has} They are hooks, so Helm would delete them, and create its own.`);
    case 'taken': {
      const isAtomic = instance.values.atomic === true;
      const message = `${has} Helm would take them over, and delete them when the release is uninstalled${isAtomic ? ', as atomic does if the install fails' : ''}.`;
      if (isAtomic || collisions.some(({ owner }) => owner !== undefined)) return unlessAdopted(message);
      return warning('chart-collides', message, 'The release is guarded against destroy. Keep them in its chart.');
    }
  }
}

function named(collisions: readonly Collision[], most: number): string {
  return listOf(
    collisions.map(({ object, owner }) => `${object} (${owner ? `of ${owner}` : 'no tool manages it'})`),
    most,
  );
}
