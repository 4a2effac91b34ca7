import { Inspector } from '../cluster/snapshot/inspector';
import { isPlatform, type PlatformRoot } from '../constructs/platform-root';
import type { Desired } from '../model/desired';
import { appliedAs, overruling } from '../model/plan';
import { planDesired, type Planned, type PlannedPlatform, planPlatform } from '../render/flow';
import type { RenderOptions } from '../render/render';
import type { Run } from './run';

/**
 * Nothing is ever applied or deleted on the word of a saved snapshot.
 * @param source One that this run has only just begun to read from.
 */
export function planAfresh(
  platform: PlatformRoot,
  run: Run,
  source?: Inspector,
  options?: RenderOptions,
): Promise<PlannedPlatform>;
export function planAfresh(desired: Desired, run: Run, source?: Inspector): Promise<Planned>;
export async function planAfresh(
  subject: PlatformRoot | Desired,
  run: Run,
  source: Inspector = new Inspector(run.api),
  options?: RenderOptions,
): Promise<Planned> {
  const mode = overruling(appliedAs(run.target, run.addons), run);
  const planned = await (isPlatform(subject)
    ? planPlatform(subject, source, mode, options)
    : planDesired(subject, source, mode));
  // A plan that saw another run's inventory would take that run's objects for undeclared.
  await run.lock?.confirm();
  return planned;
}
