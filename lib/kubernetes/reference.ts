import { randomUUID } from 'node:crypto';
import { BrownfieldError } from '../errors';

/** A value that only Terraform knows. It is a string, so that it fits typed props and template literals. */
export type TerraformReference = string & { readonly __brand: 'TerraformReference' };

export type TextPart = { readonly text: string } | { readonly expression: string };

// Random, so that no file can forge a reference; global, so that two copies of this package agree.
const globals = globalThis as Record<symbol, string | undefined>;
const DELIMITER: string = (globals[Symbol.for('brownfield.reference')] ??= `<terraform:${randomUUID()}>`);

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

export function hasReference(text: string): boolean {
  return text.includes(DELIMITER);
}

export function splitReferences(text: string): TextPart[] {
  return text
    .split(DELIMITER)
    .map((part, index) => (index % 2 === 0 ? { text: part } : { expression: Buffer.from(part, 'hex').toString() }));
}

/** The text with each reference as `${expression}`, for people and for digests. */
export function showReferences(text: string): string {
  if (!hasReference(text)) return text;
  return splitReferences(text)
    .map((part) => ('text' in part ? part.text : `\${${part.expression}}`))
    .join('');
}
