import type { Owner } from './owners';

const HAND_OVER: Partial<Record<Owner['tool'], string>> = {
  helm: 'Annotate it with helm.sh/resource-policy=keep, then upgrade the release to a chart without it. Do not uninstall the release before that. To take over the whole release, use the helm addon with "takeOver: true".',
  k3s: 'Put a NAME.yaml.skip file beside its manifest on every server. Do not use --disable, which uninstalls it.',
  argocd:
    'Annotate it with argocd.argoproj.io/sync-options=Prune=false,Delete=false, remove it from the application, then remove its tracking mark.',
  flux: 'Annotate it with kustomize.toolkit.fluxcd.io/prune=disabled (helm.sh/resource-policy=keep under a HelmRelease), then remove it from the source.',
  'config-sync':
    'Set its annotation configmanagement.gke.io/managed to "disabled" in the source, let that sync, then remove it from the source.',
  fleet:
    'Annotate it with helm.sh/resource-policy=keep in the bundle, let that deploy, then remove it from the bundle.',
  terraform: 'Replace its resource there with a "removed" block that has destroy = false, and apply.',
  eks: 'Delete the add-on with --preserve.',
  platform:
    'Remove it from that platform\'s config, and run "brownfield forget" for it there before the next apply, which would delete it.',
};

/** How to make an owner stop managing an object, by that tool's own documentation. */
export function howToRelease({ tool }: Owner): string {
  return HAND_OVER[tool] ?? 'Have that tool stop managing the object, without deleting it.';
}
