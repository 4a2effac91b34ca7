import { z } from 'zod';
import type { FieldPath, Fields } from '../kubernetes/objects/object';
import { BrownfieldError } from '../support/errors';
import { closestTo } from '../support/text';
import { placeOf } from './addon-source';
import { type AddonDefinition, CONTRACT_VERSION } from './contract';
import { definitionFields, perOptionsFields, provisionSchema } from './definition-schema';
import { describeFault, faultsOfResult } from './expectations';
import { faultsIn } from './options';

export const SEE_WRITING_AN_ADDON = "Correct the addon's definition: see docs/writing-an-addon.md.";

/** The warnings about each definition that has passed. */
const passed = new WeakMap<object, string[]>();

/**
 * Throws if the definition cannot be used.
 * @returns The mistakes that change nothing of what it does: in its description, and keys that look misspelt.
 */
export function checkDefinition(definition: AddonDefinition): string[] {
  const known = definition.isBuiltIn ? [] : passed.get(definition);
  if (known) return known;
  checkContract(definition);
  const faults = faultsIn(z.object(definitionFields()), definition);
  const errors = faults.filter(({ path }) => path[0] !== 'description');
  if (errors.length > 0) throw definitionError(definition.name, placeOf(definition), errors.map(describeFault));
  const warnings = [...faults.map(describeFault), ...slipsIn(definition as unknown as Fields)];
  passed.set(definition, warnings);
  return warnings;
}

/** An author may keep keys of their own in a definition, so only a likely slip is reported. */
function slipsIn(definition: Fields): string[] {
  const known = Object.keys(definitionFields());
  return Object.keys(definition).flatMap((key) => {
    const meant = known.includes(key) ? undefined : closestTo(key, known);
    if (!meant || definition[meant] !== undefined) return [];
    return describeFault({ path: [key], message: `unknown key. Did you mean "${meant}"?` });
  });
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
  return new BrownfieldError(
    faults.map((one) => `${subject}: ${one}`),
    SEE_WRITING_AN_ADDON,
  );
}

/** For a fault that shows while an addon runs. Whoever runs it adds its name. */
export function throwFaults(faults: readonly string[]): void {
  if (faults.length > 0) throw new BrownfieldError(faults, SEE_WRITING_AN_ADDON);
}

type PerOptionsField = keyof ReturnType<typeof perOptionsFields>;

/** Checks what the fields that are functions of the options have returned. */
export function checkResults(definition: AddonDefinition, results: Record<PerOptionsField, unknown>): void {
  if (definition.isBuiltIn) return;
  const keys = (Object.keys(results) as PerOptionsField[]).filter((key) => typeof definition[key] === 'function');
  throwFaults(
    keys.flatMap((key) => {
      const expected = key === 'kubernetes' ? '{ min, max }' : 'a list of names';
      return faultsOfResult(expected, perOptionsFields()[key], results[key], [key]);
    }),
  );
}

/** Checks what `detect`, or one of `knowledge.finds`, has returned. */
export function checkProvision({ isBuiltIn }: Partial<AddonDefinition>, result: unknown, field: FieldPath): void {
  const expected = 'undefined or { provider, facts }, such as provisionBy(product, running)';
  if (!isBuiltIn) throwFaults(faultsOfResult(expected, provisionSchema(), result, field));
}
