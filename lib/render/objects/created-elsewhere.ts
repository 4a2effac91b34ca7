import type { ClusterSource } from '../../cluster/snapshot/source';
import { keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import type { Snapshot } from '../../model/snapshot';

/** What other stacks of a cdktf app create. It counts as there, and is reused. */
export type CreatedElsewhere = ReadonlyMap<ObjectKey, KubeObject>;

/** The cluster as it will be once the app's other stacks are deployed, so that the first plan is like the later ones. */
export function afterOtherStacks(source: ClusterSource, createdElsewhere?: CreatedElsewhere): ClusterSource {
  if (!createdElsewhere?.size) return source;
  const completed = (snapshot: Snapshot): Snapshot => {
    const present = new Set(snapshot.objects.map(keyOf));
    const coming = [...createdElsewhere].flatMap(([key, object]) => (present.has(key) ? [] : object));
    return coming.length === 0 ? snapshot : { ...snapshot, objects: [...snapshot.objects, ...coming] };
  };
  return {
    cover: async (needs, declared) => completed(await source.cover(needs, declared)),
    list: source.list,
    contextNamespace: source.contextNamespace,
    resourcesOf: source.resourcesOf?.bind(source),
    readSecrets: source.readSecrets?.bind(source),
  };
}

export function reusedIfCreatedElsewhere(declaration: Declaration, createdElsewhere?: CreatedElsewhere): Declaration {
  const isReused = createdElsewhere?.has(keyOf(declaration.object)) && declaration.onExisting !== 'fail';
  return isReused ? { ...declaration, onExisting: 'reuse' } : declaration;
}
