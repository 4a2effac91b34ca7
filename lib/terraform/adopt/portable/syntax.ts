import { isFields, isList } from '../../../kubernetes/objects/object';
import { evaluated } from '../../emit/expression';

type Rewrite = (code: string) => string;
type Scanned = readonly [text: string, end: number];

const TEMPLATE_TOKEN = /\$\$\{|%%\{|[$%]\{|\\[^]|[^]/y;
const CODE_TOKEN = /(?:#|\/\/).*|\/\*[^]*?\*\/|(<<-?([\w-]+)\r?\n)([^]*?)(^[ \t]*\2\r?$)|[^]/my;

function tokenAt(pattern: RegExp, text: string, index: number): readonly string[] {
  pattern.lastIndex = index;
  return pattern.exec(text) ?? [''];
}

/** From just after an opening brace to just after its closing one. Strings stay text, and comments are dropped. */
function scanCode(text: string, start: number, rewrite: Rewrite): Scanned {
  let [done, code, depth, index] = ['', '', 0, start];
  while (index < text.length) {
    const [token = '', opening, , body = '', closing] = tokenAt(CODE_TOKEN, text, index);
    index += token.length;
    if (token === '}' && depth === 0) break;
    if (token === '"') {
      const [inner, end] = scanTemplate(text, index, rewrite, true);
      [done, code, index] = [`${done}${rewrite(code)}"${inner}"`, '', end];
    } else if (opening) {
      [done, code] = [`${done}${rewrite(code)}${opening}${rewriteTemplate(body, rewrite)}${closing}`, ''];
    } else if (!/^(#|\/[/*])/.test(token)) {
      depth += Number(token === '{') - Number(token === '}');
      code += token;
    }
  }
  return [done + rewrite(code), index];
}

function scanTemplate(
  text: string,
  start: number,
  rewrite: Rewrite,
  isQuoted: boolean,
  quote: Rewrite = String,
): Scanned {
  let [done, index] = ['', start];
  while (index < text.length) {
    let [token = ''] = tokenAt(TEMPLATE_TOKEN, text, index);
    if (!isQuoted && token.startsWith('\\')) token = '\\';
    index += token.length;
    if (isQuoted && token === '"') break;
    if (token === '${' || token === '%{') {
      const [code, end] = scanCode(text, index, rewrite);
      [done, index] = [`${done}${token}${code}}`, end];
    } else done += quote(token);
  }
  return [done, index];
}

/** Rewrites the code in a string of Terraform JSON, and leaves its text alone. */
export function rewriteTemplate(template: string, rewrite: Rewrite): string {
  return scanTemplate(template, 0, rewrite, false)[0];
}

/** The same for an expression. */
export function rewriteExpression(expression: string, rewrite: Rewrite): string {
  return scanCode(expression, 0, rewrite)[0];
}

/** A value of Terraform JSON as an expression. */
export function expressionOf(value: unknown): string {
  if (isList(value)) return `[${value.map(expressionOf).join(', ')}]`;
  if (isFields(value)) {
    const fields = Object.entries(value).map(([key, field]) => `(${expressionOf(key)}) = ${expressionOf(field)}`);
    return `{${fields.join(', ').replace(/\(("[\w./-]*")\) = /g, '$1 = ')}}`;
  }
  if (typeof value !== 'string') return JSON.stringify(value ?? null);
  if (value.startsWith('${')) {
    const [code, end] = scanCode(value, 2, String);
    if (end === value.length) return grouped(code.replace(/^~|~$/g, ''));
  }
  const quote = (text: string): string => JSON.stringify(text).slice(1, -1);
  return `"${scanTemplate(value, 0, String, false, quote)[0]}"`;
}

/** An expression that can take the place of a reference. */
function grouped(code: string): string {
  if (/^[\w.[\]-]+$|^\w+\([^()]*\)$/.test(code)) return code;
  // A heredoc's last line must end.
  return code.includes('<<') ? `(${code}\n)` : `(${code})`;
}

/** An expression as a value of Terraform JSON. */
export function valueOf(expression: string): unknown {
  return expression === 'true' || (constantIn(expression) ?? evaluated(expression));
}

/** The text of a string that holds nothing else. */
export function constantIn(expression: string): string | undefined {
  return /^"([^"\\{]*)"$/.exec(expression)?.[1];
}

/** What the parser wraps, and Terraform JSON does not: a provider, a type or an address. */
export function bare(value: unknown): string {
  return typeof value === 'string' ? value.replace(/^\$\{([^]*)\}$/, '$1') : '';
}
