import { type Addon, asErrorOfAddon } from '../../constructs/addon';
import { pathInPlatform } from '../../constructs/platform-scope';
import { groupBy, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { type AddonUse, type Capabilities, describeUse } from './use';

/** An addon that stands in the construct tree. */
export interface DescribedAddon extends AddonUse {
  readonly addon: Addon;
}

export function nameOf(addon: Addon): string {
  return pathInPlatform(addon) ?? addon.node.id;
}

export function describeAddon(addon: Addon, options: unknown = addon.options): DescribedAddon {
  const { definition, common } = addon;
  const name = nameOf(addon);
  try {
    const use = describeUse(name, definition, options, addon.givenOptions);
    return {
      ...use,
      addon,
      provides: unique([...use.provides, ...(common.provides ?? [])]),
      requires: unique([...use.requires, ...(common.requires ?? [])]),
    };
  } catch (cause) {
    throw asErrorOfAddon(name, definition, cause);
  }
}

interface Node extends Capabilities {
  readonly name: string;
}

/** Whether no addon comes before one that provides what it requires. */
export function isInOrder(nodes: readonly Capabilities[]): boolean {
  const last = new Map(nodes.flatMap(({ provides }, index) => provides.map((capability) => [capability, index])));
  return nodes.every(({ requires }, index) => requires.every((capability) => (last.get(capability) ?? 0) <= index));
}

/** Providers before those who require them, and otherwise as declared. */
export function orderAddons<Item extends Node>(nodes: readonly Item[]): Item[] {
  const providers = groupBy(
    nodes.flatMap((node) => node.provides.map((capability) => ({ capability, node }))),
    ({ capability }) => capability,
  );
  const depths = new Map<Node, number>();

  const depthOf = (node: Node, chain: readonly { node: Node; capability: string }[]): number => {
    const start = chain.findIndex((link) => link.node === node);
    if (start >= 0) {
      const links = chain.slice(start).map((link) => `${link.node.name} requires ${link.capability} from `);
      throw new BrownfieldError(
        `Addons require each other in a cycle: ${links.join('')}${node.name}.`,
        'Remove one of those requirements.',
      );
    }
    let depth = depths.get(node);
    if (depth === undefined) {
      const below = node.requires
        .flatMap((capability) => providers.get(capability) ?? [])
        .filter((provider) => provider.node !== node)
        .map(({ node: provider, capability }) => 1 + depthOf(provider, [...chain, { node, capability }]));
      depths.set(node, (depth = Math.max(0, ...below)));
    }
    return depth;
  };
  return nodes
    .map((node) => ({ node, depth: depthOf(node, []) }))
    .sort((left, right) => left.depth - right.depth)
    .map(({ node }) => node);
}
