import { keyOf, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isList,
  type KubeObject,
  listAt,
  mapStrings,
  mapValues,
  omit,
  pick,
  textAt,
  withMetadata,
  withValueAt,
} from '../../kubernetes/objects/object';
import { DIGEST_ANNOTATION, INVENTORY_LABEL, isRewritten, WRITTEN_ANNOTATION, writtenMark } from '../../model/marks';
import type { LiveObject, Snapshot } from '../../model/snapshot';
import { forEachValue, isBelowCredential, isSecret, type Naming, namingOf } from '../../secrets/classifier';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { withoutDistinctSecrets } from '../../secrets/text/known';
import { redactText } from '../../secrets/text/mask';
import { declaredDigest, digestWithout } from '../owners/declared-digest';
import { isLostUnlessRepeated } from '../owners/shared-keys';
import { allowedPart, isAllowed, isFreeForm } from './allow-list';
import { WITHHELD } from './withheld';

/** In place of a fingerprint that no longer matched. It matches nothing either. */
const OUTDATED = 'outdated';
/** The values that the Traefik addon gives k3s, and reads back. They hold names and numbers of ports. */
const ONLY_PORTS =
  /^ports:\n(?: +(?:"?[\w-]+"?:|(?:port|exposedPort|hostPort): \d+|(?:expose|default|asDefault): true|protocol: TCP)\n)+$/;

/** A live view, and what a platform does with it. */
export interface Inspected {
  readonly snapshot: Snapshot;
  readonly declared?: readonly KubeObject[];
  /** The objects whose manifests repeat what others have in them. */
  readonly shared?: ReadonlySet<ObjectKey>;
}

/**
 * What may leave memory of a live view: the text that the allow-list names, and of a declared object what is compared
 * with its declaration, unless it is a credential. All other text becomes WITHHELD.
 */
export function forSaving({ snapshot, declared = [], shared }: Inspected): Snapshot {
  const byKey = new Map(declared.map((object) => [keyOf(object), object]));
  return {
    ...snapshot,
    unread: mapValues(snapshot.unread, redactText),
    objects: snapshot.objects.map((live) => saved(live, byKey.get(keyOf(live)), shared?.has(keyOf(live)) ?? false)),
  };
}

function saved(live: LiveObject, declared: KubeObject | undefined, isShared: boolean): LiveObject {
  const credentials = declared ? credentialPaths(declared) : [];
  const isDeclaredCredential = new Set(credentials.map((path) => JSON.stringify(path)));
  const kind = kindOf(live);
  const isKept = (text: string, naming: Naming, path: FieldPath): boolean => {
    if (isInventoryData(live, path) || isOurPorts(live, path, text)) return true;
    if (typeof at(live, ...path) === 'number') return !isBelowCredential(naming);
    const isInput = holdsSecretInput(text);
    if (isAllowed(kind, path, text)) return !isInput || withoutDistinctSecrets(text) === text;
    if (isInput) return false;
    if (!declared || path[0] === 'status' || isSecret(text, naming)) return false;
    const counterpart = pathIn(declared, live, path);
    if (counterpart.length === path.length) return !isDeclaredCredential.has(JSON.stringify(counterpart));
    if (isShared && isRepeated(live, path)) return true;
    // Defaults and controllers' additions decide whether a write changes anything, and what it must send along.
    return (
      !isFreeForm(path) &&
      (isBuiltIn(kind) || counterpart.some((_, end) => isList(at(declared, ...counterpart.slice(0, end + 1)))))
    );
  };

  let result = live;
  const gone = new Set<string>();
  forEachValue(contentOf(live), namingOf(live), (text, naming, path) => {
    if (isKept(text, naming, path)) return;
    result = withValueAt(
      result,
      path,
      (declared || !isBuiltIn(kind) ? undefined : allowedPart(path, text)) ?? WITHHELD,
    );
    if (path[0] !== 'status') gone.add(text);
  });
  return withoutTraces(withoutHashes(result, live, declared, credentials, gone.size > 0), gone);
}

/** The rest of the metadata is names, versions and times. */
function contentOf(object: KubeObject): Fields {
  return { ...omit(object, ['apiVersion', 'kind']), metadata: pick(object.metadata, ['annotations']) };
}

