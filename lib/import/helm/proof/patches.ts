import type { Patch } from '../../../constructs/patches';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isEmpty,
  isFields,
  isList,
  type KubeObject,
  sameJson,
} from '../../../kubernetes/objects/object';
import { applyPatch } from '../../../render/objects/patch';
import { unique } from '../../../support/collections';
import { isNamedList, itemNamed, namesIn } from './differences';

type Operation = Extract<Patch['patch'], unknown[]>[number];

const DELETE = { $patch: 'delete' };
const REPLACE = { $patch: 'replace' };
const CHECKSUM = /^[\da-f]{32,}$/;

/**
 * What turns an object into another, and pins no other field.
 * @param wanted Undefined removes the object.
 */
export function patchesFor(target: Patch['target'], object: KubeObject, wanted: KubeObject | undefined): Patch[] {
  const patch = wanted ? fieldsAt(changeOf(object, wanted, [])) : DELETE;
  const merging = isEmpty(patch) ? [] : [{ target, patch }];
  // A merge adds items at the end, and another order would restart the pods.
  const moves = movesIn(applyPatch({ target, patch }, object, 'import'), wanted, '');
  return moves.length > 0 ? [...merging, { target, patch: moves }] : merging;
}

/** Undefined if there is none. */
function changeOf(value: unknown, wanted: unknown, path: FieldPath): unknown {
  if (sameJson(value, wanted) || isChecksum(value, wanted, path)) return undefined;
  if (isFields(value) && isFields(wanted)) {
    const changes = unique([value, wanted].flatMap(Object.keys))
      .map((key) => [key, changeOf(at(value, key), at(wanted, key), [...path, key])] as const)
      .filter(([, change]) => change !== undefined);
    return changes.length > 0 ? Object.fromEntries(changes) : undefined;
  }
  if (isNamedList(value) && isNamedList(wanted)) {
    const changes = unique([wanted, value].flatMap(namesIn)).flatMap((name): Fields[] => {
      const item = itemNamed(wanted, name);
      const change = item === undefined ? DELETE : changeOf(itemNamed(value, name), item, [...path, name]);
      return isFields(change) ? [{ name, ...change }] : [];
    });
    return changes.length > 0 ? changes : undefined;
  }
  return isList(value) && isList(wanted) ? [REPLACE, ...wanted] : (wanted ?? null);
}

/** With a pinned checksum, the pods would never again restart for a new configuration. */
function isChecksum(value: unknown, wanted: unknown, path: FieldPath): boolean {
  return (
    path.at(-2) === 'annotations' && [value, wanted].every((text) => typeof text === 'string' && CHECKSUM.test(text))
  );
}

function movesIn(value: unknown, wanted: unknown, pointer: string): Operation[] {
  if (isFields(value) && isFields(wanted)) {
    const escaped = (key: string): string => key.replaceAll('~', '~0').replaceAll('/', '~1');
    return Object.keys(wanted).flatMap((key) => movesIn(at(value, key), wanted[key], `${pointer}/${escaped(key)}`));
  }
  if (!isNamedList(value) || !isNamedList(wanted)) return [];
  const order = namesIn(value);
  const moves = namesIn(wanted).flatMap((name, index): Operation[] => {
    const from = order.indexOf(name);
    if (from <= index) return [];
    order.splice(index, 0, ...order.splice(from, 1));
    return [{ op: 'move', from: `${pointer}/${from}`, path: `${pointer}/${index}` }];
  });
  const within = namesIn(wanted).flatMap((name, index) =>
    movesIn(itemNamed(value, name), wanted[index], `${pointer}/${index}`),
  );
  return [...moves, ...within];
}
