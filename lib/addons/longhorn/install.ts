import {
  type AddonContext,
  items,
  type KubeObject,
  parseYaml,
  textAt,
  toYaml,
  withValueAt,
  type Workload,
} from '../../addon';
import { DRIVER } from './knowledge';
import { withMissingPorts } from './network-policies';
import type { LonghornOptions } from './options';
import { declarePrerequisites, storageNodes, waitingContainer, warnOfWindowsNodes } from './prerequisites';
import { checkUpgradePath, MANAGER, NAMESPACE, RELEASE } from './release';
import { annotationsFor, chooseClass, CLASS_NAME, type ClassChoice, provideDefault } from './storage-class';

const POD = ['spec', 'template', 'spec'];

export async function install(context: AddonContext<LonghornOptions>): Promise<void> {
  const { options, cluster } = context;
  checkUpgradePath(context);
  warnOfWindowsNodes(context);
  const choice = chooseClass(context, storageNodes(context).length);
  context.namespace(NAMESPACE, { 'pod-security.kubernetes.io/enforce': 'privileged' });
  await declarePrerequisites(context);

  for (const { object, ...placed } of await context.fetchManifests(RELEASE)) {
    if (object.kind === 'Namespace') continue;
    const configured =
      object.kind === 'NetworkPolicy' ? withMissingPorts(object, cluster) : configure(object, options, choice);
    const isCrd = object.kind === 'CustomResourceDefinition';
    context.add([{ ...placed, object: configured }], isCrd ? { needs: { fields: 'all' } } : {});
    const storageClass = textAt(configured, 'data', 'storageclass.yaml');
    if (storageClass) context.expect([read(storageClass) as KubeObject]);
  }
  context.expect([{ apiVersion: 'storage.k8s.io/v1', kind: 'CSIDriver', metadata: { name: DRIVER } }]);

  const facts = { className: CLASS_NAME, provisioner: DRIVER };
  context.provide('longhorn', facts);
  provideDefault(context, choice.isDefault ? facts : context.capability('default-storage'));

  if (!cluster.get('DaemonSet.apps', MANAGER, NAMESPACE)) {
    context.warn(
      'multipathd',
      "If multipathd runs on a node, it can claim Longhorn's devices, and mounts then fail. brownfield cannot tell whether it runs.",
      'Disable multipathd and its socket, or blacklist those devices in /etc/multipath.conf.',
    );
  }
}

function configure(object: KubeObject, options: LonghornOptions, choice: ClassChoice): KubeObject {
  const { nodeSelector = {}, reclaimPolicy = 'Delete' } = options;
  const selector = Object.entries(nodeSelector).map((pair) => pair.join(':'));
  const isWorkload = object.kind === 'DaemonSet' || object.kind === 'Deployment';
  const placed =
    isWorkload && selector.length > 0 ? withValueAt(object, [...POD, 'nodeSelector'], nodeSelector) : object;

  switch (`${object.kind}/${object.metadata.name}`) {
    case 'ConfigMap/longhorn-storageclass':
      return withEmbedded(object, 'storageclass.yaml', [
        [['metadata', 'annotations', 'storageclass.kubernetes.io/is-default-class'], String(choice.isDefault)],
        [['parameters', 'numberOfReplicas'], String(choice.replicas)],
        [['reclaimPolicy'], reclaimPolicy],
      ]);
    case 'ConfigMap/longhorn-default-setting':
      return withEmbedded(object, 'default-setting.yaml', [
        [['default-replica-count'], JSON.stringify({ v1: String(choice.replicas), v2: String(choice.replicas) })],
        ...(selector.length > 0 ? [[['system-managed-components-node-selector'], selector.join(';')] as const] : []),
      ]);
    case `DaemonSet/${MANAGER}`: {
      const pod = (object as Workload).spec?.template?.spec;
      const waiting = waitingContainer(pod?.containers?.[0]?.image);
      const annotations = { ...object.metadata.annotations, ...annotationsFor(choice) };
      return withValueAt(
        withValueAt(placed, ['metadata', 'annotations'], annotations),
        [...POD, 'initContainers'],
        [waiting, ...items(pod?.initContainers)],
      );
    }
    default:
      return placed;
  }
}

type Change = readonly [path: readonly string[], value: string];

/** Changes the YAML document that a ConfigMap holds. */
function withEmbedded(configMap: KubeObject, key: string, changes: readonly Change[]): KubeObject {
  const original = read(textAt(configMap, 'data', key) ?? '');
  const changed = changes.reduce((document, [path, value]) => withValueAt(document, path, value), original);
  return withValueAt(configMap, ['data', key], toYaml(changed));
}

function read(text: string): unknown {
  return parseYaml(text, RELEASE.url)[0]?.value;
}
