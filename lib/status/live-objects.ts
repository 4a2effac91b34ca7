import { type ApiClient, FEW_NAMESPACES } from '../cluster/client/api';
import type { Discovery } from '../cluster/client/discovery';
import { listKind } from '../cluster/client/lister';
import { HELM_RELEASE_NAME } from '../cluster/owners/owner-marks';
import type { Listing, ListQuery } from '../cluster/snapshot/source';
import { reportsHealth } from '../kubernetes/health';
import {
  CRD,
  joinKindId,
  keyOf,
  type KindId,
  type ObjectKey,
  parseKey,
  splitKindId,
} from '../kubernetes/objects/identity';
import { API_SERVICE, CONTROLLERS, podSpecPath } from '../kubernetes/objects/kinds';
import type { KubeObject } from '../kubernetes/objects/object';
import { PLATFORM_LABEL } from '../model/marks';
import { groupBy, unique } from '../support/collections';

/** Reads what an inventory lists, with about one request for each kind. */
export class LiveObjects {
  /** Why an object could not be read. One that is neither here nor found does not exist. */
  readonly unread = new Map<ObjectKey, string>();
  private readonly found = new Map<ObjectKey, KubeObject>();
  private readonly api: ApiClient;
  private readonly discovery: Discovery;

  constructor(api: ApiClient, discovery: Discovery) {
    this.api = api;
    this.discovery = discovery;
  }

  get(key: ObjectKey): KubeObject | undefined {
    return this.found.get(key);
  }

  /** @param platform Only objects with its label are listed. The rest are asked for by name. */
  async read(keys: readonly ObjectKey[], platform?: string): Promise<void> {
    const byKind = groupBy(unique(keys), (key) => parseKey(key).kind);
    await Promise.all([...byKind].map(([kind, ofKind]) => this.readKind(kind, ofKind, platform)));
  }

  /** The workloads that were installed together with an object, by its Helm release or its instance label. */
  async workloadsBeside(object: KubeObject): Promise<ObjectKey[]> {
    const { namespace } = object.metadata;
    const installation = installationOf(object);
    if (namespace === undefined || installation === undefined) return [];
    const listings = await Promise.all(CONTROLLERS.map((kind) => this.list({ kind, namespace })));
    const workloads = listings.flatMap(objectsIn).filter((workload) => installationOf(workload) === installation);
    this.keep(workloads);
    return workloads.map(keyOf);
  }

  /** Discovery tells that a CRD is established, which spares reading its schema. */
  isEstablished(crdName: string): boolean {
    return Object.entries(this.discovery.served).some(
      ([kind, { plural }]) => joinKindId(plural, splitKindId(kind).group) === crdName,
    );
  }

  list(query: ListQuery): Promise<Listing> {
    return listKind(this.api, this.discovery.served, query);
  }

  private async readKind(kind: KindId, keys: readonly ObjectKey[], platform: string | undefined): Promise<void> {
    const failure = this.discovery.served[kind] ? undefined : this.discovery.unread[`*.${splitKindId(kind).group}`];
    if (failure !== undefined) {
      for (const key of keys) this.unread.set(key, failure);
      return;
    }
    const isMetadataOnly = kind === CRD || !(reportsHealth(kind) || kind === API_SERVICE || podSpecPath(kind));
    const label = platform === undefined ? undefined : `${PLATFORM_LABEL}=${platform}`;
    // Others may have thousands of a kind, so a few are cheaper by name.
    if (label !== undefined || keys.length > FEW_NAMESPACES) {
      const namespaces = unique(keys.map((key) => parseKey(key).namespace));
      const places = namespaces.length > FEW_NAMESPACES ? [undefined] : namespaces;
      const listings = await Promise.all(
        places.map((namespace) => this.list({ kind, namespace, label, isMetadataOnly })),
      );
      this.keep(listings.flatMap(objectsIn));
    }
    const isKnown = (key: ObjectKey): boolean =>
      this.found.has(key) && (kind !== CRD || this.isEstablished(parseKey(key).name));
    await Promise.all(keys.filter((key) => !isKnown(key)).map((key) => this.readByName(key)));
  }

  private async readByName(key: ObjectKey): Promise<void> {
    const listing = await this.list(parseKey(key));
    this.found.delete(key);
    if ('unread' in listing) this.unread.set(key, listing.unread);
    else this.keep(listing.resources);
  }

  private keep(objects: readonly KubeObject[]): void {
    for (const object of objects) this.found.set(keyOf(object), object);
  }
}

export function objectsIn(listing: Listing): readonly KubeObject[] {
  return 'resources' in listing ? listing.resources : [];
}

function installationOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[HELM_RELEASE_NAME] ?? metadata.labels?.['app.kubernetes.io/instance'];
}
