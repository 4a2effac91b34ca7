import type { IConstruct } from 'constructs';
import type { PlatformRoot } from '../../constructs/platform-root';
import { keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Declaration, Dependency } from '../../model/declaration';
import { groupBy } from '../../support/collections';
import { listOf } from '../../support/text';
import type { RenderedAddon } from '../addons/render-addon';

/** An ApiObject, and what it rendered. A List has one for each item. */
export interface Source {
  readonly construct: IConstruct;
  readonly key: ObjectKey;
  readonly rendered: KubeObject;
}

/**
 * What `addDependency` says within a platform. Constructs with a dependency in common share one entry, so the result
 * grows with the calls, and not with the pairs of objects.
 */
export function dependenciesIn(
  platform: PlatformRoot,
  addons: readonly RenderedAddon[],
  sources: readonly Source[],
  declarations: readonly Declaration[],
): Dependency[] {
  const roots = [platform, ...(platform.managed ?? []), ...addons.flatMap(({ scopes }) => scopes)];
  const pairs = roots
    .flatMap((root) => root.node.findAll())
    .flatMap((source) => source.node.dependencies.map((target) => ({ source, target })));
  if (pairs.length === 0) return [];

  const byAddon = groupBy(declarations, ({ addon }) => addon);
  const keys = new Map<IConstruct, readonly ObjectKey[]>([
    ...[...groupBy(sources, ({ construct }) => construct)].map(
      ([construct, own]) => [construct, own.map(({ key }) => key)] as const,
    ),
    ...addons.map(
      ({ addon, outcome }) => [addon, byAddon.get(outcome.name)?.map(({ object }) => keyOf(object)) ?? []] as const,
    ),
  ]);
  const known = new Map<IConstruct, ObjectKey[]>();
  const keysUnder = (root: IConstruct): ObjectKey[] => {
    const all = known.get(root) ?? root.node.findAll().flatMap((construct) => keys.get(construct) ?? []);
    known.set(root, all);
    return all;
  };

  const byTarget = [...groupBy(pairs, ({ target }) => target)].map(([target, ofTarget]) => ({
    target,
    sources: ofTarget.map(({ source }) => source),
  }));
  const bySources = groupBy(byTarget, ({ sources }) => sources.map(({ node }) => node.path).join('\n'));
  return [...bySources.values()].flatMap((group) => {
    const targets = group.map(({ target }) => target);
    const dependants = group[0]?.sources ?? [];
    const name = listOf(
      targets.map(({ node }) => node.path),
      3,
    );
    const [first, next] = [new Set(targets.flatMap(keysUnder)), new Set(dependants.flatMap(keysUnder))];
    // A construct may depend on one that it holds, or on one that holds it. The outer one then stands for the rest.
    const [outer, inner] = first.size > next.size ? [first, next] : [next, first];
    for (const key of inner) outer.delete(key);
    return { name, first: [...first], next: [...next] };
  });
}
