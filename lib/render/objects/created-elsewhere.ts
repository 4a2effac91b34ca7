import type { ClusterSource } from '../../cluster/snapshot/source';
import { keyOf } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import type { PlanMode } from '../../model/plan';
import type { Snapshot } from '../../model/snapshot';

/** The cluster as it will be once the app's other stacks are deployed, so that the first plan is like the later ones. */
export function afterOtherStacks(source: ClusterSource, { createdElsewhere }: PlanMode): ClusterSource {
  if (!createdElsewhere?.size) return source;
  const completed = (snapshot: Snapshot): Snapshot => {
    const present = new Set(snapshot.objects.map(keyOf));
    const coming = [...createdElsewhere].flatMap(([key, object]) => (present.has(key) ? [] : object));
    return coming.length === 0 ? snapshot : { ...snapshot, objects: [...snapshot.objects, ...coming] };
  };
  return {
    cover: async (needs, declared) => completed(await source.cover(needs, declared)),
    list: source.list,
    resourcesOf: source.resourcesOf?.bind(source),
    readSecrets: source.readSecrets?.bind(source),
  };
}

export function reusedIfCreatedElsewhere(declaration: Declaration, { createdElsewhere }: PlanMode): Declaration {
  const isReused = createdElsewhere?.has(keyOf(declaration.object)) && declaration.onExisting !== 'fail';
  return isReused ? { ...declaration, onExisting: 'reuse' } : declaration;
}
