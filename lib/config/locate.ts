import type * as Yaml from 'yaml';
import type { FieldPath } from '../kubernetes/objects/object';

/** The faults of one file come together, and each must not parse it again. */
let parsed: { readonly text: string; readonly root: unknown } | undefined;

/** The offset in a YAML text of the key or item at a path, or of its nearest parent that is written there. */
export function locate(text: string, path: FieldPath): number {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- It is slow to load, and only errors need it.
  const { isMap, isNode, isScalar, isSeq, parseAllDocuments } = require('yaml') as typeof Yaml;
  if (parsed?.text !== text) {
    const roots = parseAllDocuments(text, { uniqueKeys: false }).map(({ contents }) => contents);
    parsed = { text, root: roots.find((root) => isMap(root) || isSeq(root)) };
  }
  let node = parsed.root;
  let deepest = node;
  for (const step of path) {
    if (isMap(node)) {
      const pair = node.items.find(({ key }) => isScalar(key) && String(key.value) === String(step));
      deepest = pair?.key ?? deepest;
      node = pair?.value;
    } else if (isSeq(node)) {
      node = node.items[Number(step)];
      deepest = node ?? deepest;
    }
  }
  return (isNode(deepest) ? deepest.range?.[0] : undefined) ?? 0;
}
