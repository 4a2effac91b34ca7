import type { ApiObject } from 'cdk8s';
import type { Stage } from '../../kubernetes/objects/kinds';
import type { PlanReport } from '../../plan/report';
import type { ClusterOptions } from '../../render/on-cluster';

// Apart from mount.ts, whose types name cdktf: a cdktn app does not have that.

export interface MountOptions<TerraformStack> extends ClusterOptions {
  /**
   * Read no cluster now, and let Terraform decide while it plans.
   * @default false
   */
  readonly portable?: boolean;
  /** Called for each of the three stacks, to add providers and a backend. */
  readonly configure?: (stack: TerraformStack, stage: Stage) => void;
}

export interface Mounted<TerraformStack, TerraformResource = unknown> {
  readonly plan: PlanReport;
  readonly stacks: Readonly<Record<Stage, TerraformStack>>;
  /**
   * The `kubernetes_manifest` of an object that the platform manages.
   * @param object Its construct, or `Kind/name` or `Kind/namespace/name`.
   * @throws BrownfieldError if the object is reused, or not declared.
   */
  readonly resourceOf: (object: ApiObject | string) => TerraformResource;
}