function credentialPaths(declared: KubeObject): FieldPath[] {
  const kind = kindOf(declared);
  const paths: FieldPath[] = [];
  const content = kind === 'Secret' ? omit(contentOf(declared), ['data', 'stringData']) : contentOf(declared);
  forEachValue(content, namingOf(declared), (text, naming, path) => {
    // A Secret's annotations are never saved, whatever they are called.
    const isHidden = kind === 'Secret' ? path[0] === 'metadata' : isSecret(text, naming);
    if (isHidden && !isAllowed(kind, path, text)) paths.push([...path]);
  });
  return paths;
}

/** As much of a live path as the declaration has, with list items matched by name. */
function pathIn(declared: KubeObject, live: LiveObject, path: FieldPath): FieldPath {
  const found: (string | number)[] = [];
  for (const [depth, step] of path.entries()) {
    const name = typeof step === 'number' ? textAt(live, ...path.slice(0, depth + 1), 'name') : undefined;
    const own = name === undefined ? step : listAt(declared, ...found).findIndex((item) => at(item, 'name') === name);
    if (at(declared, ...found, own) === undefined) break;
    found.push(own);
  }
  return found;
}

function isInventoryData({ kind, metadata }: LiveObject, [top]: FieldPath): boolean {
  return kind === 'ConfigMap' && top === 'data' && metadata.labels?.[INVENTORY_LABEL] !== undefined;
}

function isOurPorts({ metadata }: LiveObject, path: FieldPath, text: string): boolean {
  return (
    path.at(-1) === 'valuesContent' && metadata.annotations?.[WRITTEN_ANNOTATION] !== undefined && ONLY_PORTS.test(text)
  );
}

/** The YAML for a shared object has to repeat what kubectl would otherwise strip from it. */
function isRepeated(live: LiveObject, path: FieldPath): boolean {
  const isEntry = path[0] === 'metadata' || live.kind === 'ConfigMap';
  return isEntry && isLostUnlessRepeated(live, path, 'kubectl');
}

/** Our marks are fingerprints of the values. In the cluster they stand beside those; here they would give them away. */
function withoutHashes(
  object: LiveObject,
  live: LiveObject,
  declared: KubeObject | undefined,
  credentials: readonly FieldPath[],
  hasLostValues: boolean,
): LiveObject {
  if (!hasLostValues && credentials.length === 0 && !live.metadata.withheld) return object;
  const annotations = mapValues(object.metadata.annotations ?? {}, (value, key) => {
    if (key === WRITTEN_ANNOTATION) return isRewritten(live) ? OUTDATED : writtenMark(object);
    if (key !== DIGEST_ANNOTATION) return value;
    if (!declared) return WITHHELD;
    return value === declaredDigest(declared) ? digestWithout(declared, credentials) : OUTDATED;
  });
  const isPartial = credentials.length > 0 && DIGEST_ANNOTATION in annotations;
  return withMetadata(object, {
    ...(object.metadata.annotations ? { annotations } : {}),
    ...(isPartial ? { digestOmits: credentials } : {}),
  });
}

/** kubectl's copy of its manifest repeats values, and a field set names the items of some lists by theirs. */
function withoutTraces(object: LiveObject, gone: ReadonlySet<string>): LiveObject {
  const { lastApplied, fieldSets } = object.metadata;
  if (gone.size === 0 || !fieldSets) return object;
  const shown = new Set<string>();
  mapStrings(contentOf(object), (text) => shown.add(text));
  const hidden = [...gone].filter((text) => !shown.has(text));
  let shape = lastApplied;
  forEachValue(lastApplied, 'free', (text, _, path) => {
    if (hidden.includes(text)) shape = withValueAt(shape, path, '');
  });
  const withoutValues = (key: string): string =>
    /^[kv]:/.test(key)
      ? hidden.reduce((rest, text) => rest.replaceAll(JSON.stringify(text), JSON.stringify(WITHHELD)), key)
      : key;
  return withMetadata(object, {
    lastApplied: shape,
    fieldSets: fieldSets.map((set) => ({ ...set, fields: fieldsAt(mapStrings(set.fields, String, withoutValues)) })),
  });
}
