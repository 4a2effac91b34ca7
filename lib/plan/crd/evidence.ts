import { kindDefinedBy, Unknown } from '../../cluster/snapshot/cluster';
import { describeKey, keyOf, parseKey } from '../../kubernetes/objects/identity';
import { hasConversionWebhook } from '../../kubernetes/views/extensions';
import type { AffectedResource, CrdVerdict, FaultFilter } from '../../model/crd-verdict';
import { isTakeOver } from '../../model/declaration';
import { countOf, listOf } from '../../support/text';
import type { DecisionContext } from '../decide/context';
import { decideUndeclared } from '../decide/prune';
import type { Existing } from '../decide/subject';
import { fingerprintOf, lossesIn } from './change';
import { compareCrds } from './compare';
import { changeDigest, faultsOf, type Replacement, versionsToRead } from './live-resources';

/** What the live resources say of a change to their CRD. */
export interface Evidence {
  readonly checked: number;
  readonly harmed: readonly AffectedResource[];
  readonly faultFilter: FaultFilter;
}

/**
 * Whether a CRD is ours, or may become so.
 * @throws Unknown
 */
export function mayWrite({ declaration, live, ownership }: Existing): boolean {
  if (ownership.isOurs(live)) return true;
  return declaration.onExisting !== 'reuse' && (!ownership.ownerOf(live) || isTakeOver(declaration));
}

/**
 * Whether the decision may turn on the live resources, so that they are worth reading.
 * @throws Unknown
 */
export function needsVerdict(subject: Existing): boolean {
  const { declaration, live, ownership } = subject;
  const isKept = declaration.handling.schema === 'keep' || ownership.entryOf(live)?.flags.includes('schema-kept');
  if (isKept || !mayWrite(subject)) return false;
  const losses = lossesIn(compareCrds(live, declaration.object));
  const isNeverAllowed = losses.some(({ effect, rule }) => effect === 'refused' || rule === 'release');
  return losses.length > 0 && !isNeverAllowed && declaration.acceptChanges !== fingerprintOf(losses);
}

/**
 * Undefined if the snapshot has no verdict on this very change.
 * @throws Unknown if the resources could not be listed
 */
export function evidenceFor({ declaration, live }: Existing, decisionContext: DecisionContext): Evidence | undefined {
  const replacement: Replacement = { from: live, to: declaration.object };
  const verdict = decisionContext.cluster.snapshot.crdVerdicts?.[live.metadata.name];
  if (verdict?.change !== changeDigest(replacement)) return undefined;
  if (verdict.unread !== undefined) {
    const ifForbidden = `Grant "list" on ${live.metadata.name} cluster-wide.`;
    throw new Unknown(`${kindDefinedBy(live)} objects`, verdict.unread, { ifForbidden });
  }
  const faultFilter: FaultFilter = {
    onlyPruning: declaration.handling.schema === 'if-nothing-pruned',
    exempt: verdict.affected.filter((one) => isSettledByPlan(one, replacement, decisionContext)).map(({ key }) => key),
  };
  return { checked: verdict.checked, harmed: harmedIn(verdict, faultFilter), faultFilter };
}

export function harmedIn({ affected }: CrdVerdict, { onlyPruning, exempt }: FaultFilter): AffectedResource[] {
  return affected
    .filter(({ key }) => !exempt.includes(key))
    .map(({ key, faults }) => ({ key, faults: faults.filter(({ kind }) => !onlyPruning || kind === 'pruned') }))
    .filter(({ faults }) => faults.length > 0);
}

export function listAffected(resources: readonly AffectedResource[]): string {
  const described = resources.map(({ key, faults }) => {
    const reasons = faults.map(({ path, why }) => `${path} ${why}`);
    return `${describeKey(key)} (${listOf(reasons, 3)})`;
  });
  return `${countOf(resources.length, 'live resource')}: ${listOf(described, 5)}`;
}

function isSettledByPlan(
  { key, faults }: AffectedResource,
  replacement: Replacement,
  decisionContext: DecisionContext,
): boolean {
  const { cluster, ownership, declaredOfKind, isPlanned } = decisionContext;
  const entry = ownership.inventory.objects[key];
  if (!entry || entry.flags.includes('released') || !isPlanned(key)) return false;
  const { kind, name, namespace } = parseKey(key);
  const live = cluster.get(kind, name, namespace);
  if (!live || !ownership.isOurs(live)) return false;
  const declared = declaredOfKind(kind).find((object) => keyOf(object) === key);
  if (!declared) return decideUndeclared(entry, live, decisionContext, [entry])?.action === 'delete';

  // Our write replaces neither the status, nor what others have set, nor what the server filled in.
  const remainsAfterWrite = faults.some(({ path, mayBeDefault }) => /^status\b/.test(path) || mayBeDefault);
  if (remainsAfterWrite || ownership.isEditedByOthers(live)) return false;
  const isConverted =
    hasConversionWebhook(replacement.from) &&
    versionsToRead(replacement).some((version) => !declared.apiVersion.endsWith(`/${version}`));
  return !isConverted && faultsOf(declared, replacement).length === 0;
}
