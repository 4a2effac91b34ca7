import { cdk8s } from '../../constructs/cdk8s';
import type { Patch } from '../../constructs/patches';
import { kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { schemaFor } from '../../kubernetes/schemas/structure';
import { asObject } from '../../kubernetes/yaml/manifest';
import { isDeletion, mergePatch } from './merge-patch';

export function isTargetOf({ target: { kind, name, namespace } }: Patch, object: KubeObject): boolean {
  const isOfKind = kind === object.kind || kind === kindOf(object);
  return (
    isOfKind &&
    (name ?? object.metadata.name) === object.metadata.name &&
    (namespace ?? object.metadata.namespace) === object.metadata.namespace
  );
}

/** Undefined if the patch deletes the object. */
export function applyPatch(
  { patch }: Patch,
  object: KubeObject,
  place: string,
  crd?: KubeObject,
): KubeObject | undefined {
  if (!Array.isArray(patch))
    return isDeletion(patch) ? undefined : asObject(mergePatch(object, patch, schemaFor(object, crd)), place);
  const { JsonPatch } = cdk8s();
  const operations = patch.map((one) => {
    if ('from' in one) return JsonPatch[one.op](one.from, one.path);
    return 'value' in one ? JsonPatch[one.op](one.path, one.value) : JsonPatch.remove(one.path);
  });
  return asObject(JsonPatch.apply(JSON.parse(JSON.stringify(object)), ...operations), place);
}
