import type { Ownership } from '../cluster/owners/ownership';
import { type Cluster, kindDefinedBy } from '../cluster/snapshot/cluster';
import { type Distribution, distributionOf } from '../cluster/snapshot/distribution';
import { CRD, formatKey, keyOf, type KindId, kindOf, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import { type Fields, type KubeObject, omit, withMetadata } from '../kubernetes/objects/object';
import type { ImagePattern } from '../kubernetes/objects/same-image';
import { isManagedStep, isWritingStep, type Step } from '../model/step';
import { groupBy } from '../support/collections';
import { apiCapability } from './capabilities/api-capability';
import type { KnownAddons } from './capabilities/knowledge';
import { type ClusterView, type Running, workloadsRunning } from './capabilities/provision';

/** Some state of a cluster, in which to look for what it provides. */
export interface ClusterState extends ClusterView {
  readonly knownAddons: KnownAddons;
  /** Whether an addon says that a cluster-scoped object will be there, though it does not declare it. */
  isPromised(kind: KindId, name: string): boolean;
}

function isNotYetCreated(cluster: Cluster): boolean {
  return cluster.snapshot.assumed === true && cluster.listKnown('Node').length === 0;
}

/** The cluster as it would be without this platform. */
export function stateWithoutPlatform(cluster: Cluster, knownAddons: KnownAddons, ownership?: Ownership): ClusterState {
  const list = (kind: KindId): KubeObject[] =>
    cluster.list(kind).filter((live) => !live.metadata.deletionTimestamp && !ownership?.isOurs(live));
  return {
    ...stateOf(list, knownAddons),
    distribution: distributionOf(cluster),
    isNotYetCreated: isNotYetCreated(cluster),
  };
}

/** A cluster of no known distribution, with these objects. */
export function stateOf(list: ClusterView['list'], knownAddons: KnownAddons): ClusterState {
  return {
    isNotYetCreated: false,
    knownAddons,
    isPromised: () => false,
    list,
    running: (image) => workloadsRunning({ list }, image),
  };
}

/** What addons say will be there, beyond the objects that they declare. */
interface AddonPromises {
  /** Objects that their controllers will create. */
  readonly expected: readonly KubeObject[];
  /** The facts of each capability that they provide. */
  readonly provided: ReadonlyMap<string, Fields>;
  readonly knownAddons: KnownAddons;
  readonly isRollback?: boolean;
}

/** The cluster as it will be once the steps are carried out. */
export class PlannedCluster implements ClusterState {
  readonly cluster: Cluster;
  readonly ownership: Ownership;
  readonly distribution?: Distribution;
  readonly isNotYetCreated: boolean;
  readonly provided: ReadonlyMap<string, Fields>;
  readonly knownAddons: KnownAddons;
  /** The addons are as they once ran, and there is no config in which to meet their needs. */
  readonly isRollback: boolean;
  private readonly expected: ReadonlyMap<ObjectKey, KubeObject>;
  private readonly steps: ReadonlyMap<ObjectKey, Step>;
  private readonly written: ReadonlyMap<KindId, KubeObject[]>;
  private readonly crds: ReadonlyMap<KindId, KubeObject>;
  private readonly remembered = new Map<string, unknown>();

  constructor(
    cluster: Cluster,
    ownership: Ownership,
    steps: readonly Step[],
    { expected, provided, knownAddons, isRollback = false }: AddonPromises,
  ) {
    this.isRollback = isRollback;
    this.knownAddons = knownAddons;
    this.provided = provided;
    this.expected = new Map(expected.map((object) => [keyOf(object), object]));
    this.isNotYetCreated = isNotYetCreated(cluster);
    this.cluster = cluster;
    this.ownership = ownership;
    this.distribution = distributionOf(cluster);
    this.steps = new Map(steps.map((step) => [step.key, step]));
    this.written = groupBy([...steps.flatMap((step) => writtenBy(step) ?? []), ...expected], kindOf);
    this.crds = new Map(
      [...cluster.listKnown(CRD), ...(this.written.get(CRD) ?? [])].map((crd) => [kindDefinedBy(crd), crd]),
    );
  }

  isPromised(kind: KindId, name: string): boolean {
    return this.expected.has(formatKey({ kind, name }));
  }

  isManaged(key: ObjectKey): boolean {
    const step = this.steps.get(key);
    return step !== undefined && isManagedStep(step);
  }

  /** Whether nothing serves the kind yet, and an addon says that its operator will define it. */
  isLateKind(kind: KindId): boolean {
    return this.provided.has(apiCapability(kind)) && !this.crds.has(kind) && !(kind in this.cluster.snapshot.served);
  }

  /** @throws Unknown */
  get(key: ObjectKey): KubeObject | undefined {
    const step = this.steps.get(key);
    if (step?.action === 'delete') return undefined;
    const { kind, name, namespace } = parseKey(key);
    return (step && writtenBy(step)) ?? this.expected.get(key) ?? this.cluster.get(kind, name, namespace);
  }

  list(kind: KindId): readonly KubeObject[] {
    return this.remember(`list ${kind}`, () => this.afterSteps(kind, this.cluster.list(kind)));
  }

  running(image: ImagePattern): readonly Running[] {
    return workloadsRunning(this, image);
  }

  /** The objects of a kind that happen to be known. Only for hints, never for a decision. */
  listKnown(kind: KindId): readonly KubeObject[] {
    return this.remember(`known ${kind}`, () => this.afterSteps(kind, this.cluster.listKnown(kind)));
  }

  /**
   * Undefined also if CRDs are forbidden: then discovery says what is served, and the server checks the fields.
   * @throws Unknown
   */
  crdOf(kind: KindId): KubeObject | undefined {
    return this.crds.get(kind) ?? (this.cluster.isForbidden(CRD) ? undefined : this.cluster.crdOf(kind));
  }

  /** Undefined also if CRDs could not be read, which another check reports. */
  knownCrdOf(kind: KindId): KubeObject | undefined {
    return this.crds.get(kind);
  }

  /** Computes once what many objects ask for. */
  remember<Value>(question: string, answer: () => Value): Value {
    if (!this.remembered.has(question)) this.remembered.set(question, answer());
    return this.remembered.get(question) as Value;
  }

  private afterSteps(kind: KindId, live: readonly KubeObject[]): KubeObject[] {
    const staying = live.filter(
      (one) => !one.metadata.deletionTimestamp && this.steps.get(keyOf(one))?.action !== 'delete',
    );
    return [
      ...new Map([...staying, ...(this.written.get(kind) ?? [])].map((object) => [keyOf(object), object])).values(),
    ];
  }
}

function writtenBy(step: Step): KubeObject | undefined {
  if (step.action === 'blocked') return step.missing;
  if (!isWritingStep(step) || step.write.method === 'none') return undefined;
  const { live, write } = step;
  if (write.method === 'apply' || !live) return write.body;
  return withMetadata(live, {
    labels: { ...omit(live.metadata.labels, write.removedLabels), ...write.body.metadata.labels },
  });
}
