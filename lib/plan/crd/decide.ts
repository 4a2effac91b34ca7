import type { Owner } from '../../cluster/owners/owners';
import { kindDefinedBy } from '../../cluster/snapshot/cluster';
import { describeKey, describeObject } from '../../kubernetes/objects/identity';
import { at } from '../../kubernetes/objects/object';
import { hasConversionWebhook, preservesUnknownFields } from '../../kubernetes/views/extensions';
import type { Block, Decision, Difference, Manage } from '../../model/decision';
import { fieldManagers } from '../../model/marks';
import { type Problem, warning } from '../../model/problem';
import { countOf, listOf } from '../../support/text';
import type { DecisionContext, Direction } from '../decide/context';
import { decideOurs } from '../decide/object';
import { block, managedEntry, objectRule, policyReason, type Subject, takeOverWarnings } from '../decide/subject';
import { mismatches } from '../diff/compare';
import { isKeptOver } from '../write/last-written';
import { isRedeclared } from '../write/marks';
import { type CrdChange, fingerprintOf, listChanges, lossesIn } from './change';
import { compareCrds } from './compare';
import { type Evidence, evidenceFor, listAffected, mayWrite } from './evidence';
import { prunedBy, unmetNeeds } from './needs';

interface Comparison extends Subject {
  readonly isOurs: boolean;
  /** We created it, and nobody else has written to it. */
  readonly isOursAlone: boolean;
  readonly owner?: Owner;
  readonly changes: readonly CrdChange[];
  readonly losses: readonly CrdChange[];
  /** What the live CRD lacks that the platform needs. */
  readonly unmet: readonly string[];
  /** @throws Unknown */
  readonly direction: () => Direction;
}

/** A CRD's schema changes only when that is proven to lose nothing, or the user has accepted those very changes. */
export function decideCrd(subject: Subject, isOurs: boolean, decisionContext: DecisionContext): Decision {
  const { declaration, live, ownership } = subject;
  const { object, handling } = declaration;
  const owner = isOurs ? undefined : ownership.ownerOf(live);
  const unmet = unmetNeeds(live, declaration, decisionContext.declaredOfKind(kindDefinedBy(object)));
  if (!mayWrite(subject)) return reuse(subject, unmet, owner);

  const changes = compareCrds(live, object);
  const losses = lossesIn(changes);
  const isOursAlone = isOurs && ownership.originOf(live) === 'created' && !ownership.isEditedByOthers(live);
  const direction = (): Direction => decisionContext.crdDirection(declaration);
  const comparison: Comparison = { ...subject, isOurs, isOursAlone, owner, changes, losses, unmet, direction };
  const isPossible = !losses.some(({ effect }) => effect === 'refused');
  if (handling.schema === 'keep') return keepLiveSchema(comparison);
  if (isPossible && declaration.acceptChanges === fingerprintOf(losses))
    return replace(comparison, 'its changes were accepted');
  if (ownership.entryOf(live)?.flags.includes('schema-kept')) return keepLiveSchema(comparison);
  const kept = isKeptOver(declaration, live) ? keepNewer(comparison) : undefined;
  if (kept) return kept;

  if (losses.length === 0) return decideHarmless(comparison);
  if (!isPossible || losses.some(({ rule }) => rule === 'release')) return refuse(comparison);
  return handling.schema === 'if-nothing-pruned'
    ? decideByPruning(comparison, decisionContext)
    : decideByResources(comparison, decisionContext);
}

function decideHarmless(comparison: Comparison): Decision {
  const { isOursAlone, changes } = comparison;
  if (!isOursAlone && !isWorthReplacing(comparison)) return keepNewer(comparison) ?? keepLiveSchema(comparison);
  const relaxed = isOursAlone ? changes.filter(({ effect }) => effect === 'relaxes') : [];
  const direction = relaxed.length > 0 ? comparison.direction() : undefined;
  if (direction?.is !== 'older') return replace(comparison, 'the change cannot lose data');
  const reason = `the change removes validation rules: ${listChanges(relaxed)}. It looks like a downgrade: ${direction.sign}`;
  return keepNewer(comparison) ?? block(comparison, 'crd-unsafe-change', reason, remedyFor(comparison));
}

/** The schemas cannot prove the change harmless. The live resources may, unless it is a downgrade. */
function decideByResources(comparison: Comparison, decisionContext: DecisionContext): Decision {
  const { declaration, isOurs } = comparison;
  const direction = comparison.direction();
  if (direction.is === 'older') return refuse(comparison, `It looks like a downgrade: ${direction.sign}`);
  const isWanted = isOurs || declaration.onExisting === 'adopt' || direction.is === 'newer';
  if (!isWanted || wouldUndoOthers(comparison)) return refuse(comparison);

  const evidence = evidenceFor(comparison, decisionContext);
  if (!evidence)
    return refuse(
      comparison,
      'The snapshot does not say how this change affects existing resources; run inspect again',
    );
  if (evidence.harmed.length > 0) return refuse(comparison, `It affects ${listAffected(evidence.harmed)}`);
  return replaceOn(evidence, comparison);
}

