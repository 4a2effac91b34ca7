import { isLostUnlessRepeated } from '../../cluster/owners/shared-keys';
import { forObject } from '../../kubernetes/objects/failure';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import { type Stage, STAGES } from '../../kubernetes/objects/kinds';
import { type FieldPath, type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import { ARGO_SYNC_WAVE, fieldManagers, TRACKING_KEYS } from '../../model/marks';
import type { Plan } from '../../model/plan';
import { isInventoryStep, isManagedStep, isWritingStep, stageOfStep, type WritingStep } from '../../model/step';
import { groupBy } from '../../support/collections';
import { type OutputFile, signatureOf } from '../files/output';
import { secretsAmong } from '../files/secret-content';
import { fileNamePart } from '../files/side-files';
import { syncWavesOf } from '../gitops/sync-waves';
import { type Controller, manifestToApply } from './manifest';

/** What is applied for a step. */
export interface Manifest {
  readonly step: WritingStep;
  readonly object: KubeObject;
}

export interface ScannedManifest extends Manifest {
  /** Where the object holds a secret. */
  readonly secrets: readonly FieldPath[];
}

interface Document extends ScannedManifest {
  readonly text: string;
}

const NOT_FOR_KUBECTL =
  'Do not apply this folder with kubectl, which would remove labels or annotations that others gave a namespace. Use "brownfield apply".';

const NOT_DECRYPTED = 'kubectl cannot apply this folder: its *.sops.yaml files must be decrypted first, as Flux does.';

export function folderOf(stage: Stage): string {
  return `${STAGES.indexOf(stage) + 1}-${stage}`;
}

/** Stage by stage, in the order to apply them. */
export function manifestsOf(plan: Plan, controllers: readonly Controller[] = []): Manifest[] {
  const early = new Set(plan.schedule.early.flatMap(({ keys }) => keys));
  const steps = plan.steps.filter(isWritingStep);
  const inOrder = [...steps.filter(({ key }) => early.has(key)), ...steps.filter(({ key }) => !early.has(key))];
  const byStage = groupBy(inOrder, stageOfStep);
  const waves = controllers.includes('argocd') ? syncWavesOf(plan) : undefined;
  return STAGES.flatMap((stage) => byStage.get(stage) ?? []).flatMap((step) => {
    const object = forObject(step.key, step.declaration?.place, () => manifestToApply(step, controllers));
    return object ? { step, object: inWave(object, waves?.get(step.key)) } : [];
  });
}

/** A wave that the object's author has set stays. */
function inWave(object: KubeObject, wave: number = 0): KubeObject {
  if (wave === 0 || object.metadata.annotations?.[ARGO_SYNC_WAVE] !== undefined) return object;
  return withValueAt(object, ['metadata', 'annotations', ARGO_SYNC_WAVE], String(wave));
}

/** It reads every value, so one output is scanned once. */
export function scannedManifestsOf(plan: Plan, controllers: readonly Controller[]): ScannedManifest[] {
  const manifests = manifestsOf(plan, controllers);
  const found = secretsAmong(manifests.map(({ object }) => object));
  return manifests.map((manifest) => ({ ...manifest, secrets: found.get(manifest.object) ?? [] }));
}

/**
 * The folders that have objects, with a file for each addon. For kubectl, the files sort in the order to apply them.
 * kustomize is given the order, so there a file keeps its name whatever else comes and goes.
 * @param encrypted Files of their own for some objects. Only kustomize reads those, in the order that it is given.
 */
export function stageFiles(
  plan: Plan,
  manifests: readonly ScannedManifest[],
  isKustomized: boolean,
  controllers: readonly Controller[],
  folderFor: (step: WritingStep) => string,
  encrypted: ReadonlyMap<ObjectKey, OutputFile> = new Map(),
): Map<string, OutputFile[]> {
  const documents = manifests.map(({ step, object, secrets }) => ({
    step,
    object,
    secrets,
    text: forObject(step.key, step.declaration?.place, () => toYaml(object)),
  }));
  const stages = [...groupBy(documents, ({ step }) => folderFor(step))].map(([folder, ofStage]) => {
    // Names that differ only in case are one file on some systems.
    const runs = isKustomized ? [...groupBy(ofStage, (one) => labelOf([one]).toLowerCase()).values()] : runsIn(ofStage);
    const digits = Math.max(2, String(runs.length).length);
    let command = applyCommand(plan, `${isKustomized ? '-k' : '-f'} ${folder}`, ofStage);
    if (ofStage.some(({ step }) => encrypted.has(step.key))) command = NOT_DECRYPTED;
    if (controllers.length > 0 && ofStage.some(isStrippedByKubectl)) command = NOT_FOR_KUBECTL;
    const files = runs.flatMap((run, index): OutputFile[] => {
      const open = run.filter(({ step }) => !encrypted.has(step.key));
      const own = run.flatMap(({ step }) => encrypted.get(step.key) ?? []);
      if (open.length === 0) return own;
      const hasValues = open.some(({ secrets }) => secrets.length > 0);
      const file = {
        path: `${folder}/${isKustomized ? '' : `${String(index + 1).padStart(digits, '0')}-`}${labelOf(run)}.k8s.yaml`,
        content: `${headerOf(plan, command, open)}${open.map(({ text }) => text).join('---\n')}`,
        holdsSecrets: hasValues || open.some(({ object }) => object.kind === 'Secret'),
        isForGit: !hasValues,
      };
      return [...own, file];
    });
    return [folder, files] as const;
  });
  return new Map(stages);
}

/** Neighbours of one addon and one order share a file. */
function runsIn(documents: readonly Document[]): Document[][] {
  const runOf = ({ step }: Document): string =>
    isInventoryStep(step)
      ? ''
      : `${step.addon} ${isManagedStep(step) && stageOfStep(step) !== 'retained' ? step.entry.order : 0}`;
  const runs: Document[][] = [];
  documents.forEach((document, index) => {
    const previous = documents[index - 1];
    if (previous && runOf(previous) === runOf(document)) runs.at(-1)?.push(document);
    else runs.push([document]);
  });
  return runs;
}

function labelOf([first]: readonly Document[]): string {
  return !first || isInventoryStep(first.step) ? 'inventory' : fileNamePart(first.step.addon);
}

function isStrippedByKubectl({ step: { live, write }, object }: Document): boolean {
  return (['labels', 'annotations'] as const).some((map) =>
    Object.keys(write.preserved?.[map] ?? {}).some(
      (key) =>
        live &&
        !TRACKING_KEYS.includes(key) &&
        object.metadata[map]?.[key] === undefined &&
        isLostUnlessRepeated(live, ['metadata', map, key], 'kubectl'),
    ),
  );
}

function applyCommand(plan: Plan, input: string, documents: readonly Document[]): string {
  const manager = fieldManagers(plan.platform.name).yaml;
  const takesFields = documents.some(({ step }) => step.write.force);
  return `kubectl apply --server-side --field-manager=${manager}${takesFields ? ' --force-conflicts' : ''} ${input}`;
}

function headerOf(plan: Plan, command: string, run: readonly Document[]): string {
  const isShared = run.some(
    ({ step }) =>
      step.action === 'patch' ||
      step.entry.flags.includes('retained') ||
      step.entry.flags.includes('ours-until-edited'),
  );
  const caution = [
    'NEVER run "kubectl delete -f" on this file: it holds objects that others may share, and their data would go too.',
    'Use "brownfield destroy".',
  ];
  return [signatureOf(plan.platform.name), command, ...(isShared ? caution : [])].map((line) => `# ${line}\n`).join('');
}
