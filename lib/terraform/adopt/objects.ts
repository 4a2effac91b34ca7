import type { Fields, KubeObject } from '../../kubernetes/objects/object';
import { MANIFEST } from '../emit/address';
import type { Instance } from './model';
import { typedObjectOf } from './typed-object';
import { kubectlManifestIn, targetOf, writerOf } from './writers';

/** The object with nothing but its kind and name; undefined if those are not known before an apply. */
export function bareObjectOf({ block, values, isComputed }: Instance): KubeObject | undefined {
  return isComputed ? undefined : objectNamedBy(block.type, values);
}

/** The same for a resource's arguments, or its attributes in a state. */
export function objectNamedBy(type: string, values: Fields): KubeObject | undefined {
  const { apiVersion, kind, name, namespace } = targetOf(type, values) ?? {};
  if (!apiVersion || !kind || !name) return undefined;
  return { apiVersion, kind, metadata: namespace ? { name, namespace } : { name } };
}

/** What the resource declares. It is only compared with `live`, and never written. */
export function declaredObjectOf({ block, values }: Instance, bare: KubeObject, live: KubeObject): unknown {
  if (block.type === MANIFEST) return values.manifest;
  if (writerOf(block.type) === 'kubectl') return kubectlManifestIn(values);
  return typedObjectOf(block.type, values, bare, live);
}
