import { posix } from 'node:path';
import { lostEntries } from '../../cluster/owners/shared-keys';
import { formatPath } from '../../kubernetes/objects/field-path';
import { describeKey, type ObjectKey } from '../../kubernetes/objects/identity';
import { STAGES } from '../../kubernetes/objects/kinds';
import type { Plan } from '../../model/plan';
import { isWritingStep } from '../../model/step';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { IGNORE_FILE } from '../../support/write-files';
import type { IgnoreRule } from '../files/git';
import type { Output, OutputFile } from '../files/output';
import { sideFiles, sideFolder } from '../files/side-files';
import { argoCdOutput, controllersOf, type Delivery, FLUX_FOLDER, fluxFile, signedYaml } from '../gitops/delivery';
import { encryptedFiles, keptFiles, usualKeySecret } from '../gitops/sops';
import { applierOf, type Controller } from './manifest';
import { folderOf, type ScannedManifest, scannedManifestsOf, stageFiles } from './stages';

const FOR_GIT =
  'To deliver it from Git, set delivery.secrets to "sops" or "plain". If nothing is delivered from there, take it out of Git';

interface YamlOptions {
  readonly isOfFleet?: boolean;
  /** For a caller that has them already. */
  readonly manifests?: readonly ScannedManifest[];
  /** From `encryptedFor`. */
  readonly encrypted?: ReadonlyMap<ObjectKey, OutputFile>;
}

/** The files that sops makes of a plan's secrets, if the delivery asks for that. */
export async function encryptedFor(
  plan: Plan,
  manifests: readonly ScannedManifest[],
  delivery: Delivery | undefined,
  outdir: string,
  directory: string,
): Promise<YamlOptions['encrypted']> {
  if (delivery?.secrets !== 'sops') return undefined;
  return new Map([
    ...keptFiles(plan, outdir),
    ...(await encryptedFiles(plan.platform.name, manifests, outdir, directory)),
  ]);
}

/** A folder of manifests for each stage, and what Flux or Argo CD needs to deliver them. */
export function yamlOutput(
  plan: Plan,
  delivery?: Delivery,
  { isOfFleet = false, manifests, encrypted }: YamlOptions = {},
): Output {
  const platform = plan.platform.name;
  const controllers = controllersOf(delivery);
  for (const controller of controllers) refuseLoss(plan, controller);
  const scanned = manifests ?? scannedManifestsOf(plan, controllers);
  const byStage = stageFiles(plan, scanned, delivery !== undefined, controllers, encrypted);
  const stages = STAGES.flatMap((stage): OutputFile[] => {
    const written = byStage.get(stage) ?? [];
    const kept = [...(encrypted?.values() ?? [])].filter(
      (file) => posix.dirname(file.path) === folderOf(stage) && !written.includes(file),
    );
    const files = [...kept, ...written];
    // A GitOps tool needs its path to exist, and to be empty before it prunes the last objects.
    if (files.length === 0 && !delivery) return [];
    // kustomize also reads the name "Kustomization", which "kubectl apply -f" passes over, so one folder serves both.
    const path = `${folderOf(stage)}/${delivery ? 'kustomization.yaml' : 'Kustomization'}`;
    const resources = files.map((file) => posix.basename(file.path));
    return [
      ...files.map((file) => (delivery?.secrets === 'plain' ? { ...file, isForGit: true } : file)),
      signedYaml(platform, path, [{ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources }]),
    ];
  });
  // A fleet has one ApplicationSet for all its clusters.
  const argoCd = argoCdOutput(platform, isOfFleet ? undefined : delivery?.argocd, [
    { name: 'in-cluster', folder: '.' },
  ]);
  const flux = delivery?.flux && {
    ...delivery.flux,
    decryptionSecret: delivery.flux.decryptionSecret ?? usualKeySecret(encrypted?.values() ?? []),
  };
  const isPrivate = stages.some(({ holdsSecrets, isForGit }) => holdsSecrets && !isForGit);
  return {
    platform,
    ignored: isPrivate ? unique(stages.map(({ path }) => posix.dirname(path))).map(wholeStage) : [],
    files: [
      ...stages,
      ...sideFiles(plan),
      ...(flux ? [fluxFile(platform, flux, delivery.secrets === 'sops')] : []),
      ...argoCd.files,
    ],
    folders: [...STAGES.map(folderOf), sideFolder(plan), FLUX_FOLDER, ...argoCd.folders],
  };
}

/** Git gets all of an output or none of it: a GitOps tool prunes what is missing, but stops where there is no folder. */
function wholeStage(folder: string): IgnoreRule {
  return {
    folder,
    patterns: ['*.k8s.yaml*', '*Kustomization*', IGNORE_FILE],
    untracked: ['*.k8s.yaml', 'Kustomization'],
    alternative: FOR_GIT,
  };
}

/** A controller strips entries that kubectl would leave: Flux, for one, those of "kubectl annotate" and "kubectl edit". */
function refuseLoss({ steps }: Plan, controller: Controller): void {
  const losses = steps
    .filter(isWritingStep)
    .flatMap(({ key, live, write: { method, body, preserved } }) =>
      live && preserved && method !== 'none'
        ? lostEntries(live, body, applierOf(controller, live)).map((path) => `${describeKey(key)}: ${formatPath(path)}`)
        : [],
    );
  if (losses.length === 0) return;
  throw new BrownfieldError(
    `The snapshot leaves out values that ${controller === 'flux' ? 'Flux' : 'Argo CD'} would remove unless the manifests repeat them:\n${losses.join('\n')}`,
    'Run synth against the live cluster: leave out --cluster. Nothing was written.',
  );
}
