import type { AddonKnowledge } from '../../addon';
import { STANDARD_DRIVER } from './names';

export const DRIVER_IMAGE = 'ebs-csi-driver/aws-ebs-csi-driver';
/** Where an operator runs the driver, that may be all that shows. */
export const SIGN = {
  product: 'The EBS CSI driver',
  image: [DRIVER_IMAGE, `${DRIVER_IMAGE}-operator`],
  storageDriver: STANDARD_DRIVER,
};

export const knowledge: AddonKnowledge = {
  signs: [SIGN],
  suggestedFor: ['default-storage'],
  suggestedOn: ['eks'],
};
