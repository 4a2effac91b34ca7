import { ownershipIn } from '../../cluster/owners/ownership';
import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { ClusterSource } from '../../cluster/snapshot/source';
import { restOfTakeOver } from '../../helm/take-over/progress';
import { keyOf, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import type { Declared, Desired } from '../../model/desired';
import type { Installation } from '../../model/observed';
import { readInstallation } from './installation';

/** Brings what was rendered earlier up to date with what has happened in the cluster since, as rendering again would. */
export async function catchUp(
  stored: Desired,
  source: ClusterSource,
): Promise<{ desired: Desired; installation: Installation }> {
  const { platform } = stored;
  const { installation, cluster } = await readInstallation(platform, source, stored.reads);
  const ownership = ownershipIn(cluster, { platform, inheritances: [] }, installation);
  const inheritances = await Promise.all(
    stored.inheritances.map((one) => restOfTakeOver(one, cluster, ownership, source.list)),
  );
  return { desired: { ...withLateScopes(stored, cluster), inheritances }, installation };
}

/** Puts each object whose kind was not served when it was rendered into the scope that the kind turns out to have. */
function withLateScopes(desired: Desired, cluster: Cluster): Desired {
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
