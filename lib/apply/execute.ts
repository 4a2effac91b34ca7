import type { ObjectKey } from '../kubernetes/objects/identity';
import type { ExecutablePlan, ObjectOperation, TerraformApply, TerraformOnResources } from '../model/operation';
import { closeInventory, type KeptInventory } from './close-inventory';
import { ObjectRunner } from './objects';
import { type PlanningContext, Replanner } from './replanner';
import type { Run } from './run';
import { secondPass } from './second-pass';
import { StepRunner, type Tools } from './steps';
import { Waits } from './wait/waiting';
import { Watches } from './wait/watches';

/** What a plan cannot hold, because it is not data. */
export interface ExecutionContext
  extends PlanningContext, Pick<Run, 'progress' | 'wait' | 'timeoutSeconds' | 'recorder'> {
  readonly terraformRunner?: TerraformRunner;
}

export interface TerraformRunner {
  /** @param steps For the writes that Terraform cannot make. */
  apply(operation: TerraformApply, steps: StepRunner): Promise<void>;
  remove(operation: TerraformOnResources): Promise<void>;
}

export interface Outcome {
  /** The Secrets that were detached from what was deleted. */
  readonly leftBehind: readonly ObjectKey[];
  /** An inventory that was to be closed, and still lists something. */
  readonly keptInventory?: KeptInventory;
}

/**
 * Stores a revision, and carries out a plan. All that brownfield writes to a cluster, but for the lock's Lease, starts here. Every operation
 * can be repeated, so a run that was cut short can be too.
 */
export async function execute(plan: ExecutablePlan, context: ExecutionContext): Promise<Outcome> {
  // The question may have stood for long.
  const confirming = context.lock?.confirm();
  const [finish] = await Promise.all([context.recorder?.begin(plan, confirming), confirming]);
  const watches = new Watches(context.api, plan.platform);
  try {
    const outcome = await performAll(plan, context, new Waits(context, watches));
    await finish?.('succeeded');
    return outcome;
  } catch (cause) {
    // A run that was stopped may write no more, and stays on record as unfinished.
    if (!context.lock?.signal.aborted) await finish?.('failed');
    throw cause;
  } finally {
    watches.close();
  }
}

async function performAll(plan: ExecutablePlan, context: ExecutionContext, waits: Waits): Promise<Outcome> {
  const objects = new ObjectRunner(plan, context, waits);
  const tools: Tools = { run: context, waits, objects, replanner: new Replanner(context), leftBehind: new Set() };
  let current = plan.basis && new StepRunner(plan.basis, tools);
  const steps = (): StepRunner => given(current, 'steps');
  let keptInventory: KeptInventory | undefined;
  const unordered: ObjectOperation[] = [];

  for (const operation of plan.operations) {
    if ('isUnordered' in operation && operation.isUnordered) {
      unordered.push(operation);
      continue;
    }
    await objects.performTogether(unordered.splice(0));
    switch (operation.kind) {
      case 'early':
        await steps().early(operation.keys);
        break;
      case 'write':
        await steps().write(operation);
        break;
      case 'prune':
        await steps().prune(operation.keys);
        break;
      case 'wait':
        await steps().waitFor(operation);
        break;
      case 'record-answers':
        await steps().recordAnswers();
        break;
      case 'plan-again':
        current = await secondPass(steps(), operation, tools);
        break;
      case 'close-inventory':
        keptInventory = await closeInventory(steps().basis, tools);
        break;
      case 'terraform': {
        const terraform = given(context.terraformRunner, 'a runner for Terraform');
        await (operation.action === 'apply' ? terraform.apply(operation, steps()) : terraform.remove(operation));
        break;
      }
      default:
        await objects.perform(operation);
    }
  }
  await objects.performTogether(unordered);
  return { leftBehind: [...tools.leftBehind], keptInventory };
}

function given<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Error(`The plan has operations that need ${what}.`);
  return value;
}
