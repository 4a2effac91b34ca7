import { z } from 'zod';
import { kindOf } from '../kubernetes/identity';
import { asObject } from '../kubernetes/manifest';
import { at, isFields, isList, type KubeObject, omit, textAt } from '../kubernetes/object';
import { cdk8s } from './cdk8s';

const operation = z.discriminatedUnion('op', [
  z.strictObject({ op: z.enum(['add', 'replace', 'test']), path: z.string(), value: z.unknown() }),
  z.strictObject({ op: z.enum(['move', 'copy']), path: z.string(), from: z.string() }),
  z.strictObject({ op: z.literal('remove'), path: z.string() }),
]);

export const patchSchema = z.strictObject({
  target: z
    .strictObject({ kind: z.string(), name: z.string().optional(), namespace: z.string().optional() })
    .describe('The objects to patch.'),
  patch: z
    .union([z.array(operation), z.record(z.string(), z.unknown())])
    .describe(
      'A map to merge in, where null removes a field and lists merge by name; or a list of JSON Patch operations.',
    ),
});

export type Patch = z.output<typeof patchSchema>;

const DIRECTIVE = '$patch';

export function isTargetOf({ target: { kind, name, namespace } }: Patch, object: KubeObject): boolean {
  const isOfKind = kind === object.kind || kind === kindOf(object);
  return (
    isOfKind &&
    (name ?? object.metadata.name) === object.metadata.name &&
    (namespace ?? object.metadata.namespace) === object.metadata.namespace
  );
}

/** Undefined if the patch deletes the object. */
export function applyPatch({ patch }: Patch, object: KubeObject, place: string): KubeObject | undefined {
  if (!Array.isArray(patch))
    return at(patch, DIRECTIVE) === 'delete' ? undefined : asObject(mergePatch(object, patch), place);
  const { JsonPatch } = cdk8s();
  const operations = patch.map((one) => {
    if ('from' in one) return JsonPatch[one.op](one.from, one.path);
    return 'value' in one ? JsonPatch[one.op](one.path, one.value) : JsonPatch.remove(one.path);
  });
  return asObject(JsonPatch.apply(JSON.parse(JSON.stringify(object)), ...operations), place);
}

/** A JSON merge patch, except that a list whose items all have names is merged item by item, as containers are. */
function mergePatch(value: unknown, patch: unknown): unknown {
  const nameOf = (item: unknown): string | undefined => textAt(item, 'name');
  // A stray "- " must not turn a merge into a replacement.
  const items = isList(patch) ? patch.filter((item) => item !== null) : [];
  if (isList(value) && items.length > 0 && [...value, ...items].every(nameOf)) {
    const changeTo = (item: unknown): unknown => items.find((other) => nameOf(other) === nameOf(item));
    const added = items.filter((item) => !value.some((other) => nameOf(other) === nameOf(item)));
    return [...value, ...added]
      .filter((item) => at(changeTo(item), DIRECTIVE) !== 'delete')
      .map((item) => mergePatch(item, changeTo(item) ?? {}));
  }
  if (!isFields(patch)) return patch;
  const base = isFields(value) && patch[DIRECTIVE] !== 'replace' ? value : {};
  const changes = Object.entries(omit(patch, [DIRECTIVE]));
  const removed = changes.filter(([, change]) => change === null).map(([key]) => key);
  return omit(
    { ...base, ...Object.fromEntries(changes.map(([key, change]) => [key, mergePatch(at(base, key), change)])) },
    removed,
  );
}
