import type { Patch } from '../../../constructs/patches';
import { digestOf } from '../../../kubernetes/objects/digest';
import { kindOf } from '../../../kubernetes/objects/identity';
import {
  at,
  fieldsAt,
  isEmpty,
  type KubeObject,
  mapValues,
  sameJson,
  withValueAt,
} from '../../../kubernetes/objects/object';
import { toYaml } from '../../../kubernetes/yaml/write';
import { isTargetOf } from '../../../render/objects/patch';
import { asPrivateYaml, PRIVATE_MANIFESTS } from '../../../secrets/inputs/private-files';
import type { Passwords } from '../../../secrets/passwords';
import type { AddonFolder } from '../../project/addon-folder';
import type { ImportedFile } from '../../project/imported-file';
import type { Objects } from './differences';
import { patchesFor } from './patches';
import { HOOK } from './trial';

export const PRIVATE_PATCHES = 'secret-patches';
const ADDED = 'added-objects.yaml';
export const PRIVATE_ADDED = `${PRIVATE_MANIFESTS}/${ADDED}`;
export const ADDED_FILES: readonly string[] = [ADDED, PRIVATE_ADDED];

/** What Helm applied beyond the chart, as the config says it. */
export interface PostRendered {
  /** As they are written, with a `$file` for each password. */
  readonly patches: readonly Patch[];
  /** What those name, and the added objects. */
  readonly files: readonly ImportedFile[];
}

export function postRendered(ours: Objects, wanted: Objects, passwords: Passwords, folder: AddonFolder): PostRendered {
  const files: ImportedFile[] = [];
  const withoutPasswords = ({ target, patch }: Patch, { apiVersion, kind }: KubeObject): Patch[] => {
    if (Array.isArray(patch)) return [{ target, patch }];
    const paths = passwords.pathsInObject({ ...patch, apiVersion, kind } as KubeObject);
    const open = paths.reduce((rest, path) => {
      const value = at(patch, ...path);
      if (path.at(-1) === '$patch' || value === undefined) return rest;
      const content = asInputFile(value);
      // The field then keeps what the chart renders, and is named as a difference.
      if (content === undefined) return withValueAt(rest, upToPlainList(patch, path), undefined);
      const file = `${PRIVATE_PATCHES}/${target.name ?? ''}-${digestOf([target, path], 8)}`.replace(/[^\w./-]/g, '-');
      if (at(rest, ...path) === undefined) return rest;
      files.push({ path: file, content, holdsSecrets: true });
      return withValueAt(rest, path, { $file: folder.spell(file) });
    }, patch);
    // The chart may print the same keys under stringData, which would win.
    const keys = kind === 'Secret' ? fieldsAt(open, 'data') : {};
    const whole = isEmpty(keys) ? open : { ...open, stringData: mapValues(keys, () => null) };
    return [{ target, patch: whole }];
  };

  const ordinary = [...ours].filter(([key]) => !key.startsWith(HOOK));
  const patches = ordinary.flatMap(([key, object]) => {
    if (sameJson(object, wanted.get(key))) return [];
    const target = targetFor(object, [...ours.values(), ...wanted.values()]);
    return patchesFor(target, object, wanted.get(key)).flatMap((patch) => withoutPasswords(patch, object));
  });

  const added = [...wanted].flatMap(([key, object]) => (ours.has(key) ? [] : [object]));
  for (const path of ADDED_FILES) {
    const holdsSecrets = path !== ADDED;
    const objects = added.filter((one) => (one.kind === 'Secret' || passwords.areInObject(one)) === holdsSecrets);
    const text = objects.map(toYaml).join('---\n');
    if (objects.length > 0) files.push({ path, content: holdsSecrets ? asPrivateYaml(text) : text, holdsSecrets });
  }
  return { patches, files };
}

function targetFor(object: KubeObject, all: readonly KubeObject[]): Patch['target'] {
  const { name, namespace } = object.metadata;
  const target = { kind: object.kind, name };
  const isClear = all
    .filter((other) => isTargetOf({ target, patch: {} }, other))
    .every((other) => kindOf(other) === kindOf(object) && other.metadata.namespace === namespace);
  return isClear ? target : { kind: kindOf(object), name, ...(namespace === undefined ? {} : { namespace }) };
}

/** Undefined for what `$file` would not read back exactly. */
function asInputFile(value: unknown): string | undefined {
  if (typeof value !== 'string' || value.trim() === '' || value.includes('\r\n')) return undefined;
  if (!value.includes('\n')) return `${value}\n`;
  return value.indexOf('\n') === value.length - 1 ? undefined : value;
}

/** A list that is replaced as a whole cannot do without a part. */
function upToPlainList(patch: unknown, path: readonly (string | number)[]): (string | number)[] {
  const end = path.findIndex((_, index) => at(patch, ...path.slice(0, index), 0, '$patch') === 'replace');
  return path.slice(0, end < 0 ? undefined : end);
}
