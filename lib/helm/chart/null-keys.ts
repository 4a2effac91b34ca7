import { at, type FieldPath, isFields, type KubeObject, withValueAt } from '../../kubernetes/objects/object';

/**
 * A key with no value is empty text after an install, and gone after Helm 3 has upgraded the release. Either stays.
 * @param verbatim The object as the chart printed it, with its nulls.
 */
export function withoutNullsThatAreGone(
  object: KubeObject,
  verbatim: unknown,
  live: KubeObject | undefined,
): KubeObject {
  if (!live) return object;
  const inData = ([first = '', ...rest]: FieldPath): FieldPath => [first === 'stringData' ? 'data' : first, ...rest];
  return nullsIn(verbatim)
    .filter((path) => at(live, ...inData(path)) === undefined)
    .flatMap((path) => [path, inData(path)])
    .reduce((rest, path) => (at(rest, ...path) === '' ? withValueAt(rest, path, undefined) : rest), object);
}

function nullsIn(value: unknown, path: FieldPath = []): FieldPath[] {
  if (value === null) return [path];
  return isFields(value) ? Object.entries(value).flatMap(([key, inner]) => nullsIn(inner, [...path, key])) : [];
}
