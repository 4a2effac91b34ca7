import { createHash } from 'node:crypto';
import type { IConstruct } from 'constructs';
import { fieldsAt, isFields, isList, textAt } from '../kubernetes/objects/object';
import { BrownfieldError } from '../support/errors';

/** An output, or why there is none. */
export type OutputValue = string | { readonly missing: string };
export type OutputValues = Readonly<Record<string, OutputValue>>;

export interface OutputName {
  readonly addon: IConstruct;
  readonly name: string;
}

interface Outputs {
  readonly byPlaceholder: Map<string, OutputName>;
  readonly latest: WeakMap<IConstruct, OutputValues>;
}

// Global, so that two copies of this package agree.
const globals = globalThis as Record<symbol, Outputs | undefined>;
const { byPlaceholder, latest } = (globals[Symbol.for('brownfield.outputs')] ??= {
  byPlaceholder: new Map<string, OutputName>(),
  latest: new WeakMap<IConstruct, OutputValues>(),
});

/** A DNS label, so that it passes where names are checked. One that was cut short or put in capitals matches too. */
const PLACEHOLDER = /unplanned0[0-9a-f]{4,8}/gi;

/** The same in every run, because cdk8s derives names from hashes of ids. */
export function placeholderFor(addon: IConstruct, name: string): string {
  for (let attempt = 0; ; attempt++) {
    const hash = createHash('sha256').update(`${addon.node.path}\n${name}\n${attempt}`).digest('hex');
    const placeholder = `unplanned0${hash.slice(0, 8)}`;
    if (!byPlaceholder.has(placeholder)) byPlaceholder.set(placeholder, { addon, name });
    const holder = byPlaceholder.get(placeholder);
    if (holder?.addon === addon && holder.name === name) return placeholder;
  }
}

export function recordOutputs(addon: IConstruct, values: OutputValues): void {
  latest.set(addon, values);
}

export function isPlanned(addon: IConstruct): boolean {
  return latest.has(addon);
}

/** The value in the latest plan. */
export function latestValue({ addon, name }: OutputName): OutputValue {
  return latest.get(addon)?.[name] ?? { missing: 'its platform has not been planned yet' };
}

export function required(value: OutputValue, { addon, name }: OutputName, place?: string): string {
  if (typeof value === 'string') return value;
  throw new BrownfieldError(
    `${place ? `${place}: the` : 'The'} output ${name} of the addon ${addon.node.path} has no value, because ${value.missing}.`,
    'Change that, or write the value itself in place of the output.',
  );
}

/** The outputs whose placeholders a value holds. */
export function outputsIn(value: unknown, place: string): OutputName[] {
  const found: OutputName[] = [];
  fillOutputs(value, place, (output) => {
    found.push(output);
    return '';
  });
  return found;
}

/** Replaces each placeholder, in keys and in a Secret's base64 too. A value without any is returned as it is. */
export function fillOutputs<Value>(value: Value, place: string, valueOf: (output: OutputName) => OutputValue): Value {
  if (byPlaceholder.size === 0) return value;
  const found: OutputName[] = [];
  const fill = (text: string): string =>
    text.replace(PLACEHOLDER, (placeholder) => {
      const output = byPlaceholder.get(placeholder);
      if (!output)
        throw BrownfieldError.at(
          place,
          `${placeholder} stands for an addon's output, and was changed before its value was known.`,
          'Use the output as it is, or within a longer text.',
        );
      found.push(output);
      return required(valueOf(output), output, place);
    });
  const encoded = new Set(Object.values(fieldsAt(value, textAt(value, 'kind') === 'Secret' ? 'data' : 'binaryData')));
  const fillText = (text: string): string => {
    const decoded = encoded.has(text) ? Buffer.from(text, 'base64').toString() : '';
    const filled = fill(decoded);
    return filled === decoded ? fill(text) : Buffer.from(filled).toString('base64');
  };
  const visit = (item: unknown): unknown => {
    if (typeof item === 'string') return fillText(item);
    if (isList(item)) return item.map(visit);
    if (!isPlainData(item)) return item;
    return Object.fromEntries(Object.entries(item).map(([key, field]) => [fill(key), visit(field)]));
  };
  const filled = visit(value) as Value;
  return found.length > 0 ? filled : value;
}

/** An option may hold an instance of a class, such as a construct, which must not be copied. */
function isPlainData(value: unknown): value is object {
  if (!isFields(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
