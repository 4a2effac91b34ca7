import { type Cluster, unlessUnknown } from '../../cluster/snapshot/cluster';
import { distributionOf } from '../../cluster/snapshot/distribution';
import { hostPortClashes } from '../../cluster/snapshot/service-lb';
import { describeObject, kindOf } from '../../kubernetes/objects/identity';
import { at, fieldsAt, type KubeObject, listAt } from '../../kubernetes/objects/object';
import type { Problem } from '../../model/problem';
import { MANIFEST } from '../emit/address';
import type { Decided } from './decided';
import { firstBlock, kubectlManifestIn, writerOf } from './writers';

/** For the Services that a resource would create. */
export function portWarnings(address: string, services: readonly KubeObject[], cluster: Cluster): Problem[] {
  const state = { list: (kind: string): readonly KubeObject[] => cluster.list(kind) };
  return services.flatMap((service) =>
    (unlessUnknown(() => hostPortClashes(service, { ...state, distribution: distributionOf(cluster) })) ?? []).map(
      (problem) => ({ ...problem, message: `${address} (${describeObject(service)}): ${problem.message}.` }),
    ),
  );
}

export function withPortsChecked(decided: Decided, cluster: Cluster): Decided {
  const { instance, object, action } = decided;
  const { type } = instance.block;
  if (action !== 'create' || !object || kindOf(object) !== 'Service' || writerOf(type) === 'patch') return decided;
  const { manifest, metadata, spec } = instance.values;
  const block = firstBlock(spec);
  const ports = [block.port ?? []].flat();
  const typed = {
    metadata: firstBlock(metadata),
    spec: { type: block.type, loadBalancerClass: block.load_balancer_class, ports: listAt(ports) },
  };
  const declared =
    type === MANIFEST ? manifest : writerOf(type) === 'kubectl' ? kubectlManifestIn(instance.values) : typed;
  const labels = fieldsAt(declared, 'metadata', 'labels') as Record<string, string>;
  const service = { ...object, metadata: { ...object.metadata, labels }, spec: at(declared, 'spec') };
  return { ...decided, problems: [...decided.problems, ...portWarnings(instance.address, [service], cluster)] };
}
