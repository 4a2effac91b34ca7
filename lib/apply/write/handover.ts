import { fieldSetsIn } from '../../cluster/owners/managed-fields';
import { type Fields, fieldsAt, isEmpty, type KubeObject, listAt } from '../../kubernetes/objects/object';
import { unionOf, withoutFields } from '../../kubernetes/schemas/field-set';
import type { Handover } from '../../model/step';

/** The object's managedFields once the fields have moved to our manager. Entries of subresources stay as they are. */
export function handedOver(object: KubeObject, { fields, from, dissolved = [] }: Handover, manager: string): Fields[] {
  const entries = listAt(object, 'metadata', 'managedFields').map((entry) => fieldsAt(entry));
  const ours = entries.find((entry) => entry.manager === manager && entry.operation === 'Apply' && !entry.subresource);
  const others = entries
    .filter((entry) => entry !== ours && !(dissolved.includes(String(entry.manager)) && !entry.subresource))
    .map((entry) =>
      from.includes(String(entry.manager)) && !entry.subresource
        ? { ...entry, fieldsV1: withoutFields(fieldsAt(entry, 'fieldsV1'), fields) }
        : entry,
    )
    .filter((entry) => !isEmpty(fieldsAt(entry, 'fieldsV1')));
  const fresh = { manager, operation: 'Apply', apiVersion: object.apiVersion, fieldsType: 'FieldsV1' };
  return [...others, { ...fresh, ...ours, fieldsV1: unionOf([fieldsAt(ours, 'fieldsV1'), fields]) }];
}

/** The server ignores managedFields that it finds malformed, and answers 200 all the same. */
export function isHandedOver(reply: KubeObject, { fields }: Handover, manager: string): boolean {
  const ours = fieldSetsIn(reply).find((set) => set.manager === manager && set.applied);
  return ours !== undefined && isEmpty(withoutFields(fields, ours.fields));
}
