import type { KindId } from '../kubernetes/objects/identity';
import type { FieldPath, Fields, KubeObject, ObjectMetadata } from '../kubernetes/objects/object';
import type { CrdVerdict } from './crd-verdict';
import type { Survey } from './survey';

export const SNAPSHOT_KIND = 'BrownfieldSnapshot';
/** Version 2 has placeholders for withheld values, which a reader of version 1 would take for the values. */
export const SNAPSHOT_VERSION = 2;

/** The one value of an `unread` that decisions turn on, and a part of the stored format. Any other is only for people. */
export const FORBIDDEN = 'forbidden';

/** Stands for Helm's release records in `unread`. */
export const HELM_RELEASES = 'Helm releases';

/** One field manager's share of an object, from `managedFields`. */
export interface ManagerSummary {
  readonly manager: string;
  readonly time?: string;
  /** It set fields outside `metadata`. */
  readonly content?: boolean;
  /** It set the platform label, so it is what applied our output. */
  readonly marked?: boolean;
  /** For a platform's label patch: the labels that it holds. */
  readonly labels?: readonly string[];
}

/** One entry of `managedFields`. */
export interface FieldSet {
  readonly manager: string;
  /** It came from a server-side apply. */
  readonly applied?: boolean;
  /** For a platform's manager: the version in which it wrote. */
  readonly apiVersion?: string;
  readonly subresource?: string;
  readonly fields: Fields;
}

export interface LiveMetadata extends ObjectMetadata {
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly deletionTimestamp?: string;
  readonly writers?: readonly ManagerSummary[];
  /** For a declared object. Empty if it was restored without them. */
  readonly fieldSets?: readonly FieldSet[];
  /** Where those are unknown: the fields that whatever applied our output holds, and nobody else. */
  readonly heldAlone?: readonly FieldSet[];
  /** For a declared object: the shape of what kubectl last applied, without any value that the object no longer has. */
  readonly lastApplied?: Fields;
  /** Values that might be secret were left out, so the content cannot be compared. */
  readonly withheld?: boolean;
  /** In a saved snapshot: the declared credentials that our digest annotation has been made again without. */
  readonly digestOmits?: readonly FieldPath[];
}

export interface LiveObject extends KubeObject {
  readonly metadata: LiveMetadata;
}

export interface ServedKind {
  readonly plural: string;
  readonly namespaced: boolean;
  /** The preferred version first. */
  readonly versions: readonly string[];
}

export interface HelmRelease {
  readonly namespace: string;
  readonly name: string;
}

/** What a cluster held at one moment. Plain JSON, with no secrets. */
export interface Snapshot {
  readonly kind: typeof SNAPSHOT_KIND;
  /** `snapshotSource` migrates an earlier one. */
  readonly version: 1 | typeof SNAPSHOT_VERSION;
  readonly cluster: {
    /** The UID of `kube-system`. */
    readonly id?: string;
    readonly version?: string;
    /** A hint for a cluster that does not exist yet. */
    readonly distribution?: string;
  };
  /** The cluster was described, not read: whatever is not listed is absent. */
  readonly assumed?: boolean;
  readonly served: Readonly<Record<KindId, ServedKind>>;
  /** Per kind, where it was listed: everywhere, or in these namespaces. */
  readonly read: Readonly<Record<KindId, 'everywhere' | readonly string[]>>;
  /** Why a kind, or an API group (`*.metrics.k8s.io`), could not be read. */
  readonly unread: Readonly<Record<string, string>>;
  readonly helmReleases: readonly HelmRelease[];
  /** By the CRD's name, for declared changes that the schemas alone cannot prove harmless. */
  readonly crdVerdicts?: Readonly<Record<string, CrdVerdict>>;
  /** What depends on the platforms' objects, for the check before a deletion. */
  readonly survey?: Survey;
  readonly objects: readonly LiveObject[];
}

export interface EmptyClusterOptions {
  /** The distribution that the cluster will be, such as `eks`. */
  readonly distribution?: string;
  /** The Kubernetes version that it will have. */
  readonly version?: string;
}

/** A cluster with nothing but Kubernetes' own namespaces. */
export function emptyCluster({ distribution, version }: EmptyClusterOptions = {}): Snapshot {
  return {
    kind: SNAPSHOT_KIND,
    version: SNAPSHOT_VERSION,
    cluster: { distribution, version },
    assumed: true,
    served: {},
    read: {},
    unread: {},
    helmReleases: [],
    objects: ['default', 'kube-node-lease', 'kube-public', 'kube-system'].map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name },
    })),
  };
}

/** One object to a line: quick to read, and a diff shows which objects changed. */
export function formatSnapshot({ objects, ...rest }: Snapshot): string {
  const header = Object.entries(rest).map(([key, value]) => `${JSON.stringify(key)}: ${JSON.stringify(value)},\n`);
  return `{\n${header.join('')}"objects": [\n${objects.map((object) => JSON.stringify(object)).join(',\n')}\n]\n}\n`;
}

/** Objects that planning needs to see. */
export interface Need {
  readonly kind: KindId;
  /** @default everywhere */
  readonly namespace?: string;
  /** @default the server's preferred version */
  readonly version?: string;
}
