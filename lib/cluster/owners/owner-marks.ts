export type OwnerTool =
  | 'platform'
  | 'controller'
  | 'argocd'
  | 'flux'
  | 'config-sync'
  | 'fleet'
  | 'gardener'
  | 'olm'
  | 'openshift'
  | 'k3s'
  | 'k0s'
  | 'kops'
  | 'eks'
  | 'gke'
  | 'aks'
  | 'addon-manager'
  | 'kapp'
  | 'pulumi'
  | 'terraform'
  | 'helm';

/** One thing that a tool leaves on an object. A key that ends in "/" or "-" stands for every key with that prefix. */
export interface Mark {
  readonly label?: string;
  readonly annotation?: string;
  /** The value that the label or annotation must have. @default any */
  readonly is?: RegExp;
  readonly manager?: RegExp;
  /** The kind of an owner reference. */
  readonly ownerKind?: string;
  /** A kind on which the mark is no claim. */
  readonly exceptOn?: string;
  /** The owner, for people. `{}` is the mark's value, or what `is` captured of it; `{KEY}` is that label's or annotation's. */
  readonly name: string;
}

export interface ToolMarks {
  readonly tool: OwnerTool;
  /** The project that sets the marks, and where. */
  readonly source: string;
  /** Published manifests carry these marks too, so they say nothing on an object that only we have written. */
  readonly areInManifests?: boolean;
  /** The first that is found names the owner. */
  readonly marks: readonly Mark[];
}

const MANAGED_BY = 'app.kubernetes.io/managed-by';
export const HELM_RELEASE_NAME = 'meta.helm.sh/release-name';
export const HELM_RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const RANCHER_OWNER_KIND = 'objectset.rio.cattle.io/owner-gvk';
export const RANCHER_OWNER_NAME = 'objectset.rio.cattle.io/owner-name';

/** Tools whose marks count even on an object that has a controller. The outermost comes first. */
export const OUTER_TOOLS: readonly ToolMarks[] = [
  {
    tool: 'argocd',
    source: 'argoproj/argo-cd: resource tracking',
    // Before Argo CD 3 the mark was app.kubernetes.io/instance, which every chart sets too; the field manager settles it.
    marks: [
      { annotation: 'argocd.argoproj.io/tracking-id', is: /^([^:]+)/, name: 'Argo CD application {}' },
      { label: 'argocd.argoproj.io/instance', is: /./, name: 'Argo CD application {}' },
      { manager: /^argocd-(application-)?controller$/, name: 'Argo CD' },
    ],
  },
  {
    tool: 'flux',
    source: 'fluxcd/kustomize-controller and fluxcd/helm-controller: owner labels',
    marks: [
      {
        label: 'kustomize.toolkit.fluxcd.io/name',
        is: /./,
        name: 'Flux Kustomization {kustomize.toolkit.fluxcd.io/namespace}/{}',
      },
      { label: 'helm.toolkit.fluxcd.io/name', is: /./, name: 'Flux HelmRelease {helm.toolkit.fluxcd.io/namespace}/{}' },
      { manager: /^kustomize-controller$/, name: 'Flux' },
    ],
  },
  {
    tool: 'gardener',
    source: 'gardener/gardener: the resource manager',
    marks: [
      { annotation: 'resources.gardener.cloud/origin', is: /./, name: 'Gardener (ManagedResource {})' },
      { label: 'resources.gardener.cloud/managed-by', name: 'Gardener' },
      { manager: /^gardener-resource-manager$/, name: 'Gardener' },
    ],
  },
  {
    tool: 'olm',
    source:
      'operator-framework/operator-lifecycle-manager, and operator-controller for OLM v1: label constants, the adoption controller',
    marks: [
      { label: 'olm.owner', is: /./, name: 'OLM ({})' },
      { label: 'olm.operatorframework.io/owner-name', name: 'OLM ({})' },
      { label: 'olm.managed', name: 'OLM' },
      // OLM lists a user's Subscription among the operator's parts, and never reverts or deletes it.
      { label: 'operators.coreos.com/', exceptOn: 'Subscription.operators.coreos.com', name: 'OLM' },
      { annotation: 'operatorframework.io/installed-alongside-', name: 'OLM ({})' },
    ],
  },
  {
    tool: 'openshift',
    source: 'openshift/cluster-version-operator: ownerReferenceModifier, and the annotations of its release manifests',
    areInManifests: true,
    marks: [
      { ownerKind: 'ClusterVersion', name: "OpenShift's cluster version operator" },
      { manager: /^cluster-version-operator$/, name: "OpenShift's cluster version operator" },
      { annotation: 'include.release.openshift.io/', name: "OpenShift's cluster version operator" },
      { label: 'ingress.operator.openshift.io/owned', name: "OpenShift's ingress operator" },
    ],
  },
];

