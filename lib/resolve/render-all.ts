import { unique } from '../collections';
import { type DescribedAddon, isInOrder, orderAddons } from './addon-order';
import { AddonRun, type AddonSetting, type RenderedAddon } from './render-addon';
import type { Capabilities } from './use';

interface Node extends Capabilities {
  readonly name: string;
  readonly addon: DescribedAddon;
}

/**
 * Renders providers before those who require them. What an included addon provides and requires shows only while its
 * includer renders. If that proves the order wrong, all render again. What is known only grows, so this ends.
 */
export async function renderInOrder(
  addons: readonly DescribedAddon[],
  setting: AddonSetting,
): Promise<RenderedAddon[]> {
  const known = new Map<DescribedAddon, Node>(
    addons.map((addon) => [addon, { addon, name: addon.name, provides: addon.provides, requires: addon.requires }]),
  );
  for (;;) {
    setting.provided.clear();
    const rendered: RenderedAddon[] = [];
    const failures: unknown[] = [];
    const seen: Node[] = [];
    for (const node of orderAddons([...known.values()])) {
      const run = new AddonRun(node.addon, setting);
      try {
        rendered.push(await run.render());
      } catch (cause) {
        // It may have failed only because it lacked its provider's facts.
        failures.push(cause);
      }
      const { provides, requires } = run.capabilities();
      const learned = {
        ...node,
        provides: unique([...node.provides, ...provides]),
        requires: unique([...node.requires, ...requires]),
      };
      known.set(node.addon, learned);
      seen.push(learned);
    }
    if (!isInOrder(seen)) continue;
    if (failures.length > 0) throw failures[0];
    return rendered;
  }
}
