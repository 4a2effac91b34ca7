import type { IConstruct } from 'constructs';
import { BUILT_IN_KNOWLEDGE } from '../../addons/knowledge';
import { Unknown } from '../../cluster/snapshot/cluster';
import { asErrorOfAddon } from '../../constructs/addon';
import { throwFaults } from '../../constructs/check-definition';
import type { AddonDefinition } from '../../constructs/contract';
import { faultsOfProvision } from '../../constructs/definition-shapes';
import { allAddonsUnder } from '../../constructs/tree';
import { mapValues } from '../../kubernetes/objects/object';
import type { Need } from '../../model/snapshot';
import type { AddonKnowledge, KnownAddons } from '../../plan/capabilities/knowledge';
import type { ClusterView } from '../../plan/capabilities/provision';

/** What the built-in addons know, and those in these platforms, the disabled ones too. */
export function knownAddonsIn(...platforms: readonly IConstruct[]): Map<string, AddonKnowledge> {
  const known = new Map(BUILT_IN_KNOWLEDGE);
  for (const { definition } of platforms.flatMap(allAddonsUnder)) learnFrom(definition, known);
  return known;
}

export function learnFrom(definition: AddonDefinition, known: Map<string, AddonKnowledge>): void {
  const { name, knowledge } = definition;
  if (!knowledge) return;
  const withAddonErrors =
    <Inputs extends unknown[], Result>(call: (...inputs: Inputs) => Result) =>
    (...inputs: Inputs): Result => {
      try {
        return call(...inputs);
      } catch (cause) {
        throw Unknown.is(cause) ? cause : asErrorOfAddon(name, definition, cause);
      }
    };
  known.set(name, {
    ...knowledge,
    finds: mapValues(knowledge.finds ?? {}, (find, capability) =>
      withAddonErrors((cluster: ClusterView) => {
        const found = find(cluster);
        throwFaults(faultsOfProvision(found, 'knowledge', 'finds', capability));
        return found;
      }),
    ),
    checks: knowledge.checks?.map((check) => ({
      question: check.question,
      run: withAddonErrors(check.run.bind(check)),
    })),
  });
}

export function needsOfKnowledge(known: KnownAddons): Need[] {
  return [...known.values()].flatMap(({ reads = [] }) => reads.map((kind) => ({ kind })));
}
