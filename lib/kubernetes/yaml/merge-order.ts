import { fieldsAt, isFields } from '../objects/object';

/** A key or a value of a map, as the parser met it. */
export interface Parsed {
  readonly value: unknown;
  readonly isMergeKey: boolean;
}

/**
 * In YAML a map's own keys win over those that `<<` brings. Helm's parser lets whichever comes later win.
 * @param map It is changed in place, before any alias refers to it.
 * @param children Its keys and values, in turn.
 */
export function mergeInOrder(map: unknown, children: readonly Parsed[]): void {
  if (!isFields(map) || !children.some(({ isMergeKey }) => isMergeKey)) return;
  const pairs = children.flatMap((key, index) => {
    const value = children[index + 1];
    return index % 2 === 0 && value ? { key, value: value.value } : [];
  });
  // In { a, b } the keys have no values, so the turns are lost.
  if (!pairs.every(({ key }) => key.isMergeKey || Object.hasOwn(map, String(key.value)))) return;
  for (const { key, value } of pairs) {
    const sources = key.isMergeKey ? [value].flat().reverse() : [{ [String(key.value)]: value }];
    for (const source of sources) Object.assign(map, fieldsAt(source));
  }
}
