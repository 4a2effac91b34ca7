import type { Run } from '../../apply/run';
import { readInventory } from '../../cluster/inventory/format';
import { requireMatch } from '../../cluster/inventory/identity';
import { clusterOf } from '../../cluster/snapshot/cluster';
import { Inspector } from '../../cluster/snapshot/inspector';
import { identityOf, type PlatformRoot } from '../../constructs/platform-root';
import { givingToHelm } from '../../helm/eject/operations';
import { type Ejection, planEjection } from '../../helm/eject/plan';
import { keyOf } from '../../kubernetes/objects/identity';
import type { ExecutablePlan } from '../../model/operation';
import { forgetting } from '../forget/operations';
import { planForget } from '../forget/plan';
import { ConfigClaim } from '../own-inventory';

/** Checks that an addon can go to Helm, and works out how. It only reads. */
export async function planEject(root: PlatformRoot, addon: string, run: Run): Promise<Ejection> {
  const platform = identityOf(root);
  const inspector = new Inspector(run.api);
  const first = clusterOf(await inspector.cover([{ kind: 'ConfigMap', namespace: platform.inventoryNamespace }]));
  const stored = readInventory(first, platform);
  const claim = new ConfigClaim(root, stored, run);
  requireMatch(await claim.identity(), stored);
  return planEjection({ platform, addon, stored, inspector, planConfig: () => claim.plan() });
}

/** The inventory is written last, so that a run that is cut short can go on. */
export async function ejecting(
  ejection: Ejection,
  run: Run,
): Promise<{ executable: ExecutablePlan; notes: readonly string[] }> {
  const { platform, addon, unlisted, staying, leftovers } = ejection;
  const request = { objects: [], addons: unlisted.length > 0 ? [] : [addon], unlisted };
  // Whatever the target, any stacks that are there must forget too.
  const planned = await planForget(platform, request, { ...run, target: 'terraform' });
  const rest = await forgetting(planned, [...staying, ...leftovers].map(keyOf));
  const operations = [...(await givingToHelm(ejection, planned.inspector.list)), ...rest.operations];
  return { executable: { ...rest, operations }, notes: planned.notes };
}
