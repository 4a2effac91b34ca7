import { posix } from 'node:path';
import { lostEntries } from '../../cluster/owners/shared-keys';
import { formatPath } from '../../kubernetes/objects/field-path';
import { describeKey, type ObjectKey } from '../../kubernetes/objects/identity';
import { STAGES } from '../../kubernetes/objects/kinds';
import type { Plan } from '../../model/plan';
import { isWritingStep, stageOfStep, type WritingStep } from '../../model/step';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { IGNORE_FILE } from '../../support/write-files';
import type { IgnoreRule } from '../files/git';
import type { Output, OutputFile } from '../files/output';
import { sideFiles, sideFolder } from '../files/side-files';
import { ADDONS_WITH_HOOKS, argoCdOutput, controllersOf, type Delivery, signedYaml } from '../gitops/delivery';
import { FLUX_FOLDER, fluxFile, READY_FOLDER } from '../gitops/flux';
import { type FluxTurns, fluxTurnsOf, folderOfTurn, NO_TURNS } from '../gitops/flux-turns';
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
  const places = { outdir, folderFor: foldersIn(turnsOf(plan, delivery)) };
  return new Map([
    ...keptFiles(plan, places),
    ...(await encryptedFiles(plan.platform.name, manifests, places, directory)),
  ]);
}

function turnsOf(plan: Plan, delivery: Delivery | undefined): FluxTurns {
  return delivery?.flux ? fluxTurnsOf(plan) : NO_TURNS;
}

function foldersIn({ byKey }: FluxTurns): (step: WritingStep) => string {
  return (step) => {
    const turn = byKey.get(step.key);
    return turn === undefined ? folderOf(stageOfStep(step)) : folderOfTurn(turn);
  };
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
  const turns = turnsOf(plan, delivery);
  const byFolder = stageFiles(plan, scanned, delivery !== undefined, controllers, foldersIn(turns), encrypted);
  const ofHooks = turns.all.map(folderOfTurn);
  const folders = [...STAGES.map(folderOf), ...ofHooks, ...(turns.awaited.length > 0 ? [READY_FOLDER] : [])];
  const stages = folders.flatMap((folder): OutputFile[] => {
    const written = byFolder.get(folder) ?? [];
    const kept = [...(encrypted?.values() ?? [])].filter(
      (file) => posix.dirname(file.path) === folder && !written.includes(file),
    );
    const files = [...kept, ...written];
    // A GitOps tool needs its path to exist, and to be empty before it prunes the last objects.
    if (files.length === 0 && !delivery) return [];
    // kustomize also reads the name "Kustomization", which "kubectl apply -f" passes over, so one folder serves both.
    const path = `${folder}/${delivery ? 'kustomization.yaml' : 'Kustomization'}`;
    const resources = files.map((file) => posix.basename(file.path));
    return [
      ...files.map((file) => (delivery?.secrets === 'plain' ? { ...file, isForGit: true } : file)),
      kustomization(platform, path, resources),
    ];
  });
  const whole = [folderOf('addons'), ...ofHooks].map((folder) => `../${folder}`);
  if (delivery?.flux && delivery.argocd)
    stages.push(kustomization(platform, `${ADDONS_WITH_HOOKS}/kustomization.yaml`, whole));
  // A fleet has one ApplicationSet for all its clusters.
  const argoCd = argoCdOutput(platform, isOfFleet ? {} : (delivery ?? {}), [{ name: 'in-cluster', folder: '.' }]);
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
      ...(flux ? [fluxFile(platform, flux, turns, delivery.secrets === 'sops')] : []),
      ...argoCd.files,
    ],
    folders: [...STAGES.map(folderOf), sideFolder(plan), FLUX_FOLDER, ...argoCd.folders],
    folderPattern: /^2-addons-/,
  };
}

function kustomization(platform: string, path: string, resources: readonly string[]): OutputFile {
  return signedYaml(platform, path, [
    { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization', resources },
  ]);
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
