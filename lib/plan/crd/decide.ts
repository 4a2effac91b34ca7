import { kindDefinedBy } from '../../cluster/cluster';
import type { Owner } from '../../cluster/owners';
import { describeObject } from '../../kubernetes/identity';
import { listOf } from '../../text';
import type { Surroundings } from '../decide';
import type { Decision } from '../decide/decision';
import { decideOurs } from '../decide/object';
import { block, isTakeOver, managedEntry, objectRule, type Subject, takeOverWarnings } from '../decide/subject';
import { mismatches } from '../diff/compare';
import type { Difference } from '../diff/difference';
import { warning } from '../problem';
import { isRedeclared } from '../write/marks';
import { type CrdChange, fingerprintOf, listChanges, lossesIn } from './change';
import { compareCrds } from './compare';
import { prunedBy, unmetNeeds } from './needs';

interface Comparison extends Subject {
  readonly isOurs: boolean;
  readonly owner?: Owner;
  readonly changes: readonly CrdChange[];
  readonly losses: readonly CrdChange[];
  /** Why the live CRD does not serve our need as it stands. */
  readonly unmet: readonly string[];
}

/** A CRD's schema changes only when that is proven to lose nothing, or the user has accepted those very changes. */
export function decideCrd(subject: Subject, isOurs: boolean, { cluster, declaredOfKind }: Surroundings): Decision {
  const { declaration, live, ownership } = subject;
  const { object, handling, onExisting } = declaration;
  const owner = isOurs ? undefined : ownership.ownerOf(live);
  const unmet = unmetNeeds(live, declaration, declaredOfKind(kindDefinedBy(object)));
  if (!isOurs && (onExisting === 'reuse' || (owner && !isTakeOver(declaration)))) return reuse(subject, unmet, owner);

  const changes = compareCrds(live, object);
  const losses = lossesIn(changes);
  const comparison: Comparison = { ...subject, isOurs, owner, changes, losses, unmet };
  const isPossible = !losses.some(({ effect }) => effect === 'refused');
  if (handling.schema === 'keep') return leaveStanding(comparison);
  if (isPossible && declaration.acceptChanges === fingerprintOf(losses))
    return replace(comparison, 'its changes were accepted');
  if (ownership.entryOf(live)?.flags.has('as-it-stands')) return leaveStanding(comparison);

  if (isPossible && losses.length > 0 && handling.schema === 'if-nothing-pruned') {
    const pruned = prunedBy(object, cluster.list(kindDefinedBy(live)));
    if (pruned.length === 0) return replace(comparison, 'no live custom resource loses a field');
    return block(
      subject,
      'crd-would-prune',
      `the declared schema would prune ${listOf(pruned, 3)}`,
      'Remove those fields from the resources first.',
    );
  }
  const isOursAlone = isOurs && ownership.originOf(live) === 'created' && !ownership.isEditedByOthers(live);
  if (losses.length > 0) return isOursAlone ? blockLosses(comparison) : leaveStanding(comparison);
  return isOursAlone || isWorthReplacing(comparison)
    ? replace(comparison, 'the change loses nothing')
    : leaveStanding(comparison);
}

/** Others rely on this CRD. A harmless change may still be a downgrade, so there must be a sign that it is not. */
function isWorthReplacing({ declaration: { object }, live, isOurs, changes, unmet }: Comparison): boolean {
  const isReworded = mismatches(object, live).some(({ path }) => path[0] === 'spec' && path.at(-1) !== 'caBundle');
  const isSame = changes.length === 0 && !isReworded;
  if (isSame || unmet.length > 0 || changes.some(({ rule }) => rule === 'added')) return true;
  if (changes.some(({ effect }) => effect === 'relaxes')) return false;
  return isOurs ? isRedeclared(object, live) : changes.length > 0;
}

function reuse(subject: Subject, unmet: readonly string[], owner: Owner | undefined): Decision {
  if (unmet.length === 0) return { action: 'reuse', reason: 'it serves our need', owner: owner?.name };
  const reason = `${owner ? `${owner.name} manages it` : 'onExisting is "reuse"'}, and ${listOf(unmet, 3)}`;
  return block(
    subject,
    'crd-does-not-serve',
    reason,
    'Have its owner upgrade it, or declare only what it serves.',
    owner,
  );
}