function decideByPruning(comparison: Comparison, decisionContext: DecisionContext): Decision {
  const { declaration, live } = comparison;
  const evidence = evidenceFor(comparison, decisionContext);
  // A snapshot without a verdict may still have the shape of each resource.
  const pruned = evidence
    ? evidence.harmed.map(({ key, faults }) => {
        const paths = faults.map(({ path }) => path);
        return `${describeKey(key)} (${listOf(paths, 3)})`;
      })
    : prunedBy(declaration.object, decisionContext.cluster.list(kindDefinedBy(live)));
  if (pruned.length === 0)
    return evidence ? replaceOn(evidence, comparison) : replace(comparison, 'no live custom resource loses a field');
  const reason = `the declared schema would prune ${listOf(pruned, 3)}`;
  return block(
    comparison,
    'crd-would-prune',
    reason,
    'Keep the CRD at its current version. Or save what those fields hold, and then take them out of the resources.',
  );
}

/** Someone else has edited a CRD of ours, and what we would take away may be their addition. */
function wouldUndoOthers({ declaration, live, ownership, isOurs, losses }: Comparison): boolean {
  if (!isOurs || !ownership.isEditedByOthers(live)) return false;
  if (!isRedeclared(declaration.object, live)) return true;
  // Injecting a CA bundle is an edit too, but leaves the schemas ours.
  const ourManagers: string[] = Object.values(fieldManagers(ownership.platform.name));
  const holdsSchemas = live.metadata.fieldSets?.some(
    ({ manager, fields }) => ourManagers.includes(manager) && at(fields, 'f:spec', 'f:versions') !== undefined,
  );
  return ownership.originOf(live) === 'created' && !holdsSchemas && losses.some(({ rule }) => rule === 'removed');
}

/** Others rely on this CRD, and a harmless change may still be a downgrade. */
function isWorthReplacing(comparison: Comparison): boolean {
  const { declaration, live, isOurs, changes, unmet } = comparison;
  const { object, onExisting } = declaration;
  const isReworded = mismatches(object, live).some(({ path }) => path[0] === 'spec' && path.at(-1) !== 'caBundle');
  if ((changes.length === 0 && !isReworded) || unmet.length > 0) return true;
  const direction = comparison.direction().is;
  if (direction === 'older') return false;
  if (changes.some(({ rule }) => rule === 'added')) return true;
  if (isOurs && !isRedeclared(object, live)) return false;
  if (direction === 'newer' || onExisting === 'adopt') return true;
  return !changes.some(({ effect }) => effect === 'relaxes') && (isOurs || changes.length > 0);
}

function reuse(subject: Subject, unmet: readonly string[], owner: Owner | undefined): Decision {
  if (unmet.length === 0) return { action: 'reuse', reason: 'it has all that the platform needs', owner: owner?.name };
  const reason = `${owner ? `${owner.name} manages it` : policyReason(subject, 'reuse')}, and ${listOf(unmet, 3)}`;
  const remedy = 'Have its owner upgrade it, or declare only what it serves.';
  return { ...block(subject, 'crd-does-not-serve', reason, remedy, owner), isOwnerInReason: owner !== undefined };
}

function replaceOn({ checked, faultFilter }: Evidence, comparison: Comparison): Decision {
  const why = `no existing resource is affected (${checked} checked)`;
  const decision = replace(comparison, why);
  return decision.action === 'blocked' ? decision : { ...decision, faultFilter };
}

