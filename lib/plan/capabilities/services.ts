import type { Distribution } from '../../cluster/distribution';
import { CRD, describeObject } from '../../kubernetes/identity';
import { API_SERVICE } from '../../kubernetes/kinds';
import { at, type KubeObject, listAt, textAt } from '../../kubernetes/object';
import type { Scene } from '../world';
import { type Provision, provisionBy, workloadsRunning } from './provision';

const CLOUDS: readonly (Distribution | undefined)[] = ['eks', 'gke', 'aks', 'iks', 'gardener'];
const SHIP_METRICS: readonly (Distribution | undefined)[] = [
  'k3s',
  'rke2',
  'gke',
  'aks',
  'iks',
  'openshift',
  'gardener',
];

function named(scene: Scene, kind: string, name: string): KubeObject | undefined {
  return scene.list(kind).find(({ metadata }) => metadata.name === name);
}

/** `facts.implementation` is `metallb`, `servicelb`, `cloud` or `unknown`. */
export function findLoadBalancer(scene: Scene): Provision | undefined {
  const [metallb] = workloadsRunning(scene, /metallb[/-]controller$/);
  if (metallb) return provisionBy('MetalLB', metallb, { implementation: 'metallb' });
  const [serviceLb] = workloadsRunning(scene, /klipper-lb$/);
  if (serviceLb)
    return { provider: "k3s's ServiceLB", evidence: serviceLb.workload, facts: { implementation: 'servicelb' } };

  const served = scene
    .list('Service')
    .find((service) => listAt(service, 'status', 'loadBalancer', 'ingress').length > 0);
  const isCloud = CLOUDS.includes(scene.distribution);
  if (isCloud) return { provider: `The cloud of ${scene.distribution ?? ''}`, facts: { implementation: 'cloud' } };
  if (served)
    return { provider: `Whatever gave ${describeObject(served)} its address`, facts: { implementation: 'unknown' } };
  if (scene.distribution !== 'k3s') return undefined;
  return {
    provider: "k3s's ServiceLB",
    facts: { implementation: 'servicelb' },
    doubt: 'none of its pods is there, so it may be disabled',
  };
}

/** Many servers can provide this API, so the APIService is the evidence, whatever runs behind it. */
export function findMetrics(scene: Scene): Provision | undefined {
  const apiService = named(scene, API_SERVICE, 'v1beta1.metrics.k8s.io');
  if (!apiService) {
    const isAssumed = scene.isUnborn && SHIP_METRICS.includes(scene.distribution);
    return isAssumed
      ? {
          provider: `The metrics API of ${scene.distribution ?? ''}`,
          facts: {},
          doubt: 'the cluster has not been inspected',
        }
      : undefined;
  }
  const service = `${textAt(apiService, 'spec', 'service', 'namespace') ?? ''}/${textAt(apiService, 'spec', 'service', 'name') ?? ''}`;
  const failure = listAt(apiService, 'status', 'conditions').find(
    (one) => at(one, 'type') === 'Available' && at(one, 'status') !== 'True',
  );
  return {
    provider: `The metrics API (Service ${service})`,
    evidence: apiService,
    facts: { service },
    doubt: failure ? `it is not available: ${textAt(failure, 'reason') ?? 'no reason given'}` : undefined,
  };
}

/** cert-manager's chart keeps its CRDs on uninstall, so they alone prove nothing. */
export function findCertificates(scene: Scene): Provision | undefined {
  const [controller] = workloadsRunning(scene, /cert-manager-controller$|cert-manager-rhel\d+$/);
  return controller && named(scene, CRD, 'certificates.cert-manager.io') && provisionBy('cert-manager', controller);
}

/** The API is its CRDs. They do not imply a controller. */
export function findGatewayApi(scene: Scene): Provision | undefined {
  const crds = ['gateways', 'gatewayclasses', 'httproutes'].map((plural) =>
    named(scene, CRD, `${plural}.gateway.networking.k8s.io`),
  );
  const [evidence] = crds;
  if (!evidence || crds.includes(undefined)) return undefined;
  const version = evidence.metadata.annotations?.['gateway.networking.k8s.io/bundle-version'];
  return { provider: `Gateway API${version ? ` ${version}` : ''}`, evidence, facts: { version } };
}
