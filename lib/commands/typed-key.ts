import { matchesKey, type ObjectKey, parseKey } from '../kubernetes/objects/identity';
import { BrownfieldError } from '../support/errors';
import { suggest } from '../support/text';

/**
 * The key that a user means by `Kind/name` or `Kind/namespace/name`.
 * @throws BrownfieldError if there are several
 */
export function keyNamed(typed: string, known: readonly ObjectKey[]): ObjectKey | undefined {
  const spelled = typed.replace(/^crd\//i, 'CustomResourceDefinition/').replace(/^ns\//i, 'Namespace/');
  const matches = known.filter((key) => key === spelled || matchesKey(spelled, key));
  if (matches.length <= 1) return matches[0];
  throw new BrownfieldError(`${typed} could be ${matches.join(' or ')}.`, 'Give the kind with its API group.');
}

/** For a name that matches none. */
export function suggestKey(typed: string, known: readonly ObjectKey[]): string {
  return suggest(typed, known.length > 20 ? known.filter((key) => key.endsWith(`/${parseKey(typed).name}`)) : known);
}
