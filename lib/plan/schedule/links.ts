import type { AddonOutcome } from '../../model/declaration';
import type { AddonLinks } from '../../model/inventory';
import { groupBy, unique } from '../../support/collections';
import { kindOfCapability } from '../capabilities/api-capability';

/** Each addon's links, in the order of the addons. */
export function linksOf(addons: readonly AddonOutcome[]): Map<string, AddonLinks> {
  const providers = groupBy(
    addons.flatMap(({ name, provides }) => provides.map((capability) => ({ capability, name }))),
    ({ capability }) => capability,
  );
  const links = new Map<string, AddonLinks>();
  for (const { name, requires, provides } of addons) {
    const required = requires.flatMap((capability) => providers.get(capability) ?? []).map((provider) => provider.name);
    links.set(name, {
      after: unique(required.filter((provider) => provider !== name)).sort(),
      serves: provides.flatMap((capability) => kindOfCapability(capability) ?? []).sort(),
    });
  }
  return links;
}

/** The nearest addons of a set that one comes after. An addon outside the set passes on its own providers. */
export function providersAmong(
  names: { has(name: string): boolean },
  addon: string,
  links: ReadonlyMap<string, AddonLinks>,
): string[] {
  const reached = new Set(links.get(addon)?.after);
  for (const name of reached) if (!names.has(name)) links.get(name)?.after.forEach((next) => reached.add(next));
  return [...reached].filter((name) => names.has(name) && name !== addon).sort();
}
