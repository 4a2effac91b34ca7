import { hasByDefault } from '../../cluster/snapshot/distribution';
import { HOSTED_INGRESS_CONTROLLERS, INGRESS_CONTROLLER_IMAGES } from '../../cluster/snapshot/known-controllers';
import { INGRESS_CLASS, isDefaultClass } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { IngressClass } from '../../kubernetes/views/network';
import { asText } from '../../kubernetes/views/tolerant';
import type { ClusterState } from '../planned-cluster';
import { knownImage } from './knowledge';
import type { Provision } from './provision';

/** What serves an IngressClass; undefined if the class is a leftover. */
export function controllerOfClass(state: ClusterState, ingressClass: KubeObject): Provision | undefined {
  const { spec }: IngressClass = ingressClass;
  const controller = asText(spec?.controller) ?? '';
  const className = ingressClass.metadata.name;
  const provision = {
    provider: `IngressClass ${className} (${controller})`,
    evidence: ingressClass,
    facts: { className },
  };
  if (HOSTED_INGRESS_CONTROLLERS.includes(controller)) return provision;
  const image =
    knownImage(state.knownAddons, 'ingressController', controller) ?? INGRESS_CONTROLLER_IMAGES.get(controller);
  if (!image) return { ...provision, doubt: `brownfield cannot tell whether the controller ${controller} runs` };
  const [running] = state.running(image);
  return running && { ...provision, evidence: running.workload };
}

export function findIngress(state: ClusterState, byAddons: () => Provision | undefined): Provision | undefined {
  const classes = state.list(INGRESS_CLASS);
  const served = [...classes.filter(isDefaultClass), ...classes].flatMap(
    (candidate) => controllerOfClass(state, candidate) ?? [],
  );
  const { distribution, isNotYetCreated } = state;
  const isShipped =
    hasByDefault(distribution, 'hosted ingress') || (isNotYetCreated && hasByDefault(distribution, 'ingress'));
  const shipped = {
    provider: `The ingress of ${distribution ?? ''}`,
    facts: {},
    doubt: 'it is on by default, but was not found in the cluster',
  };
  return served.find(({ doubt }) => !doubt) ?? served[0] ?? byAddons() ?? (isShipped ? shipped : undefined);
}
