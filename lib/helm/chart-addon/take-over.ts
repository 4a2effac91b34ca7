import { isOfRelease } from '../../cluster/owners/inheritance';
import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from '../../cluster/owners/owner-marks';
import type { AddonContext } from '../../constructs/contract';
import { error } from '../../model/problem';
import { midSentence, type Provision } from '../../plan/capabilities/provision';
import type { HelmContext } from '../chart/context';
import type { DeclaredRelease } from '../chart/declared-release';
import { TakeOverRefused } from '../take-over';

type Context = AddonContext<unknown>;

/** For a release that Helm does not list. A take-over that was cut short has hidden it, and it is then not someone else's. */
export async function isToBeTakenOver(
  context: Context,
  release: DeclaredRelease,
  { evidence }: Provision,
): Promise<boolean> {
  const { releases, cluster } = context as HelmContext;
  if (release.takeOver) return (await releases.recorded(release)) !== undefined;
  const hasItsMarks = evidence !== undefined && isOfRelease(evidence, release);
  return hasItsMarks && !cluster.hasHelmRelease(release.name, release.namespace) && releases.isTakenOver(release);
}

/** The addon's id does not name its release, so a lost line would quietly replace all that it runs. */
export async function refuseOtherRelease(
  context: Context,
  addonId: string,
  { name, namespace }: DeclaredRelease,
): Promise<void> {
  const { releases } = context as Partial<HelmContext>;
  if (!releases) return;
  const managed = releases.managedBy(addonId);
  const [other] = managed;
  if (!other || managed.some((one) => one.name === name && one.namespace === namespace)) return;
  if (other.name === name && !(await releases.isTakenOver(other))) return;
  throw new TakeOverRefused(
    error(
      'release-changed',
      `The addon ${context.name} manages the release ${other.namespace}/${other.name}, but its options now name ${namespace}/${name}. That would delete its objects and install it anew.`,
      `Set "release: ${other.name}" and "namespace: ${other.namespace}" in its options. To install it anew, first apply it with "enabled: false".`,
    ),
  );
}

/** For an installation that is reused in spite of `takeOver`. */
export function warnOfNoRelease(context: Context, release: DeclaredRelease, { provider, evidence }: Provision): void {
  if (!release.takeOver) return;
  const { [HELM_RELEASE_NAME]: name, [HELM_RELEASE_NAMESPACE]: namespace } = evidence?.metadata.annotations ?? {};
  context.warn(
    'release-not-found',
    `The addon ${context.name} has "takeOver", but there is no Helm release ${release.namespace}/${release.name}, so it reuses ${midSentence(provider)}.`,
    name && namespace && context.cluster.hasHelmRelease(name, namespace)
      ? `To take that over, set "release: ${name}" and "namespace: ${namespace}" in its options.`
      : 'Only a Helm release can be taken over. Check "release" and "namespace" against "helm list -A", or remove "takeOver".',
  );
}
