import { groupBy, unique } from '../collections';
import { BrownfieldError } from '../errors';
import type { KindId } from '../kubernetes/identity';
import type { Witness } from '../plan/declaration';
import { type Addon, blame } from '../constructs/addon';

/** An addon, with the parts of its definition that depend on its options worked out. */
interface DescribedAddon {
  readonly addon: Addon;
  readonly name: string;
  /** Its name in the inventory, which does not depend on what the user calls it. */
  readonly group: string;
  readonly provides: readonly string[];
  readonly requires: readonly string[];
  readonly reads: readonly KindId[];
  readonly kubernetes: { readonly min?: string; readonly max?: string };
  readonly witness?: Witness;
}

export interface OrderedAddon extends DescribedAddon {
  /** The length of the longest chain of addons that it requires. */
  readonly depth: number;
}

function describe(addon: Addon): DescribedAddon {
  const { definition, options, common } = addon;
  const name = addon.node.path.split('/').slice(1).join('/');
  const valueOf = <Value>(field: Value | ((options: unknown) => Value)): Value =>
    typeof field === 'function' ? (field as (options: unknown) => Value)(options) : field;
  try {
    return {
      addon,
      name,
      group: definition.instance ? `${definition.name}:${definition.instance(options)}` : definition.name,
      provides: unique([...(valueOf(definition.provides) ?? []), ...(common.provides ?? [])]),
      requires: unique([...(valueOf(definition.requires) ?? []), ...(common.requires ?? [])]),
      reads: valueOf(definition.reads) ?? [],
      kubernetes: valueOf(definition.kubernetes) ?? {},
      witness: definition.witness?.(options),
    };
  } catch (cause) {
    throw blame(name, definition, cause);
  }
}

/** Providers before those who require them, and otherwise as declared. */
export function orderAddons(addons: readonly Addon[]): OrderedAddon[] {
  const nodes = addons.map(describe);
  const providers = groupBy(
    nodes.flatMap((node) => node.provides.map((capability) => ({ capability, node }))),
    ({ capability }) => capability,
  );
  const depths = new Map<DescribedAddon, number>();

  const depthOf = (node: DescribedAddon, chain: readonly { node: DescribedAddon; capability: string }[]): number => {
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
