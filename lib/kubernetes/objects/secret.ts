import { kindOf } from './identity';
import { fieldsAt, filterEntries, isEmpty, type KubeObject, mapValues, omit, withValueAt } from './object';
import { hasReference } from './reference';

/**
 * Server-side apply does not track stringData, so a key that is dropped from it would stay in the Secret. A value that
 * only Terraform knows is left there, for Terraform to encode.
 */
export function withEncodedData(object: KubeObject): KubeObject {
  if (kindOf(object) !== 'Secret' || object.stringData === undefined) return object;
  const texts = mapValues(fieldsAt(object, 'stringData'), String);
  const unknown = filterEntries(texts, (_, text) => hasReference(text));
  const encoded = mapValues(omit(texts, Object.keys(unknown)), (text) => Buffer.from(text).toString('base64'));
  const secret = { ...object, data: { ...fieldsAt(object, 'data'), ...encoded } };
  return withValueAt(secret, ['stringData'], isEmpty(unknown) ? undefined : unknown);
}