function replace(comparison: Comparison, why: string): Manage | Block {
  const { isOurs, owner, changes } = comparison;
  const differences = differencesOf(changes);
  if (isOurs) {
    const decision = decideOurs(comparison);
    if (changes.length === 0) return decision;
    const entry = managedEntry(comparison, comparison.ownership.originOf(comparison.live), {
      forced: decision.action !== 'blocked' && decision.entry.flags.includes('forced'),
    });
    return { action: 'update', reason: `managed by this platform; its schema changes, and ${why}`, entry, differences };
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

/** @param finding A sentence on what the cluster showed, beyond the changes themselves. */
function refuse(comparison: Comparison, finding?: string): Decision {
  const suffix = finding ? `. ${finding}` : '';
  return (
    keepNewer(comparison) ??
    (comparison.isOursAlone ? blockLosses(comparison, suffix) : keepLiveSchema(comparison, suffix))
  );
}

/**
 * Going back to an earlier config must not wait for its CRDs. One that we upgraded stays as it is, if it serves. It
 * remains ours to write, so the next upgrade replaces it as usual.
 */
function keepNewer(comparison: Comparison): Manage | undefined {
  const { declaration, live, ownership, isOurs, losses, changes, unmet } = comparison;
  // The earlier release would not run the server that the newer CRD calls.
  const losesItsWebhook = hasConversionWebhook(live) && !hasConversionWebhook(declaration.object);
  const isOurUpgrade = isOurs && isRedeclared(declaration.object, live) && !wouldUndoOthers(comparison);
  if (!isOurUpgrade || unmet.length > 0 || losesItsWebhook) return undefined;
  const direction = comparison.direction();
  const earlier = isKeptOver(declaration, live) ? 'the addon has gone back to an earlier release' : undefined;
  const sign = direction.is === 'older' ? direction.sign : (direction.rollback ?? earlier);
  if (sign === undefined) return undefined;
  const remedy = remedyFor(comparison);
  const message = `${describeObject(live)} keeps its newer schema, because the declared one looks like a downgrade: ${sign}. Not applied: ${listChanges(losses.length > 0 ? losses : changes)}.`;
  return {
    action: 'unchanged',
    reason: 'managed by this platform; the declared schema looks like a downgrade, so it keeps its newer one',
    entry: managedEntry(comparison, ownership.originOf(live)),
    staysAsWritten: true,
    problems: [
      warning('crd-kept-as-it-stands', message, `No action is needed. ${remedy}`),
      ...prunedFieldWarnings(comparison, remedy),
    ],
  };
}

function keepLiveSchema(comparison: Comparison, finding: string = ''): Decision {
  const { declaration, live, ownership, isOurs, owner, losses, unmet } = comparison;
  const isKeptByAddon = declaration.handling.schema === 'keep';
  const upgrade = isKeptByAddon ? 'Upgrade the CRD by hand.' : remedyFor(comparison);
  if (unmet.length > 0) {
    const decision = block(
      comparison,
      'crd-does-not-serve',
      `${listOf(unmet, 3)}, and ${declaration.isPolicyByFlag ? 'adopt' : 'this platform'} may not replace its schema${finding}`,
      upgrade,
      owner,
    );
    return { ...decision, differences: differencesOf(losses) };
  }
  const entry = managedEntry(comparison, isOurs ? ownership.originOf(live) : 'adopted', { 'schema-kept': true });
  const prunedFields = prunedFieldWarnings(comparison, upgrade);
  const before = ownership.entryOf(live)?.flags;
  if (before?.includes('schema-kept') && !before.includes('released')) {
    return {
      action: 'unchanged',
      reason: 'adopted with its current schema, which is never changed',
      entry,
      problems: prunedFields,
    };
  }
  const isLossy = losses.length > 0 && !isKeptByAddon;
  const message = `${describeObject(live)} keeps its current schema, because the new one could not be proven safe: ${listChanges(losses)}${finding}.`;
  return {
    action: 'adopt',
    reason: 'adopted with its current schema, which has all that the platform needs and is never changed',
    owner: owner?.name,
    entry,
    differences: isLossy ? differencesOf(losses) : [],
    problems: [
      ...(isLossy ? [warning('crd-kept-as-it-stands', message, `No action is needed. ${upgrade}`)] : []),
      ...prunedFields,
      ...takeOverWarnings(comparison, owner),
    ],
  };
}

/** The addon's controller may write a field of its new release, and the server would drop it without a word. */
function prunedFieldWarnings({ live, changes }: Comparison, remedy: string): Problem[] {
  const paths = changes
    .filter((change) => change.brings === 'field' && change.field?.version === change.field?.nextVersion)
    .map(({ path }) => path);
  if (paths.length === 0 || preservesUnknownFields(live)) return [];
  const message = `${describeObject(live)} keeps its current schema, so ${countOf(paths.length, 'declared field')} will be pruned from any resource that is written: ${listOf(paths, 5)}.`;
  return [warning('crd-field-pruned', message, remedy)];
}

function blockLosses(comparison: Comparison, finding: string): Decision {
  const { losses } = comparison;
  const decisive = losses.filter(({ effect }) => effect === 'refused');
  const reason = `the change could lose data: ${listChanges(decisive.length > 0 ? decisive : losses)}${finding}`;
  const code = decisive.some(({ rule }) => rule === 'stored-versions') ? 'crd-stored-version' : 'crd-unsafe-change';
  return { ...block(comparison, code, reason, remedyFor(comparison)), differences: differencesOf(losses) };
}

function remedyFor(comparison: Comparison): string {
  const { live, losses } = comparison;
  const { name } = live.metadata;
  if (losses.some(({ rule }) => rule === 'stored-versions')) {
    return [
      'To drop a stored version, migrate first:',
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
