// Delete and rollback hooks are rendered with a revision, stored, and run on a later day without the chart.

import type { KubeObject } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { ChartObject } from '../chart/output';
import type { Release } from '../chart/revision';
import type { Holder } from '../generated/kept-values';
import { generatedPaths } from '../generated/paths';
import { inTurns } from './schedule';

export interface LaterHook<Event> {
  readonly event: Event;
  readonly object: KubeObject;
  readonly item: ChartObject;
}

/** In the order in which they run. */
export function hooksOn<Event extends string>(
  events: readonly Event[],
  items: readonly ChartObject[],
): LaterHook<Event>[] {
  return events.flatMap((event) =>
    inTurns(items.filter(({ hooks }) => hooks.includes(event))).map(({ item }) => ({
      event,
      object: item.object,
      item,
    })),
  );
}

/**
 * The hooks of the first render, with the values that the release has kept in the place of a new draw.
 * @param holders The release's other objects.
 * @param stored The same hooks as they were last stored.
 */
export async function withKeptValues<Hook extends LaterHook<string>>(
  renders: readonly (readonly Hook[])[],
  { keptValues }: Release,
  holders: readonly Holder[],
  stored: readonly { readonly object: KubeObject }[] = [],
): Promise<{ hooks: Hook[]; isGenerated: boolean }> {
  const [hooks = []] = renders;
  const ofHooks = hooks.map(({ item, object }, index): Holder => {
    const samples = renders.map((render) => withEncodedData(render[index]?.object ?? object));
    const before = stored[index]?.object;
    const generated = generatedPaths(samples[0], samples[1]);
    return {
      item: { ...item, object, generated, samples, stable: undefined },
      live: before && withEncodedData(before),
      isCopy: true,
    };
  });
  const isGenerated = ofHooks.some(({ item }) => item.generated.length > 0);
  const { items = [] } = isGenerated ? await keptValues.keep([...ofHooks, ...holders]) : {};
  return { hooks: hooks.map((hook, index) => ({ ...hook, object: items[index]?.object ?? hook.object })), isGenerated };
}
