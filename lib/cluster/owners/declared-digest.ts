import { digestOf } from '../../kubernetes/objects/digest';
import { kindOf } from '../../kubernetes/objects/identity';
import { at, type FieldPath, fieldsAt, type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import { asFormerlyHashed, withoutSecretInputs } from '../../secrets/inputs/stand-ins';

/** Only where there are no secret inputs: platforms may share an object, and differ in those. */
const digests = new WeakMap<KubeObject, string>();

/** The fingerprint of a declaration that its object carries in the cluster. */
export function declaredDigest(object: KubeObject): string {
  const whole = withoutSecretValues(object);
  const masked = withoutSecretInputs(whole);
  if (masked !== whole) return digestOf(masked);
  const digest = digests.get(object) ?? digestOf(whole);
  digests.set(object, digest);
  return digest;
}

/** Whether it is the fingerprint that release 0.1 gave this declaration. The next write replaces it. */
export function isFormerDigest(digest: string, object: KubeObject): boolean {
  return digest === digestOf(asFormerlyHashed(withoutSecretValues(object)));
}

/** Of a Secret, only the names of its keys: a hash of a weak password gives it away. */
function withoutSecretValues(object: KubeObject): KubeObject {
  const keys = (field: string): string[] => Object.keys(fieldsAt(object, field));
  return kindOf(object) === 'Secret' ? { ...object, data: keys('data'), stringData: keys('stringData') } : object;
}

/** The same for a saved snapshot, which must not hold a hash of the values at these paths either. */
export function digestWithout(object: KubeObject, paths: readonly FieldPath[]): string {
  return declaredDigest(
    paths.reduce((rest, path) => (at(rest, ...path) === undefined ? rest : withValueAt(rest, path, '')), object),
  );
}
