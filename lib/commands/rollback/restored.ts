// A restore writes what no revision declares. It stores only what it overwrote, but whoever came next stored its result.

import { asDeclared } from '../../cluster/owners/as-declared';
import type { Lister } from '../../cluster/snapshot/source';
import { describeKey, keyOf, type ObjectKey, parseKey, splitApiVersion } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import { type Desired, wantedIn } from '../../model/desired';
import { about, type Problem, warning } from '../../model/problem';
import type { Timeline } from './earlier-desired';

/** Each object that a restore was the last to write before the target is declared as that left it. */
export function withRestored(
  declarations: readonly Declaration[],
  { earlier, later }: Timeline,
  platform: string,
  list: Lister,
): Promise<Declaration[]> {
  const restored = new Set<ObjectKey>();
  for (const { command, before, created } of earlier.toReversed()) {
    for (const key of [...created, ...before.map(({ object }) => keyOf(object))]) {
      if (command === 'restore') restored.add(key);
      else restored.delete(key);
    }
  }
  const asLeft = async (declared: KubeObject, key: ObjectKey): Promise<KubeObject | undefined> => {
    const next = later.flatMap(({ before }) => before).find(({ object }) => keyOf(object) === key);
    if (next) return next.object;
    const listing = await list({ ...parseKey(key), version: splitApiVersion(declared.apiVersion).version });
    return 'resources' in listing ? listing.resources[0] : undefined;
  };
  return Promise.all(
    declarations.map(async (declaration) => {
      const { object, skip } = declaration;
      const found = skip === undefined && restored.has(keyOf(object)) && (await asLeft(object, keyOf(object)));
      return found ? { ...declaration, object: asDeclared(found, platform, object) } : declaration;
    }),
  );
}

/** What a restore brought back after it was pruned is released, and so no rollback deletes it. */
export function stayingRestored({ later }: Timeline, desired: Desired): Problem[] {
  const created = later.flatMap(({ command, revision, created: keys }) =>
    command === 'restore' ? keys.map((key) => ({ key, revision })) : [],
  );
  const declared = new Set(created.length > 0 ? wantedIn(desired).map(({ object }) => keyOf(object)) : []);
  return created
    .filter(({ key }) => !declared.has(key))
    .map(({ key, revision }) => {
      const message = `Revision ${revision} restored ${describeKey(key)}, and a rollback never deletes what was restored.`;
      return about({ key }, warning('not-rolled-back', message, 'If you do not want it, delete it with kubectl.'));
    });
}
