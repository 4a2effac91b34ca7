import { BUILT_IN_NAMES } from '../../addons/catalogue';
import { findAddon } from '../../config/addons';
import { jsonSchemaOf } from '../../config/json-schema';

export interface AddonDescription {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly options: ReturnType<typeof jsonSchemaOf>;
}

/** The built-in addons, or the one that a config would name with this `use`. */
export async function describeAddons(use?: string): Promise<AddonDescription[]> {
  const definitions = await Promise.all(
    (use === undefined ? BUILT_IN_NAMES : [use]).map((name) => findAddon(name, '.')),
  );
  return definitions.map(({ name, description, options }) => ({ name, description, options: jsonSchemaOf(options) }));
}
