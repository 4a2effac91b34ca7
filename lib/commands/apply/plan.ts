import type { Run } from '../../apply/run';
import { hooksToDeleteIfFailed, transientHooks } from '../../helm/hooks/after-run';
import { hidingReleases } from '../../helm/records/hide';
import { inheritedRevisions } from '../../helm/records/history';
import { beforeUninstalling } from '../../helm/uninstall';
import { keyOf, parseKey } from '../../kubernetes/objects/identity';
import { runsToCompletion } from '../../kubernetes/objects/kinds';
import {
  earlyWavesOf,
  executableOn,
  type ExecutablePlan,
  keysOf,
  type Operation,
  type Prerequisite,
  writing,
} from '../../model/operation';
import type { ConversionOutage, Plan } from '../../model/plan';
import { isDeleteStep, isFullyKnown, isInventoryStep, type Step } from '../../model/step';
import { writeOutput } from '../../outputs/files/output';
import { sideFiles, sideFolder } from '../../outputs/files/side-files';
import type { Planned } from '../../render/flow';
import { terraformOutput } from '../../terraform/emit';
import { applyingStacks } from '../../terraform/run/operations';

/** The operations of a plan that the user has agreed to. It writes the run's files, and nothing to the cluster. */
export async function applying(agreed: Planned, run: Run): Promise<ExecutablePlan> {
  const { plan } = agreed;
  await writeFiles(plan, run);
  const operations = run.target === 'terraform' ? await throughTerraform(plan, run) : directly(plan);
  return takingOver(agreed, operations, await beforeUninstalling(agreed, run.api));
}

/**
 * Applies the addons that serve a conversion webhook, and waits until it answers. It deletes nothing. Terraform could
 * not even plan before that, so this writes directly with either target.
 */
export async function restoringConversion(
  agreed: Planned,
  { crds, addons }: ConversionOutage,
): Promise<ExecutablePlan> {
  const { plan } = agreed;
  const isNeeded = (step: Step): boolean =>
    (addons.includes(step.addon) || isInventoryStep(step)) && isFullyKnown(step) && !isDeleteStep(step);
  const executable = await takingOver(agreed, [
    ...earlyWavesOf(plan, isNeeded),
    { kind: 'write', keys: keysOf(plan.steps.filter(isNeeded)), wait: true },
    { kind: 'wait', until: 'converting', keys: crds.map(keyOf) },
  ]);
  return { ...executable, notes: { ...executable.notes, only: addons } };
}

/** Helm's releases are hidden before anything is written, and their revisions join ours. */
async function takingOver(
  agreed: Planned,
  operations: readonly Operation[],
  beforeDeleting?: readonly Prerequisite[],
): Promise<ExecutablePlan> {
  const { plan, source } = agreed;
  return {
    ...executableOn(agreed, [...hidingReleases(plan), ...operations], beforeDeleting),
    notes: { inherited: await inheritedRevisions(plan, source.list) },
  };
}

function directly(plan: Plan): Operation[] {
  const transient = transientHooks(plan);
  const pruned = [...keysOf(plan.steps.filter(isDeleteStep)), ...transient.flatMap(({ keys }) => keys)];
  const pruning: Operation[] = [
    { kind: 'plan-again', without: transient },
    { kind: 'prune', keys: pruned },
  ];
  return [
    ...earlyWavesOf(plan, () => true),
    { kind: 'write', keys: keysOf(plan.steps), wait: true, deleteIfFailed: hooksToDeleteIfFailed(plan) },
    { kind: 'record-answers' },
    ...(pruned.length > 0 ? pruning : []),
  ];
}

async function throughTerraform(plan: Plan, run: Run): Promise<Operation[]> {
  // A Job that has run may be gone again by then, and must not run twice.
  const isNewRun = ({ key, action }: Step): boolean => action === 'create' && runsToCompletion(parseKey(key).kind);
  return [
    ...(await applyingStacks(plan, run)),
    { kind: 'plan-again', without: [] },
    // Terraform does not see drift in computed fields, such as labels and a Secret's data.
    writing(plan.steps.filter((step) => !isNewRun(step))),
    { kind: 'prune', keys: keysOf(plan.steps.filter(isDeleteStep)) },
  ];
}

/** Before any write to the cluster, since this may be refused. */
async function writeFiles(plan: Plan, { target, outdir, terraform, lock }: Run): Promise<void> {
  const files = sideFiles(plan);
  if (target === 'yaml' && files.length === 0) return;
  // The question may have stood for long, and the output folder is shared too.
  await lock?.confirm();
  if (target === 'terraform') writeOutput(outdir, terraformOutput(plan, false, terraform));
  else writeOutput(outdir, { platform: plan.platform.name, files, folders: [sideFolder(plan)] });
}
