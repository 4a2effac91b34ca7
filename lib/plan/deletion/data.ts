import { describeKey, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { CLAIM } from '../../kubernetes/objects/uses';
import { entriesOf } from '../../model/inventory';
import { DIGEST_ANNOTATION } from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import type { DeleteStep } from '../../model/step';
import type { Ties } from '../../model/survey';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import type { AddonMembership } from './addon-membership';
import type { DeletionContext } from './context';
import type { Owned } from './owned';

/**
 * Why an object must stay because data would go with it; undefined if none would.
 * @throws Unknown
 */
export function dataHeldBy(
  step: DeleteStep,
  owned: readonly Owned[],
  context: DeletionContext,
  membership: AddonMembership,
): string | undefined {
  const holdingData = owned.filter(({ ties }) => parseKey(ties.key).kind !== 'Secret');
  if (holdingData.length > 0)
    return `it owns ${listKeys(holdingData.map(({ ties }) => ties.key))}, which would be deleted with it`;
  switch (parseKey(step.key).kind) {
    case 'Service':
      return endpointsOf(step, context);
    case 'ConfigMap':
      return addedKeysOf(step, context);
    case 'Secret':
      return addedKeysOf(step, context) ?? claimsNeeding(step, context, membership);
    default:
      return undefined;
  }
}

export function listKeys(keys: readonly ObjectKey[]): string {
  return listOf(unique(keys).map(describeKey), 5);
}

function endpointsOf({ key }: DeleteStep, { surveyed, deletions }: DeletionContext): string | undefined {
  const endpoints = (surveyed.get(key)?.uses ?? []).filter((used) => parseKey(used).kind === 'Endpoints');
  const theirs = endpoints.filter((one) => surveyed.get(one) && !deletions.has(one));
  return theirs.length > 0 ? `it has no selector, and ${listKeys(theirs)} would be deleted with it` : undefined;
}

function addedKeysOf({ key }: DeleteStep, { surveyed }: DeletionContext): string | undefined {
  const added = surveyed.get(key)?.addedKeys?.map(({ manager, keys }) => `${listOf(keys, 5)}, written by ${manager}`);
  return added && `it holds keys that someone else added: ${added.join('; ')}`;
}

/** A password that a chart made up exists nowhere else, and the data on the addon's claims may be locked with it. */
function claimsNeeding(
  { key, live, addon }: DeleteStep,
  { surveyed, inventory }: DeletionContext,
  membership: AddonMembership,
): string | undefined {
  if (!isGenerated(live)) return undefined;
  const { instance } = surveyed.get(key) ?? {};
  const ofAddon = entriesOf(inventory, addon);
  const mounted = new Set(ofAddon.flatMap(([listed]) => surveyed.known(listed)?.uses ?? []));
  const isAddons = (claim: Ties): boolean =>
    mounted.has(claim.key) ||
    (instance !== undefined && claim.instance === instance) ||
    membership.addonsOf(claim).includes(addon);
  const claims = surveyed
    .list(CLAIM, live.metadata.namespace)
    .filter((claim) => !claim.isBeingDeleted && isAddons(claim));
  if (claims.length === 0) return undefined;
  return `it holds a generated password, which the data in ${listKeys(claims.map((claim) => claim.key))} may need`;
}

/** Only a generated Secret has no digest. Of one that is still as its release left it, nobody can tell. */
function isGenerated({ metadata }: LiveObject): boolean {
  return metadata.annotations?.[DIGEST_ANNOTATION] === undefined;
}
