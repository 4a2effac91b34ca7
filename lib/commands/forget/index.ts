import type { RunContext } from '../../apply/context';
import { type RunSettings, withLock } from '../../apply/run';
import { identityOf, type PlatformRoot, platformWithoutConfig } from '../../constructs/platform-root';
import { carryOut } from '../carry-out';
import { forgetting } from './operations';
import { type Forgetting, planForget } from './plan';

export type { Forgetting };

/**
 * Shows what would be forgotten, asks, and stops managing it. Nothing is deleted.
 * @param platform Its name, where there is no config.
 * @param objects To forget beside the addons of the settings.
 * @returns What was forgotten, for people.
 */
export function forget(
  platform: PlatformRoot | string,
  objects: readonly string[],
  settings: RunSettings,
  context: RunContext<Forgetting>,
): Promise<string[]> {
  const root = typeof platform === 'string' ? platformWithoutConfig(platform) : platform;
  const config = typeof platform === 'string' ? undefined : platform;
  // Whatever the target, any stacks that are there must forget too.
  return withLock(root, 'forget', { ...settings, target: 'terraform' }, context, async (run) => {
    const planned = await planForget(identityOf(root), { objects, addons: settings.addons ?? [], config }, run);
    const { items, charts, notes } = planned;
    context.show({ items, charts });
    await context.confirm('Forget them?');
    await carryOut(await forgetting(planned), run);
    for (const note of notes) run.progress(note);
    return [...items];
  });
}
