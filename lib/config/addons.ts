import { BUILT_IN_NAMES, loadBuiltIn } from '../addons/catalogue';
import type { AddonDefinition } from '../constructs/contract';
import { BrownfieldError } from '../errors';
import { suggest } from '../text';

/** The addon that a `use:` names. */
export async function findAddon(use: string): Promise<AddonDefinition> {
  const builtIn = await loadBuiltIn(use);
  if (builtIn) return builtIn;
  throw new BrownfieldError(
    `there is no addon "${use}". ${suggest(use, BUILT_IN_NAMES)}`,
    '"brownfield addons" lists the built-in ones.',
  );
}