function replace(comparison: Comparison, why: string): Decision {
  const { isOurs, owner, changes } = comparison;
  const differences = differencesOf(changes);
  if (isOurs) {
    const decision = decideOurs(comparison);
    if (changes.length === 0) return decision;
    const entry = managedEntry(comparison, comparison.ownership.originOf(comparison.live), {
      forced: decision.action !== 'blocked' && decision.entry.flags.has('forced'),
    });
    return { action: 'update', reason: `ours; its schema changes, and ${why}`, entry, differences };
  }
  return {
    action: 'adopt',
    reason: changes.length > 0 ? `it exists; its schema changes, and ${why}` : 'it exists, with the same schema',
    owner: owner?.name,
    entry: managedEntry(comparison, 'adopted'),
    differences,
    problems: takeOverWarnings(comparison, owner),
  };
}

function leaveStanding(comparison: Comparison): Decision {
  const { declaration, live, ownership, isOurs, owner, losses, unmet } = comparison;
  const isKeptByAddon = declaration.handling.schema === 'keep';
  const upgrade = isKeptByAddon ? 'Upgrade the CRD by hand.' : remedyFor(comparison);
  if (unmet.length > 0) {
    const decision = block(
      comparison,
      'crd-does-not-serve',
      `${listOf(unmet, 3)}, and its schema is not ours to replace`,
      upgrade,
      owner,
    );
    return { ...decision, differences: differencesOf(losses) };
  }
  const entry = managedEntry(comparison, isOurs ? ownership.originOf(live) : 'adopted', { 'as-it-stands': true });
  const before = ownership.entryOf(live)?.flags;
  if (before?.has('as-it-stands') && !before.has('released')) {
    return { action: 'unchanged', reason: 'adopted as it stands; its schema is never written', entry };
  }
  const isLossy = losses.length > 0 && !isKeptByAddon;
  const message = `${describeObject(live)} keeps its schema, because the declared one is not proven safe: ${listChanges(losses)}.`;
  return {
    action: 'adopt',
    reason: 'adopted as it stands: it serves our need, and its schema is never written',
    owner: owner?.name,
    entry,
    differences: isLossy ? differencesOf(losses) : [],
    problems: [
      ...(isLossy ? [warning('crd-kept-as-it-stands', message, `Nothing, if that suits you. ${upgrade}`)] : []),
      ...takeOverWarnings(comparison, owner),
    ],
  };
}

function blockLosses(comparison: Comparison): Decision {
  const { losses } = comparison;
  const decisive = losses.filter(({ effect }) => effect === 'refused');
  const reason = `the change is not proven to lose nothing: ${listChanges(decisive.length > 0 ? decisive : losses)}`;
  const code = decisive.some(({ rule }) => rule === 'stored-versions') ? 'crd-stored-version' : 'crd-unsafe-change';
  return { ...block(comparison, code, reason, remedyFor(comparison)), differences: differencesOf(losses) };
}

function remedyFor(comparison: Comparison): string {
  const { live, losses } = comparison;
  const { name } = live.metadata;
  if (losses.some(({ rule }) => rule === 'stored-versions')) {
    return [
      'Migrate first:',
      '1. Declare both versions, with the new one as storage, and apply.',
      `2. Rewrite every object: kubectl get ${name} -A -o json | kubectl replace -f -`,
      `3. kubectl patch crd ${name} --subresource=status --type=merge -p '{"status":{"storedVersions":["NEW"]}}'`,
      '4. Drop the old version, and plan again.',
    ].join('\n');
  }
  if (losses.some(({ effect }) => effect === 'refused'))
    return 'Kubernetes cannot change that in place. Declare a CRD of another name.';
  return `To replace the schema, check the listed changes against your resources, then set ${objectRule(comparison, `acceptChanges: ${fingerprintOf(losses)}`)}.`;
}

function differencesOf(changes: readonly CrdChange[]): Difference[] {
  return changes.map(({ path, what }) => ({ path, to: what }));
}
