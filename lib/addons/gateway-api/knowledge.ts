import type { AddonKnowledge } from '../../addon';
import { BUNDLE_VERSION, GROUP } from './releases';

export const CAPABILITY = 'gateway-api';
export const GATEWAYS = `gateways.${GROUP}`;

export const knowledge: AddonKnowledge = {
  // The API is its CRDs. They do not imply a controller.
  signs: [
    {
      product: 'Gateway API',
      crds: [GATEWAYS, `gatewayclasses.${GROUP}`, `httproutes.${GROUP}`],
      provides: [CAPABILITY],
      factsOf: ({ metadata }) => ({ version: metadata.annotations?.[BUNDLE_VERSION] }),
    },
  ],
  suggestedFor: [CAPABILITY],
};
