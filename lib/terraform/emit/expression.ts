import { isFields, isList, mapStrings } from '../../kubernetes/objects/object';
import { hasReference, splitReferences } from '../../kubernetes/objects/reference';

/** A template's brace, the start of a reference, or a byte order mark. */
const MAY_BE_SPECIAL = /[{<\uFEFF]/;

/** Turns what a user gave to `terraformRef` into an expression that is valid in the stack. */
export type ResolveReference = (expression: string) => string;

/** An expression in the place of a JSON string. */
export function evaluated(expression: string): string {
  return `\${${expression}}`;
}

/** A `count` that switches a resource on or off. */
export function countIf(expression: string): string {
  return evaluated(`${expression} ? 1 : 0`);
}

/** Text that Terraform takes as it is, in the place of a JSON string. */
export function escapeText(text: string): string {
  return text.includes('{') ? text.replace(/([$%])\{/g, '$1$1{') : text;
}

export function unescapeText(text: string): string {
  return text.replace(/([$%])\1\{/g, '$1{');
}

/** Text, or a list of texts, as a literal inside an expression. */
export function literal(value: string | readonly string[]): string {
  return escapeText(JSON.stringify(value));
}

/** A JSON value with its text escaped, keys included, and its references left to Terraform. */
export function toTerraformValue(value: unknown, resolve: ResolveReference): unknown {
  const convert = (text: string): string => {
    if (!hasReference(text)) return escapeText(text);
    return (
      splitReferences(text)
        // A "$" just before a reference would escape it.
        .map((part) =>
          'text' in part
            ? escapeText(part.text).replace(/\$+$/, (signs) => evaluated(`"${signs}"`))
            : evaluated(resolve(part.expression)),
        )
        .join('')
    );
  };
  // Terraform drops a byte order mark that opens a template.
  const convertWhole = (text: string): string =>
    text.startsWith('\uFEFF') ? `\${"\\uFEFF"}${convert(text.slice(1))}` : convert(text);
  return isPlain(value) ? value : mapStrings(value, convertWhole, convertWhole);
}

/** Most values hold nothing that Terraform reads, and need no copy. */
function isPlain(value: unknown): boolean {
  if (typeof value === 'string') return !MAY_BE_SPECIAL.test(value);
  if (isList(value)) return value.every(isPlain);
  if (isFields(value)) for (const key in value) if (MAY_BE_SPECIAL.test(key) || !isPlain(value[key])) return false;
  return true;
}
