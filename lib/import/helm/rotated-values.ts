import { describeObject, kindOf } from '../../kubernetes/objects/identity';
import {
  type Fields,
  fieldsAt,
  isFields,
  isList,
  type KubeObject,
  mapStrings,
  mapValues,
  omit,
} from '../../kubernetes/objects/object';
import { mismatches } from '../../plan/diff/compare';
import { forEachValue, type Naming, secretsIn, secretsInText } from '../../secrets/classifier';
import { unique } from '../../support/collections';
import type { ReleaseObject } from './live-release';

/** How the passwords of Helm's record have changed in the cluster. */
export interface Rotation {
  /** From the value in the record to the live one. */
  readonly replacements: ReadonlyMap<string, string>;
  /** For each value, the texts within it that an object may hold by themselves. */
  readonly parts: ReadonlyMap<string, readonly string[]>;
  /** The fields whose change those do not explain, for people. */
  readonly unexplained: readonly string[];
}

interface Change {
  readonly place: string;
  readonly before: string;
  readonly after: string;
  readonly isInSecret: boolean;
  /** What the earlier value had that is secret by its name or its form. */
  readonly secrets: readonly string[];
}

/** Text that no template would have escaped, so that it can be read back out of longer text. */
const PLAIN = /^[\w.~!*+=-]+$/;

/** Shorter text turns up inside other text by chance. */
const SHORTEST = 4;

/** @param values The private ones, as Helm's record has them. */
export function rotationOf(values: readonly Fields[], objects: readonly ReleaseObject[]): Rotation {
  const parts = new Map<string, string[]>();
  for (const one of values) forEachValue(one, 'free', (text, naming) => parts.set(text, partsOf(text, naming)));
  const passwords = unique([...parts].flat(2));
  const isIn = (text: string): string[] => passwords.filter((password) => text.includes(password));
  // A chart may parse a value, such as a list of variables, or encode it. Then no object holds it whole.
  const blocks = [...parts.keys()].filter((text) => text.trim().includes('\n'));
  const isDerived = ({ before, after, secrets }: Change): boolean =>
    secrets.some((secret) => !after.includes(secret)) ||
    passwords.flatMap(encodingsOf).some((form) => before.includes(form) && !after.includes(form)) ||
    (before.length >= SHORTEST && blocks.some((block) => block.includes(before)));
  const changes = objects.flatMap((object) =>
    // A hook's generated values differ from revision to revision.
    changesIn(object).filter(
      (change) => isIn(change.before).length > 0 || (!object.isHook && (change.isInSecret || isDerived(change))),
    ),
  );
  const replacements = new Map<string, string>();
  for (const { before, after } of changes) {
    for (const password of isIn(before)) {
      const found = standingFor(password, before, after);
      const isWhole = [...parts.keys()].every(
        (text) => text.trim() === password.trim() || !parts.get(text)?.includes(password),
      );
      if (found !== undefined && found !== password && (isWhole || fitsInText(found)))
        replacements.set(password, found);
    }
  }
  // If the old value is still in use somewhere, nothing tells which of the two the lost file had.
  const live = objects.flatMap((object) => (object.live ? textsIn(object.live) : []));
  for (const [old, present] of replacements)
    if (live.some((text) => text.replaceAll(present, '').includes(old))) replacements.delete(old);

  const isExplained = (change: Change): boolean => {
    const { before, after, isInSecret } = change;
    if (replacedIn(before, isIn(before), replacements) === after) return true;
    return !isInSecret && !isDerived(change) && isIn(before).every((password) => after.includes(password));
  };
  return {
    replacements,
    parts,
    unexplained: changes.filter((change) => !isExplained(change)).map(({ place }) => place),
  };
}

/** The values with each rotated password replaced. */
export function withRotated(value: unknown, rotation: Rotation): unknown {
  if (isList(value)) return value.map((item) => withRotated(item, rotation));
  if (isFields(value)) return mapValues(value, (child) => withRotated(child, rotation));
  const text = String(value);
  const rotated = replacedIn(text, [text, ...(rotation.parts.get(text) ?? [])], rotation.replacements);
  return rotated === text ? value : rotated;
}

/** A template may trim a value, or take the passwords out of it. Of "user:password" in a URL, the password is one too. */
function partsOf(text: string, naming: Naming): string[] {
  const secrets = secretsInText(text, naming).flatMap(({ value }) =>
    value === text ? [] : [value, value.replace(/^[^:]*:/, '')],
  );
  return unique([text.trim(), ...secrets]).filter((part) => part !== text && part.length >= SHORTEST);
}

function encodingsOf(password: string): string[] {
  return password.length < SHORTEST
    ? []
    : [Buffer.from(password).toString('base64'), encodeURIComponent(password)].filter((form) => form !== password);
}

/** Whether it means the same within YAML or a script, with quotes or without. */
function fitsInText(password: string): boolean {
  return PLAIN.test(password) && /^\w/.test(password) && Number.isNaN(Number(password));
}

/** The longest goes first, and what is put in is not searched again. */
function replacedIn(text: string, passwords: readonly string[], replacements: Rotation['replacements']): string {
  const [old, ...rest] = passwords
    .filter((one) => replacements.has(one))
    .sort((left, right) => right.length - left.length);
  if (old === undefined) return text;
  return text
    .split(old)
    .map((piece) => replacedIn(piece, rest, replacements))
    .join(replacements.get(old));
}

/** What `after` has in the place where `before` has the password, if all around it is the same. */
function standingFor(password: string, before: string, after: string): string | undefined {
  if (before === password) return after === '' ? undefined : after;
  const start = before.indexOf(password);
  const [head, tail] = [before.slice(0, start), before.slice(start + password.length)];
  const middle = after.slice(head.length, after.length - tail.length);
  return after === head + middle + tail && PLAIN.test(middle) ? middle : undefined;
}

function changesIn({ manifest, live, schema }: ReleaseObject): Change[] {
  const name = describeObject(manifest);
  if (kindOf(manifest) === 'Secret') {
    const [before, after] = [decodedData(manifest), decodedData(live)];
    return Object.keys({ ...before, ...after })
      .filter((key) => before[key] !== after[key])
      .map((key) => ({
        place: `${key} of ${name}`,
        before: before[key] ?? '',
        after: after[key] ?? '',
        isInSecret: true,
        secrets: [],
      }));
  }
  const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value ?? ''));
  if (!live) return [{ place: name, before: asText(manifest), after: '', isInSecret: false, secrets: [] }];
  return mismatches(manifest, live, { schema }).map(({ keyedPath, declared, live: value, naming }) => ({
    place: `${keyedPath} of ${name}`,
    before: asText(declared),
    after: asText(value),
    isInSecret: false,
    secrets: secretsIn(declared, naming),
  }));
}

function decodedData(secret: KubeObject | undefined): Record<string, string | undefined> {
  return mapValues(fieldsAt(secret, 'data'), (value) => Buffer.from(String(value), 'base64').toString());
}

function textsIn(object: KubeObject): string[] {
  const texts: string[] = [];
  mapStrings(kindOf(object) === 'Secret' ? decodedData(object) : omit(object, ['metadata']), (text) =>
    texts.push(text),
  );
  return texts;
}
