import { currentScope, type Known, sharedByCopies, type Texts } from './scope';
import { credentialsInText, MASK } from './shapes';

/** Shorter values would mask ordinary words and line numbers. */
const SHORTEST = 4;
/** Could be a word or a number of our own sentences. */
const PLAIN = /^(?:[A-Z]?[a-z]{1,12}|[\d.]{1,7})$/;
/** Masking these would hide nothing: the gaps would give them away. */
const COMMON = /^(?:true|false|null|none|default|enabled|disabled|secret|password|token|https?)$/i;
/** A line of a key or a certificate, which is a secret without the rest. */
const ENCODED_LINE = /^[\w+/=-]{16,}$/;

/** A line that other texts are unlikely to share. */
const DISTINCTIVE_LINE = /^(?!-----).{12,}$/;

type Index = NonNullable<Texts['index']>;

const everyKnown = sharedByCopies<Known>('knownSecrets.v1', () => ({ values: new Set(), names: new Set() }));
/** For work that is of no platform. */
const everyInput = sharedByCopies<Texts>('secretInputs.v2', () => ({ values: new Set() }));
/** What the digests of release 0.1 left out: the inputs of all platforms, but not those of private files. */
const formerInputs = sharedByCopies<Texts>('secretInputs.v1', () => ({ values: new Set() }));

/** From now on, this process prints none of these values, plain or encoded. */
export function registerSecrets(values: Iterable<string>): void {
  const texts = [...values];
  for (const known of [everyKnown, currentScope()?.known]) addTo(known, texts);
}

/** Values from the environment, a file or sops. They are not printed, nor saved in a snapshot, nor hashed. */
export function registerSecretInputs(values: readonly string[]): void {
  registerInputs(values, formerInputs);
}

/** The same for the values of a private file. */
export function registerPrivateValues(values: readonly string[]): void {
  registerInputs(values);
}

function registerInputs(values: readonly string[], also?: Texts): void {
  // A template may indent a text, and a difference shows it line by line.
  const lines = values.flatMap((value) => value.split('\n').map((line) => line.trim()));
  const parts = [...values, ...lines.filter((line) => DISTINCTIVE_LINE.test(line))];
  registerSecrets(parts);
  const uncommon = parts.filter((part) => !COMMON.test(part.trim()));
  const scope = currentScope();
  for (const inputs of [everyInput, scope?.inputs, scope?.addonInputs, also]) addTo(inputs, uncommon);
}

/** What masks the secret inputs of the platform at hand in a text; undefined if it has none. */
export function secretInputMask(): ((text: string) => string) | undefined {
  const scope = currentScope();
  return maskOf(scope?.addonInputs ?? scope?.inputs ?? everyInput);
}

/** The secret inputs of the platform at hand that some JSON holds. It is not asked for if there are none. */
export function secretInputsIn(json: () => unknown): string[] {
  const inputs = [...(currentScope()?.inputs ?? everyInput).values];
  const text = inputs.length > 0 ? JSON.stringify(json()) : '';
  return inputs.filter((input) => formsOf(input).some((form) => text.includes(form)));
}

/** The mask as release 0.1 had it, to recognise the digests that it stored. */
export function formerInputMask(): ((text: string) => string) | undefined {
  return maskOf(formerInputs);
}

/** The same for these values. */
export function maskOfValues(values: readonly string[]): ((text: string) => string) | undefined {
  return maskOf({ values: new Set(values) });
}

function maskOf(inputs: Texts): ((text: string) => string) | undefined {
  if (inputs.values.size === 0) return undefined;
  const index = (inputs.index ??= indexOf([...inputs.values].flatMap(formsOf)));
  return (text) => maskedAsWords(text, index);
}

/** Names that a plan shows anyway. A Secret that holds one, such as its database's host, does not hide it. */
export function registerPublicNames(names: Iterable<string>): void {
  const texts = [...names];
  for (const known of [everyKnown, currentScope()?.known]) addTo(known, texts, known?.names);
}

function addTo(owner: Texts | undefined, texts: readonly string[], set: Set<string> | undefined = owner?.values): void {
  if (!owner || !set) return;
  const before = set.size;
  for (const text of texts) set.add(text);
  if (set.size > before) owner.index = undefined;
}

export function isPlainWord(text: string): boolean {
  return PLAIN.test(text);
}

/** For our own sentences, in which a plain word is ours even if it is also somebody's password. */
export function withoutDistinctSecrets(text: string): string {
  return masked(text, registered(), (form) => !PLAIN.test(form));
}

/** For values and for others' text. A plain word counts where it stands alone. */
export function withoutKnownSecrets(text: string): string {
  return maskedAsWords(text, registered());
}

function maskedAsWords(text: string, index: Index): string {
  const isWholeWord = (start: number, end: number): boolean =>
    !/[a-z\d]/i.test(text.charAt(start - 1) + text.charAt(end));
  return masked(text, index, (form, start) => !PLAIN.test(form) || isWholeWord(start, start + form.length));
}

/** Masks these values and each of their lines, whatever they look like. */
export function withoutValues(text: string, values: readonly string[]): string {
  const forms = values.flatMap((value) => [...formsOf(value), ...value.split('\n').map((line) => line.trim())]);
  return masked(text, indexOf(forms), () => true);
}

function registered(): Index {
  const scope = currentScope();
  const known = scope?.isAlone ? scope.known : everyKnown;
  if (known.index) return known.index;
  const names = [...known.names].join('\n');
  const isPublic = (value: string): boolean => COMMON.test(value.trim()) || names.includes(value.trim());
  const parts = [...known.values].flatMap((value) => [
    value,
    ...credentialsInText(value),
    ...value.split(/\s*\n\s*/).filter((line) => ENCODED_LINE.test(line)),
  ]);
  return (known.index = indexOf([...new Set(parts)].filter((part) => !isPublic(part)).flatMap(formsOf)));
}

/** How servers and tools quote a value. */
function formsOf(value: string): string[] {
  const trimmed = value.trim();
  if (trimmed.length < SHORTEST) return [];
  const bytes = Buffer.from(value);
  const escape = (text: string): string => JSON.stringify(text).slice(1, -1);
  const escapedByGo = escape(trimmed).replace(/[<>&]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);
  return [
    ...[trimmed, escape(trimmed), escape(escape(trimmed)), escapedByGo],
    bytes.toString('base64'),
    // The round trip replaces half a surrogate pair, which cannot be encoded.
    encodeURIComponent(bytes.toString()),
  ];
}

function indexOf(forms: readonly string[]): Index {
  const index: Index = new Map();
  for (const form of new Set(forms)) {
    if (form.length < SHORTEST) continue;
    const start = form.slice(0, SHORTEST);
    if (!index.get(start)?.push(form)) index.set(start, [form]);
  }
  return index;
}

/** Values that overlap become one mask, so that no end of either is left. */
function masked(text: string, index: Index, counts: (form: string, start: number) => boolean): string {
  if (index.size === 0) return text;
  let [result, end] = ['', 0];
  for (let start = 0; start + SHORTEST <= text.length; start++) {
    for (const form of index.get(text.slice(start, start + SHORTEST)) ?? []) {
      if (start + form.length <= end || !text.startsWith(form, start) || !counts(form, start)) continue;
      if (start >= end) result += `${text.slice(end, start)}${MASK}`;
      end = start + form.length;
    }
  }
  return result + text.slice(end);
}
