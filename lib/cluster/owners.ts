import { HELM_CHART } from '../kubernetes/kinds';
import { at, listAt, textAt } from '../kubernetes/object';
import type { Cluster } from './cluster';
import { distributionOf } from './distribution';
import type { LiveObject } from './snapshot';

export type OwnerTool =
  | 'platform'
  | 'controller'
  | 'argocd'
  | 'flux'
  | 'gardener'
  | 'olm'
  | 'k3s'
  | 'eks'
  | 'addon-manager'
  | 'kapp'
  | 'pulumi'
  | 'terraform'
  | 'helm';

/** Something that would revert our changes to an object, or delete it. */
export interface Owner {
  readonly tool: OwnerTool;
  /** For people. */
  readonly name: string;
}

interface Marks {
  readonly object: LiveObject;
  readonly cluster: Cluster;
  readonly label: (key: string) => string | undefined;
  readonly annotation: (key: string) => string | undefined;
  readonly writtenBy: (manager: RegExp) => boolean;
}

type Recognizer = (marks: Marks) => string | false | undefined;

/** Marks stack, as when Flux drives Helm. The outermost reconciler comes first. */
const RECOGNIZERS: readonly (readonly [OwnerTool, Recognizer])[] = [
  ['argocd', argoCd],
  ['flux', flux],
  ['gardener', gardener],
  ['olm', olm],
  ['controller', controller],
  ['k3s', k3sHelmChart],
  ['k3s', k3sAddon],
  ['eks', eks],
  ['addon-manager', addonManager],
  ['kapp', ({ label }): string | false => label('kapp.k14s.io/app') !== undefined && 'kapp'],
  ['pulumi', pulumi],
  [
    'terraform',
    ({ writtenBy }): string | false =>
      writtenBy(/^(Terraform|HashiCorp|terraform-provider-)/) && 'another Terraform configuration',
  ],
  ['helm', helm],
];

/**
 * The tool that manages an object, going by its marks. Undefined for what kubectl or a chart's `crds/` made.
 * @throws Unknown
 */
export function managingTool(object: LiveObject, cluster: Cluster): Owner | undefined {
  const { labels, annotations, writers = [] } = object.metadata;
  const marks: Marks = {
    object,
    cluster,
    label: (key) => labels?.[key],
    annotation: (key) => annotations?.[key],
    writtenBy: (pattern) => writers.some(({ manager }) => pattern.test(manager)),
  };
  for (const [tool, recognize] of RECOGNIZERS) {
    const name = recognize(marks);
    if (name) return { tool, name };
  }
  return undefined;
}

export function controllerOf(object: LiveObject): string | undefined {
  const reference = listAt(object, 'metadata', 'ownerReferences').find((owner) => at(owner, 'controller') === true);
  return reference ? `${textAt(reference, 'kind') ?? ''} ${textAt(reference, 'name') ?? ''}` : undefined;
}

function controller({ object }: Marks): string | undefined {
  const owner = controllerOf(object);
  return owner && `the controller of ${owner}`;
}

// Before Argo CD 3 the mark was app.kubernetes.io/instance, which every chart sets too; the field manager settles it.
function argoCd({ label, annotation, writtenBy }: Marks): string | false {
  const application =
    annotation('argocd.argoproj.io/tracking-id')?.split(':')[0] ?? label('argocd.argoproj.io/instance');
  return application
    ? `Argo CD application ${application}`
    : writtenBy(/^argocd-(application-)?controller$/) && 'Argo CD';
}

function flux({ label, writtenBy }: Marks): string | false {
  for (const [kind, prefix] of [
    ['Kustomization', 'kustomize'],
    ['HelmRelease', 'helm'],
  ] as const) {
    const name = label(`${prefix}.toolkit.fluxcd.io/name`);
    if (name) return `Flux ${kind} ${label(`${prefix}.toolkit.fluxcd.io/namespace`) ?? ''}/${name}`;
  }
  return writtenBy(/^kustomize-controller$/) && 'Flux';
}

function gardener({ label, annotation, writtenBy }: Marks): string | false {
  const origin = annotation('resources.gardener.cloud/origin');
  if (origin) return `Gardener (ManagedResource ${origin})`;
  return (
    (label('resources.gardener.cloud/managed-by') !== undefined || writtenBy(/^gardener-resource-manager$/)) &&
    'Gardener'
  );
}

function olm({ object, label }: Marks): string | false {
  const owner = label('olm.owner');
  if (owner) return `OLM (${owner})`;
  const keys = Object.keys(object.metadata.labels ?? {});
  return keys.some((key) => key === 'olm.managed' || key.startsWith('operators.coreos.com/')) && 'OLM';
}

function rancherName(cluster: Cluster): string {
  return distributionOf(cluster) === 'rke2' ? 'RKE2' : 'k3s';
}

// What k3s installs by chart carries only Helm's marks. A HelmChart named like the release gives it away.
function k3sHelmChart({ cluster, annotation }: Marks): string | undefined {
  const release = annotation('meta.helm.sh/release-name');
  const chart = release ? cluster.list(HELM_CHART).find(({ metadata }) => metadata.name === release) : undefined;
  return chart && `${rancherName(cluster)} (HelmChart ${chart.metadata.namespace ?? ''}/${chart.metadata.name})`;
}

function k3sAddon({ cluster, annotation }: Marks): string | undefined {
  const ownerKind = annotation('objectset.rio.cattle.io/owner-gvk');
  const name = annotation('objectset.rio.cattle.io/owner-name') ?? '';
  if (ownerKind === 'k3s.cattle.io/v1, Kind=Addon') return `${rancherName(cluster)} (Addon ${name})`;
  return ownerKind && `a Rancher controller (${ownerKind.replace(/.*Kind=/, '')} ${name})`;
}

function eks({ label, writtenBy }: Marks): string | false {
  return (writtenBy(/^eks$/) || label('app.kubernetes.io/managed-by') === 'EKS') && 'an EKS add-on';
}

function addonManager({ label }: Marks): string | undefined {
  const mode = label('addonmanager.kubernetes.io/mode');
  return mode && `the cluster's addon manager (${mode})`;
}

function pulumi({ label, writtenBy }: Marks): string | false {
  return (label('app.kubernetes.io/managed-by') === 'pulumi' || writtenBy(/^pulumi-kubernetes/)) && 'Pulumi';
}

// Charts write the managed-by label themselves. Only the annotations come from a real install.
function helm({ cluster, annotation }: Marks): string | false {
  const name = annotation('meta.helm.sh/release-name');
  const namespace = annotation('meta.helm.sh/release-namespace');
  if (name === undefined || namespace === undefined) return false;
  return cluster.hasHelmRelease(name, namespace) && `Helm release ${namespace}/${name}`;
}
