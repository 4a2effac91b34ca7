import type { TerraformRunner } from '../../apply/execute';
import type { Run } from '../../apply/run';
import type { StepRunner } from '../../apply/steps';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import { type TerraformApply, type TerraformOnResources, writing } from '../../model/operation';
import { isFullyKnown, isManagedStep, stageOfStep, type Step } from '../../model/step';
import { isSchemaless } from '../../plan/checks/terraform';
import { MANIFEST, manifestNames } from '../emit/address';
import { isPlannedIn, type Removal } from './plan';
import { type PlanReview, TerraformStack } from './stack';

/** Carries out the executor's Terraform operations, in the stacks of the output folder. */
export class StackRunner implements TerraformRunner {
  private readonly run: Run;
  private readonly platform: string;
  private readonly writtenFirst = new Set<ObjectKey>();

  private readonly review?: PlanReview;

  constructor(run: Run, platform: string, review?: PlanReview) {
    this.review = review;
    this.run = run;
    this.platform = platform;
  }

  async apply({ stack: id, switchedOff }: TerraformApply, direct: StepRunner): Promise<void> {
    const { plan } = direct.basis;
    const stack = new TerraformStack(this.run, this.platform, id);
    const steps = plan.steps.filter((step) => stageOfStep(step) === id.stage);
    const writeFirst = async (): Promise<boolean> => id.stage !== 'retained' && this.writeFirst(steps, direct);
    const options = {
      switchedOff,
      clusterId: plan.clusterId,
      isPlanned: isPlannedIn(plan),
      review: this.review,
      writeInstead: (removals: readonly Removal[]) => writeSchemaless(removals, direct),
    };
    const runTerraform = (): Promise<void> =>
      stack.apply(options).catch(async (cause: unknown) => {
        // A controller may also make its object while Terraform runs.
        if (!(await writeFirst())) throw cause;
        await runTerraform();
      });
    await writeFirst();
    await direct.writeThrough(`the ${id.stage} stack`, steps, runTerraform);
  }

  remove({ action, stack, addresses }: TerraformOnResources): Promise<void> {
    return new TerraformStack(this.run, this.platform, stack)[action](addresses);
  }

  /**
   * Terraform can neither take fields from another manager, nor create what a controller has made meanwhile. Written first,
   * these objects are as it expects them. Returns whether there were any.
   */
  private async writeFirst(steps: readonly Step[], direct: StepRunner): Promise<boolean> {
    const known = steps.filter(isManagedStep).filter((step) => isFullyKnown(step) && !this.writtenFirst.has(step.key));
    const made = await Promise.all(known.map((step) => direct.isMadeByController(step)));
    const first = known.filter(({ write }, index) => write.handover ?? made[index]);
    for (const { key } of first) this.writtenFirst.add(key);
    await direct.write(writing(first));
    return first.length > 0;
  }
}

/** Terraform replaces a custom resource without a schema to change or import it. Returns those that we wrote instead. */
async function writeSchemaless(removals: readonly Removal[], direct: StepRunner): Promise<Removal[]> {
  const steps = direct.basis.plan.steps
    .filter(isManagedStep)
    .filter((step) => step.live && isSchemaless(step.crd, step.apiVersion) && isFullyKnown(step));
  const isOf = ({ key }: Step, { type, name, action }: Removal): boolean =>
    type === MANIFEST && action === 'replace' && manifestNames(key).includes(name);
  const written = removals.filter((removal) => steps.some((step) => isOf(step, removal)));
  if (written.length < removals.length) return [];
  await direct.write(writing(steps.filter((step) => written.some((removal) => isOf(step, removal)))));
  return written;
}
