import { formatPath } from '../../kubernetes/objects/field-path';
import { kindOf } from '../../kubernetes/objects/identity';
import { isBuiltIn, podSpecPath } from '../../kubernetes/objects/kinds';
import { controllerFilledPaths } from '../../kubernetes/objects/normalize';
import {
  at,
  type FieldPath,
  fieldsAt,
  forEachChild,
  isFields,
  isList,
  isZero,
  type KubeObject,
  listAt,
  omit,
  startsWithPath,
} from '../../kubernetes/objects/object';
import { OPEN, otherKeysSchema, RESOURCE_FIELDS, type Schema } from '../../kubernetes/schemas/schema';
import { childSchema, isAtomic, isQuantitySchema, itemId, schemaFor } from '../../kubernetes/schemas/structure';
import type { LiveObject } from '../../model/snapshot';
import type { Mutation } from '../../model/step';
import { unique } from '../../support/collections';

/** What the plan knows of others who write to an object. */
export interface OtherWriters {
  /** The live object, if other managers have written to it. */
  readonly shared?: LiveObject;
  /** The fields that controllers have taken. */
  readonly leftToControllers: readonly FieldPath[];
  readonly mutation?: Mutation;
}

/** Zeroes whose drift matters, and that the server keeps. They are pointers in k8s.io/api, which no schema shows. */
const KEPT_ZEROES = new Set<unknown>(['replicas', 'allowPrivilegeEscalation', 'automountServiceAccountToken']);

/**
 * The paths at which the server's answer may differ from the manifest. Anywhere else, a difference fails the apply and
 * taints the resource. Terraform still applies changes at these paths, but does not see drift there.
 */
export function computedFields(
  manifest: KubeObject,
  crd: KubeObject | undefined,
  { shared, leftToControllers, mutation }: OtherWriters,
): string[] {
  const schema = schemaFor(manifest, crd);
  const admitted = mutation ? mutablePaths(manifest, schema, mutation) : [];
  // What lies within these is left out, so that the list stays the same when others write there.
  const isCovered = (path: FieldPath): boolean => admitted.some((outer) => startsWithPath(path, outer));
  const rest = [...filledPaths(manifest), ...rewrittenPaths(manifest, schema, shared)].filter(
    (path) => !isCovered(path),
  );
  return unique([...rest, ...admitted, ...leftToControllers].map(formatPath));
}

/** What Kubernetes and the usual controllers add to. */
function filledPaths(manifest: KubeObject): FieldPath[] {
  const kind = kindOf(manifest);
  const isDeclared = (path: FieldPath): boolean => at(manifest, ...path) !== undefined;
  const paths: FieldPath[] = [
    ['metadata', 'labels'],
    ['metadata', 'annotations'],
    ...controllerFilledPaths(manifest).filter(isDeclared),
  ];
  const template = podSpecPath(kind)?.slice(0, -1) ?? [];
  // "kubectl rollout restart" annotates the template; the server labels a Job's.
  if (template.length > 0) paths.push([...template, 'metadata', kind === 'Job.batch' ? 'labels' : 'annotations']);
  if (kind === 'Secret') paths.push(['data']);
  if (kind !== 'Pod') return paths;

  // The server's own admission gives a pod tolerations and its service account's token.
  const mounts = ['initContainers', 'containers'].flatMap((list) =>
    listAt(manifest, 'spec', list).map((_, index) => ['spec', list, index, 'volumeMounts']),
  );
  return [...paths, ...[['spec', 'tolerations'], ['spec', 'volumes'], ...mounts].filter(isDeclared)];
}

/** What a webhook may rewrite. A workload's replicas stay watched, and so does any other kind unless one matches it. */
function mutablePaths(manifest: KubeObject, schema: Schema, mutation: Mutation): FieldPath[] {
  const podSpec = podSpecPath(kindOf(manifest));
  if (podSpec) {
    const metadata = [...podSpec.slice(0, -1), 'metadata'];
    return [[...metadata, 'labels'], [...metadata, 'annotations'], podSpec];
  }
  if (mutation === 'unknown') return [];
  // Field by field, since a change within a computed path sends all of it as declared.
  return Object.entries(omit(manifest, RESOURCE_FIELDS)).flatMap(([key, value]) =>
    isFields(value) && childSchema(schema, key).properties ? Object.keys(value).map((field) => [key, field]) : [[key]],
  );
}

/** Zeroes, which the server drops or defaults; quantities, which it respells; and what holds others' entries. */
function rewrittenPaths(manifest: KubeObject, root: Schema, shared: LiveObject | undefined): FieldPath[] {
  const builtIn = isBuiltIn(kindOf(manifest));
  if (!builtIn && !shared) return [];
  const paths: FieldPath[] = [];
  const visit = (value: unknown, live: unknown, schema: Schema, path: FieldPath): void => {
    const key = path.at(-1);
    if (key === 'openAPIV3Schema') return;
    const entries = otherKeysSchema(schema);
    const isRewritten =
      builtIn &&
      ((isZero(value) && !KEPT_ZEROES.has(key)) || isQuantitySchema(schema) || isQuantitySchema(entries ?? OPEN));
    // Nobody else has a share in a value that is written whole.
    const others = live === undefined || isAtomic(value, schema) ? undefined : live;
    if (isRewritten || hasOthersEntries(value, others, schema)) paths.push(path);
    // The entries of a map of text come back as they were sent.
    else if (entries?.type !== 'string')
      forEachChild(value, (child, step) => {
        const liveChild = isList(others)
          ? others.find((item) => itemId(item, schema) === itemId(child, schema))
          : at(others, step);
        visit(child, liveChild, childSchema(schema, step), [...path, step]);
      });
  };
  visit(manifest, shared, root, []);
  return paths;
}

function hasOthersEntries(value: unknown, live: unknown, schema: Schema): boolean {
  if (live === undefined) return false;
  // The provider expects any field that the schema names.
  if (!isList(value))
    return !schema.properties && Object.keys(fieldsAt(live)).some((name) => at(value, name) === undefined);
  const ours = new Set(value.map((item) => itemId(item, schema)));
  return listAt(live).some((item) => !ours.has(itemId(item, schema)));
}
