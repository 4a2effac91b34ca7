import { groupBy, unique } from '../collections';
import { BrownfieldError } from '../errors';
import type { Addon } from './addon';

export interface OrderedAddon {
  readonly addon: Addon;
  readonly name: string;
  readonly provides: readonly string[];
  readonly requires: readonly string[];
  /** The length of the longest chain of addons that it requires. */
  readonly depth: number;
}

/** A field of a definition that may depend on the options. */
export function forOptions<Value>(field: Value | ((options: unknown) => Value), options: unknown): Value {
  return typeof field === 'function' ? (field as (options: unknown) => Value)(options) : field;
}

/** Providers before those who require them, and otherwise as declared. */
export function orderAddons(addons: readonly Addon[]): OrderedAddon[] {
  const nodes = addons.map((addon) => {
    const { definition, options, common } = addon;
    return {
      addon,
      name: addon.node.path.split('/').slice(1).join('/'),
      provides: unique([...(forOptions(definition.provides, options) ?? []), ...common.provides]),
      requires: unique([...(forOptions(definition.requires, options) ?? []), ...common.requires]),
    };
  });
  type Node = (typeof nodes)[number];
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
  return nodes.map((node) => ({ ...node, depth: depthOf(node, []) })).sort((left, right) => left.depth - right.depth);
}
