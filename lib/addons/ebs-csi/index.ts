import { defineAddon, namespaceOutput, textAt } from '../../addon';
import { detect } from './detect';
import { install } from './install';
import { knowledge } from './knowledge';
import { CSI_DRIVER, NAMESPACE, STANDARD_DRIVER } from './names';
import { options } from './options';
import { reuse } from './reuse';

export const EbsCsi = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'ebs-csi',
  description: 'EBS volumes on AWS: installs or reuses the CSI driver, with an IAM role and an encrypted gp3 class.',
  options,
  provides: ({ defaultClass }) => (defaultClass === false ? [] : ['default-storage']),
  knowledge,
  kubernetes: { min: '1.21' },
  witness: () => ({ kind: CSI_DRIVER, name: STANDARD_DRIVER }),
  outputs: {
    storageClassName: { description: 'The encrypted gp3 StorageClass.', value: (context) => context.options.className },
    provisioner: {
      description: 'The CSI driver, for a StorageClass of your own.',
      value: (_, equivalent) => textAt(equivalent?.facts, 'provisioner') ?? STANDARD_DRIVER,
    },
    namespace: namespaceOutput(NAMESPACE),
  },
  detect,
  render: install,
  reuse,
});
