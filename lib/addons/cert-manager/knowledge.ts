import type { AddonKnowledge } from '../../addon';

export const CAPABILITY = 'certificates';

export const knowledge: AddonKnowledge = {
  signs: [
    {
      product: 'cert-manager',
      // Bitnami and Red Hat leave out "controller".
      image: ['jetstack/cert-manager-controller', 'bitnami/cert-manager'],
      crds: ['certificates.cert-manager.io'],
      provides: [CAPABILITY],
    },
  ],
  suggestedFor: [CAPABILITY],
};
