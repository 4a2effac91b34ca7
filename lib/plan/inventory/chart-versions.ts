import type { Inventory } from '../../model/inventory';
import { isChange, type Step } from '../../model/step';
import { lookUp } from '../../support/collections';
import type { Facts } from '../input';

/** Many charts put their version on none of their objects. It is recorded only by a run that changes something anyway. */
export function chartVersionsAfter(
  steps: readonly Step[],
  { desired, stored, mode }: Facts,
): Inventory['chartVersions'] {
  if (!steps.some(isChange)) return stored.chartVersions;
  const versions = desired.addons.flatMap(({ outcome: { name }, sources }) => {
    const [chart, ...others] = sources.filter((source) => source.type === 'chart');
    const declared = others.length === 0 ? chart?.version : undefined;
    const version = mode.addons?.includes(name) === false ? lookUp(stored.chartVersions, name) : declared;
    return version === undefined ? [] : [[name, version] as const];
  });
  return versions.length > 0 ? Object.fromEntries(versions) : undefined;
}
