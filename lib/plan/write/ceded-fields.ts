import { DIGEST_ANNOTATION } from '../../cluster/marks';
import type { LiveObject } from '../../cluster/snapshot';
import { controllerFilledPaths } from '../../kubernetes/normalize';
import { at, type FieldPath, type KubeObject, listAt, sameJson, withValueAt } from '../../kubernetes/object';
import { isCertificateBundle } from '../../kubernetes/webhooks';
import { isZero } from '../diff/compare';
import { isRedeclared } from './marks';

/** The fields of a declared object that a controller has filled in since, and that are now that controller's. */
export function cededFields(declared: KubeObject, live: LiveObject): FieldPath[] {
  return controllerFilledPaths(declared).filter((path) => {
    const [ours, theirs] = [at(declared, ...path), at(live, ...livePathOf(path, declared, live))];
    if (ours === undefined || theirs === undefined || sameJson(ours, theirs)) return false;
    // A placeholder must never replace a real bundle, whatever else has changed.
    if (path.at(-1) === 'caBundle' && !isCertificateBundle(ours)) return true;
    const isOurWrite = live.metadata.annotations?.[DIGEST_ANNOTATION] !== undefined;
    return isOurWrite && !isRedeclared(declared, live) && !isSelectorWithDefaults(ours, theirs);
  });
}

/** Server-side apply keeps another manager's field for as long as we leave it out. */
export function withoutCededFields(body: KubeObject, declared: KubeObject, live: LiveObject): KubeObject {
  return cededFields(declared, live).reduce((rest, path) => withValueAt(rest, path, undefined), body);
}

/** The server drops the empty parts of a selector, which is no controller's doing. */
function isSelectorWithDefaults(ours: unknown, theirs: unknown): boolean {
  const withoutEmpty = (value: unknown): string =>
    JSON.stringify(value, (_, inner: unknown) => (isZero(inner) ? undefined : inner));
  return withoutEmpty(ours) === withoutEmpty(theirs);
}

/** Webhooks are matched by name, since a new release may reorder them. */
function livePathOf(path: FieldPath, declared: KubeObject, live: LiveObject): FieldPath {
  const [list, index = 0, ...rest] = path;
  if (list !== 'webhooks') return path;
  const name = at(declared, list, index, 'name');
  return [list, listAt(live, list).findIndex((webhook) => at(webhook, 'name') === name), ...rest];
}
