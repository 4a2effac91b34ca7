import { classesIn, isController } from '../../cluster/dependants/kinds';
import {
  GATEWAY_CONTROLLER_IMAGES,
  HOSTED_INGRESS_CONTROLLERS,
  INGRESS_CONTROLLER_IMAGES,
  MIGRATED_PROVISIONERS,
  STORAGE_DRIVER_IMAGES,
} from '../../cluster/snapshot/known-controllers';
import { keyOf, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { parseImage } from '../../kubernetes/objects/image';
import { containersOf, CONTROLLERS, CSI_DRIVER, INGRESS_CLASS, STORAGE_CLASS } from '../../kubernetes/objects/kinds';
import { type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import { type ImagePattern, matcherOf } from '../../kubernetes/objects/same-image';
import type { Container } from '../../kubernetes/views/pods';
import { asText } from '../../kubernetes/views/tolerant';
import { podSpecOf } from '../../kubernetes/views/workloads';
import { type DeleteStep, isDeleteStep, isManagedStep } from '../../model/step';
import { type KnownAddons, knownImage } from '../capabilities/knowledge';
import type { DeletionContext } from './context';

type Context = Pick<DeletionContext, 'cluster' | 'inventory' | 'steps' | 'knownAddons'>;

/** What a class says of the controller that serves it. */
interface Controller {
  readonly name: string;
  readonly image?: ImagePattern;
  /** What such a workload, or its image, tends to be called. */
  readonly called: RegExp;
  readonly isStorage?: boolean;
}

/** The classes and CSI drivers that stay, and that the deletion of a workload leaves without their controller. */
export function classesLostWith({ key, live }: DeleteStep, context: Context): KubeObject[] {
  if (!isController(key)) return [];
  const { cluster, inventory, steps, knownAddons } = context;
  const deleted = new Set(steps.filter(isDeleteStep).map((step) => step.key));
  const written = steps.filter(isManagedStep).filter((step) => isController(step.key));
  const workloads = CONTROLLERS.flatMap((kind) => cluster.listKnown(kind));
  const addonListing = (listed: ObjectKey): string | undefined => {
    const entry = inventory.objects[listed];
    return entry?.addon;
  };

  return classesIn(cluster).filter((served) => {
    const controller = deleted.has(keyOf(served)) ? undefined : controllerOf(served, knownAddons);
    if (!controller) return false;
    const home = addonListing(keyOf(served));
    const rank = (workload: KubeObject, addon: string | undefined = addonListing(keyOf(workload))): number =>
      likelihood(workload, controller, home !== undefined && addon === home);
    const own = rank(live);
    // A StorageClass often stands beside the app that uses it.
    if (own <= (kindOf(served) === STORAGE_CLASS ? 1 : 0)) return false;

    // A driver needs both its controller and its plugin on each node.
    const rivals = workloads.filter(
      (one) => !controller.isStorage || (one.kind === 'DaemonSet') === (live.kind === 'DaemonSet'),
    );
    if (rivals.some((one) => (deleted.has(keyOf(one)) ? rank(one) > own : rank(one) >= own))) return false;
    return !written.some(({ key: other, write: { body }, addon }) => {
      if (Object.hasOwn(inventory.objects, other)) return false;
      return rank(body, addon) >= Math.min(own, 2) || imagesOf(body).some((image) => imagesOf(live).includes(image));
    });
  });
}

/** No field ties a class to a workload, so this ranks the signs. 0 is for none, and 1 for the class's addon alone. */
function likelihood(workload: KubeObject, { name, image, called }: Controller, isInItsAddon: boolean): number {
  if (/backend|error-?pages/.test(workload.metadata.name)) return 0;
  const images = imagesOf(workload);
  const isNamed = containersOf(podSpecOf(workload))
    .flatMap((container) => ['command', 'args', 'env'].flatMap((field) => listAt(container, field)))
    .some((word) => (asText(word) ?? textAt(word, 'value'))?.replace(/^--?[\w.-]+=/, '') === name);
  const isCalledSo = [workload.metadata.name, ...images].some((text) => called.test(text));
  const isShown = isNamed || (image !== undefined && images.some(matcherOf(image)));
  return (isShown ? 4 : 0) + (isInItsAddon ? 1 + Number(isCalledSo) + Number(isNamed) : 0);
}

/** Undefined where no workload serves it. */
function controllerOf(served: KubeObject, addons: KnownAddons): Controller | undefined {
  const kind = kindOf(served);
  if (kind === STORAGE_CLASS || kind === CSI_DRIVER) {
    const named = asText(served.provisioner) ?? served.metadata.name;
    const name = MIGRATED_PROVISIONERS.get(named) ?? named;
    const image = knownImage(addons, 'storageDriver', name) ?? STORAGE_DRIVER_IMAGES.get(name);
    const called = /\bcsi|csi\b|provisioner|driver/;
    return name.startsWith('kubernetes.io/') ? undefined : { name, image, called, isStorage: true };
  }
  const name = textAt(served, 'spec', kind === INGRESS_CLASS ? 'controller' : 'controllerName');
  if (!name || HOSTED_INGRESS_CONTROLLERS.includes(name)) return undefined;
  if (kind !== INGRESS_CLASS) return { name, image: GATEWAY_CONTROLLER_IMAGES.get(name), called: /controller|gateway/ };
  const image = knownImage(addons, 'ingressController', name) ?? INGRESS_CONTROLLER_IMAGES.get(name);
  return { name, image, called: /controller|ingress/ };
}

/** Without tags and digests. */
function imagesOf(workload: KubeObject): string[] {
  return containersOf(podSpecOf(workload)).map(({ image }: Container) => parseImage(asText(image) ?? '').repository);
}
