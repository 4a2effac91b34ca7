import { type KindId, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { LiveObject, Need, Snapshot } from '../../model/snapshot';
import { migrateSnapshot, type StoredSnapshot } from './migrate';

/** The resources of one kind with their real values, or why they could not be listed. */
export type Listing = { readonly resources: readonly KubeObject[] } | { readonly unread: string };

export interface ListQuery {
  readonly kind: KindId;
  /** @default everywhere */
  readonly namespace?: string;
  /** Only the object of this name. */
  readonly name?: string;
  /** @default the server's preferred version */
  readonly version?: string;
  /** Only the objects that have this label: `key`, or `key=value`. */
  readonly label?: string;
  readonly isMetadataOnly?: boolean;
}

/** Lists a kind afresh. What it returns has its real values, and must stay in memory. */
export type Lister = (query: ListQuery) => Promise<Listing>;

export interface WantedSecrets {
  /** Those with this platform's label, in these namespaces. */
  readonly platform: string;
  readonly namespaces: readonly string[];
  /** And those that the user wants adopted. */
  readonly toAdopt: readonly ObjectKey[];
}

/** Where planning gets its facts: a live cluster, read as needs arise, or a snapshot taken earlier. */
export interface ClusterSource {
  /** A snapshot that covers these needs and all earlier ones, as far as it can, with the content of `declared`. */
  cover(needs: readonly Need[], declared?: ReadonlySet<ObjectKey>): Promise<Snapshot>;
  /** Only a live cluster has this. */
  resourcesOf?(crd: KubeObject, version: string): Promise<Listing>;
  /** Only a live cluster has this. */
  readonly list?: Lister;
  /** Where kubectl puts an object that names no namespace. Only a kubeconfig's cluster has this. */
  readonly contextNamespace?: string;
  /** What it covers will be saved, and must serve the same plan later. */
  readonly isForSaving?: boolean;
  /** Secrets with their values, as far as they can be read. Only a live cluster has them. */
  readSecrets?(wanted: WantedSecrets): Promise<ReadonlyMap<ObjectKey, LiveObject>>;
}

export function snapshotSource(stored: StoredSnapshot): ClusterSource {
  const snapshot = migrateSnapshot(stored);
  // An assumed cluster has nothing but what it lists.
  return { cover: () => Promise.resolve(snapshot), list: snapshot.assumed ? listerOver(snapshot.objects) : undefined };
}

/** For a cluster that is only in memory. */
export function listerOver(objects: readonly KubeObject[]): Lister {
  return ({ kind, namespace, name, label }) => {
    const [key = '', value] = label?.split('=') ?? [];
    const isLabelled = ({ metadata: { labels } }: KubeObject): boolean =>
      labels?.[key] !== undefined && labels[key] === (value ?? labels[key]);
    const isWanted = (object: KubeObject): boolean =>
      kindOf(object) === kind &&
      (namespace === undefined || object.metadata.namespace === namespace) &&
      (name === undefined || object.metadata.name === name) &&
      (label === undefined || isLabelled(object));
    return Promise.resolve({ resources: objects.filter(isWanted) });
  };
}
