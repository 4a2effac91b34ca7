import { existsSync, readFileSync, statSync } from 'node:fs';
import { isMap, isNode, isScalar, isSeq, type Node, parseDocument } from 'yaml';
import { type FieldPath, type Fields, fieldsAt, listAt, sameJson, withValueAt } from '../../kubernetes/objects/object';
import { parseYaml } from '../../kubernetes/yaml/read';
import { toYaml, toYamlSafeJson } from '../../kubernetes/yaml/write';
import { unique } from '../../support/collections';

const BYTE_ORDER_MARK = '\uFEFF';

/**
 * A config's text with one more addon. Text is only inserted, so comments and layout stay.
 * Undefined if the result would not mean exactly that, as when the list is an alias.
 * @param parent What has the list: the config itself, or one of its clusters.
 */
export function withEntry(text: string, entry: Fields, parent: FieldPath = []): string | undefined {
  const before = fieldsAt(valueOf(text));
  const expected = withValueAt(before, [...parent, 'addons'], [...listAt(before, ...parent, 'addons'), entry]);
  return unique([asBlock(text, parent), text])
    .map((start) => inserted(start, entry, parent))
    .find((edited) => edited !== undefined && sameJson(valueOf(edited), expected));
}

/** A cluster that is written on one line, in braces, has no room for addons. */
function asBlock(text: string, cluster: FieldPath): string {
  const node = cluster.length > 0 ? parseDocument(text).getIn(cluster, true) : undefined;
  if (!isMap(node) || !node.flow) return text;
  const [start, end] = [startOf(node), endOf(node)];
  if (/[#&*\n]/.test(text.slice(start, end))) return text;
  const lineBreak = lineBreakIn(text) + ' '.repeat(columnOf(text, start));
  const pairs = node.items.map(({ key, value }) => text.slice(startOf(key as Node), endOf((value ?? key) as Node)));
  return text.slice(0, start) + pairs.join(lineBreak) + text.slice(end);
}

/** A config's text with an id after its name, or as it is if that would change anything else. */
export function withId(text: string, id: string): string {
  const root = parseDocument(text).contents;
  const name = isMap(root) ? root.get('name', true) : undefined;
  if (!isMap(root) || !isNode(name)) return text;
  const line = `${toYaml({ id }).trim()} # permanent: it tells this platform from another of its name\n`;
  const edited = root.flow
    ? `${text.slice(0, endOf(name))}, "id": "${id}"${text.slice(endOf(name))}`
    : withLines(text, endOf(name), line, columnOf(text, startOf(root)));
  return sameJson(valueOf(edited), { ...fieldsAt(valueOf(text)), id }) ? edited : text;
}

/** An edited config, to be written with the byte order mark and the privacy that its file has. */
export function asSaved(path: string, text: string): { path: string; content: string; holdsSecrets: boolean } {
  if (!existsSync(path)) return { path, content: text, holdsSecrets: false };
  const mark = readFileSync(path, 'utf8').startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
  return { path, content: mark + text, holdsSecrets: (statSync(path).mode & 0o077) === 0 };
}

export function valueOf(text: string): unknown {
  try {
    return parseYaml(text, 'the config', 'config')[0]?.value;
  } catch {
    return undefined;
  }
}

function inserted(text: string, entry: Fields, parent: FieldPath): string | undefined {
  const root = parseDocument(text).getIn(parent, true);
  if (!isMap(root)) return undefined;
  const pair = root.items.find(({ key }) => isScalar(key) && key.value === 'addons');
  const list = pair?.value;
  const json = toYamlSafeJson(entry);
  const splice = (start: number, end: number, middle: string): string =>
    text.slice(0, start) + middle + text.slice(end);

  if (!pair) {
    if (root.flow) return splice(startOf(root) + 1, startOf(root) + 1, `"addons": [${json}], `);
    return withLines(text, endOf(root), toYaml({ addons: [entry] }), columnOf(text, startOf(root)));
  }
  if (!isNode(list)) return undefined;
  const last = isSeq(list) ? list.items.at(-1) : undefined;
  if (isSeq(list) && isNode(last)) {
    if (list.flow) return splice(endOf(last), endOf(last), `, ${json}`);
    return withLines(text, endOf(last), toYaml([entry]), columnOf(text, startOf(list)));
  }
  const [start, end] = [startOf(list), endOf(list)];
  if (isSeq(list) && (root.flow || text.slice(start, end).includes('#'))) return splice(start + 1, start + 1, json);
  if (root.flow) return splice(start, end, `[${json}]`);
  // What stands for "none", such as [] or null, makes way for a list.
  const from = start === end ? start : text.slice(0, start).replace(/ +$/, '').length;
  return withLines(splice(from, end, ''), from, toYaml([entry]), columnOf(text, startOf(pair.key as Node)) + 2);
}

/** Puts lines below the one on which something ends. */
export function withLines(text: string, end: number, lines: string, indent: number): string {
  const lineBreak = lineBreakIn(text);
  const found = text.indexOf('\n', end - 1);
  const [head, tail] = found < 0 ? [text + lineBreak, ''] : [text.slice(0, found + 1), text.slice(found + 1)];
  return head + lines.replace(/^(?=.)/gm, ' '.repeat(indent)).replaceAll('\n', lineBreak) + tail;
}

export const lineBreakIn = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');
export const startOf = (node: Node): number => node.range?.[0] ?? 0;
export const endOf = (node: Node): number => node.range?.[1] ?? 0;
export const columnOf = (text: string, offset: number): number => offset - text.lastIndexOf('\n', offset - 1) - 1;
