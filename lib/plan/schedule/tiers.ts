import { CRD, type KindId, NAMESPACE, splitApiVersion } from '../../kubernetes/objects/identity';
import { API_SERVICE, isBuiltIn, podSpecPath } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { awaitsCaBundle } from '../../kubernetes/objects/webhooks';
import { versionsOf } from '../../kubernetes/schemas/schema';
import { hasConversionWebhook } from '../../kubernetes/views/extensions';

/** Within an addon and an order, objects are written tier by tier. The texts name them in a plan. */
export const TIERS = {
  definitions: 'namespaces and CRDs',
  configuration: 'configuration',
  credentials: 'bindings and Secrets',
  workloads: 'workloads',
  apiServices: 'API services',
  resources: 'custom resources',
  admission: 'admission webhooks and policies',
  /** Custom resources that cannot be written until an operator runs, which may need its webhooks in place first. */
  lateResources: 'custom resources that need a running operator',
} as const;

export type Tier = keyof typeof TIERS;

const TIER_NAMES = Object.keys(TIERS);

export function rankOf(tier: Tier): number {
  return TIER_NAMES.indexOf(tier);
}

export function tierOf(kind: KindId): Tier {
  if (kind === NAMESPACE || kind === CRD) return 'definitions';
  if (!isBuiltIn(kind)) return 'resources';
  if (kind === API_SERVICE) return 'apiServices';
  if (kind.endsWith('.admissionregistration.k8s.io')) return 'admission';
  if (podSpecPath(kind) || kind === 'PersistentVolumeClaim' || kind === 'Ingress.networking.k8s.io') return 'workloads';
  return kind.endsWith('RoleBinding.rbac.authorization.k8s.io') || kind === 'Secret' ? 'credentials' : 'configuration';
}

/** Whether the API server needs a running operator before it can store this custom resource. */
export function needsOperator(apiVersion: string, crd: KubeObject | undefined): boolean {
  if (!crd || awaitsCaBundle(crd)) return true;
  const stored = versionsOf(crd).find(({ storage }) => storage)?.name;
  return hasConversionWebhook(crd) && stored !== splitApiVersion(apiVersion).version;
}
