import { deliveringTool } from '../../cluster/owners/owners';
import { describeKey, keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { declarationsOf } from '../../model/desired';
import { mismatches } from '../../plan/diff/compare';
import { listPaths } from '../../plan/diff/difference';
import type { PlannedPlatform } from '../../render/flow';
import { BrownfieldError, throwTogether } from '../../support/errors';
import type { PlatformChart } from './platform-chart';

/** What `kubectl apply --prune --applyset` marks its objects with. */
const APPLY_SET_LABEL = 'applyset.kubernetes.io/part-of';

/**
 * The objects of managed charts that the plan does not write, and that a tool which prunes has applied. It may well
 * have them from the chart's own file, so they stay there as they are declared.
 */
export function stillDelivered(
  platform: PlatformChart,
  { cluster, sources, desired }: PlannedPlatform,
  written: ReadonlySet<ObjectKey>,
): Map<ObjectKey, KubeObject> {
  const managed = new Set(platform.managed.flatMap(({ node }) => node.findAll()));
  const unwritten = sources.filter(({ construct, key }) => managed.has(construct) && !written.has(key));
  const declared = new Map(
    unwritten.length > 0 ? declarationsOf(desired).map(({ object }) => [keyOf(object), object]) : [],
  );
  const kept = new Map<ObjectKey, KubeObject>();
  const faults: BrownfieldError[] = [];
  for (const { key, rendered } of unwritten) {
    const { kind, name, namespace } = parseKey(key);
    const live = cluster.get(kind, name, namespace);
    const tool = live && (deliveringTool(live)?.name ?? (live.metadata.labels?.[APPLY_SET_LABEL] && 'kubectl --prune'));
    if (!live || !tool) continue;
    const differences = mismatches(declared.get(key) ?? rendered, live);
    if (differences.length === 0) kept.set(key, rendered);
    else
      faults.push(
        new BrownfieldError(
          `${describeKey(key)} is delivered by ${tool}, and is not seen to match the chart in ${listPaths(differences)}. In the chart's file it would be overwritten, and left out it may be pruned.`,
          `If it is delivered from this app's output, set objects: { "${key}": { onExisting: 'adopt' } }. If not, take it out of the chart.`,
        ),
      );
  }
  throwTogether(faults);
  return kept;
}
