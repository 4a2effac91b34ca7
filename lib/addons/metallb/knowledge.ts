import type { AddonKnowledge } from '../../addon';
import { classOf } from './release';

export const CAPABILITY = 'load-balancer';
export const IMPLEMENTATION = 'metallb';

export const knowledge: AddonKnowledge = {
  signs: [
    {
      product: 'MetalLB',
      image: ['metallb/controller'],
      provides: [CAPABILITY],
      factsOf: (controller) => ({ implementation: IMPLEMENTATION, loadBalancerClass: classOf(controller) }),
    },
  ],
  suggestedFor: [CAPABILITY],
};
