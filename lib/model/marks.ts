import { digestOf } from '../kubernetes/objects/digest';
import { fieldsAt, type KubeObject, type StringMap } from '../kubernetes/objects/object';

// These names are stored on objects in users' clusters, so they never change.

export const PLATFORM_LABEL = 'brownfield/platform';
export const ORIGIN_ANNOTATION = 'brownfield/origin';
/** A fingerprint of what was declared, which shows a field that was dropped since. Secret values are no part of it. */
export const DIGEST_ANNOTATION = 'brownfield/digest';
export const INVENTORY_LABEL = 'brownfield/inventory';
/** On each Secret that holds a part of a revision: the platform's name. */
export const REVISION_LABEL = 'brownfield/revision-of';
/** On an object that is ours only until someone edits it: a fingerprint of each spec field as we wrote it. */
export const WRITTEN_ANNOTATION = 'brownfield/written';
/** Fingerprints of the items that a controller added to atomic lists of ours, and that we send along. */
export const KEPT_ANNOTATION = 'brownfield/kept-items';
/** How often the object has changed between its two Terraform addresses. */
export const MOVES_ANNOTATION = 'brownfield/terraform-moves';
/** On a CRD that keeps its newer schema: the digest of the older declaration. */
export const KEPT_OVER_ANNOTATION = 'brownfield/kept-over';
export const OUR_ANNOTATIONS: readonly string[] = [
  KEPT_OVER_ANNOTATION,
  MOVES_ANNOTATION,
  KEPT_ANNOTATION,
  ORIGIN_ANNOTATION,
  DIGEST_ANNOTATION,
  WRITTEN_ANNOTATION,
];

export type Origin = 'created' | 'adopted';

export const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const ARGO_COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
export const ARGO_SYNC_WAVE = 'argocd.argoproj.io/sync-wave';
export const ARGO_TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const FLUX_NAME = 'kustomize.toolkit.fluxcd.io/name';
export const FLUX_NAMESPACE = 'kustomize.toolkit.fluxcd.io/namespace';
export const FLUX_APPLY_POLICY = 'kustomize.toolkit.fluxcd.io/ssa';
/** The output adds these when it is for Flux or Argo CD. */
export const DELIVERY_ANNOTATIONS: readonly string[] = [ARGO_COMPARE_OPTIONS, ARGO_SYNC_WAVE, FLUX_APPLY_POLICY];
/** The labels and annotations that Flux and Argo CD themselves add to all that they apply. */
export const TRACKING_KEYS: readonly string[] = [
  FLUX_NAME,
  FLUX_NAMESPACE,
  ARGO_TRACKING_ID,
  'argocd.argoproj.io/installation-id',
  'argocd.argoproj.io/instance',
];

/** Tells Flux, Argo CD, Helm and kapp to leave an object in place when it drops out of their input. */
export const NO_PRUNE_ANNOTATIONS: StringMap = {
  [ARGO_SYNC_OPTIONS]: 'Prune=false,Delete=false',
  'helm.sh/resource-policy': 'keep',
  'kapp.k14s.io/delete-strategy': 'orphan',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
};

/** For each tool that can deliver our output: the annotation, and its value, that keeps it from pruning an object. */
export const NO_PRUNE_BY_TOOL: Readonly<Record<string, readonly [string, string]>> = {
  argocd: [ARGO_SYNC_OPTIONS, 'Prune=false'],
  'config-sync': ['client.lifecycle.config.k8s.io/deletion', 'detach'],
  fleet: ['helm.sh/resource-policy', 'keep'],
  flux: ['kustomize.toolkit.fluxcd.io/prune', 'disabled'],
  kapp: ['kapp.k14s.io/delete-strategy', 'orphan'],
};

/** Server-side apply removes what a manager stops sending, so writes that send less have managers of their own. */
export function fieldManagers(platform: string): Record<'objects' | 'marks' | 'labels' | 'yaml', string> {
  const objects = `brownfield-${platform}`;
  return { objects, marks: `${objects}.marks`, labels: `${objects}.labels`, yaml: `${objects}.yaml` };
}

/** It holds a restored object's fields only until they are given back to their former managers. */
export function restoringManager(platform: string): string {
  return `${fieldManagers(platform).objects}.restore`;
}

export function writtenMark(object: KubeObject): string {
  return Object.entries(fieldsAt(object, 'spec'))
    .map(([field, value]) => `${field}=${digestOf(value)}`)
    .join(',');
}

/** Shows an edit even when it came under the same field manager as our output, as with two people using kubectl. */
export function isRewritten(live: KubeObject): boolean {
  const current = writtenMark(live).split(',');
  return live.metadata.annotations?.[WRITTEN_ANNOTATION]?.split(',').some((field) => !current.includes(field)) ?? false;
}

/** How the names of the objects start that a chart's addon keeps beside the chart's own. */
export const RELEASE_PREFIX = 'brownfield.helm.';

/** On a chart's Job or Pod that runs under its hook's name: a digest that tells this run from the others of that name. */
export const HOOK_RUN_ANNOTATION = 'brownfield/hook-run';
