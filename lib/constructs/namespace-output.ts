import { textAt } from '../kubernetes/objects/object';
import type { AddonOutput } from './contract';

/**
 * The output "namespace" of an addon whose equivalent shows by a workload.
 * @param own Where it is installed, if that is not its option "namespace".
 */
export function namespaceOutput(own?: string): AddonOutput<unknown> {
  return {
    description: 'The namespace that it runs in.',
    value({ options, portable }, equivalent) {
      if (portable) return { missing: 'portable Terraform cannot tell where an installation that it reuses runs' };
      if (!equivalent) return own ?? textAt(options, 'namespace') ?? { missing: 'the addon names no namespace' };
      return (
        equivalent.evidence?.metadata.namespace ?? { missing: `the namespace of ${equivalent.provider} is unknown` }
      );
    },
  };
}
