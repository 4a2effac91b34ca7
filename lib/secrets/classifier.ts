import { kindOf } from '../kubernetes/objects/identity';
import { containersOf, isBuiltIn } from '../kubernetes/objects/kinds';
import {
  at,
  type FieldPath,
  fieldsAt,
  forEachChild,
  isEmpty,
  isList,
  type KubeObject,
  listAt,
  omit,
  textAt,
  withValueAt,
} from '../kubernetes/objects/object';
import { hasReference } from '../kubernetes/objects/reference';
import { asText } from '../kubernetes/views/tolerant';
import { podSpecOf } from '../kubernetes/views/workloads';
import { unique } from '../support/collections';
import { LIMITS } from '../support/limits';
import { isCredentialArgument } from './text/commands';
import {
  isPlainWord,
  registerPublicNames,
  registerSecrets,
  withoutDistinctSecrets,
  withoutKnownSecrets,
} from './text/known';
import {
  CONTENT,
  flagBefore,
  holdsCredential,
  isSensitive,
  namesIdentifier,
  namesSetting,
  SECTION,
  standsForCredential,
  SWITCH,
} from './text/names';
import { isEncodedPublic } from './text/random-text';
import { credentialsInText, MASK, withoutShapes } from './text/shapes';
import { type Line, maskedParts, textLines } from './text/text-lines';
import { tokensIn } from './text/tokens';

// The one judge of what is secret, for plans, snapshots and what `import` writes.

/** The fields of Kubernetes' own kinds in which people write whatever they like. */
export const FREE_FORM =
  /^(?:annotations|data|binaryData|stringData|env|args|command|httpHeaders|parameters|options|mountOptions|volumeAttributes|url|path)$/;

/** These hold names, also where they name a Secret. */
const NAMES = /^(?:(?:pod|common|match|extra)Labels|labels|selector|nodeSelector|fieldSets|lastApplied|managedFields)$/;
const KEY_SELECTOR = ['name', 'namespace', 'key', 'optional'];

/**
 * What the names around a value say of it.
 * - `credential`: its own name, its item's name or the flag before it is that of one.
 * - `below`: it is somewhere below such a name.
 * - `free`: nothing, and it may be any text.
 * - `identifier`: it is a name, a digest or an id, so it may look random.
 * - `fixed`: Kubernetes says what it is.
 */
export type Naming = (typeof STRICTEST_FIRST)[number];
const STRICTEST_FIRST = ['credential', 'below', 'free', 'identifier', 'fixed'] as const;

export function namingOf(object: KubeObject): Naming {
  return isBuiltIn(kindOf(object)) ? 'fixed' : 'free';
}

export function strictestOf(namings: readonly Naming[]): Naming {
  return STRICTEST_FIRST.find((naming) => namings.includes(naming)) ?? 'free';
}

export function namingAt(object: KubeObject, path: FieldPath): Naming {
  return path.reduce<Naming>(
    (naming, step, depth) => namingOfChild(at(object, ...path.slice(0, depth)), step, naming),
    namingOf(object),
  );
}

/** @param command What the parent is given to, if it is a container's `args`. */
export function namingOfChild(
  parent: unknown,
  step: string | number,
  naming: Naming,
  command: readonly unknown[] = [],
): Naming {
  if (naming === 'fixed') return typeof step === 'string' && FREE_FORM.test(step) ? 'free' : 'fixed';
  const child = at(parent, step);
  const text = typeof child === 'string' || typeof child === 'number' ? String(child) : '';
  if (typeof step === 'number') {
    const flag = flagBefore(child, step === 0 ? command.at(-1) : at(parent, step - 1));
    if (isCredentialArgument(parent, step, command)) return 'credential';
    return naming === 'free' && flag !== undefined && namesIdentifier(flag) ? 'identifier' : naming;
  }
  if (typeof child === 'object' && child !== null) {
    if (NAMES.test(step)) return 'fixed';
    if (isReference(step, child)) return 'free';
    // A key such as "Secret/shop/db" names an object.
    if (isSensitive(step) && !SECTION.test(step) && !step.includes('/')) return 'credential';
  }
  const isContent = CONTENT.test(step);
  const name = isContent ? (textAt(parent, 'name') ?? textAt(parent, 'key') ?? step) : step;
  // Charts restart pods by such an annotation, and an output made from a snapshot must repeat it.
  if (/checksum/i.test(name) && /^[\da-f]{32,128}$/.test(text)) return 'identifier';
  if (step.startsWith('brownfield/') && !isSensitive(step)) return 'identifier';
  if (isContent && naming === 'credential') return 'credential';
  if ((text !== '' || isContent) && holdsCredential(name, text)) return 'credential';
  if (isBelowCredential(naming) && !namesSetting(name, text) && !standsForCredential(name, text)) return 'below';
  return namesIdentifier(name) ? 'identifier' : 'free';
}

export function isBelowCredential(naming: Naming): boolean {
  return naming === 'credential' || naming === 'below';
}

/** Kubernetes' ways to say where a credential is. */
function isReference(name: string, value: unknown): boolean {
  const isVolume = name === 'secret' && (at(value, 'secretName') ?? at(value, 'items')) !== undefined;
  const isKeySelector =
    /secret$/i.test(name) && at(value, 'name') !== undefined && isEmpty(omit(fieldsAt(value), KEY_SELECTOR));
  return isVolume || isKeySelector || /Refs?$|[pP]ullSecrets$|^serviceAccountToken$|^existingSecret$/.test(name);
}

