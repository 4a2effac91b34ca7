import { type FieldPath, type Fields, isFields, isList, setField, textAt } from '../kubernetes/objects/object';
import { showReferences } from '../kubernetes/objects/reference';
import { commandOf, isSecret, type Naming, namingOfChild, shownLines } from '../secrets/classifier';
import { withoutSecretInputs } from '../secrets/inputs/stand-ins';
import { withoutChecksums } from '../secrets/text/hashes';
import { secretInputMask } from '../secrets/text/known';
import { redactText } from '../secrets/text/mask';
import { MASK } from '../secrets/text/shapes';
import type { Line } from '../secrets/text/text-lines';
import { memoized } from '../support/collections';

// What differences, new objects and a review's fingerprints may hold of a value.

/** The lines of a value, without secret inputs, other secrets and checksums. */
export function publicLines(text: string, naming: Naming, name: string): Line[] {
  const actual = showReferences(text);
  // Inputs go first: another mask over a part of one would hide the rest of it from the search.
  const rest = actual.includes('\n') ? withoutSecretInputs(actual) : actual;
  const lines = shownLines(rest, naming);
  const originals = lines.length === 1 ? [actual] : actual.split('\n');
  return lines.map((line, row) => ({
    actual: (originals.length === lines.length ? originals[row] : undefined) ?? line.actual,
    shown: withoutChecksums(line.shown, lines.length === 1 ? name : ''),
  }));
}

/** Whether a text is a script or a file with each of its secret inputs inside one line, so that the others can be shown. */
export function hasInputsWithinLines(value: unknown): value is string {
  const mask = secretInputMask();
  if (!mask || typeof value !== 'string' || !value.trim().includes('\n')) return false;
  const lines = value.split('\n').map(mask);
  // An indented input is known only by its longer lines.
  return lines.join('\n') === mask(value) && !lines.some((line) => line.trim() === MASK);
}

/** The name that a value goes by: its key, or the name of the variable whose value it is. */
export function nameOfChild(parent: unknown, step: string | number): string {
  return step === 'value' ? (textAt(parent, 'name') ?? step) : String(step);
}

export interface MaskRules {
  /** What stands for a text or a number. */
  readonly scalar: (value: string | number, naming: Naming, name: string, path: FieldPath) => unknown;
  /** What stands for a CRD's schema. */
  readonly schema: (schema: unknown) => unknown;
  /** Whether keys are put in order. */
  readonly isSorted?: boolean;
}

/** What copies values by these rules. It remembers keys, so make one for each plan. */
export function masking({ scalar, schema, isSorted }: MaskRules): (value: unknown, naming: Naming) => unknown {
  const redacted = memoized(redactText);
  // A map of tokens may have them as its keys.
  const isToken = memoized((key) => isSecret(key, 'free'));
  const path: (string | number)[] = [];

  const copy = (value: unknown, naming: Naming, name: string, command?: readonly unknown[]): unknown => {
    if (typeof value === 'string' || typeof value === 'number') return scalar(value, naming, name, path);
    if (isList(value)) return value.map((_, index) => copyChild(value, index, naming, command));
    if (!isFields(value)) return value;
    const fields = {};
    let tokens = 0;
    for (const key of isSorted ? Object.keys(value).sort() : Object.keys(value)) {
      if (value[key] === undefined) continue;
      const shown = naming !== 'fixed' && isToken(key) ? `${MASK} (${++tokens})` : redacted(key);
      setField(fields, shown, key === 'openAPIV3Schema' ? schema(value[key]) : copyChild(value, key, naming));
    }
    return fields;
  };
  const copyChild = (parent: object, step: string | number, naming: Naming, command?: readonly unknown[]): unknown => {
    path.push(step);
    const given = step === 'args' ? commandOf(parent) : undefined;
    const result = copy(
      (parent as Fields)[step],
      namingOfChild(parent, step, naming, command),
      nameOfChild(parent, step),
      given,
    );
    path.pop();
    return result;
  };
  return (value, naming) => copy(value, naming, '');
}
