import { unlessUnknown } from '../../cluster/snapshot/cluster';
import type { IfInstalled } from '../../model/if-installed';
import { type Equivalent, findClash, findEquivalent, type Software, type Surroundings } from './index';

export interface Recognition extends Equivalent {
  readonly action: 'block' | 'reuse' | 'warn';
}

/**
 * What to do about someone else's installation. Undefined if ours is simply installed.
 * @param isInstalled The platform has installed the addon. To reuse another would uninstall it.
 * @throws Unknown
 */
export function recognise(
  software: Software,
  policy: IfInstalled,
  isInstalled: boolean,
  cluster: Surroundings,
): Recognition | undefined {
  if (policy === 'reuse' && !isInstalled) {
    const found = findEquivalent(software, cluster);
    if (!found?.isPart) return found && { ...found, action: 'reuse' };
  }
  const roles = software.roles.filter(({ key }) => !isInstalled || !cluster.isListed(key));
  const find = (): Equivalent | undefined => findClash({ ...software, roles }, cluster);
  const clash = policy === 'install' ? unlessUnknown(find) : find();
  return clash && { ...clash, action: policy === 'install' ? 'warn' : 'block' };
}
