import { randomBytes } from 'node:crypto';
import { mapStrings } from '../../kubernetes/objects/object';
import { type BrownfieldError, throwTogether } from '../../support/errors';
import { formerInputMask, secretInputMask } from '../text/known';

// A secret input is a value from { $env }, { $file }, a private file or a sops-encrypted one. Each platform has its own.

/** A copy with a mask in the place of each secret input, fit to be hashed. */
export function withoutSecretInputs<Value>(value: Value): Value {
  const mask = secretInputMask();
  return mask ? (mapStrings(value, mask) as Value) : value;
}

/** What release 0.1 hashed in its place. Only for comparing with a digest that is stored already. */
export function asFormerlyHashed<Value>(value: Value): Value {
  const mask = formerInputMask();
  return mask ? (mapStrings(value, mask) as Value) : value;
}

/** Whether a text, or any text within a value, is or contains a secret input. */
export function holdsSecretInput(value: unknown): boolean {
  const mask = secretInputMask();
  let holds = false;
  if (mask) mapStrings(value, (text) => (holds ||= mask(text) !== text));
  return holds;
}

// Global, so that two copies of this package agree.
const MISSING: unique symbol = Symbol.for('brownfield.missingInputs.v1');
type Missing = Map<string, BrownfieldError>;
const missing: Missing = ((globalThis as { [MISSING]?: Missing })[MISSING] ??= new Map<string, BrownfieldError>());

/** Text that stands for an input that could not be read. Only what comes to need the value reports the error. */
export function standInFor(error: BrownfieldError): string {
  const standIn = `missing-input-${randomBytes(8).toString('hex')}`;
  missing.set(standIn, error);
  return standIn;
}

export function missingInputsIn(value: unknown): BrownfieldError[] {
  const errors: BrownfieldError[] = [];
  const errorsIn = (text: string): BrownfieldError[] =>
    (text.match(/missing-input-[0-9a-f]{16}/g) ?? []).flatMap((standIn) => missing.get(standIn) ?? []);
  if (missing.size > 0) mapStrings(value, (text) => errors.push(...errorsIn(text)));
  return errors;
}

export function refuseMissingInputs(value: unknown): void {
  throwTogether(missingInputsIn(value));
}
