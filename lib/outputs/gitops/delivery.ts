import { posix } from 'node:path';
import { type Stage, STAGES } from '../../kubernetes/objects/kinds';
import type { Fields } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import { type Output, type OutputFile, signatureOf } from '../files/output';
import type { Controller } from '../yaml/manifest';
import { folderOf } from '../yaml/stages';

export interface FluxSettings {
  /** The output folder's path in the source. */
  readonly path: string;
  /** @default the GitRepository flux-system */
  readonly sourceRef?: { readonly kind: string; readonly name: string; readonly namespace?: string };
  /** @default "flux-system" */
  readonly namespace?: string;
  /** @default "10m" */
  readonly interval?: string;
  /**
   * The Secret, in `namespace`, that has the private key for sops.
   * @default "sops-age" for an age key, "sops-gpg" for a PGP key, and none for a key service
   */
  readonly decryptionSecret?: string;
}

export interface ArgoCdSettings {
  readonly repoURL: string;
  /** The output folder's path in the repository. */
  readonly path: string;
  /** @default "HEAD" */
  readonly revision?: string;
  /** @default "default" */
  readonly project?: string;
  /** @default "argocd" */
  readonly namespace?: string;
}

/** With this set, even empty, each stage is a kustomize folder, which `kubectl apply -f` no longer takes. */
export interface Delivery {
  readonly flux?: FluxSettings;
  readonly argocd?: ArgoCdSettings;
  /**
   * Whether secrets go into Git encrypted by sops, or as they are.
   * @default output that holds one is blocked
   */
  readonly secrets?: 'sops' | 'plain';
}

/** A cluster as Argo CD knows it, and its folder within the output. */
export interface Destination {
  readonly name: string;
  readonly folder: string;
}

const ARGO_FOLDER = 'argocd';
/** Where the output is for Flux too, which has the hooks in folders of their own. It joins those with the stage again. */
export const ADDONS_WITH_HOOKS = '2-addons-with-hooks';

export function controllersOf(delivery: Delivery | undefined): Controller[] {
  return (['flux', 'argocd'] as const).filter((controller) => delivery?.[controller]);
}

export function signedYaml(platform: string, path: string, documents: readonly Fields[]): OutputFile {
  return { path, content: `# ${signatureOf(platform)}\n${documents.map(toYaml).join('---\n')}` };
}

/** One ApplicationSet with an Application for each cluster and stage. */
export function argoCdOutput(
  platform: string,
  { argocd: settings, flux }: Delivery,
  destinations: readonly Destination[],
): Output {
  const folderFor = (stage: Stage): string => (flux && stage === 'addons' ? ADDONS_WITH_HOOKS : folderOf(stage));
  const files = settings
    ? [
        signedYaml(platform, `${ARGO_FOLDER}/applicationset.yaml`, [
          applicationSet(platform, settings, destinations, folderFor),
        ]),
      ]
    : [];
  return { platform, files, folders: [ARGO_FOLDER] };
}

function applicationSet(
  platform: string,
  settings: ArgoCdSettings,
  destinations: readonly Destination[],
  folderFor: (stage: Stage) => string,
): Fields {
  const { repoURL, path, revision = 'HEAD', project = 'default', namespace = 'argocd' } = settings;
  const stageLabel = 'brownfield/stage';
  // The user's text goes in as values, where Argo CD does not take it for a template.
  const elements = destinations.flatMap(({ name, folder }) =>
    STAGES.map((stage) => ({
      cluster: name,
      stage,
      repoURL,
      revision,
      path: posix.join(path, folder, folderFor(stage)),
    })),
  );
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: platform, namespace },
    spec: {
      goTemplate: true,
      goTemplateOptions: ['missingkey=error'],
      generators: [{ list: { elements } }],
      syncPolicy: { preserveResourcesOnDeletion: true },
      template: {
        metadata: { name: `${platform}-{{.cluster}}-{{.stage}}`, labels: { [stageLabel]: '{{.stage}}' } },
        spec: {
          project,
          source: { repoURL: '{{.repoURL}}', targetRevision: '{{.revision}}', path: '{{.path}}' },
          destination: { name: '{{.cluster}}' },
          syncPolicy: {
            // Without allowEmpty, the last objects of a stage are never pruned.
            automated: { prune: false, allowEmpty: true },
            syncOptions: ['ServerSideApply=true'],
            // The stages start together, and retries put them in order. RollingSync would wait for every workload.
            retry: { limit: 10, backoff: { duration: '10s', factor: 2, maxDuration: '3m' } },
          },
        },
      },
      templatePatch: 'spec:\n  syncPolicy:\n    automated:\n      prune: {{ ne .stage "retained" }}\n',
    },
  };
}
