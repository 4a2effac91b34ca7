import type { ClusterFacts } from '../../constructs/contract';
import { CRD } from '../../kubernetes/objects/identity';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import type { ApiService, CustomResourceDefinition } from '../../kubernetes/views/extensions';
import { items } from '../../kubernetes/views/tolerant';

/** The cluster's APIs, less those that we brought: a chart must render the same before and after they arrive. */
export function apiVersionsWithoutUs(cluster: ClusterFacts): string[] {
  const isCreatedByUs = (object: KubeObject): boolean =>
    cluster.isOurs(object) && object.metadata.annotations?.['brownfield/origin'] === 'created';
  const defined = new Set(listIfReadable(cluster, CRD).filter(isCreatedByUs).flatMap(apiVersionsOf));
  const aggregated = listIfReadable(cluster, 'APIService.apiregistration.k8s.io')
    .filter(isCreatedByUs)
    .map(({ spec }: ApiService) => `${spec?.group ?? ''}/${spec?.version ?? ''}`);
  return cluster
    .apiVersions()
    .filter((api) => /\/[A-Z][^/]*$/.test(api) && !defined.has(api))
    .flatMap((api) => {
      const groupVersion = api.slice(0, api.lastIndexOf('/'));
      return aggregated.includes(groupVersion) ? [] : [groupVersion, api];
    });
}

/** Safe to treat as empty: a platform that declares an unreadable kind is blocked anyway, and any other added no API. */
function listIfReadable(cluster: ClusterFacts, kind: string): readonly KubeObject[] {
  try {
    return cluster.list(kind);
  } catch {
    return [];
  }
}

/** Each `group/version` and `group/version/Kind` that a CRD serves. */
export function apiVersionsOf({ spec }: CustomResourceDefinition): string[] {
  return items(spec?.versions)
    .filter(({ served }) => served === true)
    .map((version) => `${spec?.group ?? ''}/${textAt(version, 'name') ?? ''}`)
    .flatMap((groupVersion) => [groupVersion, `${groupVersion}/${spec?.names?.kind ?? ''}`]);
}
