import { randomUUID } from 'node:crypto';
import { BrownfieldError } from '../../support/errors';

/** A value that only Terraform knows. It is a string, so that it fits typed props and template literals. */
export type TerraformReference = string & { readonly __brand: 'TerraformReference' };

export type TextPart = { readonly text: string } | { readonly expression: string };

// Random, so that no file can forge a reference; global, so that two copies of this package agree.
const globals = globalThis as Record<symbol, string | undefined>;
const DELIMITER: string = (globals[Symbol.for('brownfield.reference')] ??= `<terraform:${randomUUID()}>`);
const BARE = 'token';

/**
 * Refers to something in Terraform: an expression (`aws_iam_role.app.arn`) or a cdktf attribute (`role.arn`).
 * The planner treats it as unknown, Terraform output leaves it unescaped, and YAML output refuses it.
 */
export function terraformRef(expression: string): TerraformReference {
  if (expression.trim() === '' || hasReference(expression)) {
    throw new BrownfieldError(
      'A Terraform reference must be one expression, with no other reference inside it.',
      'Write it as in a .tf file, for example aws_iam_role.app.arn.',
    );
  }
  return `${DELIMITER}${Buffer.from(expression).toString('hex')}${DELIMITER}` as TerraformReference;
}

/** Stands for a cdktf token that the user did not wrap, and so did not vouch for where Helm might change it. */
export function bareReference(token: string): string {
  return `${DELIMITER}${BARE}${Buffer.from(token).toString('hex')}${DELIMITER}`;
}

export function hasBareReference(text: string): boolean {
  return hasReference(text) && text.split(DELIMITER).some((part, index) => index % 2 === 1 && part.startsWith(BARE));
}

/** Whether the text is one reference and nothing else, so that it may stand for a value of any type. */
export function isReference(value: unknown): boolean {
  if (typeof value !== 'string') return false;
  const parts = value.split(DELIMITER);
  return parts.length === 3 && parts[0] === '' && parts[2] === '';
}

/** A quick test for `mark` within base64, at each of the three offsets that it can have there. */
export function mayHoldInBase64(mark: string): (text: string) => boolean {
  const forms = [0, 1, 2].map((start) => {
    const rest = mark.slice(start);
    return Buffer.from(rest.slice(0, rest.length - (rest.length % 3))).toString('base64');
  });
  return (text) => forms.some((form) => text.includes(form));
}

/** Such a reference is lost: Terraform would never see it. */
export const hasEncodedReference: (text: string) => boolean = mayHoldInBase64(DELIMITER);

export function hasReference(text: string): boolean {
  return text.includes(DELIMITER);
}

export function splitReferences(text: string): TextPart[] {
  return text
    .split(DELIMITER)
    .map((part, index) =>
      index % 2 === 0 ? { text: part } : { expression: Buffer.from(part.replace(BARE, ''), 'hex').toString() },
    );
}

/** JSON for another process to read. Its delimiter will be another, so ours goes along. */
export function stringifyWithReferences(value: object): string {
  const text = JSON.stringify(value);
  return hasReference(text) ? JSON.stringify({ ...value, referenceDelimiter: DELIMITER }) : text;
}

export function parseWithReferences(text: string): unknown {
  const value = JSON.parse(text) as { readonly referenceDelimiter?: string };
  return value.referenceDelimiter ? JSON.parse(text.replaceAll(value.referenceDelimiter, DELIMITER)) : value;
}

/** The text with each reference as `${expression}`, for people and for digests. */
export function showReferences(text: string): string {
  if (!hasReference(text)) return text;
  return splitReferences(text)
    .map((part) => ('text' in part ? part.text : `\${${part.expression}}`))
    .join('');
}
