export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

const MOST_REMEMBERED = 100_000;

/** For a pure function of text that is asked the same many times. Callers share its results, and must not change them. */
export function memoized<Result>(compute: (text: string) => Result): (text: string) => Result {
  const known = new Map<string, Result>();
  // The same text mostly comes several times in a row.
  let lastText: string | undefined;
  let lastResult: Result;
  return (text) => {
    if (text === lastText) return lastResult;
    let result = known.get(text);
    if (result === undefined) {
      if (known.size >= MOST_REMEMBERED) known.clear();
      known.set(text, (result = compute(text)));
    }
    lastText = text;
    return (lastResult = result);
  };
}

/** A map as plain JSON. Where a key may be any word, such as "constructor", read it with `lookUp`. */
export interface Table<Value> {
  readonly [key: string]: Value;
}

export function lookUp<Value>(table: Table<Value> | undefined, key: string): Value | undefined {
  return table && Object.hasOwn(table, key) ? table[key] : undefined;
}
