import type { ClusterFacts } from '../../constructs/contract';
import type { AddonOutcome } from '../../model/declaration';
import { midSentence, type Provision } from '../../plan/capabilities/provision';
import type { AddonUse } from './use';

/** What happens to an addon as a whole, and why. */
export type Verdict = Pick<
  AddonOutcome,
  'action' | 'reason' | 'isOnlyDeclared' | 'addonId' | 'isAddonReused' | 'owner'
>;

/** Undefined if there is no more to say than that it is declared. */
export function whyInstalled(
  use: AddonUse,
  isInstalled: boolean,
  isTakeOver: boolean,
  found?: Provision,
): string | undefined {
  if (isTakeOver) return 'it takes over the existing installation';
  if (isInstalled) return 'this platform already manages it';
  if (found) return `beside ${midSentence(found.provider)}`;
  return use.detect ? 'no working installation was found in the cluster' : undefined;
}

export function whyNotInstalled(
  { provider, evidence }: Provision,
  facts: ClusterFacts,
): Pick<Verdict, 'reason' | 'owner'> {
  const owner = evidence && facts.ownerOf(evidence)?.name;
  return { reason: `${provider} is already installed${owner ? `, managed by ${owner}` : ''}`, owner };
}
