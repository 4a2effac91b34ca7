import { hasAddress, hostPortClashes, hostPortsOf } from '../../cluster/snapshot/service-lb';
import type { Check } from './check';

/** Some distributions give a LoadBalancer Service its ports on the nodes themselves. */
export const hostPortsAreFree: Check = ({ object, kind, step, plannedCluster }) => {
  if (kind !== 'Service') return [];
  const { live } = step;
  const held = live && hasAddress(live) ? hostPortsOf(live) : [];
  return hostPortsOf(object).every((port) => held.includes(port)) ? [] : hostPortClashes(object, plannedCluster);
};
