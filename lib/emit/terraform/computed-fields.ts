import type { LiveObject } from '../../cluster/snapshot';
import { unique } from '../../collections';
import { kindOf } from '../../kubernetes/identity';
import { isBuiltIn, podSpecPath } from '../../kubernetes/kinds';
import { controllerFilledPaths } from '../../kubernetes/normalize';
import {
  at,
  type FieldPath,
  fieldsAt,
  forEachChild,
  formatPath,
  isFields,
  isList,
  type KubeObject,
  listAt,
} from '../../kubernetes/object';
import { isQuantity, isQuantityMap } from '../../kubernetes/quantity';
import { isZero } from '../../plan/diff/compare';

/** Maps and lists in which server-side apply leaves other managers' entries beside ours. */
const SHARED_MAPS = new Set<unknown>(['labels', 'annotations', 'data', 'binaryData']);
const SHARED_LISTS = new Set<unknown>([
  'containers',
  'initContainers',
  'env',
  'volumes',
  'volumeMounts',
  'ports',
  'webhooks',
  'finalizers',
  'imagePullSecrets',
]);

/** Zeroes that the server keeps, and whose drift matters. */
const WATCHED = new Set<unknown>(['replicas', 'allowPrivilegeEscalation', 'automountServiceAccountToken']);
/** The provider types these as maps, whose entries come back as they were sent. */
const TEXT_MAPS = new Set<unknown>([...SHARED_MAPS, 'matchLabels', 'nodeSelector', 'parameters']);

/**
 * The paths at which the server's answer may differ from the manifest. Anywhere else, a difference fails the apply and
 * taints the resource. Terraform still applies changes at these paths, but does not see drift there.
 * @param shared The live object, if other managers have written to it.
 */
export function computedFields(manifest: KubeObject, shared?: LiveObject): string[] {
  const kind = kindOf(manifest);
  const paths: FieldPath[] = [
    ['metadata', 'labels'],
    ['metadata', 'annotations'],
  ];
  paths.push(...controllerFilledPaths(manifest).filter((path) => at(manifest, ...path) !== undefined));
  const template = podSpecPath(kind)?.slice(0, -1) ?? [];
  // "kubectl rollout restart" annotates the template; the server labels a Job's.
  if (template.length > 0) paths.push([...template, 'metadata', kind === 'Job.batch' ? 'labels' : 'annotations']);
  if (kind === 'Secret') paths.push(['data']);

  const builtIn = isBuiltIn(kind);
  const visit = (value: unknown, live: unknown, path: FieldPath): void => {
    const key = path.at(-1);
    if (key === 'openAPIV3Schema') return;
    const isRewritten =
      builtIn && ((isZero(value) && !WATCHED.has(key)) || (isFields(value) ? isQuantityMap(path) : isQuantity(path)));
    if (isRewritten || hasOthersEntries(value, live, key)) paths.push(path);
    else if (isList(value) || !TEXT_MAPS.has(key))
      forEachChild(value, (child, step) => visit(child, at(live, step), [...path, step]));
  };
  visit(manifest, shared, []);
  return unique(paths.map(formatPath));
}

function hasOthersEntries(value: unknown, live: unknown, key: unknown): boolean {
  if (isFields(value))
    return SHARED_MAPS.has(key) && Object.keys(fieldsAt(live)).some((name) => !Object.hasOwn(value, name));
  if (!isList(value) || !SHARED_LISTS.has(key)) return false;
  const identify = (item: unknown): unknown =>
    at(item, 'mountPath') ?? at(item, 'containerPort') ?? at(item, 'port') ?? at(item, 'name') ?? item;
  const ours = value.map(identify);
  return listAt(live).some((item) => !ours.includes(identify(item)));
}
