import { isOfRelease } from '../../cluster/owners/inheritance';
import type { AddonContext, ClusterFacts } from '../../constructs/contract';
import { describeObject } from '../../kubernetes/objects/identity';
import { CONTROLLERS } from '../../kubernetes/objects/kinds';
import { at, textAt } from '../../kubernetes/objects/object';
import { isScaledToZero, type Provision } from '../../plan/capabilities/provision';

/**
 * The live release that the options name is reused even if nothing runs, since a second copy would collide with it.
 * @param isDoubtful The addon has looked for a running installation, and found none.
 */
export function findRelease(
  cluster: ClusterFacts,
  name: string,
  namespace: string,
  isDoubtful: boolean,
): Provision | undefined {
  if (!cluster.hasHelmRelease(name, namespace)) return undefined;
  const workloads = CONTROLLERS.flatMap((kind) => cluster.list(kind, namespace)).filter((workload) =>
    isOfRelease(workload, { name, namespace }),
  );
  const paused = workloads.find(isScaledToZero);
  const doubt = paused ? `${describeObject(paused)} is scaled to zero` : `no running ${name} was found`;
  const isStopped = paused !== undefined && workloads.every(isScaledToZero);
  return {
    provider: `The release ${namespace}/${name}`,
    evidence: (isDoubtful ? paused : undefined) ?? workloads[0],
    facts: { namespace },
    releaseOnRecord: { name, namespace },
    doubt: isDoubtful || isStopped ? doubt : undefined,
  };
}

/** The options that the user set, and that only an installation of our own would obey. */
export function ignoredOptions<Options extends object>(
  { options, givenOptions }: AddonContext<Options>,
  { evidence, facts }: Provision,
  valuesFor: (options: Options) => unknown,
): string[] {
  const forChart = new Set<string | symbol>(['version']);
  valuesFor(
    new Proxy(options, {
      get(target, option): unknown {
        forChart.add(option);
        return Reflect.get(target, option);
      },
    }),
  );
  return givenOptions.filter((option) => {
    const value = at(options, option);
    if (option === 'namespace') return value !== (evidence?.metadata.namespace ?? textAt(facts, 'namespace'));
    if (option === 'values' || option === 'valueFiles') return Object.keys(Object(value) as object).length > 0;
    return forChart.has(option);
  });
}
