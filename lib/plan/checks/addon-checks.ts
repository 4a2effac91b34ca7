import type { Fields } from '../../kubernetes/objects/object';
import { error, type Problem, warning } from '../../model/problem';
import { findCapability } from '../capabilities';
import type { PlannedCluster } from '../planned-cluster';
import { advisory, type Check } from './check';

/** The checks that addons bring in their `knowledge`. */
export function addonChecks(plannedCluster: PlannedCluster): Check[] {
  const capability = (name: string): Fields | undefined =>
    plannedCluster.provided.get(name) ?? findCapability(name, plannedCluster)?.facts;
  return [...plannedCluster.knownAddons.values()]
    .flatMap(({ checks = [] }) => checks)
    .map((check) =>
      advisory(({ object }) => {
        const problems: Problem[] = [];
        check.run(object, {
          cluster: plannedCluster,
          capability,
          warn: (...details) => void problems.push(warning(...details)),
          block: (...details) => void problems.push(error(...details)),
        });
        return problems;
      }, check.question),
    );
}
