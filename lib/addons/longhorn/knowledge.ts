import type { AddonKnowledge } from '../../addon';

export const DRIVER = 'driver.longhorn.io';
export const SIGN = { product: 'Longhorn', image: ['longhornio/longhorn-manager'], storageDriver: DRIVER };

export const knowledge: AddonKnowledge = {
  signs: [SIGN],
  suggestedFor: ['default-storage'],
};
