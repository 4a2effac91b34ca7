import type { ObjectKey } from '../kubernetes/objects/identity';
import { type Basis, writing } from '../model/operation';
import { isInventoryStep, isManagedStep } from '../model/step';
import { preconditionOn } from '../plan/write';
import { StepRunner, type Tools } from './steps';

export interface KeptInventory {
  readonly key: ObjectKey;
  readonly released: readonly ObjectKey[];
}

/** The inventory stays for as long as it lists something that was released, so that a later apply knows it again. */
export async function closeInventory({ desired, mode }: Basis, tools: Tools): Promise<KeptInventory | undefined> {
  const fresh = await tools.replanner.afresh(desired, mode);
  const { steps, inventory } = fresh.plan;
  const step = steps.filter(isManagedStep).find(isInventoryStep);
  if (!step?.live) return undefined;
  const released = Object.entries(inventory.objects)
    .filter(([, { flags }]) => flags.includes('released'))
    .map(([key]) => key);
  if (released.length === 0 && Object.keys(inventory.imported).length === 0 && steps.length === 1) {
    await tools.objects.perform({ kind: 'delete', target: step, precondition: preconditionOn(step.live, true) });
    return undefined;
  }
  await new StepRunner(fresh, tools).write(writing([step]));
  return { key: step.key, released };
}
