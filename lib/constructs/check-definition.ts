import { type Fields, isList } from '../kubernetes/objects/object';
import { BrownfieldError } from '../support/errors';
import { closestTo } from '../support/text';
import { placeOf } from './addon-source';
import { type AddonDefinition, CONTRACT_VERSION } from './contract';
import { DEFINITION, PER_OPTIONS } from './definition-shapes';
import { fault, faultsOfResult } from './shapes';

export const SEE_WRITING_AN_ADDON = "Correct the addon's definition: see docs/writing-an-addon.md.";

interface Faults {
  readonly errors: readonly string[];
  /** Mistakes with which version 1 of the contract has always run. */
  readonly warnings: readonly string[];
}

const isIterable = (value: unknown): boolean => Symbol.iterator in Object(value);

/** By field, the wrong values that only get a warning. */
const TOLERATED: Readonly<Partial<Record<string, (value: unknown) => boolean>>> = {
  description: () => true,
  instance: (value) => !value,
  provides: isIterable,
  requires: (value) => isIterable(value) && (typeof value !== 'string' || value === ''),
  kubernetes: () => true,
  reads: isList,
  heldBy: (value) => typeof value !== 'string' || value === '',
  reuse: () => true,
};

const checked = new WeakMap<object, Faults>();

/** Spares a built-in addon the check, which its types and tests have made. */
export function skipCheck(definition: AddonDefinition): void {
  checked.set(definition, { errors: [], warnings: [] });
}

function faultsOf(definition: AddonDefinition): Faults {
  const faults = checked.get(definition) ?? findFaults(definition as unknown as Fields);
  checked.set(definition, faults);
  return faults;
}

function findFaults(definition: Fields): Faults {
  const known = Object.keys(DEFINITION);
  const { errors, warnings } = bySeverity(
    Object.entries(DEFINITION).map(([key, shape]) => [key, definition[key], shape(definition[key], [key])]),
  );
  // An author may keep keys of their own here, so only a likely slip is reported.
  const slips = Object.keys(definition).flatMap((key) => {
    const meant = known.includes(key) ? undefined : closestTo(key, known);
    return meant && definition[meant] === undefined ? fault([key], `unknown key. Did you mean "${meant}"?`) : [];
  });
  return { errors, warnings: [...warnings, ...slips] };
}

function bySeverity(fields: readonly (readonly [key: string, value: unknown, faults: string[]])[]): Faults {
  const among = (isTolerated: boolean): string[] =>
    fields.flatMap(([key, value, faults]) => ((TOLERATED[key]?.(value) ?? false) === isTolerated ? faults : []));
  return { errors: among(false), warnings: among(true) };
}

/** Throws if the definition cannot be used. */
export function checkDefinition(definition: AddonDefinition): void {
  checkContract(definition);
  const { errors } = faultsOf(definition);
  if (errors.length > 0) throw definitionError(definition.name, placeOf(definition), errors);
}

/** Another version of the contract has other fields, so this comes first. */
export function checkContract({ name, contract }: Partial<AddonDefinition>): void {
  if (typeof contract !== 'number' || contract === CONTRACT_VERSION) return;
  throw new BrownfieldError(
    `The addon ${String(name)} was built for version ${contract} of the addon contract, and this brownfield has version ${CONTRACT_VERSION}.`,
    contract > CONTRACT_VERSION ? 'Upgrade brownfield.' : 'Upgrade the addon.',
  );
}

export function definitionError(name: unknown, source: string | undefined, faults: readonly string[]): BrownfieldError {
  const subject = ['Addon', typeof name === 'string' && name, source && `(${source})`].filter(Boolean).join(' ');
  return new BrownfieldError(faults.map((one) => `${subject}: ${one}`).join('\n'), SEE_WRITING_AN_ADDON);
}

/** For a fault that shows while an addon runs. Whoever runs it adds its name. */
export function throwFaults(faults: readonly string[]): void {
  if (faults.length > 0) throw new BrownfieldError(faults.join('\n'), SEE_WRITING_AN_ADDON);
}

/**
 * Checks what the fields that are functions of the options have returned.
 * @returns The warnings about the whole definition.
 */
export function checkResults(
  definition: AddonDefinition,
  results: Record<keyof typeof PER_OPTIONS, unknown>,
): string[] {
  const keys = (Object.keys(results) as (keyof typeof results)[]).filter(
    (key) => typeof definition[key] === 'function',
  );
  const { errors, warnings } = bySeverity(
    keys.map((key) => {
      const expected = key === 'kubernetes' ? '{ min, max }' : 'a list of names';
      return [key, results[key], faultsOfResult(expected, PER_OPTIONS[key], results[key], [key])];
    }),
  );
  throwFaults(errors);
  return [...faultsOf(definition).warnings, ...warnings];
}
