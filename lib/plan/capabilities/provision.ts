import type { Distribution } from '../../cluster/snapshot/distribution';
import type { KindId } from '../../kubernetes/objects/identity';
import { parseImage } from '../../kubernetes/objects/image';
import { containersOf, CONTROLLERS } from '../../kubernetes/objects/kinds';
import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import { type ImagePattern, matcherOf } from '../../kubernetes/objects/same-image';
import { asText } from '../../kubernetes/views/tolerant';
import { podSpecOf, type Workload } from '../../kubernetes/views/workloads';

/** Something in a cluster that provides a capability. */
export interface Provision {
  /** For people: the product, its version and its namespace. */
  readonly provider: string;
  /** The object that shows it, and tells who owns it. */
  readonly evidence?: KubeObject;
  /** What those who depend on it need, such as `className`. */
  readonly facts: Fields;
  /** Why it may not work after all. */
  readonly doubt?: string;
  /**
   * The release by whose record it was found.
   * @internal
   */
  readonly releaseOnRecord?: { readonly name: string; readonly namespace: string };
}

export interface Running {
  readonly workload: KubeObject;
  readonly container: Fields;
  /** The image's tag, without a leading "v". */
  readonly version?: string;
}

/** The Deployments, DaemonSets and StatefulSets that run such an image, unless scaled to zero. */
export function workloadsRunning(cluster: Pick<ClusterView, 'list'>, image: ImagePattern): Running[] {
  return workloadsWith(cluster, image).filter(({ workload }) => !isScaledToZero(workload));
}

export function isScaledToZero({ spec }: Workload): boolean {
  return spec?.replicas === 0;
}

/** The cluster as if its workloads that are scaled to zero ran. */
export function withPausedWorkloads<View extends ClusterView>(cluster: View): View {
  return { ...cluster, running: (image: ImagePattern) => workloadsWith(cluster, image) };
}

function workloadsWith(cluster: Pick<ClusterView, 'list'>, image: ImagePattern): Running[] {
  const matches = matcherOf(image);
  return CONTROLLERS.flatMap((kind) => cluster.list(kind)).flatMap((workload) =>
    containersOf(podSpecOf(workload)).flatMap((container) => {
      const reference = asText(container.image) ?? '';
      return matches(reference) ? { workload, container, version: parseImage(reference).tag?.replace(/^v/, '') } : [];
    }),
  );
}

/** A provision that a running workload shows. Its facts hold `version` and `namespace`. */
export function provisionBy(product: string, { workload, version }: Running, facts: Fields = {}): Provision {
  const { namespace } = workload.metadata;
  const provider = `${product}${version ? ` ${version}` : ''} in ${namespace ?? 'default'}`;
  return { provider, evidence: workload, facts: { version, namespace, ...facts } };
}

/** A provider is written to begin a sentence. */
export function midSentence(provider: string): string {
  return provider.replace(/^The /, 'the ');
}

/** A cluster as it is, or as it will be after a plan. What could not be read throws; do not catch that. */
export interface ClusterView {
  readonly distribution?: Distribution;
  /** The cluster is assumed and has no nodes, so what its distribution ships is not there to be seen. */
  readonly isNotYetCreated: boolean;
  list(kind: KindId): readonly KubeObject[];
  /** The workloads that run such an image. */
  running(image: ImagePattern): readonly Running[];
}
