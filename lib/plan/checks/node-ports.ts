import { describeObject, keyOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Service } from '../../kubernetes/views/network';
import { asList, items } from '../../kubernetes/views/tolerant';
import { error, type Problem } from '../../model/problem';
import type { LiveObject } from '../../model/snapshot';
import { groupBy, unique } from '../../support/collections';
import type { PlannedCluster } from '../planned-cluster';
import type { Check } from './check';

/** Something that only one Service of a cluster can have. A node port is taken for all protocols at once. */
interface Allocation {
  readonly code: 'node-port-taken' | 'cluster-ip-taken';
  readonly what: 'node port' | 'cluster IP';
  /** Such as "node port 30080". */
  readonly name: string;
}

/** Pruning comes after every write, and Services are written side by side, so what is held now counts as taken. */
export const nodePortsAreFree: Check = ({ kind, step, plannedCluster }) => {
  if (kind !== 'Service') return [];
  const wanted = allocationsOf(step.write.body).filter((one) => !has(step.live, one));
  return wanted.flatMap((allocation) => {
    const otherThatHasIt = <Holder extends KubeObject>(
      when: string,
      list: () => readonly Holder[],
    ): Holder | undefined =>
      plannedCluster
        .remember(`allocations ${when}`, () => byAllocation(list()))
        .get(allocation.name)
        ?.find(({ service }) => keyOf(service) !== step.key)?.service;
    const holder = otherThatHasIt('now', () => plannedCluster.cluster.list(kind));
    if (holder) return [heldBy(holder, allocation, plannedCluster)];
    const rival = otherThatHasIt('afterwards', () => plannedCluster.list(kind));
    if (!rival) return [];
    const { code, what, name } = allocation;
    return [error(code, `${name} is also declared for ${describeObject(rival)}`, `Give one of them another ${what}.`)];
  });
};

function heldBy(holder: LiveObject, allocation: Allocation, plannedCluster: PlannedCluster): Problem {
  const { code, what, name } = allocation;
  const held = `${name} is held by ${describeObject(holder)}`;
  const afterwards = plannedCluster.get(keyOf(holder));
  if (holder.metadata.deletionTimestamp)
    return error(code, `${held}, which is still being deleted`, `Wait until it is gone, or choose another ${what}.`);
  if (!afterwards) {
    return error(
      code,
      `${held}, which is deleted only after everything else is written`,
      `Keep the old name, or choose another ${what}. Or apply once with neither Service declared, and then add the new one; it is unreachable in between.`,
    );
  }
  if (plannedCluster.isManaged(keyOf(holder)) && code === 'node-port-taken' && !has(afterwards, allocation)) {
    return error(
      code,
      `${held}, and cannot move between Services in one run`,
      'First give the Service that holds it a free node port, and apply. Then move the port, and apply again.',
    );
  }
  const owner = plannedCluster.ownership.isOurs(holder) ? undefined : plannedCluster.ownership.ownerOf(holder);
  return error(code, `${held}${owner ? ` of ${owner.name}` : ''}`, `Choose another ${what}, or free this one first.`);
}

function allocationsOf(service: Service | undefined): Allocation[] {
  const spec = service?.spec;
  const ports = [...items(spec?.ports).map(({ nodePort }) => nodePort), spec?.healthCheckNodePort].filter(
    (port): port is number => typeof port === 'number' && port > 0,
  );
  const addresses = [spec?.clusterIP, ...asList(spec?.clusterIPs)].filter(
    (address): address is string => typeof address === 'string' && !['', 'None'].includes(address),
  );
  return [
    ...unique(ports).map((port): Allocation => ({
      code: 'node-port-taken',
      what: 'node port',
      name: `node port ${port}`,
    })),
    ...unique(addresses).map((ip): Allocation => ({
      code: 'cluster-ip-taken',
      what: 'cluster IP',
      name: `cluster IP ${ip}`,
    })),
  ];
}

function has(service: Service | undefined, { name }: Allocation): boolean {
  return allocationsOf(service).some((one) => one.name === name);
}

function byAllocation<Holder extends KubeObject>(services: readonly Holder[]): Map<string, { service: Holder }[]> {
  return groupBy(
    services.flatMap((service) => allocationsOf(service).map(({ name }) => ({ name, service }))),
    ({ name }) => name,
  );
}
