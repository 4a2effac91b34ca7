// A pod spec names its service account twice: in serviceAccountName, and in the deprecated serviceAccount. The server
// fills each from the other, so a write that drops one, or changes only the deprecated one, would have no effect.

import { kindOf } from '../../kubernetes/objects/identity';
import { podSpecPath } from '../../kubernetes/objects/kinds';
import { at, type FieldPath, type KubeObject, sameJson, withValueAt } from '../../kubernetes/objects/object';
import type { Removal } from './removals';
import type { Sides } from './sides';

/** The body with both fields, where it takes both. It goes on sending them while we hold them, so that it stays the same. */
export function withBothAccountFields(body: KubeObject, removals: readonly Removal[], sides: Sides): KubeObject {
  const podSpec = podSpecPath(kindOf(body));
  if (!podSpec) return body;
  const [name, deprecated] = [
    [...podSpec, 'serviceAccountName'],
    [...podSpec, 'serviceAccount'],
  ];
  if (at(body, ...name)) return body;
  const [wanted = '', live = ''] = [at(body, ...deprecated), at(sides.live, ...name)];
  const isDropped = removals.some(({ path }) => sameJson(path, name) || sameJson(path, deprecated));
  const isHeld = sides.managers.isOurs(name.map((step) => `f:${step}`));
  const isNeeded = wanted === live ? isHeld : isDropped || wanted !== '' || at(body, ...name) === '';
  return isNeeded ? withValueAt(withValueAt(body, name, wanted), deprecated, wanted) : body;
}

/** Whether a declared serviceAccount that goes takes the account with it. */
export function isOnlyAccountField(path: FieldPath, body: KubeObject): boolean {
  return path.at(-1) === 'serviceAccount' && at(body, ...path.slice(0, -1), 'serviceAccountName') === undefined;
}
