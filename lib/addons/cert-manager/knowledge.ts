import type { AddonKnowledge } from '../../addon';

export const CAPABILITY = 'certificates';

export const knowledge: AddonKnowledge = {
  signs: [
    {
      product: 'cert-manager',
      image: /cert-manager-controller$|cert-manager-rhel\d+$|bitnami\w*\/cert-manager$/,
      crds: ['certificates.cert-manager.io'],
      provides: [CAPABILITY],
    },
  ],
  suggestedFor: [CAPABILITY],
};