/** Tools that count after a controller, which may have copied their marks, and after k3s. The outermost comes first. */
export const INNER_TOOLS: readonly ToolMarks[] = [
  {
    tool: 'config-sync',
    source: 'kpt.dev/configsync: ManagedByConfigSync',
    marks: [{ annotation: 'configmanagement.gke.io/managed', is: /^enabled$/, name: 'Config Sync' }],
  },
  {
    tool: 'fleet',
    source: 'rancher/fleet: internal/helmdeployer/postrender.go',
    marks: [{ annotation: 'objectset.rio.cattle.io/id', is: /./, name: 'Rancher Fleet (object set {})' }],
  },
  {
    tool: 'k0s',
    source: 'k0sproject/k0s: pkg/applier/meta.go',
    marks: [
      { label: 'k0s.k0sproject.io/stack', name: 'k0s (stack {})' },
      { label: MANAGED_BY, is: /^k0s$/, name: 'k0s' },
    ],
  },
  {
    tool: 'kops',
    source: 'kubernetes/kops: the labels that it adds to addon manifests, and prunes by',
    marks: [
      { label: 'addon.kops.k8s.io/name', name: 'kOps (addon {})' },
      { label: MANAGED_BY, is: /^kops$/, name: 'kOps' },
    ],
  },
  {
    tool: 'eks',
    source: 'Amazon EKS User Guide: Kubernetes field management',
    marks: [
      { manager: /^eks$/, name: 'an EKS add-on' },
      { label: MANAGED_BY, is: /^EKS$/, name: 'an EKS add-on' },
    ],
  },
  {
    tool: 'gke',
    source: "GKE is closed: as seen on its objects, and as Google's gke-prober reads them",
    areInManifests: true,
    marks: [
      { annotation: 'components.gke.io/component-name', name: 'GKE (component {})' },
      { annotation: 'components.gke.io/', name: 'GKE' },
    ],
  },
  {
    tool: 'aks',
    source: "AKS is closed: Azure's documentation of its system pods",
    areInManifests: true,
    marks: [{ label: 'kubernetes.azure.com/managedby', is: /^aks$/i, name: 'AKS' }],
  },
  {
    tool: 'addon-manager',
    source: 'kubernetes/kubernetes: cluster/addons/addon-manager',
    marks: [{ label: 'addonmanager.kubernetes.io/mode', is: /./, name: "the cluster's addon manager ({})" }],
  },
  { tool: 'kapp', source: 'carvel-dev/kapp: the app label', marks: [{ label: 'kapp.k14s.io/app', name: 'kapp' }] },
  {
    tool: 'pulumi',
    source: 'pulumi/pulumi-kubernetes: its label and field manager',
    marks: [
      { label: MANAGED_BY, is: /^pulumi$/, name: 'Pulumi' },
      { manager: /^pulumi-kubernetes/, name: 'Pulumi' },
    ],
  },
  {
    tool: 'terraform',
    source: 'hashicorp/terraform-provider-kubernetes: its field managers',
    marks: [{ manager: /^(Terraform|HashiCorp|terraform-provider-)/, name: 'another Terraform configuration' }],
  },
];
