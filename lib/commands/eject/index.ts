import type { RunContext } from '../../apply/context';
import { type RunSettings, withLock } from '../../apply/run';
import type { PlatformRoot } from '../../constructs/platform-root';
import type { Ejection } from '../../helm/eject/plan';
import { carryOut } from '../carry-out';
import { ejecting, planEject } from './plan';

export type { Ejection };

/** Shows what giving an addon to Helm would do, asks, and does it. */
export function eject(
  platform: PlatformRoot,
  addon: string,
  settings: RunSettings,
  context: RunContext<Ejection>,
): Promise<Ejection> {
  return withLock(platform, 'eject', settings, context, async (run) => {
    const ejection = await planEject(platform, addon, run);
    context.show(ejection);
    await context.confirm(`Give ${addon} to Helm in context ${run.api.target.context}?`);
    const { executable, notes } = await ejecting(ejection, run);
    await carryOut(executable, run);
    for (const note of notes) run.progress(note);
    return ejection;
  });
}
