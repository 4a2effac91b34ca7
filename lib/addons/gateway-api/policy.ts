import { type AddonContext, type ClusterFacts, compareVersions, type KubeObject, listOf } from '../../addon';
import type { GatewayApiOptions } from './options';
import { BUNDLE_VERSION, DEFAULT_VERSION, GROUP, type Version, VERSIONS } from './releases';

type Context = AddonContext<GatewayApiOptions>;

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
export const POLICY = 'ValidatingAdmissionPolicy.admissionregistration.k8s.io';
const POLICY_NAME = `safe-upgrades.${GROUP}`;
/** An upgrade of these can install their own release of the CRDs: k3s-io/k3s#14565, rancher/rke2#11136, and the others' manuals. */
const BRINGS_CRDS: Readonly<Record<string, string>> = { k3s: 'k3s', rke2: 'RKE2', openshift: 'OpenShift', gke: 'GKE' };

/**
 * The policy refuses every write to a Gateway API CRD of an older release, whoever owns it. Over someone else's CRDs it
 * would break their next upgrade, so it goes only over those that we made.
 */
export function shouldInstallPolicy(context: Context, version: Version): boolean {
  const { cluster, options, portable } = context;
  if (!options.safeUpgrades || portable) return false;
  const policy = cluster.get(POLICY, POLICY_NAME);
  if (policy && !cluster.isOurs(policy)) return false;
  const distribution = BRINGS_CRDS[cluster.distribution ?? ''];
  if (distribution)
    return leaveOut(
      context,
      `${distribution} can install its own Gateway API CRDs, and the policy could refuse them and break an upgrade of the cluster`,
    );
  if (policy) return true;

  const others = cluster
    .list(CRD)
    .filter((crd) => crd.metadata.name.endsWith(`.${GROUP}`) && !isOursToGuard(crd, cluster, version))
    .map(({ metadata }) => metadata.name);
  if (others.length === 0) return true;
  return leaveOut(
    context,
    `someone else installed ${listOf(others, 3)}, and the policy could refuse their next upgrade`,
  );
}

function leaveOut(context: Context, reason: string): false {
  context.warn(
    'safe-upgrades-left-out',
    `The policy ${POLICY_NAME} is left out: ${reason}.`,
    'No action is needed. Set safeUpgrades to false to silence this warning.',
  );
  return false;
}

/** An adopted CRD is ours from the second plan on, so it is the origin that keeps the answer the same. */
function isOursToGuard(crd: KubeObject, cluster: ClusterFacts, version: Version): boolean {
  const { annotations = {} } = crd.metadata;
  const bundle = annotations[BUNDLE_VERSION] ?? '0';
  const isAsWeLeftIt = VERSIONS.some((known) => known === bundle) || compareVersions(bundle, version) >= 0;
  return cluster.isOurs(crd) && annotations['brownfield/origin'] === 'created' && isAsWeLeftIt;
}

/** For a release from before the policy. */
export function blockIfPolicyRefuses(context: Context, version: Version): void {
  if (!context.cluster.get(POLICY, POLICY_NAME)) return;
  context.block(
    'safe-upgrades-refuses',
    `The cluster has the policy ${POLICY_NAME}, which refuses the CRDs of Gateway API ${version}.`,
    `Set version to ${DEFAULT_VERSION}, or have the policy's owner remove it.`,
  );
}
