import { type KubeObject, withMetadata } from '../../lib/kubernetes/objects/object';
import { schemaFor } from '../../lib/kubernetes/schemas/structure';
import { afterUpdate } from '../../lib/testing/field-management';

/** The objects as a live Helm release would have installed them, and that release's record. */
export function managedByHelm(release: string, namespace: string, objects: readonly KubeObject[]): KubeObject[] {
  const marks = { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': namespace };
  const labels = { owner: 'helm', name: release, status: 'deployed' };
  return [
    ...objects
      .map((object) => withMetadata(object, { annotations: { ...object.metadata.annotations, ...marks } }))
      .map((object) => JSON.parse(JSON.stringify(object)))
      .map((object) => afterUpdate(undefined, object, 'helm', schemaFor(object))),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: `sh.helm.release.v1.${release}.v1`, namespace, labels } },
  ];
}
