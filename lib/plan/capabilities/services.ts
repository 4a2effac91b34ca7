import { hasByDefault } from '../../cluster/snapshot/distribution';
import { SHIPPED_LOAD_BALANCERS } from '../../cluster/snapshot/known-controllers';
import { describeObject } from '../../kubernetes/objects/identity';
import { API_SERVICE } from '../../kubernetes/objects/kinds';
import { conditionsOf } from '../../kubernetes/views/common';
import type { ApiService } from '../../kubernetes/views/extensions';
import type { Service } from '../../kubernetes/views/network';
import { asList, asText } from '../../kubernetes/views/tolerant';
import type { ClusterState } from '../planned-cluster';
import type { Provision } from './provision';

/** For one that no addon knows. `facts.implementation` is that of a distribution's own, `cloud` or `unknown`. */
export function findLoadBalancer(state: ClusterState): Provision | undefined {
  for (const { provider, implementation, image } of SHIPPED_LOAD_BALANCERS) {
    const [running] = state.running(image);
    if (running) return { provider, evidence: running.workload, facts: { implementation } };
  }
  const served = state.list('Service').find(({ status }: Service) => asList(status?.loadBalancer?.ingress).length > 0);
  if (hasByDefault(state.distribution, 'cloud load balancer'))
    return { provider: `The cloud of ${state.distribution ?? ''}`, facts: { implementation: 'cloud' } };
  if (served)
    return {
      provider: `The controller that gave ${describeObject(served)} its address`,
      facts: { implementation: 'unknown' },
    };
  const shipped = SHIPPED_LOAD_BALANCERS.find(({ distribution }) => distribution === state.distribution);
  if (!shipped) return undefined;
  const { provider, implementation } = shipped;
  return { provider, facts: { implementation }, doubt: 'none of its pods was found, so it may be disabled' };
}

/** Many servers can provide this API, so the APIService is the evidence, whatever runs behind it. */
export function findMetrics(state: ClusterState): Provision | undefined {
  const apiService = state.list(API_SERVICE).find(({ metadata }) => metadata.name === 'v1beta1.metrics.k8s.io');
  if (!apiService) {
    if (!state.isNotYetCreated || !hasByDefault(state.distribution, 'metrics')) return undefined;
    return {
      provider: `The metrics API of ${state.distribution ?? ''}`,
      facts: {},
      doubt: 'the cluster has not been inspected',
    };
  }
  const { spec }: ApiService = apiService;
  const service = `${asText(spec?.service?.namespace) ?? ''}/${asText(spec?.service?.name) ?? ''}`;
  const failure = conditionsOf(apiService).find(({ type, status }) => type === 'Available' && status !== 'True');
  return {
    provider: `The metrics API (Service ${service})`,
    evidence: apiService,
    facts: { service },
    doubt: failure ? `it is not available: ${asText(failure.reason) ?? 'no reason given'}` : undefined,
  };
}
