import { LAST_APPLIED } from '../../cluster/owners/managed-fields';
import { CHANGES_ANNOTATION, WORDING_ANNOTATION } from '../../helm/chart/marks';
import { releaseRecordedIn } from '../../helm/records/own-objects';
import { digestOf } from '../../kubernetes/objects/digest';
import { kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import {
  at,
  fieldsAt,
  isFields,
  isList,
  type KubeObject,
  mapStrings,
  omit,
  withValueAt,
} from '../../kubernetes/objects/object';
import { hasReference, showReferences, splitReferences } from '../../kubernetes/objects/reference';
import type { GeneratedField } from '../../model/declaration';
import { HOOK_RUN_ANNOTATION } from '../../model/marks';
import { hasInputsWithinLines, masking, publicLines } from '../../plan/masking';
import { isBelowCredential, type Naming, namingOf } from '../../secrets/classifier';
import { withoutSecretInputs } from '../../secrets/inputs/stand-ins';
import { addressesIn } from '../../secrets/text/addresses';
import { MASK } from '../../secrets/text/shapes';
import { memoized } from '../../support/collections';

const LENGTH = 32;
/** `PGPASSWORD=*** psql`: a plan masks all after such a name, but here the secret is known to end. */
const INPUT_FOR_COMMAND = /^([ \t]*)(?:export )?\w+=(["']?)\*{3}\2;? +/gm;
/** These follow the secrets that a chart prints, as the revision in its record does. */
const RELEASE_MARKS = [CHANGES_ANNOTATION, WORDING_ANNOTATION, HOOK_RUN_ANNOTATION];

/** Give it only what has lost its secrets, which also puts keys in order. */
export function fingerprintOf(value: unknown): string {
  return digestOf(value, LENGTH);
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

export type WithoutSecrets = (value: unknown, naming: Naming) => unknown;

/** What takes the secrets and checksums out of values, and no more than those. Make one for each review. */
export function withoutSecrets(): WithoutSecrets {
  const known = memoized((naming) => memoized((name) => memoized((text) => publicText(text, naming as Naming, name))));
  return masking({
    scalar: (value, naming, name) => {
      const text = known(naming)(name)(String(value));
      return text === String(value) ? value : text;
    },
    schema: (schema) => withSortedKeys(withoutSecretInputs(schema)),
    isSorted: true,
  });
}

function publicText(text: string, naming: Naming, name: string): string {
  const rest = withoutSecretInputs(text);
  // A script is not a secret for having a credential's name.
  const judged = isBelowCredential(naming) && rest !== text && hasInputsWithinLines(text) ? 'free' : naming;
  const lines = publicLines(rest === text ? text : rest.replace(INPUT_FOR_COMMAND, '$1'), judged, name);
  if (rest === text && lines.every(({ shown, actual }) => shown === actual)) return showReferences(text);
  const shown = lines
    .map((line) => (line.shown === line.actual ? line.shown : [line.shown, ...addressesIn(line.actual)].join(' ')))
    // Masked lines in a row count as one, so that the length of a key does not show.
    .filter((line, row, all) => line.trim() !== MASK || all[row - 1]?.trim() !== MASK);
  const references = hasReference(text) ? splitReferences(text).filter((part) => 'expression' in part) : [];
  return [...shown, ...references.map(({ expression }) => expression)].join('\n');
}

/** The object without its name, which its key has, and without secrets and what a chart draws anew for each render. */
export function publicPartOf(
  key: ObjectKey,
  object: KubeObject,
  masked: WithoutSecrets,
  generated: readonly GeneratedField[] = [],
): unknown {
  const whole = withoutGenerated(object, generated);
  // The last applied configuration repeats a Secret's values.
  const annotations = omit(whole.metadata.annotations, [...RELEASE_MARKS, LAST_APPLIED]);
  const metadata = omit(whole.metadata, ['name', 'fieldSets']);
  metadata.annotations = annotations;
  const rest = { ...whole, metadata };
  const keys = keysOfSecret(object);
  if (!keys && !releaseRecordedIn(key)) return masked(rest, namingOf(object));
  return { ...fieldsAt(masked(omit(rest, ['data', 'stringData']), namingOf(object))), data: keys };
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
