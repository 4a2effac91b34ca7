// A chart may look up an object that the same revision creates. Under Helm it finds that only at the next upgrade.
// So must it here, or the plan after an apply would have changes.

import { kindOf } from '../../kubernetes/objects/identity';
import { normalize } from '../../kubernetes/objects/normalize';
import type { KubeObject } from '../../kubernetes/objects/object';
import { mismatches } from '../../plan/diff/compare';
import { isSecret } from '../generated/paths';
import type { HelmContext } from './context';
import { identify, type Item } from './items';
import type { Renders } from './renderer';

/** Those of its own objects that a chart has looked for. It always finds the ones in which it may keep a password. */
export function ownObjectsSought(context: HelmContext, items: readonly Item[], { queries = [] }: Renders): string[] {
  const isSought = (object: KubeObject): boolean =>
    queries.some((query) => kindOf(query) === kindOf(object) && [undefined, object.metadata.name].includes(query.name));
  return items
    .filter(({ object, generated }) => !isSecret(object) && generated.length === 0 && isSought(object))
    .map(({ object }) => identify(context, object));
}

/** Those that it has not found. */
export function unseenIn(context: HelmContext, items: readonly Item[], renders: Renders): string[] {
  const found = new Set(renders.lookedUp.map((object) => identify(context, object)));
  return ownObjectsSought(context, items, renders).filter((id) => !found.has(id));
}

/** An object that someone has changed is shown, since the chart may look it up to keep that change. */
export function hiding(
  context: HelmContext,
  unseen: readonly string[],
  items: readonly Item[],
): (live: KubeObject) => boolean {
  return (live) => {
    const id = identify(context, live);
    const item = unseen.includes(id) ? items.find(({ object }) => identify(context, object) === id) : undefined;
    return item !== undefined && mismatches(normalize(item.object), live).length === 0;
  };
}
