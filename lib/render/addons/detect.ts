import { placeOf } from '../../constructs/addon-source';
import { SEE_WRITING_AN_ADDON } from '../../constructs/check-definition';
import { faultsOfProvision } from '../../constructs/definition-shapes';
import { type Problem, warning } from '../../model/problem';
import type { Provision } from '../../plan/capabilities/provision';
import type { Frame, Rendering } from './rendering';
import type { AddonUse } from './use';

/** Runs an addon's `detect`. Any truthy result has always counted as an installation, so a wrong one is filled in. */
export async function runDetect(use: AddonUse, rendering: Rendering, frame: Frame): Promise<Provision | undefined> {
  const { definition } = use;
  const found: Partial<Provision> | undefined = await rendering.run(frame, (context) => definition.detect?.(context));
  if (!found) return undefined;
  rendering.problems.push(...definitionWarnings(use, faultsOfProvision(found, 'detect')));
  const provider = typeof found.provider === 'string' ? found.provider : definition.name;
  return { ...found, provider, facts: found.facts ?? {} };
}

export function definitionWarnings({ name, definition }: AddonUse, mistakes: readonly string[]): Problem[] {
  if (mistakes.length === 0) return [];
  const source = placeOf(definition);
  const subject = `The addon ${name}${source === undefined ? '' : ` (${source})`}`;
  return mistakes.map((mistake) => warning('addon-definition', `${subject}: ${mistake}`, SEE_WRITING_AN_ADDON));
}
