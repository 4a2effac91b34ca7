import { isMap, isNode, isScalar, type Node, type Pair, parseDocument, type YAMLMap } from 'yaml';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isFields,
  sameJson,
  withValueAt,
} from '../../kubernetes/objects/object';
import { toYaml, toYamlSafeJson } from '../../kubernetes/yaml/write';
import { unique } from '../../support/collections';
import { columnOf, endOf, lineBreakIn, startOf, valueOf, withLines } from './config-text';

/**
 * A config's text with other keys or options in one addon's entry. Only those that differ are rewritten, so comments and
 * layout stay. Undefined if the result would not mean exactly that.
 */
export function withEntryChanged(text: string, place: FieldPath, entry: Fields): string | undefined {
  const before = fieldsAt(valueOf(text), ...place);
  const keysAt = (...path: FieldPath): FieldPath[] =>
    unique([before, entry].flatMap((one) => Object.keys(fieldsAt(one, ...path)))).map((key) => [...path, key]);
  const keys = isFields(before.with) ? [...keysAt('with'), ...keysAt().filter(([key]) => key !== 'with')] : keysAt();
  const changed = keys.filter((path) => !sameJson(at(before, ...path), at(entry, ...path)));
  let [edited, expected] = [text, valueOf(text)];
  for (const path of changed) {
    const map = parseDocument(edited).getIn([...place, ...path.slice(0, -1)], true);
    if (!isMap(map)) return undefined;
    edited = withKey(edited, map, String(path.at(-1)), at(entry, ...path));
    expected = withValueAt(expected, [...place, ...path], at(entry, ...path));
  }
  return sameJson(valueOf(edited), expected) ? edited : undefined;
}

/** @param value Undefined removes the key. */
function withKey(text: string, map: YAMLMap, name: string, value: unknown): string {
  const pair = map.items.find(({ key }) => isScalar(key) && key.value === name);
  const splice = (start: number, end: number, middle: string): string =>
    text.slice(0, start) + middle + text.slice(end);
  const endOfPair = ({ key, value: node }: Pair): number =>
    text.slice(0, endOf(isNode(node) ? node : (key as Node))).trimEnd().length;
  const column = columnOf(text, startOf(map));
  if (!pair) {
    const end = Math.max(...map.items.map(endOfPair));
    return map.flow
      ? splice(end, end, `, "${name}": ${toYamlSafeJson(value)}`)
      : withLines(text, end, toYaml({ [name]: value }), column);
  }
  const [start, end] = [startOf(pair.key as Node), endOfPair(pair)];
  if (value === undefined) {
    // With what parts it from the key before, or else from the next.
    const [previous, next] = [-1, 1].map((step) => map.items[map.items.indexOf(pair) + step]);
    if (!previous) return splice(start, next ? startOf(next.key as Node) : end, '');
    return splice(map.flow ? endOfPair(previous) : text.slice(0, start).trimEnd().length, end, '');
  }
  if (map.flow) return splice(start, end, `"${name}": ${toYamlSafeJson(value)}`);
  const lines = toYaml({ [name]: value }).trimEnd();
  return splice(start, end, lines.replaceAll('\n', lineBreakIn(text) + ' '.repeat(column)));
}
