import { type Fields, filterEntries } from '../../kubernetes/objects/object';
import { unionOf } from '../../kubernetes/schemas/field-set';
import type { ObjectView } from '../../kubernetes/views/common';
import { asMap, items } from '../../kubernetes/views/tolerant';
import type { Transfer } from '../../model/operation';

/** An object's metadata once it has its new owner. Nothing outside `metadata` changes, so nothing restarts. */
export function transferred({ apiVersion, metadata }: ObjectView, { labels, annotations, from, to }: Transfer): Fields {
  const entries = items(metadata.managedFields);
  const moving = entries.filter(
    (entry) =>
      !entry.subresource &&
      from.some(({ manager, operation }) => manager === entry.manager && operation === entry.operation),
  );
  const fieldsV1 = unionOf(moving.map((entry) => asMap(entry.fieldsV1)));
  return {
    labels: filterEntries({ ...metadata.labels, ...labels }, (_, value) => value !== null),
    annotations: filterEntries({ ...metadata.annotations, ...annotations }, (_, value) => value !== null),
    managedFields: [
      ...entries.filter((entry) => !moving.includes(entry)),
      ...(moving.length > 0 ? [{ ...to, apiVersion, fieldsType: 'FieldsV1', fieldsV1 }] : []),
    ],
  };
}
