import type { PlanMode } from '../../model/plan';

export interface WriteContext {
  readonly platform: string;
  readonly consumer: PlanMode['consumer'];
}
