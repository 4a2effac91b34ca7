import { LAST_APPLIED } from '../../cluster/owners/managed-fields';
import { CHANGES_ANNOTATION, WORDING_ANNOTATION } from '../../helm/chart/marks';
import { releaseRecordedIn } from '../../helm/records/own-objects';
import { digestOf } from '../../kubernetes/objects/digest';
import { keyOf, kindOf } from '../../kubernetes/objects/identity';
import {
  at,
  type FieldPath,
  fieldsAt,
  isFields,
  isList,
  type KubeObject,
  mapStrings,
  omit,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';
import { showReferences } from '../../kubernetes/objects/reference';
import type { GeneratedField } from '../../model/declaration';
import { forEachValue, type Naming, namingOf, shownLines } from '../../secrets/classifier';
import { withoutSecretInputs } from '../../secrets/inputs/stand-ins';
import { redactText } from '../../secrets/text/mask';
import { MASK } from '../../secrets/text/shapes';

const LENGTH = 32;
const CHECKSUM_NAME = /checksum|hash|digest|sha-?(?:1|256|512)|md5/i;
/** Where it follows `sha256:`, it pins an image. */
const SHA256 = /(?<![\da-f]|sha256:)[\da-f]{64}(?![\da-f])/g;
/** These follow the secrets that a chart prints, as the revision in its record does. */
const RELEASE_MARKS = [CHANGES_ANNOTATION, WORDING_ANNOTATION];

/** The same whatever the order of keys. Give it only what has lost its secrets. */
export function fingerprintOf(value: unknown): string {
  return digestOf(withSortedKeys(value), LENGTH);
}

function withSortedKeys(value: unknown): unknown {
  if (isList(value)) return value.map(withSortedKeys);
  if (!isFields(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}

export function keysOfSecret(object: KubeObject): string[] | undefined {
  if (kindOf(object) !== 'Secret') return undefined;
  return Object.keys({ ...fieldsAt(object, 'data'), ...fieldsAt(object, 'stringData') }).sort();
}

export function isChecksum(name: string, text: string): boolean {
  return text.search(SHA256) >= 0 || (CHECKSUM_NAME.test(name) && /^"?[\da-f]{8,}"?$/.test(text));
}

/** The object without secrets, checksums and what a chart draws anew for each render. */
export function publicPartOf(object: KubeObject, generated: readonly GeneratedField[] = []): unknown {
  const keys = keysOfSecret(object);
  let rest = withValueAt(withoutGenerated(object, generated), ['metadata', 'fieldSets'], undefined);
  // The last applied configuration repeats a Secret's values.
  rest = withValueAt(
    rest,
    ['metadata', 'annotations'],
    omit(rest.metadata.annotations, [...RELEASE_MARKS, LAST_APPLIED]),
  );
  if (releaseRecordedIn(keyOf(object))) rest = { ...rest, data: undefined };
  if (keys) rest = { ...rest, data: undefined, stringData: undefined };
  const masked = withoutSecrets(rest, namingOf(object));
  return keys ? { ...masked, data: keys } : masked;
}

/** A text is found by its value, because a patch may have moved it to another place in its list. */
function withoutGenerated(object: KubeObject, generated: readonly GeneratedField[]): KubeObject {
  return generated.reduce((rest, { path, text, wording }) => {
    const present = at(rest, ...path);
    if (text !== undefined && present !== text)
      return mapStrings(rest, (one) => (one === text ? wording : one)) as KubeObject;
    return present === undefined ? rest : withValueAt(rest, path, wording);
  }, object);
}

export function withoutSecrets<Value>(value: Value, start: Naming): Value {
  const withoutInputs = withoutSecretInputs(mapStrings(value, showReferences) as Value);
  let result = withoutInputs;
  forEachValue(withoutInputs, start, (text, naming, path) => {
    const shown = isChecksum(nameAt(withoutInputs, path), text) ? withoutChecksum(text) : text;
    const masked = maskedText(withoutSecretInputs(shown), naming);
    if (masked !== text) result = withValueAt(result, path, masked);
  });
  // A map of tokens may have them as its keys.
  return mapStrings(result, String, redactText) as Value;
}

function nameAt(value: unknown, path: FieldPath): string {
  const last = String(path.at(-1));
  return last === 'value' ? (textAt(value, ...path.slice(0, -1), 'name') ?? last) : last;
}

function withoutChecksum(text: string): string {
  return text.search(SHA256) >= 0 ? text.replace(SHA256, MASK) : MASK;
}

/** Masked lines in a row count as one, so that the length of a key does not show. */
function maskedText(text: string, naming: Naming): string {
  const lines = shownLines(text, naming).map(({ shown }) => shown);
  return lines.filter((line, index) => line.trim() !== MASK || lines[index - 1]?.trim() !== MASK).join('\n');
}
