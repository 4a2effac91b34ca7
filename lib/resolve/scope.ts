import { type Cluster, kindDefinedBy, servedBy } from '../cluster/cluster';
import { CRD, kindOf } from '../kubernetes/identity';
import { isBuiltInNamespaced } from '../kubernetes/kinds';
import { type KubeObject, omit } from '../kubernetes/object';

/**
 * Gives a namespaced object the namespace that it lacks, and takes it from a cluster-scoped one, on which cdk8s
 * stamps its chart's. An object of an unknown kind is left as it is.
 */
export function scoper(
  cluster: Cluster,
  declared: readonly KubeObject[],
): (object: KubeObject, fallback: string) => KubeObject {
  const crds = [...cluster.glimpse(CRD), ...declared.filter((object) => kindOf(object) === CRD)];
  const custom = new Map(crds.map((crd) => [kindDefinedBy(crd), servedBy(crd).namespaced]));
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
