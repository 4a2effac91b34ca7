import { load } from 'js-yaml';
import { at, type FieldPath, isList } from '../kubernetes/object';
import { SCALARS } from '../kubernetes/yaml-scalars';

interface Node {
  readonly offset: number;
  readonly children: Node[];
  value?: unknown;
}

/** The offset in a YAML text of the key or item at a path, or of its nearest parent that is written there. */
export function locate(text: string, path: FieldPath): number {
  let node = unwrap(outline(text));
  let { offset } = node;
  for (const step of path) {
    const { value, children } = node;
    // A map's children alternate between keys and values.
    const index = isList(value)
      ? Number(step)
      : children.findIndex((child, position) => position % 2 === 0 && String(child.value) === String(step));
    const [named, inner] = isList(value) ? [children[index], children[index]] : [children[index], children[index + 1]];
    if (!named) break;
    offset = named.offset;
    if (!inner || inner.value !== at(value, step)) break;
    node = unwrap(inner);
  }
  return offset + (/^(?:\s|#.*)*/.exec(text.slice(offset))?.[0].length ?? 0);
}

function outline(text: string): Node {
  const root: Node = { offset: 0, children: [] };
  const open = [root];
  try {
    load(text, {
      schema: SCALARS.config,
      listener: (event, state) => {
        if (event === 'open') {
          const node = { offset: state.position, children: [] };
          open.at(-1)?.children.push(node);
          open.push(node);
        } else {
          const node = open.pop();
          if (node) node.value = state.result;
        }
      },
    });
  } catch {
    // The text was parsed before. Only empty documents around the content end up here, after it was outlined.
  }
  return root.children.find(({ value }) => value !== null) ?? root;
}

/** The parser first tries a node as the key of a map, which leaves it wrapped in a copy of itself. */
function unwrap(node: Node): Node {
  const [only, ...others] = node.children;
  return only && others.length === 0 && only.value === node.value ? unwrap(only) : node;
}
