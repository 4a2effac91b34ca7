import type { AddonKnowledge } from '../../addon';
import { STANDARD_DRIVER } from './names';

export const SIGN = { product: 'The EBS CSI driver', image: /aws-ebs-csi-driver/, storageDriver: STANDARD_DRIVER };

export const knowledge: AddonKnowledge = {
  signs: [SIGN],
  suggestedFor: ['default-storage'],
  suggestedOn: ['eks'],
};
