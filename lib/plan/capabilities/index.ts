import { keyOf } from '../../kubernetes/objects/identity';
import { unique } from '../../support/collections';
import { suggest } from '../../support/text';
import { type ClusterState, type PlannedCluster, stateOf } from '../planned-cluster';
import { findApi } from './api';
import { kindOfCapability } from './api-capability';
import { findIngress } from './ingress';
import { type KnownAddons, signsIn } from './knowledge';
import type { Provision } from './provision';
import { findLoadBalancer, findMetrics } from './services';
import { findBy } from './signs';
import { findDefaultStorage } from './storage';

/** @param byAddons What the addons find of the capability. */
type Finder = (state: ClusterState, byAddons: () => Provision | undefined) => Provision | undefined;

/** The capabilities that Kubernetes' own APIs show, whatever product is behind them. */
const OF_KUBERNETES: ReadonlyMap<string, Finder> = new Map<string, Finder>([
  ['ingress', findIngress],
  ['default-storage', (state, byAddons) => findDefaultStorage(state) ?? byAddons()],
  ['load-balancer', (state, byAddons) => byAddons() ?? findLoadBalancer(state)],
  ['metrics', (state, byAddons) => findMetrics(state) ?? byAddons()],
]);

/** The capabilities that can be found in a cluster. Any other is met only by a declared addon. */
export function findableCapabilities(addons: KnownAddons): string[] {
  return unique([...OF_KUBERNETES.keys(), ...signsIn(addons).flatMap(({ provides = [] }) => provides)]);
}

/** @throws Unknown */
export function findIn(state: ClusterState, capability: string): Provision | undefined {
  const byAddons = (): Provision | undefined => {
    const found = signsIn(state.knownAddons)
      .filter(({ provides }) => provides?.includes(capability))
      .flatMap((sign) => (sign.find ? sign.find(state) : findBy(sign, state)) ?? []);
    return found.find(({ doubt }) => doubt === undefined) ?? found[0];
  };
  const finder = OF_KUBERNETES.get(capability);
  return finder ? finder(state, byAddons) : byAddons();
}

/** @throws Unknown */
export function findCapability(capability: string, plannedCluster: PlannedCluster): Provision | undefined {
  const kind = kindOfCapability(capability);
  if (kind !== undefined) return findApi(kind, plannedCluster);
  return plannedCluster.remember(
    `capability ${capability}`,
    () =>
      findIn(plannedCluster, capability) ??
      (capability === 'load-balancer' ? loadBalancerAtWork(plannedCluster) : undefined),
  );
}

/** The planned cluster has our Services as we write them, without the addresses that show a load balancer at work. */
function loadBalancerAtWork(plannedCluster: PlannedCluster): Provision | undefined {
  const live = stateOf((kind) => plannedCluster.cluster.list(kind), plannedCluster.knownAddons);
  const found = findIn(live, 'load-balancer');
  const isDeleted = found?.evidence !== undefined && !plannedCluster.get(keyOf(found.evidence));
  return isDeleted ? undefined : found;
}

/** @param declared The capabilities that addons provide. */
export function remedyForMissing(capability: string, state: ClusterState, declared: readonly string[] = []): string {
  const { knownAddons, distribution } = state;
  const candidates = [...knownAddons].filter(([, { suggestedFor }]) => suggestedFor?.includes(capability));
  const [addon] =
    candidates.find(([, { suggestedOn }]) => distribution && suggestedOn?.includes(distribution)) ??
    candidates.find(([, { suggestedOn }]) => !suggestedOn) ??
    [];
  if (addon) return `Declare an addon that provides it, such as "use: ${addon}".`;
  const known = unique([...findableCapabilities(knownAddons), ...declared]).filter((name) => name !== capability);
  return `Declare an addon with "provides: [${capability}]", or check the spelling. ${suggest(capability, known)}`;
}
