import { describeObject, kindOf } from '../../kubernetes/identity';
import { fieldsAt, isFields, isList, type KubeObject, mapStrings, mapValues, omit } from '../../kubernetes/object';
import { mismatches } from '../../plan/diff/compare';
import type { ReleaseObject } from './live-release';

/** How the passwords of Helm's record have changed in the cluster. */
export interface Rotation {
  /** From the value in the record to the live one. */
  readonly replacements: ReadonlyMap<string, string>;
  /** The fields whose change those do not explain, for people. */
  readonly unexplained: readonly string[];
}

interface Change {
  readonly place: string;
  readonly before: string;
  readonly after: string;
  readonly isInSecret: boolean;
}

/** Text that no template would have escaped, so that it can be read back out of longer text. */
const PLAIN = /^[\w.~!*+=-]+$/;

/** @param passwords As Helm's record has them. */
export function rotationOf(passwords: readonly string[], objects: readonly ReleaseObject[]): Rotation {
  const isIn = (text: string): string[] => passwords.filter((password) => text.includes(password));
  const changes = objects.flatMap((object) =>
    // A hook's generated values differ from revision to revision.
    changesIn(object).filter(({ before, isInSecret }) => (isInSecret && !object.isHook) || isIn(before).length > 0),
  );
  const replacements = new Map<string, string>();
  for (const { before, after } of changes) {
    for (const password of isIn(before)) {
      const found = standingFor(password, before, after);
      if (found !== undefined) replacements.set(password, found);
    }
  }
  // If the old value is still in use somewhere, nothing tells which of the two the lost file had.
  const live = objects.flatMap((object) => (object.live ? textsIn(object.live) : []));
  for (const [old, present] of replacements)
    if (live.some((text) => text.replaceAll(present, '').includes(old))) replacements.delete(old);

  const isExplained = ({ before, after, isInSecret }: Change): boolean =>
    [...replacements].reduce((text, [old, present]) => text.replaceAll(old, () => present), before) === after ||
    (!isInSecret && isIn(before).every((password) => after.includes(password)));
  return { replacements, unexplained: changes.filter((change) => !isExplained(change)).map(({ place }) => place) };
}

/** The values with each rotated password replaced. */
export function withRotated(value: unknown, rotation: Rotation): unknown {
  if (isList(value)) return value.map((item) => withRotated(item, rotation));
  if (isFields(value)) return mapValues(value, (child) => withRotated(child, rotation));
  return rotation.replacements.get(String(value)) ?? value;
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
      }));
  }
  const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value ?? ''));
  if (!live) return [{ place: name, before: asText(manifest), after: '', isInSecret: false }];
  return mismatches(manifest, live, { schema }).map(({ keyedPath, declared, live: value }) => ({
    place: `${keyedPath} of ${name}`,
    before: asText(declared),
    after: asText(value),
    isInSecret: false,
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
