import { CRD, formatKey, keyOf, type KindId, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import {
  API_SERVICE,
  CSI_DRIVER,
  INGRESS_CLASS,
  isBuiltIn,
  STORAGE_CLASS,
  WEBHOOKS,
} from '../../kubernetes/objects/kinds';
import { at, fieldsAt, type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import { isGeneric, wordsOf } from '../../kubernetes/objects/same-image';
import { allows, type Grant, grantsOf } from './grants';
import { podLabelsOf, type Program } from './programs';

export type List = (kind: KindId) => readonly KubeObject[];

/** Something that only one installation in a cluster can be. */
export interface Role {
  /** Of the object that stands for it. */
  readonly key: ObjectKey;
  readonly kind: KindId;
  /** Those of our programs that would take it. Empty if nothing tells which. */
  readonly takers: readonly Program[];
  /** Several controllers of one kind work side by side, each for its own class. */
  readonly isClass?: boolean;
  /** The live object by which a workload holds it. Without a workload: by which any might. */
  heldBy(list: List, workload?: KubeObject): KubeObject | undefined;
}

const GATEWAY_CLASS = 'GatewayClass.gateway.networking.k8s.io';

/** The cluster-wide roles that these objects would take, the most telling first. */
export function rolesOf(declared: readonly KubeObject[], programs: readonly Program[]): Role[] {
  const grants = new Map(programs.map((program) => [program, grantsOf(program.workload, declared)]));
  const ofKind = (...kinds: KindId[]): KubeObject[] => declared.filter((object) => kinds.includes(kindOf(object)));
  const behind = (services: readonly unknown[]): Program[] =>
    programs.filter(({ workload }) => services.some((service) => isBehind(workload, service, ofKind('Service'))));
  /** Those that may do this, or else those whose image is called like the role. */
  const able = (verb: string, group: string, resource: string, called: string = ''): Program[] => {
    const granted = (isByName: boolean): Program[] =>
      programs.filter((one) => grants.get(one)?.some((grant) => allows(grant, verb, group, resource, isByName)));
    const words = wordsOf(called).filter((word) => word.length > 3 && !isGeneric([word]));
    const alike = programs.filter(({ image }) => image.path.some((word) => words.includes(word)));
    return [granted(true), granted(false), alike].find((found) => found.length > 0) ?? [];
  };
  const byName = (kind: KindId, name: string, takers: readonly Program[]): Role => ({
    key: formatKey({ kind, name }),
    kind,
    takers,
    heldBy: (list) => list(kind).find(({ metadata }) => metadata.name === name),
  });

  const classes = ofKind(INGRESS_CLASS, GATEWAY_CLASS).map((object): Role => {
    const [kind, called] = [kindOf(object), controllerOf(object)];
    const takers =
      kind === INGRESS_CLASS
        ? able('watch', 'networking.k8s.io', 'ingresses', called)
        : able('watch', 'gateway.networking.k8s.io', 'gateways', called);
    return { ...byName(kind, object.metadata.name, takers), isClass: true };
  });
  const storage = ofKind(STORAGE_CLASS, CSI_DRIVER).flatMap((object): Role[] => {
    const [kind, driver] = [kindOf(object), controllerOf(object)];
    const takers = able('create', '', 'persistentvolumes', driver);
    // An application may bring a class for a driver that it does not run.
    if (kind === STORAGE_CLASS && takers.length === 0) return [];
    const heldBy: Role['heldBy'] = (list) => list(kind).find((live) => controllerOf(live) === driver);
    return [{ key: keyOf(object), kind, takers, heldBy }];
  });
  const apis = ofKind(API_SERVICE).map((api) =>
    byName(API_SERVICE, api.metadata.name, behind([at(api, 'spec', 'service')])),
  );
  const crds = ofKind(CRD).map(({ metadata: { name } }) => {
    const [plural = '', ...group] = name.split('.');
    return byName(CRD, name, able('watch', group.join('.'), plural, group.join('.')));
  });
  // A controller's CRDs are often installed apart from it.
  const reconciled = programs.flatMap((program) =>
    (grants.get(program) ?? [])
      .flatMap(reconciledCrds)
      .filter((name) => !ofKind(CRD).some(({ metadata }) => metadata.name === name))
      .map((name) => byName(CRD, name, [program])),
  );
  const webhooks = ofKind(...WEBHOOKS).map((object) => webhookRole(object, behind(servicesOf(object))));
  return [...classes, ...storage, ...apis, ...crds, ...reconciled, ...webhooks];
}

/** What a class names as its controller or driver. */
export function controllerOf(object: KubeObject): string {
  const named = textAt(object, 'spec', 'controller') ?? textAt(object, 'spec', 'controllerName');
  return named ?? textAt(object, 'provisioner') ?? object.metadata.name;
}

/** Whoever writes the status of a kind, in all namespaces, is its controller. */
function reconciledCrds({ groups, resources, verbs, isClusterWide }: Grant): string[] {
  if (!isClusterWide || !verbs.some((verb) => ['update', 'patch', '*'].includes(verb))) return [];
  const plurals = resources.flatMap((resource) => /^(\w+)\/status$/.exec(resource)?.[1] ?? []);
  return groups
    .filter((group) => group.includes('.') && !isBuiltIn(`Kind.${group}`))
    .flatMap((group) => plurals.map((plural) => `${plural}.${group}`));
}

/** Its names may hold the release's, so one that calls their workload is the same role too. */
function webhookRole(object: KubeObject, takers: readonly Program[]): Role {
  const kind = kindOf(object);
  const namesIn = (one: KubeObject): unknown[] => listAt(one, 'webhooks').map((hook) => at(hook, 'name'));
  const heldBy: Role['heldBy'] = (list, workload) =>
    list(kind).find(
      (live) =>
        !workload ||
        namesIn(live).some((name) => namesIn(object).includes(name)) ||
        servicesOf(live).some((service) => isBehind(workload, service, list('Service'))),
    );
  return { key: keyOf(object), kind, takers, heldBy };
}

function servicesOf(webhooks: KubeObject): unknown[] {
  return listAt(webhooks, 'webhooks').map((hook) => at(hook, 'clientConfig', 'service'));
}

function isBehind(workload: KubeObject, reference: unknown, services: readonly KubeObject[]): boolean {
  const { namespace } = workload.metadata;
  if (at(reference, 'namespace') !== namespace) return false;
  const service = services.find(
    ({ metadata }) => metadata.name === at(reference, 'name') && metadata.namespace === namespace,
  );
  const selector = Object.entries(fieldsAt(service, 'spec', 'selector'));
  return selector.length > 0 && selector.every(([key, value]) => podLabelsOf(workload)[key] === value);
}
