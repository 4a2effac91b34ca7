import {
  CRD,
  formatKey,
  joinKindId,
  keyOf,
  type KindId,
  kindOf,
  NAMESPACE,
  type ObjectKey,
  splitKindId,
} from '../../kubernetes/objects/identity';
import { at, type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import { DEFAULT_INVENTORY_NAMESPACE, inventoryName } from '../../model/inventory';
import { error, type Problem } from '../../model/problem';
import { FORBIDDEN, HELM_RELEASES, type LiveObject, type ServedKind, type Snapshot } from '../../model/snapshot';
import { groupBy } from '../../support/collections';
import { describePermission, SET_INVENTORY_NAMESPACE } from '../client/permissions';

const UNKNOWN: unique symbol = Symbol.for('brownfield.Unknown');

interface UnknownDetails {
  /** What to do if the read was forbidden. */
  readonly ifForbidden?: string;
  readonly namespace?: string;
}

/** Thrown for a question that the snapshot cannot answer, so that unknown is never taken for absent. */
export class Unknown extends Error {
  static is(value: unknown): value is Unknown {
    return typeof value === 'object' && value !== null && UNKNOWN in value;
  }

  readonly [UNKNOWN] = true;
  readonly remedy: string;
  /** Where the question was about. */
  readonly namespace?: string;

  constructor(what: string, whyUnread?: string, { ifForbidden, namespace }: UnknownDetails = {}) {
    super(whyUnread ? `${what} could not be read (${whyUnread})` : `the snapshot does not include ${what}`);
    this.namespace = namespace;
    if (whyUnread === FORBIDDEN) this.remedy = ifForbidden ?? 'Use credentials that may list them.';
    else if (whyUnread) this.remedy = 'Fix that error, and run the command again.';
    else this.remedy = 'Take a new snapshot with this config: brownfield inspect -f CONFIG -o FILE';
  }

  /** @param describe Makes a message of the cause, such as "Secret objects could not be read (forbidden)". */
  asProblem(describe: (cause: string) => string): Problem {
    return error('unknown', describe(this.message), this.remedy);
  }
}

/** The answer to a question about a cluster or, if that is `Unknown`, what `otherwise` makes of it. */
export function unlessUnknown<Value, Other = undefined>(
  ask: () => Promise<Value>,
  otherwise?: (unknown: Unknown) => Other,
): Promise<Value | Other>;
export function unlessUnknown<Value, Other = undefined>(
  ask: () => Value,
  otherwise?: (unknown: Unknown) => Other,
): Value | Other;
export function unlessUnknown(ask: () => unknown, otherwise?: (unknown: Unknown) => unknown): unknown {
  const recover = (cause: unknown): unknown => {
    if (!Unknown.is(cause)) throw cause;
    return otherwise?.(cause);
  };
  try {
    const answer = ask();
    return answer instanceof Promise ? answer.catch(recover) : answer;
  } catch (cause) {
    return recover(cause);
  }
}

/** Answers questions about a snapshot. */
export class Cluster {
  readonly snapshot: Snapshot;
  private readonly byKey: ReadonlyMap<ObjectKey, LiveObject>;
  private readonly byKind: ReadonlyMap<KindId, LiveObject[]>;
  private readonly crds: ReadonlyMap<KindId, LiveObject>;

  constructor(snapshot: Snapshot) {
    this.snapshot = snapshot;
    this.byKey = new Map(snapshot.objects.map((object) => [keyOf(object), object]));
    this.byKind = groupBy(snapshot.objects, kindOf);
    this.crds = new Map(this.byKind.get(CRD)?.map((crd) => [kindDefinedBy(crd), crd]));
  }

  /** @throws Unknown */
  get(kind: KindId, name: string, namespace?: string): LiveObject | undefined {
    const found = this.byKey.get(formatKey({ kind, namespace, name }));
    // A Role can give access to the object of its own namespace, so namespaces may have been read one by one.
    if (!found) this.requireCoverage(kind, kind === NAMESPACE ? name : namespace, name);
    return found;
  }

  /** @throws Unknown */
  list(kind: KindId, namespace?: string): readonly LiveObject[] {
    this.requireCoverage(kind, namespace);
    const all = this.byKind.get(kind) ?? [];
    return namespace === undefined ? all : all.filter((object) => object.metadata.namespace === namespace);
  }

  /** The objects of a kind that happen to be known. Only for hints, never for a decision. */
  listKnown(kind: KindId): readonly LiveObject[] {
    return this.byKind.get(kind) ?? [];
  }

  /** Whether the credentials were refused a list of the kind, somewhere. */
  isForbidden(kind: KindId): boolean {
    return this.snapshot.unread[kind] === FORBIDDEN;
  }

  /** @throws Unknown */
  crdOf(kind: KindId): LiveObject | undefined {
    this.requireCoverage(CRD);
    return this.crds.get(kind);
  }

  /** Undefined also if CRDs could not be read. */
  knownCrdOf(kind: KindId): LiveObject | undefined {
    return this.crds.get(kind);
  }

  /** @throws Unknown if discovery of the kind's group failed */
  served(kind: KindId): ServedKind | undefined {
    const served = this.snapshot.served[kind];
    if (served) return served;
    const { group } = splitKindId(kind);
    const why = this.snapshot.unread[`*.${group}`];
    if (why) throw new Unknown(`the API group ${group}`, why);
    const crd = this.snapshot.assumed ? this.crds.get(kind) : undefined;
    return crd && servedBy(crd);
  }

  /** @throws Unknown */
  hasHelmRelease(name: string, namespace: string): boolean {
    if (this.snapshot.helmReleases.some((release) => release.name === name && release.namespace === namespace))
      return true;
    const why = this.snapshot.unread[HELM_RELEASES];
    if (!why || this.wasRead(HELM_RELEASES, namespace)) return false;
    const ifForbidden = `Grant "list" on secrets and configmaps in the namespace ${namespace}.`;
    throw new Unknown("Helm's release records", why, { ifForbidden, namespace });
  }

  private wasRead(kind: KindId, namespace?: string): boolean {
    const where = this.snapshot.read[kind];
    return where === 'everywhere' || (namespace !== undefined && where?.includes(namespace) === true);
  }

  private requireCoverage(kind: KindId, namespace?: string, name?: string): void {
    const { unread, assumed } = this.snapshot;
    if (this.wasRead(kind, namespace)) return;
    const why = unread[kind];
    if (why === undefined && (assumed || !this.served(kind))) return;
    const isOneNamespace = kind === NAMESPACE && name !== undefined && why !== undefined;
    const grant = `Grant ${describePermission(this.snapshot, isOneNamespace ? 'get' : 'list', kind, namespace)}.`;
    const isDefaultInventory =
      kind === 'ConfigMap' && namespace === DEFAULT_INVENTORY_NAMESPACE && name?.startsWith(inventoryName(''));
    const what = isOneNamespace
      ? `the Namespace object ${name}`
      : `${kind} objects${namespace === undefined || kind === NAMESPACE ? '' : ` in ${namespace}`}`;
    const ifForbidden = isDefaultInventory ? `${SET_INVENTORY_NAMESPACE} Otherwise: ${grant}` : grant;
    throw new Unknown(what, why, { ifForbidden, namespace });
  }
}

const clusters = new WeakMap<Snapshot, Cluster>();

/** Indexes a snapshot once, however often it is asked for. */
export function clusterOf(snapshot: Snapshot): Cluster {
  const cluster = clusters.get(snapshot) ?? new Cluster(snapshot);
  clusters.set(snapshot, cluster);
  return cluster;
}

export function kindDefinedBy(crd: KubeObject): KindId {
  return joinKindId(textAt(crd, 'spec', 'names', 'kind') ?? '', textAt(crd, 'spec', 'group') ?? '');
}

export function servedBy(crd: KubeObject): ServedKind {
  return {
    plural: textAt(crd, 'spec', 'names', 'plural') ?? '',
    namespaced: at(crd, 'spec', 'scope') === 'Namespaced',
    versions: listAt(crd, 'spec', 'versions')
      .filter((version) => at(version, 'served') === true)
      .map((version) => textAt(version, 'name') ?? ''),
  };
}
