import { describeObject } from '../../kubernetes/objects/identity';
import { error, type Problem, warning } from '../../model/problem';
import { listOf } from '../../support/text';
import type { ScannedManifest } from '../yaml/stages';
import type { Delivery } from './delivery';

/** YAML that is meant for Git may hold secrets only in the way that the config has chosen. */
export function secretsForGit(manifests: readonly ScannedManifest[], delivery: Delivery): Problem[] {
  if (delivery.secrets === 'plain' || (delivery.secrets === 'sops' && !delivery.argocd)) return [];
  const holders = manifests.filter(({ secrets }) => secrets.length > 0).map(({ object }) => describeObject(object));
  if (holders.length === 0) return [];
  return [
    delivery.secrets === 'sops'
      ? warning(
          'sops-needs-plugin',
          `Argo CD does not decrypt sops files by itself, and cannot apply ${listOf(holders, 5)} until it does.`,
          'Give it a config management plugin that runs "sops decrypt" on the *.sops.yaml files before kustomize.',
        )
      : error(
          'plain-secrets',
          `The output is for a GitOps repository, and would hold the secrets of ${listOf(holders, 5)} unencrypted.`,
          'Set "secrets: sops" under "delivery" to have them encrypted, or "secrets: plain" to commit them as they are. Or declare a SealedSecret or an ExternalSecret in their place.',
        ),
  ];
}
