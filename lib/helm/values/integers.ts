import { at, type FieldPath, type Fields, fieldsAt } from '../../kubernetes/objects/object';
import { filledPaths, keyAt } from '../../secrets/inputs/value-keys';

// To a chart, a number from a file is a float, which prints as 2.0260114e+07. Only --set gives it an integer.

const TEXT_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** A whole number or, where no number is exact, its digits. */
export function isInteger(value: unknown): boolean {
  if (typeof value !== 'string') return Number.isSafeInteger(value);
  return /^-?[1-9]\d*$/.test(value) && isInexact(Number(value)) && BigInt.asIntN(64, BigInt(value)) === BigInt(value);
}

/** The flags that pass these keys again, as integers. A key that now holds something else is left as it is. */
export function integerFlags(keys: readonly string[], values: Fields): string[] {
  if (keys.length === 0) return [];
  return filledPaths(values)
    .filter((path) => isInteger(at(values, ...path)) && keys.includes(keyAt(values, path)))
    .map((path) => `--set=${helmKey(path)}=${String(at(values, ...path))}`);
}

/** A release as Helm writes it in JSON. Among the user's values, a number that would be rounded becomes text. */
export function parseRelease(json: string): Fields {
  const release = fieldsAt(JSON.parse(json));
  if (!filledPaths(release.config).some((path) => isInexact(at(release.config, ...path)))) return release;
  const quoted = json.replace(TEXT_OR_NUMBER, (token) => (isInexact(Number(token)) ? `"${token}"` : token));
  return { ...release, config: at(JSON.parse(quoted), 'config') };
}

export function isInexact(value: unknown): boolean {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

function helmKey(path: FieldPath): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step.replace(/[\\.,=[]/g, '\\$&')}`))
    .join('')
    .slice(1);
}
