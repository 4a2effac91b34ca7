import { fieldsAt, type KubeObject, mapValues, sameJson, withValueAt } from '../../kubernetes/objects/object';
import { mismatches } from '../../plan/diff/compare';

/** The Secret as the server would store it. */
export function withEncodedValues(secret: KubeObject): KubeObject {
  const encoded = mapValues(fieldsAt(secret, 'stringData'), (text) => Buffer.from(String(text)).toString('base64'));
  return withValueAt({ ...secret, data: { ...fieldsAt(secret, 'data'), ...encoded } }, ['stringData'], undefined);
}

/** @param live With its values, which stay in memory. */
export function isSameSecret(declared: KubeObject, live: KubeObject): boolean {
  return sameJson(fieldsAt(declared, 'data'), fieldsAt(live, 'data')) && mismatches(declared, live).length === 0;
}
