import type { Run } from '../../apply/run';
import { type Inventory, inventoryName, type PlatformIdentity } from '../../model/inventory';
import { BrownfieldError } from '../../support/errors';
import { TerraformStack } from './stack';

/**
 * For a run that gives objects up. Terraform's state must lose them too, or its next apply deletes whatever has their
 * names by then.
 * @param hasBackend The run can write the stacks of a remote state by itself.
 */
export function requireState(
  { name, inventoryNamespace }: PlatformIdentity,
  { inTerraform }: Inventory,
  run: Run,
  hasBackend: boolean = false,
): void {
  const usesTerraform = run.target === 'terraform';
  if (!inTerraform || (usesTerraform && (hasBackend || TerraformStack.written(run, name).length > 0))) return;
  const why = usesTerraform ? `${run.outdir} has none of its stacks` : 'this run would not reach its state';
  const way = usesTerraform
    ? 'Run the command where the stacks and their state are, or name that folder with --output. In a fresh clone, synthesize first.'
    : 'Pass --target terraform.';
  throw new BrownfieldError(
    `Terraform has applied platform ${name}, and ${why}. Terraform would go on listing these objects, and could delete them or their namesakes. Nothing was changed.`,
    `${way}\nIf that state is gone for good, run: kubectl patch configmap ${inventoryName(name)} --namespace ${inventoryNamespace} --type merge --patch '{"data":{"inTerraform":null}}'`,
  );
}
