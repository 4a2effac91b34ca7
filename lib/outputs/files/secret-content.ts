import { releaseRecordedIn } from '../../helm/records/own-objects';
import { keyOf, kindOf } from '../../kubernetes/objects/identity';
import { type FieldPath, fieldsAt, type KubeObject } from '../../kubernetes/objects/object';
import { hasReference } from '../../kubernetes/objects/reference';
import { INVENTORY_LABEL } from '../../model/marks';
import { forEachValue, type Naming, namingOf, secretsInText, valuesOfSecret } from '../../secrets/classifier';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { isPlainWord, maskOfValues } from '../../secrets/text/known';
import { memoized } from '../../support/collections';

/** A shorter value of a Secret may be in another object by chance. */
const SHORTEST_COPIED = 8;
const DATA = ['data', 'stringData', 'binaryData'];
const NAME_OR_IMAGE = /^(?:name|namespace|image)$/;
const LABELS = /^(?:labels|matchLabels|selector|nodeSelector)$/;

/**
 * Where each of an output's objects holds a secret: a Secret's values, a copy of one, a secret input, or what the
 * classifier takes for one. Objects that hold none are left out.
 */
export function secretsAmong(objects: readonly KubeObject[]): Map<KubeObject, FieldPath[]> {
  const withoutCopies = maskOfValues(
    objects
      .flatMap((object) => (kindOf(object) === 'Secret' ? valuesOfSecret(object) : []))
      .filter((value) => value.length >= SHORTEST_COPIED && !isPlainWord(value) && !hasReference(value)),
  );
  const isSecretAs = memoized((naming) =>
    memoized((text) => (withoutCopies?.(text) ?? text) !== text || secretsInText(text, naming as Naming).length > 0),
  );

  const found = new Map<KubeObject, FieldPath[]>();
  for (const object of objects) {
    if (object.metadata.labels?.[INVENTORY_LABEL] !== undefined) continue;
    const paths = kindOf(object) === 'Secret' ? filledIn(object) : [];
    forEachValue(object, namingOf(object), (text, naming, path) => {
      const isInput = holdsSecretInput(text);
      if ((!isInput && naming === 'fixed') || isPublic(path, naming)) return;
      if (isInput || (!isOurRecord(object, path) && isSecretAs(naming)(text))) paths.push([...path]);
    });
    if (paths.length > 0) found.set(object, paths);
  }
  return found;
}

function filledIn(secret: KubeObject): FieldPath[] {
  return DATA.flatMap((field) =>
    Object.entries(fieldsAt(secret, field))
      .filter(([, value]) => value)
      .map(([key]) => [field, key]),
  );
}

/** Names, labels and images are not secret, wherever they came from. */
function isPublic(path: FieldPath, naming: Naming): boolean {
  if (DATA.includes(String(path[0]))) return false;
  if (path.length === 1 && ['apiVersion', 'kind'].includes(String(path[0]))) return true;
  const field = String(path.at(-1));
  return (
    NAME_OR_IMAGE.test(field) || (naming === 'fixed' && field.endsWith('Name')) || LABELS.test(String(path.at(-2)))
  );
}

/** Our digests look random. */
function isOurRecord(object: KubeObject, path: FieldPath): boolean {
  const isMark = path.at(-2) === 'annotations' && String(path.at(-1)).startsWith('brownfield/');
  return isMark || (object.kind === 'ConfigMap' && releaseRecordedIn(keyOf(object)) !== undefined);
}
