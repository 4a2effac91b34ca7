import type { ClusterSource } from '../cluster/snapshot/source';
import type { PlatformRoot } from '../constructs/platform-root';
import type { PlanMode } from '../model/plan';
import type { FetchPinned } from '../sources/pinned';
import { type Planned, planPlatform } from './flow';

export function resolve(
  platform: PlatformRoot,
  source: ClusterSource,
  mode: PlanMode,
  fetch?: FetchPinned,
): Promise<Planned> {
  return planPlatform(platform, source, mode, { fetch });
}
