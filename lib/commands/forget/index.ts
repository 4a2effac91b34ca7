import type { RunContext } from '../../apply/context';
import { type RunSettings, withLock } from '../../apply/run';
import { AddonPlatform, identityOf, type PlatformRoot } from '../../constructs/platform-root';
import { forget as carryOut, type Forgetting } from './procedure';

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
  const root = typeof platform === 'string' ? new AddonPlatform(platform) : platform;
  const config = typeof platform === 'string' ? undefined : platform;
  const confirm = (forgetting: Forgetting): Promise<void> => {
    context.show(forgetting);
    return context.confirm('Forget them?');
  };
  // Whatever the target, any stacks that are there must forget too.
  return withLock(root, 'forget', { ...settings, target: 'terraform' }, context, (run) =>
    carryOut(identityOf(root), { objects, addons: settings.addons ?? [], config, confirm }, run),
  );
}
