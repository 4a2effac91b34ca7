import { kindOf } from '../../kubernetes/identity';
import { isBuiltIn } from '../../kubernetes/kinds';
import {
  at,
  type FieldPath,
  isEmpty,
  isFields,
  isList,
  type KubeObject,
  omit,
  pick,
  textAt,
} from '../../kubernetes/object';
import { isQuantity, parseQuantity } from '../../kubernetes/quantity';
import { hasReference } from '../../kubernetes/reference';
import { isSensitive } from './difference';

export interface Mismatch {
  readonly path: FieldPath;
  /** The path with list items named by their keys, such as `spec.ports[port=80].name`. Undefined if it has none. */
  readonly keyedPath?: string;
  readonly declared: unknown;
  readonly live: unknown;
  /** The list item or map key that holds the field is named like a credential. */
  readonly isSensitive: boolean;
}

/** One more key in these selects something else, so a superset is not a match. */
const SELECTORS = new Set<unknown>(['selector', 'podSelector', 'namespaceSelector', 'nodeSelector', 'matchLabels']);
/** Lists to which other managers may add items of their own. */
const MERGED_LISTS = new Set<unknown>(['containers', 'initContainers', 'env', 'volumes', 'webhooks']);
/** Fields for which false or 0 differs from unset, and which the server therefore keeps. */
const ZERO_MATTERS = new Set<unknown>([
  'allowPrivilegeEscalation',
  'automountServiceAccountToken',
  'hostUsers',
  'runAsUser',
  'runAsGroup',
  'fsGroup',
  'storageClassName',
]);
const TEXT_MAPS = new Set<unknown>(['labels', 'annotations', 'data', 'binaryData', 'parameters', ...SELECTORS]);

export function isZero(value: unknown): boolean {
  return (
    value === '' || value === 0 || value === false || (typeof value === 'object' && value !== null && isEmpty(value))
  );
}

/** The declared fields that the live object lacks or has otherwise. Server defaults and others' additions are none. */
export function mismatches(declared: KubeObject, live: KubeObject): Mismatch[] {
  const kind = kindOf(declared);
  const metadata = pick(declared.metadata, ['labels', 'annotations']);
  // Secret values are never compared.
  const content = kind === 'Secret' ? {} : omit(declared, ['apiVersion', 'kind', 'metadata']);
  const found: Mismatch[] = [];
  const builtIn = isBuiltIn(kind);

  const compare = (wanted: unknown, actual: unknown, path: FieldPath, isSecret: boolean): void => {
    const key = path.at(-1);
    if (wanted === actual || (typeof wanted === 'string' && hasReference(wanted))) return;
    if (builtIn && isSameToServer(wanted, actual, path)) return;
    if (isFields(wanted) && (isFields(actual) || (actual === undefined && (builtIn || path[0] === 'metadata')))) {
      const named = isSecret || isSensitive(textAt(wanted, 'name') ?? '');
      const isExact = builtIn && SELECTORS.has(key) && isFields(actual) && kind !== 'Job.batch';
      for (const name of Object.keys(isExact ? { ...actual, ...wanted } : wanted)) {
        compare(at(wanted, name), at(actual, name), [...path, name], named || isSensitive(name));
      }
    } else if (isList(wanted) && isList(actual) && builtIn && MERGED_LISTS.has(key)) {
      wanted.forEach((item, index) => {
        const namesake = actual.find((candidate) => at(candidate, 'name') === at(item, 'name'));
        compare(item, namesake, [...path, index], isSecret);
      });
    } else if (isList(wanted) && isList(actual) && wanted.length === actual.length) {
      wanted.forEach((item, index) => {
        compare(item, actual[index], [...path, index], isSecret);
      });
    } else {
      found.push({ path, declared: wanted, live: actual, isSensitive: isSecret });
    }
  };
  compare({ metadata, ...content }, live, [], false);
  return found;
}

/** The server drops most zero values, fills in some, and rewrites quantities. */
function isSameToServer(declared: unknown, live: unknown, path: FieldPath): boolean {
  if (isQuantity(path) && parseQuantity(declared) !== undefined) return parseQuantity(declared) === parseQuantity(live);
  if (!isZero(declared) || TEXT_MAPS.has(path.at(-2))) return false;
  if (declared === '' && path.at(-1) === 'apiGroup') return true;
  return live === undefined && !ZERO_MATTERS.has(path.at(-1));
}
