import { kindOf } from '../../kubernetes/objects/identity';
import {
  at,
  type FieldPath,
  forEachChild,
  isFields,
  type KubeObject,
  listAt,
  mapStrings,
  textAt,
} from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import { forEachValue, isBelowCredential, type Naming, namingOf, namingOfChild, secretsInText } from '../classifier';

/** Where a declaration has nothing in the place of a live secret: as a whole value, or within an address or a file. */
export function blankedSecrets(declared: KubeObject, live: KubeObject): FieldPath[] {
  const paths: FieldPath[] = [];
  const isSecret = kindOf(declared) === 'Secret';
  const visit = (wanted: unknown, actual: unknown, naming: Naming, path: FieldPath): void => {
    if (typeof wanted === 'string' && typeof actual === 'string' && wanted !== actual) {
      const isEncoded = isSecret && path[0] === 'data';
      const [next = '', last = ''] = [wanted, actual].map((text) =>
        isEncoded ? Buffer.from(text, 'base64').toString() : text,
      );
      if (
        isEncoded && next.trim() === '' ? last.trim() !== '' : isWithoutSecrets(next, last, isEncoded ? 'free' : naming)
      )
        paths.push(path);
    }
    // A variable whose value was null has lost that field.
    const isVariable = path.at(-2) === 'env' && isFields(wanted) && wanted.valueFrom === undefined;
    forEachChild(isVariable ? { value: '', ...wanted } : wanted, (child, step) => {
      const name = typeof step === 'number' ? textAt(child, 'name') : undefined;
      const own = name === undefined ? step : listAt(actual).findIndex((item) => at(item, 'name') === name);
      if (at(actual, own) !== undefined)
        visit(child, at(actual, own), namingOfChild(actual, own, naming), [...path, step]);
    });
  };
  visit(withEncodedData(declared), live, namingOf(live), []);
  return paths;
}

/** Whether values set a password to "", or something that is named like one of these fields. */
export function emptiesOnPurpose(values: unknown, fields: readonly FieldPath[]): boolean {
  // Empty texts are not visited.
  const standIn = 'empty-on-purpose';
  const names = fields.map((path) => String(path.at(-1)).toLowerCase());
  let isFound = false;
  const marked = mapStrings(values, (text) => text || standIn);
  forEachValue(marked, 'free', (text, naming, path) => {
    const isPassword = isBelowCredential(naming) || names.includes(String(path.at(-1)).toLowerCase());
    if (text === standIn && isPassword) isFound = true;
  });
  return isFound;
}

/** Whether a text is another with one or all of its secrets left out. */
function isWithoutSecrets(next: string, last: string, naming: Naming): boolean {
  if (next.length >= last.length) return false;
  // Of "user:password" in a URL, the user's name stays.
  const secrets = secretsInText(last, naming).flatMap(({ value }) => [value, value.replace(/^[^:]*:/, '')]);
  const without = (text: string, secret: string): string => text.replaceAll(secret, '');
  const bare = (text: string): string => text.replace(/[\s"']/g, '');
  const rests = [...secrets.map((secret) => without(last, secret)), secrets.reduce(without, last)];
  return secrets.length > 0 && rests.some((rest) => bare(rest) === bare(next));
}
