import { INGRESS_CLASS, isDefaultClass } from '../../kubernetes/kinds';
import { type KubeObject, textAt } from '../../kubernetes/object';
import type { Scene } from '../world';
import { type Provision, workloadsRunning } from './provision';
import { findTraefik, TRAEFIK_CONTROLLER } from './traefik';

/** The image that each well-known controller runs from. */
const CONTROLLER_IMAGES: ReadonlyMap<string, RegExp> = new Map([
  [TRAEFIK_CONTROLLER, /(^|[-/])traefik(-hub)?$/],
  ['k8s.io/ingress-nginx', /ingress-nginx|nginx-ingress/],
  ['nginx.org/ingress-controller', /nginx(-plus)?-ingress/],
  ['ingress.k8s.aws/alb', /aws-load-balancer-controller$/],
  ['projectcontour.io/ingress-controller', /contour$/],
  ['ingress-controllers.konghq.com/kong', /kubernetes-ingress-controller$/],
  ['cilium.io/ingress-controller', /cilium/],
]);

/** These run on the cloud's side, where no workload shows them. */
const MANAGED_CONTROLLERS = ['eks.amazonaws.com/alb', 'openshift.io/ingress-to-route'];

/** What serves an IngressClass; undefined if the class is a leftover. */
export function controllerOfClass(scene: Scene, ingressClass: KubeObject): Provision | undefined {
  const controller = textAt(ingressClass, 'spec', 'controller') ?? '';
  const className = ingressClass.metadata.name;
  const provision = {
    provider: `IngressClass ${className} (${controller})`,
    evidence: ingressClass,
    facts: { className },
  };
  if (MANAGED_CONTROLLERS.includes(controller)) return provision;
  const image = CONTROLLER_IMAGES.get(controller);
  if (!image) return { ...provision, doubt: `brownfield cannot tell whether the controller ${controller} runs` };
  const [running] = workloadsRunning(scene, image);
  return running && { ...provision, evidence: running.workload };
}

export function findIngress(scene: Scene): Provision | undefined {
  const classes = scene.list(INGRESS_CLASS);
  const served = [...classes.filter(isDefaultClass), ...classes].flatMap(
    (candidate) => controllerOfClass(scene, candidate) ?? [],
  );
  const { distribution, isUnborn } = scene;
  const isShipped = distribution === 'gke' || (isUnborn && (distribution === 'k3s' || distribution === 'rke2'));
  const shipped = {
    provider: `The ingress of ${distribution ?? ''}`,
    facts: {},
    doubt: 'it is on by default, and nothing shows it',
  };
  return served.find(({ doubt }) => !doubt) ?? served[0] ?? findTraefik(scene) ?? (isShipped ? shipped : undefined);
}
