import type { Owner } from '../../cluster/owners/owners';
import { notAdoptedWarnings } from '../../helm/releases';
import type { OnExisting } from '../../model/declaration';
import type { IfInstalled } from '../../model/if-installed';
import { type Problem, warning } from '../../model/problem';
import { midSentence, type Provision } from '../../plan/capabilities/provision';
import type { AddonUse } from './use';

/** What the user should know of an installation that an addon reuses. */
export function reuseWarnings(
  { name, definition }: AddonUse,
  { provider, doubt, releaseOnRecord }: Provision,
  owner: Owner | undefined,
  onExisting: OnExisting,
): Problem[] {
  const problems: Problem[] = [];
  if (doubt) {
    problems.push(
      warning(
        'uncertain-equivalent',
        `The addon ${name} reuses ${midSentence(provider)}, but ${doubt}.`,
        'Check that it works. If it does not, repair it. Or remove its workloads, but not its CRDs and claims, and plan again.',
      ),
    );
  }
  if (onExisting === 'adopt' && (releaseOnRecord || owner?.tool === 'helm'))
    problems.push(...notAdoptedWarnings(name, definition.name, owner));
  if (owner?.tool === 'platform') {
    problems.push(
      warning(
        'other-platform',
        `The addon ${name} reuses the installation of ${owner.name}, which can change it at any time.`,
        'If that is this platform under an earlier name, change the name back: it is permanent.',
      ),
    );
  }
  return problems;
}

/** For an addon that has no options to name. */
export function nothingInstalledWarning({ name }: AddonUse, { provider }: Provision): Problem {
  return warning(
    'options-ignored',
    `The addon ${name} reuses ${midSentence(provider)}, so none of its own objects is applied.`,
    "Check that installation's version and settings. Declare what you need beside it in another addon.",
  );
}

/** Portable Terraform runs none of our code in the cluster. It reuses by a witness, and otherwise installs. */
export function portableWarnings({ name, witness }: AddonUse, policy: IfInstalled | undefined): Problem[] {
  if (policy === undefined || policy === (witness ? 'reuse' : 'install')) return [];
  const does = witness ? 'reuses an installation that it finds' : 'installs it on every cluster';
  return [
    warning(
      'options-ignored',
      `Portable Terraform cannot follow "ifInstalled: ${policy}" of the addon ${name}, and ${does}.`,
      'Synthesize for each cluster, without --portable.',
    ),
  ];
}
