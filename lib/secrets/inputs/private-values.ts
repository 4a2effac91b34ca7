import { at, type FieldPath, type KubeObject, textAt } from '../../kubernetes/objects/object';
import { forEachValue, namingOf } from '../classifier';
import { isPlainWord, registerPrivateValues, registerSecrets } from '../text/known';
import { SWITCH } from '../text/names';
import { unhashedWordsIn } from './unhashed-words';

const KEYWORD = /^(?:[A-Z][a-z]*){1,5}$/;
/** Fields that come along with a password, when a whole list or object is private for its sake. */
const PUBLIC_FIELD = /^(?:name|key|image|namespace|.*Name|.*Path)$/;

/** Not "admin" or "ClusterIP": left out of digests, such words would change those of unrelated objects. */
export function fitAsInputs(texts: readonly string[], document: unknown): string[] {
  const credentials = unhashedWordsIn(document);
  return texts.filter((text) => credentials.has(text) || !(isPlainWord(text) || KEYWORD.test(text)));
}

/** Makes secret inputs of what a private file of values or manifests holds. */
export function registerPrivateDocument(document: unknown): void {
  const isObject = textAt(document, 'apiVersion') !== undefined && textAt(document, 'kind') !== undefined;
  // A Secret's values go nowhere else, and are guarded as any Secret's are.
  if (isObject && at(document, 'kind') === 'Secret') return;
  // What is registered here goes into digests, so it must not depend on a classifier that improves.
  const named = unhashedWordsIn(document);
  const texts: string[] = [];
  forEachValue(document, isObject ? namingOf(document as KubeObject) : 'free', (text, naming, path) => {
    const isBesidePassword = isObject || path.some((step) => typeof step === 'number');
    if (!isBesidePassword) registerSecrets([text]);
    else if (naming === 'fixed' || (!named.has(text) && isOrdinary(text, path))) return;
    texts.push(text);
  });
  registerPrivateValues([
    ...fitAsInputs(texts, document),
    ...(isObject ? [] : [...named].filter((word) => !SWITCH.test(word))),
  ]);
}

/** The same for a chart's file, which may be a template, and so is not parsed. */
export function registerPrivateText(text: string): void {
  const parts = [...unhashedWordsIn(text)];
  registerPrivateValues(parts.filter((part) => !part.includes('{{') && !isPlainWord(part) && !KEYWORD.test(part)));
}

function isOrdinary(text: string, path: FieldPath): boolean {
  return (
    path[0] === 'metadata' || PUBLIC_FIELD.test(String(path.at(-1))) || /^(?:\/[\w./-]*|[\d.]+\w{0,2})$/.test(text)
  );
}
