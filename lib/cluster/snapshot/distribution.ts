import { splitKindId } from '../../kubernetes/objects/identity';
import type { KubeNode } from '../../kubernetes/views/cluster';
import type { Cluster } from './cluster';

interface Signs {
  /** In the API server's or a kubelet's version. */
  readonly version?: RegExp;
  /** In a node's label keys, provider id or OS image. */
  readonly node?: RegExp;
  readonly apiGroup?: RegExp;
}

// Those that run on others' infrastructure come first: a provider id names the cloud, not the distribution.
const SIGNS = {
  gardener: { node: /^worker\.gardener\.cloud\// },
  openshift: { node: /^node\.openshift\.io\//, apiGroup: /^config\.openshift\.io$/ },
  rke2: { version: /\+rke2r/, node: /^rke2:\/\// },
  k3s: { version: /\+k3s/, node: /^k3s:\/\// },
  eks: { version: /-eks-/, node: /^eks\.amazonaws\.com\// },
  gke: { version: /-gke\./, node: /^cloud\.google\.com\/gke-/ },
  aks: { node: /^kubernetes\.azure\.com\// },
  iks: { version: /\+IKS/, node: /^ibm-cloud\.kubernetes\.io\// },
  talos: { node: /^Talos \(/ },
  microk8s: { node: /^microk8s\.io\// },
  kind: { node: /^kind:\/\// },
  minikube: { node: /^minikube\.k8s\.io\// },
} satisfies Record<string, Signs>;

export type Distribution = keyof typeof SIGNS;
export const DISTRIBUTIONS = Object.keys(SIGNS) as Distribution[];

/** A hint only: nearly every default of a distribution can be switched off. */
export function distributionOf(cluster: Cluster): Distribution | undefined {
  const { cluster: facts, served } = cluster.snapshot;
  const nodes: readonly KubeNode[] = cluster.listKnown('Node');
  const seen: Record<keyof Signs, (string | undefined)[]> = {
    version: [facts.version, ...nodes.map((node) => node.status?.nodeInfo?.kubeletVersion)],
    node: nodes.flatMap((node) => [
      ...Object.keys(node.metadata.labels ?? {}),
      node.spec?.providerID,
      node.status?.nodeInfo?.osImage,
    ]),
    apiGroup: Object.keys(served).map((kind) => splitKindId(kind).group),
  };
  const isShown = (name: Distribution): boolean =>
    Object.entries(SIGNS[name]).some(([where, sign]) =>
      seen[where as keyof Signs].some((text) => sign.test(text ?? '')),
    );
  return DISTRIBUTIONS.find(isShown) ?? DISTRIBUTIONS.find((name) => name === facts.distribution);
}

/** What each distribution has unless it is switched off, by its own documentation. */
const DEFAULTS = {
  'cloud load balancer': ['eks', 'gke', 'aks', 'iks', 'gardener'],
  'hosted ingress': ['gke'],
  ingress: ['k3s', 'rke2'],
  metrics: ['k3s', 'rke2', 'gke', 'aks', 'iks', 'openshift', 'gardener'],
  'default storage class': ['k3s', 'gke', 'aks', 'iks', 'kind', 'minikube', 'gardener'],
  'pod security without labels': ['talos', 'rke2', 'openshift'],
} satisfies Record<string, Distribution[]>;

export function hasByDefault(distribution: Distribution | undefined, feature: keyof typeof DEFAULTS): boolean {
  return DEFAULTS[feature].some((name) => name === distribution);
}
