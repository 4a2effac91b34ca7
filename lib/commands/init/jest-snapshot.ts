import { isFields, isList } from '../../kubernetes/objects/object';

/** The file that jest would write for one test whose snapshot is JSON data. */
export function snapshotFile(title: string, value: unknown): string {
  const escaped = serialize(value, '').replace(/`|\\|\$\{/g, '\\$&');
  return `// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[\`${title} 1\`] = \`\n${escaped}\n\`;\n`;
}

function serialize(value: unknown, indent: string): string {
  const inner = `${indent}  `;
  const block = (items: readonly string[]): string =>
    items.length === 0 ? '' : `\n${items.map((item) => `${inner}${item},\n`).join('')}${indent}`;
  if (isList(value)) return `[${block(value.map((item) => serialize(item, inner)))}]`;
  if (!isFields(value)) return typeof value === 'string' ? `"${value}"` : String(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${block(keys.sort().map((key) => `"${key}": ${serialize(value[key], inner)}`))}}`;
}
