import { type AddonContext, isDefaultClass, type KubeObject, listOf, type Provision, textAt } from '../../addon';
import { DRIVER } from './knowledge';
import type { LonghornOptions } from './options';
import { MANAGER, NAMESPACE } from './release';

export const STORAGE_CLASS = 'StorageClass.storage.k8s.io';
export const CLASS_NAME = 'longhorn';

const USUAL_REPLICAS = 3;
const REPLICAS_ANNOTATION = 'brownfield/replicas';
const DEFAULT_ANNOTATION = 'brownfield/default-class';

type Context = AddonContext<LonghornOptions>;

export interface ClassChoice {
  readonly replicas: number;
  readonly isDefault: boolean;
}

/** Longhorn makes the class at run time, without our marks, so the manager's DaemonSet records what we chose. */
export function annotationsFor({ replicas, isDefault }: ClassChoice): Record<string, string> {
  return { [REPLICAS_ANNOTATION]: String(replicas), [DEFAULT_ANNOTATION]: String(isDefault) };
}

export function chooseClass(context: Context, nodeCount: number): ClassChoice {
  const { cluster } = context;
  const recorded = cluster.get('DaemonSet.apps', MANAGER, NAMESPACE)?.metadata.annotations ?? {};
  const live = cluster.get(STORAGE_CLASS, CLASS_NAME);
  if (live && live.provisioner !== DRIVER) {
    context.block(
      'class-name-taken',
      `The StorageClass ${CLASS_NAME} belongs to ${String(live.provisioner)}, and Longhorn would delete and replace it.`,
      'Move the claims that use it to a class with another name, and delete it.',
    );
  }
  const replicas = Number(recorded[REPLICAS_ANNOTATION] ?? textAt(live, 'parameters', 'numberOfReplicas'));
  const wasDefault = recorded[DEFAULT_ANNOTATION] ?? String(live !== undefined && isDefaultClass(live));
  return {
    replicas: chooseReplicas(context, nodeCount, replicas > 0 ? replicas : undefined),
    isDefault: chooseDefault(context, wasDefault === 'true'),
  };
}

/** The count stays as it was: losing a node must not make new volumes less safe unasked. */
function chooseReplicas(context: Context, nodeCount: number, before: number | undefined): number {
  const fitting = Math.min(nodeCount || USUAL_REPLICAS, USUAL_REPLICAS);
  const replicas = context.options.replicas ?? before ?? fitting;
  if (nodeCount > 0 && replicas > nodeCount) {
    context.warn(
      'too-many-replicas',
      `Longhorn wants ${replicas} replicas, each on its own node, but can use only ${nodeCount} of the nodes, so volumes will be degraded.`,
      `Add nodes, or set replicas to ${nodeCount}.`,
    );
  } else if (nodeCount > 0 && replicas < fitting && context.options.replicas === undefined) {
    context.warn(
      'few-replicas',
      `Longhorn keeps its replica count of ${replicas}, though the nodes now have room for ${fitting}.`,
      `Set replicas: to ${fitting} for safer new volumes, or to ${replicas} to leave it.`,
    );
  }
  return replicas;
}

function chooseDefault(context: Context, wasDefault: boolean): boolean {
  const others = context.cluster.list(STORAGE_CLASS).filter(({ metadata }) => metadata.name !== CLASS_NAME);
  const promised = textAt(context.capability('default-storage'), 'className');
  const rivals = new Set(others.filter(isDefaultClass).map(({ metadata }) => metadata.name));
  if (promised !== undefined && promised !== CLASS_NAME) rivals.add(promised);
  // A cluster that has not been inspected may bring a default class whose name we do not know.
  const mayHaveOne =
    context.portable || (promised === undefined && context.capability('default-storage') !== undefined);
  const isDefault = context.options.defaultClass ?? (wasDefault || (rivals.size === 0 && !mayHaveOne));
  if (!isDefault) return false;

  const restored = others.find(isK3sDefault);
  const stopK3s =
    'k3s restores the default mark of local-path whenever it starts. To stop that, start every server with --disable=local-storage, which removes that class and its provisioner; or create local-storage.yaml.skip in /var/lib/rancher/k3s/server/manifests on every server, and remove the mark.';
  if (rivals.size > 0) {
    const message = `The class ${CLASS_NAME} would be a second default, beside ${listOf([...rivals])}.`;
    const remedy = restored && isDefaultClass(restored) ? stopK3s : 'Remove the default mark from the other class.';
    // If ours was the default first, the newcomer must not block this platform.
    context[wasDefault ? 'warn' : 'block']('second-default-class', message, `${remedy} Or set defaultClass to false.`);
  } else if (restored) {
    context.warn('default-class-restored', `local-path may become a second default, beside ${CLASS_NAME}.`, stopK3s);
  }
  return true;
}

function isK3sDefault({ metadata }: KubeObject): boolean {
  return metadata.annotations?.['objectset.rio.cattle.io/owner-name'] === 'local-storage';
}

/** Those who require default storage get the class that is the default, which may be another's. */
export function provideDefault(context: Context, facts: Provision['facts'] | undefined): void {
  if (facts) {
    context.provide('default-storage', facts);
  } else if (!context.portable && context.options.defaultClass !== false) {
    context.warn(
      'no-default-storage',
      'The cluster has no working default StorageClass, so a claim that names no class will stay pending.',
      "Name the class in each claim, or make Longhorn's the only default.",
    );
  }
}
