import {
  CRD,
  joinApiVersion,
  keyOf,
  type KindId,
  NAMESPACE,
  type ObjectKey,
  parseKey,
  splitKindId,
} from '../../kubernetes/objects/identity';
import {
  API_SERVICE,
  CONTROLLERS,
  CSI_DRIVER,
  HELM_CHART,
  INGRESS_CLASS,
  STORAGE_CLASS,
} from '../../kubernetes/objects/kinds';
import { fieldsAt, type KubeObject, textAt } from '../../kubernetes/objects/object';
import { versionsOf } from '../../kubernetes/schemas/schema';
import { hasConversionWebhook } from '../../kubernetes/views/extensions';
import {
  FORBIDDEN,
  HELM_RELEASES,
  type LiveObject,
  type Need,
  type ServedKind,
  type Snapshot,
  SNAPSHOT_KIND,
  SNAPSHOT_VERSION,
} from '../../model/snapshot';
import { groupBy, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { byText } from '../../support/text';
import { type ApiClient, ApiError, FEW_NAMESPACES, hasStatus, resourcePath } from '../client/api';
import { listResources } from '../client/custom-resources';
import { addEstablishedKinds, discover, type Discovery } from '../client/discovery';
import { describeTarget } from '../client/kubeconfig';
import { FROM_WATCH_CACHE, listKind, listMetadata, selecting } from '../client/lister';
import { kindDefinedBy } from './cluster';
import { CONFIG_MAP, ConfigMapReader } from './config-maps';
import { namespacesLackingRecords, releasesAmong } from './helm-releases';
import { redact } from './redact';
import { readSecrets } from './secrets';
import type { ClusterSource, Lister, Listing, WantedSecrets } from './source';

/** Enough to tell what a cluster provides, and who owns it. */
export const BASICS: readonly KindId[] = [
  ...[NAMESPACE, CRD, 'Node', 'Service', ...CONTROLLERS],
  ...[INGRESS_CLASS, STORAGE_CLASS, CSI_DRIVER, API_SERVICE, HELM_CHART],
];

const inV1 = (plural: string, namespaced: boolean): ServedKind => ({ plural, namespaced, versions: ['v1'] });

/** Every plan lists these, and they need not wait for discovery. */
const ALWAYS_SERVED: Readonly<Record<KindId, ServedKind>> = {
  [CRD]: inV1('customresourcedefinitions', false),
  [NAMESPACE]: inV1('namespaces', false),
  [CONFIG_MAP]: inV1('configmaps', true),
  Node: inV1('nodes', false),
  Service: inV1('services', true),
  'Deployment.apps': inV1('deployments', true),
  'DaemonSet.apps': inV1('daemonsets', true),
  'StatefulSet.apps': inV1('statefulsets', true),
  [INGRESS_CLASS]: inV1('ingressclasses', false),
  [STORAGE_CLASS]: inV1('storageclasses', false),
  [CSI_DRIVER]: inV1('csidrivers', false),
  [API_SERVICE]: inV1('apiservices', false),
};

/** Reads a live cluster, each kind once. */
export class Inspector implements ClusterSource {
  private readonly api: ApiClient;
  readonly isForSaving: boolean;
  private readonly objects = new Map<ObjectKey, KubeObject>();
  private readonly redacted = new WeakMap<KubeObject, LiveObject>();
  private readonly configMaps: ConfigMapReader;
  private readonly read: Record<KindId, 'everywhere' | string[]> = {};
  /** The CRDs that have a conversion webhook. */
  private readonly converted = new Map<KindId, KubeObject>();
  private readonly readAt = new Map<KindId, string>();
  private readonly unread: Record<string, string> = {};
  private readonly helmRecords: KubeObject[] = [];
  /** Every namespace that has been asked about. Someone who may not list a kind everywhere may still list it there. */
  private readonly namespaces = new Set<string>();
  /** Each `subject namespace` that was forbidden, so that it is not asked for again. */
  private readonly refused = new Set<string>();
  /** Where Helm's records have been read past the watch cache. */
  private readonly confirmed = new Set<string>();
  private start?: Promise<[Discovery, unknown, unknown]>;

  /** @param isForSaving Read each kind in all namespaces, so that a saved snapshot also serves a changed declaration. */
  constructor(api: ApiClient, isForSaving: boolean = false) {
    this.api = api;
    this.isForSaving = isForSaving;
    this.configMaps = new ConfigMapReader(api, this.objects);
  }

  get contextNamespace(): string | undefined {
    const { isInCluster, namespace = 'default' } = this.api.target;
    return isInCluster ? undefined : namespace;
  }

  async cover(needs: readonly Need[], declared: ReadonlySet<ObjectKey> = new Set()): Promise<Snapshot> {
    for (const { namespace } of needs) if (namespace) this.namespaces.add(namespace);
    const start = (this.start ??= this.readDiscoveryAndIdentity());
    const byKind = groupBy([...BASICS.map((kind): Need => ({ kind })), ...needs], (need) => need.kind);
    const read = async (kind: KindId): Promise<void> => {
      const ofKind = byKind.get(kind);
      if (ofKind) await this.readKind(kind, ofKind, ALWAYS_SERVED[kind] ?? (await start)[0].served[kind]);
    };
    const [[discovery, version]] = await Promise.all([start, ...[...byKind.keys()].map(read)]);
    await Promise.all(addEstablishedKinds(discovery, this.objects.values()).map(read));
    await Promise.all([
      this.readNamespacesSingly(declared),
      this.readHelmReleasesSingly(declared),
      this.readConfigMapContent(declared),
    ]);

    const sorted = <Value>(map: Readonly<Record<string, Value>>): Record<string, Value> =>
      Object.fromEntries(Object.entries(map).sort(([left], [right]) => byText(left, right)));
    return {
      kind: SNAPSHOT_KIND,
      version: SNAPSHOT_VERSION,
      cluster: {
        id: textAt(this.objects.get(`${NAMESPACE}/kube-system`), 'metadata', 'uid'),
        version: textAt(version, 'gitVersion'),
      },
      served: sorted(discovery.served),
      read: sorted(this.read),
      unread: sorted({ ...discovery.unread, ...this.unread }),
      helmReleases: releasesAmong(this.helmRecords, this.objects.values()),
      objects: [...this.objects]
        .sort(([left], [right]) => byText(left, right))
        .map(([key, object]) => (declared.has(key) ? redact(object, true) : this.redactOnce(object))),
    };
  }

  readonly list: Lister = async (query) => {
    const [{ served, unread }] = await (this.start ??= this.readDiscoveryAndIdentity());
    const why = query.kind in served ? undefined : unread[`*.${splitKindId(query.kind).group}`];
    if (why !== undefined) return { unread: why };
    const version = query.version ?? (query.isMetadataOnly ? this.unconvertedVersionOf(query.kind) : undefined);
    return listKind(this.api, served, { ...query, version });
  };

  resourcesOf(crd: KubeObject, version: string): Promise<Listing> {
    return listResources(this.api, crd, version);
  }

  async readSecrets(wanted: WantedSecrets): Promise<ReadonlyMap<ObjectKey, LiveObject>> {
    // A snapshot that is to be saved has no use for values.
    return this.isForSaving ? new Map() : readSecrets(this.api, wanted);
  }

  private redactOnce(object: KubeObject): LiveObject {
    const redacted = this.redacted.get(object) ?? redact(object, false);
    this.redacted.set(object, redacted);
    return redacted;
  }

  private async readDiscoveryAndIdentity(): Promise<[Discovery, unknown, unknown]> {
    try {
      const helmReleases = this.attempt(HELM_RELEASES, () => this.readHelmReleases());
      return await Promise.all([discover(this.api), this.api.request('/version'), helmReleases]);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      throw new BrownfieldError(
        `Cannot read the API of ${describeTarget(this.api.target)}: ${error.message}.`,
        'Check that the server is a Kubernetes API server, and that "kubectl api-resources" works.',
      );
    }
  }

  private async readKind(kind: KindId, needs: readonly Need[], served: ServedKind | undefined): Promise<void> {
    const { plural, namespaced, versions = [] } = served ?? {};
    const wanted = needs.find((need) => versions.includes(need.version ?? ''))?.version;
    const fallback = kind in this.unread ? this.unconvertedVersionOf(kind) : undefined;
    const version = wanted ?? fallback ?? this.readAt.get(kind) ?? versions[0];
    if (plural === undefined || version === undefined) return;
    // Fields compare only within one version, so a kind that is declared in another is read again.
    const done = this.readAt.get(kind) === version ? (this.read[kind] ?? []) : [];
    if (done === 'everywhere') return;
    if (this.readAt.has(kind) && this.readAt.get(kind) !== version)
      for (const key of this.objects.keys()) if (parseKey(key).kind === kind) this.objects.delete(key);
    this.readAt.set(kind, version);
    this.read[kind] = done;

    const listIn = async (namespace?: string): Promise<void> => {
      if (kind === CONFIG_MAP) return this.configMaps.list(namespace);
      const { kind: name, group } = splitKindId(kind);
      const apiVersion = joinApiVersion(group, version);
      const path = resourcePath(apiVersion, plural, namespace);
      // Values are requested only by readSecrets.
      for (const item of await (kind === 'Secret'
        ? listMetadata(this.api, path, selecting(kind))
        : this.api.list(path))) {
        const object = { ...fieldsAt(item), apiVersion, kind: name } as KubeObject;
        this.objects.set(keyOf(object), object);
        if (kind === CRD && hasConversionWebhook(object)) this.converted.set(kindDefinedBy(object), object);
        // Now, while slower lists are still on their way.
        this.redactOnce(object);
      }
    };
    const named = unique(needs.flatMap((need) => (namespaced ? (need.namespace ?? []) : [])));
    const isNarrow =
      !this.isForSaving &&
      named.length <= FEW_NAMESPACES &&
      needs.every((need) => named.includes(need.namespace ?? ''));
    if (!isNarrow && !(kind in this.unread) && (await this.attempt(kind, listIn))) {
      this.read[kind] = 'everywhere';
      return;
    }
    const isWantedEverywhere = namespaced && needs.some((need) => need.namespace === undefined);
    await this.readIn(kind, isWantedEverywhere ? [...this.namespaces] : named, listIn);
  }

  /** For a kind with a conversion webhook: the version that can be read while that is down. */
  private unconvertedVersionOf(kind: KindId): string | undefined {
    const crd = this.converted.get(kind);
    return crd && versionsOf(crd).find(({ storage, served }) => storage && served)?.name;
  }

  private async readConfigMapContent(declared: ReadonlySet<ObjectKey>): Promise<void> {
    // What could not be read must count as unknown, and not as absent.
    if (!(await this.attempt(CONFIG_MAP, () => this.configMaps.readContent(declared)))) this.read[CONFIG_MAP] = [];
  }

  /** Reads in those of the namespaces that have been neither read nor forbidden. */
  private async readIn(
    subject: string,
    namespaces: readonly string[],
    read: (namespace: string) => Promise<void>,
  ): Promise<void> {
    const done = this.read[subject] ?? [];
    if (done === 'everywhere') return;
    const missing = unique(namespaces).filter((one) => !done.includes(one) && !this.refused.has(`${subject} ${one}`));
    const succeeded = await Promise.all(missing.map((one) => this.attempt(subject, () => read(one), one)));
    this.read[subject] = [...done, ...missing.filter((_, index) => succeeded[index])].sort();
  }

  /** A Role can grant `get` on its own namespace's object. That of kube-system tells clusters apart. */
  private async readNamespacesSingly(declared: ReadonlySet<ObjectKey>): Promise<void> {
    if (!(NAMESPACE in this.unread)) return;
    const names = [...declared].map(parseKey).flatMap(({ kind, name }) => (kind === NAMESPACE ? name : []));
    await this.readIn(NAMESPACE, ['kube-system', ...this.namespaces, ...names], async (name) => {
      try {
        const object = (await this.api.request(resourcePath('v1', 'namespaces', undefined, name))) as KubeObject;
        this.objects.set(keyOf(object), object);
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
      }
    });
  }

  private async readHelmReleasesSingly(declared: ReadonlySet<ObjectKey>): Promise<void> {
    if (HELM_RELEASES in this.unread)
      return this.readIn(HELM_RELEASES, [...this.namespaces], (namespace) => this.readHelmReleases(namespace));
    // The watch cache may lag, and a declared object with Helm's marks must not pass for a leftover because of that.
    const objects = [...declared].flatMap((key) => this.objects.get(key) ?? []);
    const doubtful = namespacesLackingRecords(this.helmRecords, objects).filter((one) => !this.confirmed.has(one));
    for (const namespace of doubtful) this.confirmed.add(namespace);
    await Promise.all(doubtful.map((one) => this.attempt(HELM_RELEASES, () => this.readHelmReleases(one), one)));
  }

  /** A release's labels say all that we need. Its body, which holds the chart's values, is not requested. */
  private async readHelmReleases(where?: string): Promise<void> {
    const readRecords = async (plural: string): Promise<void> => {
      const labelSelector = 'owner=helm,status notin (superseded)';
      const query = { labelSelector, ...(plural === 'configmaps' && where === undefined ? FROM_WATCH_CACHE : {}) };
      for (const record of await listMetadata(this.api, resourcePath('v1', plural, where), query))
        this.helmRecords.push(record as KubeObject);
    };
    // What one of the two shows is kept, even if the other is refused.
    for (const result of await Promise.allSettled(['secrets', 'configmaps'].map(readRecords)))
      if (result.status === 'rejected') throw result.reason;
  }

  /** Records a refusal instead of failing: only decisions that depend on it are blocked. */
  private async attempt(subject: string, read: () => Promise<void>, namespace: string = ''): Promise<boolean> {
    try {
      await read();
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.unread[subject] = hasStatus(error, 403) ? FORBIDDEN : error.message;
      if (hasStatus(error, 403)) this.refused.add(`${subject} ${namespace}`);
      return false;
    }
  }
}
