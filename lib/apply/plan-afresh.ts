import { Inspector } from '../cluster/snapshot/inspector';
import type { PlatformRoot } from '../constructs/platform-root';
import { appliedAs, overruling, type PlanMode } from '../model/plan';
import { resolve, type ResolvedTree } from '../render/resolve';
import type { Run } from './run';

/** Nothing is ever applied or deleted on the word of a saved snapshot. */
export async function planAfresh(
  platform: PlatformRoot,
  run: Run,
  consumer?: PlanMode['consumer'],
): Promise<ResolvedTree> {
  const mode = overruling(appliedAs(run.target, run.addons), run);
  const resolved = await resolve(platform, new Inspector(run.api), {
    ...mode,
    consumer: consumer ?? mode.consumer,
  });
  // A plan that saw another run's inventory would take that run's objects for undeclared.
  await run.lock?.confirm();
  return resolved;
}
