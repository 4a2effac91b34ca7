import { at, type ClusterFacts, CRD, type KubeObject, listAt, textAt } from '../../addon';

/** The cluster's APIs, less those that we brought: a chart must render the same before and after they arrive. */
export function apiVersionsWithoutUs(cluster: ClusterFacts): string[] {
  const isOurDoing = (object: KubeObject): boolean =>
    cluster.isOurs(object) && object.metadata.annotations?.['brownfield/origin'] === 'created';
  const defined = new Set(cluster.list(CRD).filter(isOurDoing).flatMap(apiVersionsOf));
  const aggregated = cluster
    .list('APIService.apiregistration.k8s.io')
    .filter(isOurDoing)
    .map((service) => `${textAt(service, 'spec', 'group') ?? ''}/${textAt(service, 'spec', 'version') ?? ''}`);
  return cluster
    .apiVersions()
    .filter((api) => /\/[A-Z][^/]*$/.test(api) && !defined.has(api))
    .flatMap((api) => {
      const groupVersion = api.slice(0, api.lastIndexOf('/'));
      return aggregated.includes(groupVersion) ? [] : [groupVersion, api];
    });
}

/** Each `group/version` and `group/version/Kind` that a CRD serves. */
export function apiVersionsOf(crd: KubeObject): string[] {
  return listAt(crd, 'spec', 'versions')
    .filter((version) => at(version, 'served') === true)
    .map((version) => `${textAt(crd, 'spec', 'group') ?? ''}/${textAt(version, 'name') ?? ''}`)
    .flatMap((groupVersion) => [groupVersion, `${groupVersion}/${textAt(crd, 'spec', 'names', 'kind') ?? ''}`]);
}
