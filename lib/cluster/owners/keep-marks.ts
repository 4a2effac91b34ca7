import type { KubeObject } from '../../kubernetes/objects/object';
import { ARGO_SYNC_OPTIONS, NO_PRUNE_ANNOTATIONS } from '../../model/marks';

const RESOURCE_POLICY = 'helm.sh/resource-policy';

/** What people write on an object so that a tool does not prune it, in lower case, with the project that defines it. */
const KEEP_MARKS: ReadonlyMap<string, readonly string[]> = new Map([
  [RESOURCE_POLICY, ['keep']], // helm/helm, pkg/kube/resource_policy.go
  [ARGO_SYNC_OPTIONS, ['prune=false', 'prune=confirm', 'delete=false', 'delete=confirm']], // argoproj/argo-cd, "Sync Options"
  ['kustomize.toolkit.fluxcd.io/prune', ['disabled']], // fluxcd/kustomize-controller, "Prune"; also as a label
  ['fluxcd.controlplane.io/prune', ['disabled']], // controlplaneio-fluxcd/flux-operator, ResourceSet
  ['kapp.k14s.io/delete-strategy', ['orphan']], // carvel-dev/kapp
  ['cli-utils.sigs.k8s.io/on-remove', ['keep']], // kubernetes-sigs/cli-utils, pkg/common
  ['client.lifecycle.config.k8s.io/deletion', ['detach']], // the same, and so kpt and Config Sync
  ['action.timoni.sh/prune', ['disabled']], // stefanprodan/timoni
  ['kluctl.io/skip-delete', ['true']], // kluctl/kluctl
  ['resources.gardener.cloud/keep-object', ['true']], // gardener/gardener, its resource manager
  ['harness.io/skippruning', ['true']], // Harness, "Prune Kubernetes resources"
]);

export function isKeepMarkKey(key: string): boolean {
  return KEEP_MARKS.has(key.toLowerCase());
}

/** The labels and annotations that ask for the object to stay. */
export function keepMarksOn({ metadata: { labels, annotations } }: KubeObject): [key: string, value: string][] {
  // A chart's output may have any type here.
  const optionsIn = (value: unknown): string[] =>
    typeof value === 'string' ? value.split(',').map((option) => option.trim().toLowerCase()) : [];
  return [...Object.entries(annotations ?? {}), ...Object.entries(labels ?? {})].filter(([key, value]) =>
    KEEP_MARKS.get(key.toLowerCase())?.some((keeping) => optionsIn(value).includes(keeping)),
  );
}

export function isKeptByHelm(object: KubeObject): boolean {
  return keepMarksOn(object).some(([key]) => key === RESOURCE_POLICY);
}

/** brownfield writes its own marks as a set. */
export function hasOurKeepMarks({ metadata: { annotations = {} } }: KubeObject): boolean {
  return Object.keys(NO_PRUNE_ANNOTATIONS).every((key) => key in annotations);
}
