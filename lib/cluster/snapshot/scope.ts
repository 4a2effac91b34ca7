import { CRD, type KindId, kindOf } from '../../kubernetes/objects/identity';
import { isBuiltInNamespaced } from '../../kubernetes/objects/kinds';
import { type KubeObject, omit } from '../../kubernetes/objects/object';
import { type Cluster, kindDefinedBy, servedBy } from './cluster';

/** The CRD of each kind: the declared one, else the cluster's. */
export function crdsByKind(cluster: Cluster, declared: readonly KubeObject[]): Map<KindId, KubeObject> {
  const crds = [...cluster.listKnown(CRD), ...declared.filter((object) => kindOf(object) === CRD)];
  return new Map(crds.map((crd) => [kindDefinedBy(crd), crd]));
}

/**
 * Gives a namespaced object the namespace that it lacks, and takes it from a cluster-scoped one, on which cdk8s
 * stamps its chart's. An object of an unknown kind is left as it is.
 */
export function scoper(
  cluster: Cluster,
  crds: ReadonlyMap<KindId, KubeObject>,
): (object: KubeObject, fallback: string) => KubeObject {
  const custom = new Map([...crds].map(([kind, crd]) => [kind, servedBy(crd).namespaced]));
  return (object, fallback) => {
    const kind = kindOf(object);
    const isNamespaced = cluster.snapshot.served[kind]?.namespaced ?? custom.get(kind) ?? isBuiltInNamespaced(kind);
    const { name, namespace } = object.metadata;
    if (isNamespaced === undefined || isNamespaced === (namespace !== undefined)) return object;
    return {
      ...object,
      metadata: { name, ...(isNamespaced ? { namespace: fallback } : {}), ...omit(object.metadata, ['namespace']) },
    };
  };
}
