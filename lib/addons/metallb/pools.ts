import type { AddonContext, KubeObject } from '../../addon';
import type { AddressPool, MetalLbOptions } from './options';

export const ADDRESS_POOL = 'IPAddressPool.metallb.io';

/** @param namespace MetalLB's own: it reads pools from no other. */
export function declarePools(context: AddonContext<MetalLbOptions>, namespace: string): void {
  const { options, cluster } = context;
  context.add(options.addressPools.flatMap(objectsOf), { namespace });
  if (options.addressPools.length > 0 || cluster.list(ADDRESS_POOL, namespace).length > 0) return;
  context.warn(
    'no-address-pools',
    `MetalLB has no address pool in ${namespace}, and gives no Service an address until it has one.`,
    'Set addressPools, unless you declare IPAddressPools elsewhere.',
  );
}

function objectsOf({ name, addresses, autoAssign, avoidBuggyIPs, layer2, interfaces }: AddressPool): KubeObject[] {
  const common = { apiVersion: 'metallb.io/v1beta1', metadata: { name } };
  const pool = { ...common, kind: 'IPAddressPool', spec: { addresses, autoAssign, avoidBuggyIPs } };
  // An advertisement that names no pool would announce everyone else's too.
  const advertisement = { ...common, kind: 'L2Advertisement', spec: { ipAddressPools: [name], interfaces } };
  return layer2 ? [pool, advertisement] : [pool];
}
