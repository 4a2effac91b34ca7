import {
  type AddonContext,
  defineAddon,
  isDefaultClass,
  namespaceOutput,
  type Provision,
  provisionBy,
  textAt,
} from '../../addon';
import { install } from './install';
import { DRIVER, knowledge, SIGN } from './knowledge';
import { type LonghornOptions, options } from './options';
import { NAMESPACE, SETTING, VERSION } from './release';
import { provideDefault, STORAGE_CLASS } from './storage-class';

export const Longhorn = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'longhorn',
  description: `Longhorn ${VERSION} replicated block storage, with what it needs on nodes.`,
  options,
  provides: ({ defaultClass }) => (defaultClass === false ? ['longhorn'] : ['longhorn', 'default-storage']),
  knowledge,
  kubernetes: { min: '1.25' },
  reads: [SETTING],
  // Its Nodes exist until its uninstall Job has run. Before that, its webhooks would outlive it and refuse node updates.
  heldBy: ['Volume.longhorn.io', 'Node.longhorn.io'],
  witness: () => ({ kind: 'ClusterRole.rbac.authorization.k8s.io', name: 'longhorn-role' }),
  outputs: {
    storageClassName: {
      description: 'The StorageClass of its volumes.',
      value: (context) =>
        textAt(context.capability('longhorn'), 'className') ?? {
          missing: 'no StorageClass uses the existing Longhorn',
        },
    },
    namespace: namespaceOutput(NAMESPACE),
  },
  detect,
  render: install,
  reuse,
});

function detect({ cluster }: AddonContext<LonghornOptions>): Provision | undefined {
  // The CSI plugin and the driver deployer run the manager's image too, and outlive it.
  const manager = cluster
    .running(SIGN.image)
    .find(({ workload, container }) => workload.kind === 'DaemonSet' && container.name === 'longhorn-manager');
  if (!manager) return undefined;
  const classes = cluster.list(STORAGE_CLASS).filter(({ provisioner }) => provisioner === DRIVER);
  const className = (classes.find(isDefaultClass) ?? classes[0])?.metadata.name;
  return {
    ...provisionBy(SIGN.product, manager),
    facts: { className, provisioner: DRIVER },
    doubt: className === undefined ? 'no StorageClass uses it' : undefined,
  };
}

function reuse(context: AddonContext<LonghornOptions>): void {
  provideDefault(context, context.cluster.find('default-storage')?.facts);
  context.warnOfIgnoredOptions(
    Object.keys(context.options),
    'Configure that installation through its owner. For packages on its nodes, declare node-packages.',
  );
}
