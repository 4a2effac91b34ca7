import { type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { podSpecPath } from '../../kubernetes/objects/kinds';
import { CLAIM } from '../../kubernetes/objects/uses';

/** Their objects are settings and nothing else, so one can be made again from its manifest. */
const SETTINGS =
  /^(?:(?:Cluster)?RoleBinding\.rbac\.authorization|\w+Class\.\w+|CSIDriver\.storage)\.k8s\.io$|^ResourceQuota$/;

/**
 * What to do about a field that cannot change, without losing data.
 * @param fields As `ignore` takes them. Empty if the server did not say which.
 */
export function immutableRemedy(key: ObjectKey, fields: readonly string[]): string {
  const { kind, namespace, name } = parseKey(key);
  const object = [kind.split('.')[0], namespace, name].filter(Boolean).join('/');
  const ignore =
    fields.length > 0
      ? `set objects: { "${object}": { ignore: [${fields.map((field) => JSON.stringify(field)).join(', ')}] } }`
      : 'list the field under "ignore" for that object';
  const keep = `Declare the live value, or ${ignore}.`;
  const orphan = `kubectl delete ${namespace ? `-n ${namespace} ` : ''}${kind}/${name} --cascade=orphan`;
  if (kind === 'StatefulSet.apps')
    return `${keep} Or run "${orphan}", which leaves its pods and claims as they are, and apply again.`;
  if (SETTINGS.test(kind)) return `${keep} Or run "${orphan}", and apply again at once.`;
  if (kind === CLAIM || kind === 'PersistentVolume')
    return `${keep} Or declare a second one under a new name, and copy the data to it. The old one stays.`;
  const overlap = podSpecPath(kind) ? ' Its pods are replaced then.' : '';
  return `${keep} Or give the object a new name: the old one is removed only if nothing is lost with it.${overlap}`;
}
