import { kindDefinedBy } from '../cluster/snapshot/cluster';
import { releasesAmong } from '../cluster/snapshot/helm-releases';
import { BASICS } from '../cluster/snapshot/inspector';
import { redact } from '../cluster/snapshot/redact';
import { type ClusterSource, listerOver } from '../cluster/snapshot/source';
import { CRD, keyOf, type KindId, kindOf, type ObjectKey } from '../kubernetes/objects/identity';
import { fieldsAt, type KubeObject, sameJson, withMetadata } from '../kubernetes/objects/object';
import type { Schema } from '../kubernetes/schemas/schema';
import { schemaFor } from '../kubernetes/schemas/structure';
import { emptyCluster, type EmptyClusterOptions, type Snapshot } from '../model/snapshot';
import { afterApply, afterUpdate, merged } from './field-management';

export type TestClusterOptions = EmptyClusterOptions;

/**
 * A cluster in memory. It starts with Kubernetes' own namespaces, and records who wrote which field as an API server
 * does. It has no controllers, and fills in no defaults.
 */
export class TestCluster {
  private readonly options: TestClusterOptions;
  private readonly stored = new Map<ObjectKey, KubeObject>();
  private readonly crds = new Map<KindId, ObjectKey>();
  private created = 0;
  private version = 0;

  constructor(objects: readonly KubeObject[] = [], options: TestClusterOptions = {}) {
    this.options = options;
    this.put(...emptyCluster().objects, ...objects);
  }

  get objects(): KubeObject[] {
    return [...this.stored.values()];
  }

  /**
   * Creates objects, or overwrites them and keeps their UIDs, as "kubectl create" and "kubectl replace" do. An object
   * that brings other managedFields than the cluster has for it keeps them as they are.
   */
  put(...objects: readonly KubeObject[]): this {
    for (const object of objects.map(asJson)) {
      const live = this.stored.get(keyOf(object));
      const { managedFields } = object.metadata;
      const manager = live ? 'kubectl-replace' : 'kubectl-create';
      const isRestored = managedFields !== undefined && !sameJson(managedFields, live?.metadata.managedFields);
      this.store(isRestored ? object : afterUpdate(live, object, manager, this.schemaOf(object)));
    }
    return this;
  }

  /**
   * Sets the given fields of an object, or creates it. The manager takes the fields that change, and null removes one.
   * @param manager Such as "kubectl-edit" for a person, or "example-controller".
   */
  edit(manager: string, fields: KubeObject): this {
    const live = this.stored.get(keyOf(fields));
    const schema = this.schemaOf(fields);
    return this.store(afterUpdate(live, merged(live, asJson(fields), schema) as KubeObject, manager, schema));
  }

  /**
   * A server-side apply.
   * @throws Error if it changes another manager's field without `force`.
   */
  apply(manager: string, manifest: KubeObject, { force = false }: { readonly force?: boolean } = {}): this {
    const live = this.stored.get(keyOf(manifest));
    return this.store(afterApply(live, asJson(manifest), manager, this.schemaOf(manifest), force));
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

  /** A write that changes nothing keeps the resourceVersion. */
  private store(object: KubeObject): this {
    const key = keyOf(object);
    const live = this.stored.get(key);
    const { uid = `uid-${++this.created}`, resourceVersion } = fieldsAt(live, 'metadata');
    if (sameJson(live, withMetadata(object, { uid, resourceVersion }))) return this;
    this.stored.set(key, withMetadata(object, { uid, resourceVersion: String(++this.version) }));
    if (kindOf(object) === CRD) this.crds.set(kindDefinedBy(object), key);
    return this;
  }

  private schemaOf(object: KubeObject): Schema {
    const crd = this.crds.get(kindOf(object));
    return schemaFor(object, crd === undefined ? undefined : this.stored.get(crd));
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

/** What would arrive at a server: a copy, without undefined fields. */
function asJson(object: KubeObject): KubeObject {
  return JSON.parse(JSON.stringify(object)) as KubeObject;
}

export function isNamed(object: KubeObject, kind: string, name: string, namespace?: string): boolean {
  const isOfKind = object.kind === kind || kindOf(object) === kind;
  return (
    isOfKind && object.metadata.name === name && (namespace === undefined || object.metadata.namespace === namespace)
  );
}
