import { kindDefinedBy } from '../cluster/snapshot/cluster';
import { releasesAmong } from '../cluster/snapshot/helm-releases';
import { BASICS } from '../cluster/snapshot/inspector';
import { redact } from '../cluster/snapshot/redact';
import { type ClusterSource, listerOver } from '../cluster/snapshot/source';
import { keyOf, type KindId, kindOf, type ObjectKey } from '../kubernetes/objects/identity';
import { type KubeObject, withMetadata } from '../kubernetes/objects/object';
import { emptyCluster, type EmptyClusterOptions, type Snapshot } from '../model/snapshot';

export type TestClusterOptions = EmptyClusterOptions;

/** A cluster in memory. It starts with Kubernetes' own namespaces, and has no controllers. */
export class TestCluster {
  private readonly options: TestClusterOptions;
  private readonly stored = new Map<ObjectKey, KubeObject>();
  private created = 0;

  constructor(objects: readonly KubeObject[] = [], options: TestClusterOptions = {}) {
    this.options = options;
    this.put(...emptyCluster().objects, ...objects);
  }

  get objects(): KubeObject[] {
    return [...this.stored.values()];
  }

  /** Creates objects, or overwrites them and keeps their UIDs. */
  put(...objects: readonly KubeObject[]): this {
    for (const object of objects) {
      const uid = this.stored.get(keyOf(object))?.metadata.uid ?? `uid-${++this.created}`;
      this.stored.set(keyOf(object), withMetadata(object, { uid }));
    }
    return this;
  }

  /** @param kind With or without its API group. */
  get(kind: string, name: string, namespace?: string): KubeObject | undefined {
    return this.objects.find((object) => isNamed(object, kind, name, namespace));
  }

  delete(object: KubeObject): this {
    this.stored.delete(keyOf(object));
    return this;
  }

  /** Everything, as `inspect` would save it for a platform that declares all of it. */
  snapshot(): Snapshot {
    return this.snapshotOf(this.objects, () => true);
  }

  /**
   * Like a live cluster, it shows only the kinds that were asked for, and withholds the same values.
   * @internal
   */
  source(): ClusterSource {
    const kinds = new Set<KindId>(BASICS);
    return {
      cover: (needs, declared) => {
        for (const { kind } of needs) kinds.add(kind);
        const visible = this.objects.filter((object) => kinds.has(kindOf(object)));
        return Promise.resolve(this.snapshotOf(visible, (key) => declared?.has(key) ?? false));
      },
      list: (query) => listerOver(this.objects)(query),
      resourcesOf: (crd) =>
        Promise.resolve({ resources: this.objects.filter((object) => kindOf(object) === kindDefinedBy(crd)) }),
    };
  }

  private snapshotOf(objects: readonly KubeObject[], isDeclared: (key: ObjectKey) => boolean): Snapshot {
    const records = this.objects.filter(({ kind, metadata }) => kind === 'Secret' && metadata.labels?.owner === 'helm');
    return {
      ...emptyCluster(this.options),
      helmReleases: releasesAmong(records, objects),
      objects: objects.map((object) => redact(object, isDeclared(keyOf(object)))),
    };
  }
}

export function isNamed(object: KubeObject, kind: string, name: string, namespace?: string): boolean {
  const isOfKind = object.kind === kind || kindOf(object) === kind;
  return (
    isOfKind && object.metadata.name === name && (namespace === undefined || object.metadata.namespace === namespace)
  );
}

/** The objects as a live Helm release would have installed them, and that release's record. */
export function managedByHelm(release: string, namespace: string, objects: readonly KubeObject[]): KubeObject[] {
  const marks = { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': namespace };
  const labels = { owner: 'helm', name: release, status: 'deployed' };
  return [
    ...objects.map((object) => withMetadata(object, { annotations: { ...object.metadata.annotations, ...marks } })),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: `sh.helm.release.v1.${release}.v1`, namespace, labels } },
  ];
}
