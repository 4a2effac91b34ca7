import type { Span } from './spans';
import type * as TokenRules from './token-rules';

/** The rest find URLs and private keys, as `shapes.ts` does for all that is printed, or read files and comments. */
const OTHER_RULES = /-(?:basicauth|database-connection-string|privatekey|gcp|filter-comments)$/;
/** A vendor's prefix, and then a long run with a digit or a capital. Without one, the rules are not even loaded. */
const MAYBE_TOKEN =
  /(?<![\w.-])(?:[a-z]{2,6}[_-]|[A-Z]{2}[A-Z.])(?:[\w-]{0,40}(?:[A-Z\d][A-Za-z\d]{15}|[a-z\d]{32})|\d{6,}-)/;

/** What a rule needs of secretlint's engine, which is asynchronous where planning is not. */
interface Rule {
  readonly meta: { readonly id: string };
  create(context: unknown, options: object): { file(source: { readonly content: string }): void };
}

/** Where a text has a token in the format of a known service, however little it looks like one. */
export function tokensIn(text: string): Span[] {
  if (!MAYBE_TOKEN.test(text)) return [];
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- import() would make the planner asynchronous
  const rules = (require('#token-rules') as typeof TokenRules).rules as unknown as readonly Rule[];
  const spans: Span[] = [];
  const context = {
    createTranslator: () => () => '',
    report: ({ range: [start, end] }: { readonly range: readonly [number, number] }) => spans.push({ start, end }),
  };
  for (const rule of rules)
    if (!OTHER_RULES.test(rule.meta.id)) rule.create(context, { enableIDScanRule: true }).file({ content: text });
  // The rule for AWS also goes by names, for which it gives the wrong place, and takes an account's number for secret.
  return spans.filter(({ start, end }) => !/^["']?(?:aws)?_?(?:secret|account)/i.test(text.slice(start, end)));
}
