/** Where a credential stands in a text. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Text in quotes, which may be escaped themselves. */
export const QUOTED = /\\"[^\n]*?\\"|"(?:\\.|[^"\\\n])*"|'(?:\\.|''|[^'\\\n])*'|'[^'\n]*'/;
/** `$word` in lower case could as well be a password. */
const VARIABLE = /^\\?(?:\$[A-Z_][A-Z\d_]*$|\$[{(]|\{\{|`)/;

export function unquoted(value: string): string {
  return value.replace(/^\\?["']|\\?["']?[,;]?$/g, '');
}

/** Whether the value is filled in later, or there is none. */
export function isFilledIn(value: string): boolean {
  return unquoted(value).trim() === '' || VARIABLE.test(unquoted(value));
}

/** The text keeps its lines. Spans that overlap become one mask. */
export function withoutSpans(text: string, spans: readonly Span[], mask: string): string {
  let [masked, position] = ['', 0];
  for (const { start, end } of spans.toSorted((left, right) => left.start - right.start)) {
    if (end <= position) continue;
    const hidden = text.slice(Math.max(start, position), end);
    masked += text.slice(position, start) + hidden.replace(/\S.*/g, mask);
    position = end;
  }
  return masked + text.slice(position);
}
