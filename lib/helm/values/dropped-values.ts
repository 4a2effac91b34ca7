import { at, type Fields, fieldsAt, type KubeObject, mapValues } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { forEachValue, secretsInText } from '../../secrets/classifier';
import { filledPaths, keyAt, printablePart } from '../../secrets/inputs/value-keys';
import { unique } from '../../support/collections';

/** An object as Helm recorded it, as it is live, and as the chart renders it now. */
export interface ObjectHistory {
  readonly recorded: KubeObject;
  readonly live?: KubeObject;
  readonly declared?: KubeObject;
}

/**
 * The keys of the passwords that Helm was given, where a field that held one is about to change or go.
 * One that was taken out on purpose, and applied, changes nothing any more.
 */
export function keysOfChangingPasswords(given: Fields, objects: readonly ObjectHistory[]): string[] {
  const changing = objects.flatMap(({ recorded, live, declared }) => {
    const [present, next] = [textsByKey(live), textsByKey(declared)];
    return [...textsByKey(recorded)]
      .filter(([key]) => present.has(key) && present.get(key) !== next.get(key))
      .map(([key, text]) => ({ text, isInSecret: recorded.kind === 'Secret' && key.startsWith('data') }));
  });
  const keys: string[] = [];
  forEachValue(given, 'free', (value, naming, path) => {
    const parts = secretsInText(value, naming).map((part) => part.value);
    const isChanging = changing.some(
      ({ text, isInSecret }) => (isInSecret && text === value) || parts.some((part) => text.includes(part)),
    );
    const isSecret = (word: string): boolean => secretsInText(word, 'free').length > 0;
    if (isChanging) keys.push(keyAt(given, printablePart(given, path, isSecret)));
  });
  return unique(keys).filter((key) => key !== '');
}

function textsByKey(object: KubeObject | undefined): Map<string, string> {
  const decoded = (secret: KubeObject): Fields =>
    mapValues(fieldsAt(withEncodedData(secret), 'data'), (value) => Buffer.from(String(value), 'base64').toString());
  const content = object?.kind === 'Secret' ? { data: decoded(object) } : object;
  return new Map(filledPaths(content).map((path) => [keyAt(content, path), String(at(content, ...path))]));
}
