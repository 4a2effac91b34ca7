import { clusterOf, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { keyOf, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { isEmpty } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import type { Declared, Desired } from '../../model/desired';

/** Puts each object whose kind was not served when it was rendered into the scope that the kind turns out to have. */
export async function withLateScopes(desired: Desired, source: ClusterSource): Promise<Desired> {
  if ([...desired.addons, desired.own].every(({ inOtherScope = {} }) => isEmpty(inOtherScope))) return desired;
  const cluster = clusterOf(await source.cover([]));
  const moved = new Map<ObjectKey, ObjectKey>();
  const isInScope = ({ object }: Declaration): boolean =>
    unlessUnknown(() => cluster.served(kindOf(object)))?.namespaced === (object.metadata.namespace !== undefined);
  const rescope = <One extends Declared>(declared: One): One => ({
    ...declared,
    declarations: declared.declarations.map((declaration) => {
      const key = keyOf(declaration.object);
      const other = declared.inOtherScope?.[key];
      if (!other || !isInScope(other)) return declaration;
      moved.set(key, keyOf(other.object));
      return other;
    }),
  });
  const [addons, own] = [desired.addons.map(rescope), rescope(desired.own)];
  const present = (keys: readonly ObjectKey[]): ObjectKey[] => keys.map((key) => moved.get(key) ?? key);
  const dependencies = desired.dependencies.map((one) => ({
    ...one,
    first: present(one.first),
    next: present(one.next),
  }));
  return { ...desired, addons, own, dependencies };
}
