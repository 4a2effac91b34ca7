import type { IConstruct } from 'constructs';
import { BUILT_IN_KNOWLEDGE } from '../../addons/knowledge';
import { Unknown } from '../../cluster/snapshot/cluster';
import { asErrorOfAddon } from '../../constructs/addon';
import type { AddonDefinition } from '../../constructs/contract';
import { recogniserOf } from '../../constructs/recogniser';
import { allAddonsUnder } from '../../constructs/tree';
import type { Need } from '../../model/snapshot';
import type { KnownAddon, KnownAddons } from '../../plan/capabilities/knowledge';

/** What the built-in addons know, and those in these platforms, the disabled ones too. */
export function knownAddonsIn(...platforms: readonly IConstruct[]): Map<string, KnownAddon> {
  const known = new Map(BUILT_IN_KNOWLEDGE);
  for (const { definition } of platforms.flatMap(allAddonsUnder)) learnFrom(definition, known);
  return known;
}

export function learnFrom(definition: AddonDefinition, known: Map<string, KnownAddon>): void {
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
  const { reads, suggestedFor, suggestedOn, checks } = knowledge;
  known.set(name, {
    reads,
    suggestedFor,
    suggestedOn,
    signs: recogniserOf(definition).signs.map((sign) =>
      sign.find ? { ...sign, find: withAddonErrors(sign.find) } : sign,
    ),
    checks: checks?.map((check) => ({
      question: check.question,
      run: withAddonErrors(check.run.bind(check)),
    })),
  });
}

export function needsOfKnowledge(known: KnownAddons): Need[] {
  return [...known.values()].flatMap(({ reads = [] }) => reads.map((kind) => ({ kind })));
}
