import { isFields, isList } from '../objects/object';

// YAML libraries either corrupt text that kubectl reads differently (0o755, a leading tab, a key "<<"),
// or quote everything. This writer leaves text bare only where no YAML dialect can take it for anything else.

const BARE = /^(?:[A-Za-z/]|--[A-Za-z])(?:[\w./=@-]|:(?=[\w/])| (?=\w))*$/;
const KEYWORD = /^(?:y|n|yes|no|on|off|true|false|null)$/i;
const FITS_BLOCK = /^[!-~][ -~\n]*$/;
const UNSAFE_IN_QUOTES = /[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g;
const LONGEST_SIMPLE_KEY = 200;

/** One YAML document that kubectl, Helm, Flux and Ansible all read back as exactly this JSON value. */
export function toYaml(value: unknown): string {
  return `${(blockOf(value, '') ?? inline(value)).trimStart()}\n`;
}

/** A non-empty list or map as indented lines, each preceded by a line break. */
function blockOf(value: unknown, indent: string): string | undefined {
  const deeper = `${indent}  `;
  let lines = '';
  if (isList(value)) {
    for (const item of value) {
      lines += `\n${indent}- ${blockOf(item, deeper)?.slice(deeper.length + 1) ?? scalarOf(item, deeper)}`;
    }
  } else if (isFields(value)) {
    for (const [key, item] of Object.entries(value)) {
      if (item === undefined) continue;
      const name = key.length > LONGEST_SIMPLE_KEY ? `? ${inline(key)}\n${indent}` : inline(key);
      lines += `\n${indent}${name}:${blockOf(item, deeper) ?? ` ${scalarOf(item, deeper)}`}`;
    }
  }
  return lines || undefined;
}

function scalarOf(value: unknown, indent: string): string {
  if (typeof value !== 'string' || !value.includes('\n')) return inline(value);
  if (!FITS_BLOCK.test(value) || / \n| $|\n\n$/.test(value)) return inline(value);
  const lines = value.replace(/\n$/, '').split('\n');
  return `|${value.endsWith('\n') ? '' : '-'}${lines.map((line) => (line ? `\n${indent}${line}` : '\n')).join('')}`;
}

function inline(value: unknown): string {
  if (typeof value !== 'string') return JSON.stringify(value ?? null);
  if (BARE.test(value) && !KEYWORD.test(value)) return value;
  return toYamlSafeJson(value);
}

/** JSON that a YAML parser reads as the same value. The API server reads an apply patch as YAML. */
export function toYamlSafeJson(value: unknown): string {
  return JSON.stringify(value).replace(
    UNSAFE_IN_QUOTES,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
