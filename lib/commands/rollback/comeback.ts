import { fieldSetsIn } from '../../cluster/owners/managed-fields';
import { kindOf } from '../../kubernetes/objects/identity';
import { controllerFilledPaths } from '../../kubernetes/objects/normalize';
import { at, type Fields, fieldsAt, type KubeObject, listAt, pick, withValueAt } from '../../kubernetes/objects/object';
import type { Comeback } from '../../model/declaration';

/** What a declaration lacks of the object that a later run deleted. */
export function comebackOf(declared: KubeObject, deleted: KubeObject): Comeback | undefined {
  if (kindOf(declared) === 'Service') return { specs: specsWithAddresses(fieldsAt(declared, 'spec'), deleted) };
  // The install hook that gave a webhook its certificate authority does not run again.
  const paths = controllerFilledPaths(declared).filter((path) => path.at(-1) === 'caBundle' && !at(declared, ...path));
  const holder =
    paths.length > 0 && fieldSetsIn(deleted).find(({ fields }) => JSON.stringify(fields).includes('caBundle'));
  if (!holder) return undefined;
  const filled = paths.reduce((one, path) => withValueAt(one, path, at(deleted, ...path)), declared);
  return { filledIn: { manager: holder.manager, patch: pick(filled, ['spec', 'webhooks']) } };
}

/** Firewalls and load balancers outside the cluster name node ports, so those are worth keeping even without the address. */
function specsWithAddresses(spec: Fields, deleted: KubeObject): Fields[] {
  const former = fieldsAt(deleted, 'spec');
  if ((spec.type ?? 'ClusterIP') !== former.type || former.type === 'ExternalName') return [];
  const ports = listAt(spec, 'ports').map((port) => {
    const isSame = (other: unknown): boolean =>
      at(other, 'port') === at(port, 'port') && at(other, 'protocol') === (at(port, 'protocol') ?? 'TCP');
    return { ...pick(fieldsAt(listAt(former, 'ports').find(isSame)), ['nodePort']), ...fieldsAt(port) };
  });
  const withPorts = { ...pick(former, ['healthCheckNodePort']), ...spec, ports };
  const withAddress =
    spec.clusterIP === undefined ? [{ ...pick(former, ['clusterIP', 'clusterIPs']), ...withPorts }] : [];
  return [...withAddress, ...(former.type === 'ClusterIP' ? [] : [withPorts])];
}
