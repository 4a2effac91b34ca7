import { describeObject, keyOf, type KindId } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Service } from '../../kubernetes/views/network';
import { asList, asText, items } from '../../kubernetes/views/tolerant';
import { podSpecOf } from '../../kubernetes/views/workloads';
import { type Problem, warning } from '../../model/problem';
import { listOf } from '../../support/text';

// k3s's ServiceLB gives each LoadBalancer Service a DaemonSet, whose pods take the Service's ports as host ports.

const ENABLED = 'svccontroller.k3s.cattle.io/enablelb';
const POOL = 'svccontroller.k3s.cattle.io/lbpool';
const SERVICE_LB = /klipper-lb/;
const OTHER_LOAD_BALANCERS = /metallb|kube-vip|purelb|openelb|loxilb|cloud-controller-manager/;

interface State {
  readonly distribution?: string;
  list(kind: KindId): readonly KubeObject[];
}

/** @throws Unknown */
export function hostPortClashes(service: KubeObject, state: State): Problem[] {
  const wanted = hostPortsOf(service);
  if (wanted.length === 0 || !['k3s', 'rke2'].includes(state.distribution ?? '')) return [];
  const sharedWith = (other: Service): string[] => hostPortsOf(other).filter((port) => wanted.includes(port));
  const holders = state.list('Service').filter((one) => keyOf(one) !== keyOf(service) && sharedWith(one).length > 0);
  if (holders.length === 0) return [];

  const images = ['DaemonSet.apps', 'Deployment.apps']
    .flatMap((kind) => state.list(kind))
    .flatMap((workload) => items(podSpecOf(workload)?.containers).flatMap(({ image }) => asText(image) ?? []));
  const isSeen = images.some((image) => SERVICE_LB.test(image));
  const isReplaced = images.some((image) => OTHER_LOAD_BALANCERS.test(image)) || holders.some(hasAddress);
  if (!isSeen && (isReplaced || state.distribution !== 'k3s')) return [];

  // Pools count only once a node has the label that enables them.
  const enabled = state.list('Node').filter(({ metadata }) => metadata.labels?.[ENABLED] !== undefined);
  const nodesOf = ({ metadata }: KubeObject): KubeObject[] => {
    const pool = metadata.labels?.[POOL];
    return enabled.filter(
      ({ metadata: { labels } }) => labels?.[ENABLED] === 'true' && (!pool || labels[POOL] === pool),
    );
  };
  const occupied = holders.flatMap(nodesOf);
  if (nodesOf(service).some((node) => !occupied.includes(node))) return [];

  const held = holders.map((holder) => `${listOf(sharedWith(holder))} for ${describeObject(holder)}`);
  const isTraefik = holders.some(({ metadata }) => metadata.namespace === 'kube-system' && metadata.name === 'traefik');
  const traefik = isTraefik ? ' Or route through that Traefik, or start every k3s server with --disable=traefik.' : '';
  return [
    warning(
      'host-port-taken',
      `k3s's ServiceLB${isSeen ? '' : ', unless it is disabled,'} holds the host ports ${held.join(' and ')}, so this Service would get no address`,
      `Use other ports, or a loadBalancerClass that another load balancer serves, or give each Service its own nodes with the labels ${ENABLED} and ${POOL}.${traefik}`,
    ),
  ];
}

/** Such as `80/TCP`. ServiceLB leaves a Service that names a class to others. */
export function hostPortsOf({ spec }: Service): string[] {
  if (spec?.type !== 'LoadBalancer' || spec.loadBalancerClass) return [];
  return items(spec.ports).flatMap(({ port, protocol }) => (port ? `${port}/${asText(protocol) ?? 'TCP'}` : []));
}

export function hasAddress({ status }: Service): boolean {
  return asList(status?.loadBalancer?.ingress).length > 0;
}
