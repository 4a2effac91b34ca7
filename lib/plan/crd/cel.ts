import { at } from '../../kubernetes/objects/object';

/** Undefined if it cannot be told. */
type Truth = boolean | undefined;

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;
/** Raw and triple-quoted strings, comments and optional fields, which would mislead the search for operators. */
const UNREAD_SYNTAX = /\b[rR][bB]?["']|"""|'''|\/\/|[.[{]\?/;

/**
 * Whether a CEL rule is true by the presence of fields alone, as `!has(self.tls) || ...` is without `tls`. Most rules
 * on a whole `spec` have such a guard, and would otherwise be unproven for every resource.
 */
export function holdsByPresence(rule: string, self: unknown): boolean {
  return !UNREAD_SYNTAX.test(rule) && truthOf(rule.replace(STRING, '""'), self) === true;
}

function truthOf(expression: string, self: unknown): Truth {
  const text = expression.trim();
  const outline = withoutBracketed(text);
  const part = (start: number, end?: number): Truth => truthOf(text.slice(start, end), self);

  const [question, colon] = [outline.indexOf('?'), outline.indexOf(':')];
  if (question >= 0) {
    const condition = part(0, question);
    if (condition === undefined) return undefined;
    return condition ? part(question + 1, colon) : part(colon + 1);
  }
  // In CEL one side decides these, even if the other is an error.
  for (const operator of ['||', '&&']) {
    const index = outline.indexOf(operator);
    if (index < 0) continue;
    const decisive = operator === '||';
    const sides = [part(0, index), part(index + 2)];
    if (sides.includes(decisive)) return decisive;
    return sides.includes(undefined) ? undefined : !decisive;
  }
  if (/^\( *\)$/.test(outline)) return part(1, -1);
  if (/^! *(has)?\( *\)$/.test(outline)) {
    const inner = part(1);
    return inner === undefined ? undefined : !inner;
  }
  if (text === 'true' || text === 'false') return text === 'true';
  return presenceOf(text, self);
}

function presenceOf(text: string, self: unknown): Truth {
  // A name with underscores may be an escaped one.
  const path = /^has\(self((?:\.[A-Za-z][A-Za-z0-9]*)+)\)$/.exec(text)?.[1]?.split('.').slice(1);
  // Asking within a missing parent is an error, not false.
  if (!path || (at(self, ...path.slice(0, -1)) ?? null) === null) return undefined;
  const value = at(self, ...path);
  return value === null ? undefined : value !== undefined;
}

/** The text with spaces in place of all that is within brackets. */
function withoutBracketed(text: string): string {
  let depth = 0;
  return text.replace(/[^]/g, (character) => {
    if (')]}'.includes(character)) depth--;
    const shown = depth > 0 ? ' ' : character;
    if ('([{'.includes(character)) depth++;
    return shown;
  });
}