/** The lines of a value as a plan may show them. */
export function shownLines(text: string, naming: Naming): Line[] {
  if (isWholeSecret(text, naming)) return [{ actual: text, shown: MASK }];
  if (mayHoldText(text, naming)) return textLines(text);
  return text.split('\n').map((actual) => {
    const shown = naming === 'fixed' ? withoutDistinctSecrets(actual) : withoutKnownSecrets(actual);
    return { actual, shown: hasFormat(actual) ? MASK : shown };
  });
}

/** Whether a value is or holds a secret: by its name, by its format, by looking random, or by being a known one. */
export function isSecret(text: string, naming: Naming): boolean {
  return shownLines(text, naming).some(({ actual, shown }) => actual !== shown);
}

/** The secrets in one value, whatever others are known. Each has the name that it follows within the text, if any. */
export function secretsInText(text: string, naming: Naming): { readonly name: string; readonly value: string }[] {
  if (mayHoldText(text, naming) && !isWholeSecret(text, naming)) return maskedParts(text);
  return isWholeSecret(text, naming) || hasFormat(text) ? [{ name: '', value: text }] : [];
}

function isWholeSecret(text: string, naming: Naming): boolean {
  if (isBelowCredential(naming)) return text !== '' && !SWITCH.test(text) && !isEncodedPublic(text);
  // One word such as "topsecret1" has no name and value to tell apart.
  return naming === 'free' && /^(?=.*(?:passw|secret))(?=.*[\d!#@])[a-z\d!#@]{6,80}$/i.test(text);
}

/** Whether it may be a script, a file or an address. Otherwise it is one name, and only a format gives a secret away. */
function mayHoldText(text: string, naming: Naming): boolean {
  if (naming === 'fixed' || isEncodedPublic(text)) return false;
  return naming !== 'identifier' || /\s|:\/\/|=[^=]/.test(text.trim());
}

function hasFormat(text: string): boolean {
  const plain = text.startsWith('LS0t') ? Buffer.from(text, 'base64').toString() : text;
  return withoutShapes(plain) !== plain || tokensIn(text).length > 0;
}

/** What a container's `args` are given to. Without a `command`, that is most likely what its image is named after. */
export function commandOf(container: unknown): readonly unknown[] {
  const command = listAt(container, 'command');
  return command.length > 0 ? command : [textAt(container, 'image')?.replace(/^.*\/|[:@][^/]*$/g, '')];
}

/** Visits each text and number that could be a credential. */
export function forEachValue(
  value: unknown,
  naming: Naming,
  visit: (text: string, naming: Naming, path: FieldPath) => void,
  path: (string | number)[] = [],
  command: readonly unknown[] = [],
): void {
  if (typeof value === 'string' || typeof value === 'number') {
    const text = String(value);
    if (text !== '' && !SWITCH.test(text) && !hasReference(text)) visit(text, naming, path);
  } else if (path.length <= LIMITS.nesting && isPlainData(value)) {
    forEachChild(value, (child, step) => {
      if (step === 'openAPIV3Schema') return;
      path.push(step);
      const before = step === 'args' ? commandOf(value) : undefined;
      forEachValue(child, namingOfChild(value, step, naming, command), visit, path, before);
      path.pop();
    });
  }
}

/** Options may hold constructs, which lead back to themselves. */
function isPlainData(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return isList(value) || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}

/** All the secrets in options, Helm values or part of an object. */
export function secretsIn(value: unknown, start: Naming = 'free'): string[] {
  const found = credentialsIn(value, start);
  forEachValue(value, start, (text, naming) => {
    if (!isBelowCredential(naming)) for (const part of secretsInText(text, naming)) found.push(part.value);
  });
  return unique(found);
}

/**
 * Those of them that names and shapes give away, which is quick enough for all that a run reads.
 * @param searched Texts that need not be searched again. It adds to them.
 */
export function credentialsIn(value: unknown, start: Naming = 'free', searched: Set<string> = new Set()): string[] {
  const found: string[] = [];
  forEachValue(value, start, (text, naming) => {
    if (naming === 'credential' || (naming === 'below' && !isPlainWord(text))) found.push(text);
    else if (naming !== 'fixed' && !searched.has(text)) {
      searched.add(text);
      for (const one of credentialsInText(text)) found.push(one);
    }
  });
  return found;
}

export function valuesOfSecret(secret: unknown): string[] {
  const textsIn = (field: string): string[] =>
    Object.values(fieldsAt(secret, field)).filter((value) => typeof value === 'string');
  const encoded = textsIn('data');
  // Text under "data" may be a password that someone forgot to encode.
  return [...textsIn('stringData'), ...encoded, ...encoded.map((value) => Buffer.from(value, 'base64').toString())];
}

/** Keeps what these objects hold in secret out of all that is printed from now on. */
export function registerSecretsOf(objects: Iterable<KubeObject>): void {
  // A live object mostly repeats the declared one.
  const searched = new Set<string>();
  for (const object of objects) {
    const kind = kindOf(object);
    const { name, namespace = '' } = object.metadata;
    const images = containersOf(podSpecOf(object)).map(({ image }) => asText(image) ?? '');
    registerPublicNames([object.apiVersion, object.kind, name, namespace, ...images]);
    // Field sets are large, and hold no values.
    registerSecrets(
      credentialsIn(withValueAt(object, ['metadata', 'fieldSets'], undefined), namingOf(object), searched),
    );
    if (kind === 'Secret') registerSecrets(valuesOfSecret(object).filter((value) => !hasReference(value)));
  }
}
