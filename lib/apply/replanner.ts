import { Inspector } from '../cluster/snapshot/inspector';
import type { ClusterSource } from '../cluster/snapshot/source';
import type { Desired } from '../model/desired';
import type { Basis } from '../model/operation';
import type { Plan, PlanMode } from '../model/plan';
import type { KnownAddons } from '../plan/capabilities/knowledge';
import { knowledgeIn } from '../render/addons/stored-knowledge';
import { checkDeletionsAgain, planDesired } from '../render/flow';
import type { Run } from './run';

export interface PlanningContext extends Pick<Run, 'api' | 'lock'> {
  /**
   * Their checks are part of planning again.
   * @default what the `Desired` holds of them
   */
  readonly knownAddons?: KnownAddons;
  /** What the plan was read from, if that is at hand. It saves discovering the cluster's kinds again. */
  readonly source?: ClusterSource;
}

/** Plans again during a run. It starts from what was rendered, and never renders. */
export class Replanner {
  private readonly context: PlanningContext;
  private source?: ClusterSource;

  constructor(context: PlanningContext) {
    this.context = context;
    this.source = context.source;
  }

  /** Against the cluster as it is now. */
  async afresh(desired: Desired, mode: PlanMode): Promise<Basis> {
    const planned = await planDesired(desired, new Inspector(this.context.api), mode, this.context.knownAddons);
    // A plan that saw another run's inventory would take that run's objects for undeclared.
    await this.context.lock?.confirm();
    this.source = planned.source;
    return planned;
  }

  /** The same plan, after reading again what depends on the objects that it deletes. */
  async checkDeletions(basis: Basis): Promise<Plan> {
    const source = (this.source ??= await this.discover());
    const knownAddons = this.context.knownAddons ?? knowledgeIn(basis.desired);
    return checkDeletionsAgain({ ...basis, source, knownAddons });
  }

  /** An inspector that has read the CRDs lists their resources without a conversion webhook. */
  private async discover(): Promise<ClusterSource> {
    const inspector = new Inspector(this.context.api);
    await inspector.cover([]);
    return inspector;
  }
}
