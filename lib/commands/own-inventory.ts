import { planAfresh } from '../apply/plan-afresh';
import type { Run } from '../apply/run';
import { mismatchOf, requireMatch } from '../cluster/inventory/identity';
import { identityOf, type PlatformRoot } from '../constructs/platform-root';
import type { Inventory } from '../model/inventory';
import { isError } from '../model/problem';

/** Whether a config lacks the inventory's id, and its plan shows that it is that platform's all the same. */
export async function passesWithoutId(root: PlatformRoot, stored: Inventory, run: Run): Promise<boolean> {
  if (mismatchOf(identityOf(root), stored)?.code !== 'missing-id') return false;
  const { plan } = await planAfresh(root, { ...run, addons: undefined });
  return !plan.problems.some((problem) => problem.code === 'missing-id' && isError(problem));
}

/** For a command that would otherwise make no plan of the config. */
export async function requireOwnInventory(root: PlatformRoot, stored: Inventory, run: Run): Promise<void> {
  if (!(await passesWithoutId(root, stored, run))) requireMatch(identityOf(root), stored);
}
