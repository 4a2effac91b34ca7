import { planAfresh } from '../apply/plan-afresh';
import type { Run } from '../apply/run';
import { isVacant, mismatchOf } from '../cluster/inventory/identity';
import { identityOf, type PlatformRoot } from '../constructs/platform-root';
import { allAddonsUnder } from '../constructs/tree';
import { type Inventory, isManaged, type PlatformIdentity } from '../model/inventory';
import { isError, type Problem } from '../model/problem';
import { unrelatedConfig } from '../plan/identity/unrelated';
import { factsIn } from '../plan/input';
import { nameOf } from '../render/addons/order';
import { homeOf } from '../render/config-home';
import type { PlannedPlatform } from '../render/flow';
import { BrownfieldError } from '../support/errors';

/**
 * Whether an inventory is a config's own, for the commands that do not apply the config. The planner's rules decide, so
 * where ids do not settle it, the config is planned: at most once.
 */
export class ConfigClaim {
  private readonly root: PlatformRoot;
  private readonly stored: Inventory;
  private readonly run: Run;
  private planning?: Promise<PlannedPlatform>;

  constructor(root: PlatformRoot, stored: Inventory, run: Run) {
    this.root = root;
    this.stored = stored;
    this.run = run;
  }

  /** Of the whole config. */
  plan(): Promise<PlannedPlatform> {
    return (this.planning ??= planAfresh(this.root, { ...this.run, addons: undefined }));
  }

  /** The config's own, with the inventory's id if it lacks that and is that platform's all the same. */
  async identity(): Promise<PlatformIdentity> {
    const identity = identityOf(this.root);
    if (mismatchOf(identity, this.stored)?.code !== 'missing-id') return identity;
    const { problems } = (await this.plan()).plan;
    const isRefused = problems.some((problem) => problem.code === 'missing-id' && isError(problem));
    return isRefused ? identity : { ...identity, id: this.stored.id };
  }

  /** Whether what the config declares shows that the inventory is another team's. */
  async whyUnrelated(): Promise<Problem | undefined> {
    const { root, stored } = this;
    const names = new Set(allAddonsUnder(root).map(nameOf));
    const isPlainlyOurs =
      Boolean(stored.id) && Object.values(stored.objects).every((entry) => !isManaged(entry) || names.has(entry.addon));
    if (this.run.allowMassDelete || isPlainlyOurs || isVacant(stored)) return undefined;
    try {
      const [facts, platform] = [factsIn(await this.plan()), await this.identity()];
      return unrelatedConfig({ ...facts, platform, stored, home: homeOf(root.directory) });
    } catch (cause) {
      // A config that no longer renders, perhaps because a chart is gone, must not keep its platform from being destroyed.
      if (BrownfieldError.is(cause)) return undefined;
      throw cause;
    }
  }
}
