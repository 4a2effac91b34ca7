import { fieldSetsIn, kindOfManager, LAST_APPLIED } from '../../cluster/owners/managed-fields';
import { CONTROL_PLANE } from '../../cluster/snapshot/redact';
import { formatPath } from '../../kubernetes/objects/field-path';
import { at, type FieldPath, type KubeObject } from '../../kubernetes/objects/object';
import { childField, counterpart, holds, rootField } from '../../kubernetes/schemas/field-set';
import { schemaFor } from '../../kubernetes/schemas/structure';
import { parseStrictJson } from '../../kubernetes/yaml/json';

export type IsDeclared = (path: FieldPath) => boolean;

/**
 * Tells the fields that a person or their tool applied. The field set of a create or an update cannot tell, since it
 * also has the server's defaults. Replicas that an autoscaler is to set do not count.
 */
export function declaredIn(
  live: KubeObject,
  crd: KubeObject | undefined,
  autoscalers: readonly KubeObject[],
): IsDeclared {
  const text = live.metadata.annotations?.[LAST_APPLIED];
  const lastApplied = text === undefined ? undefined : parseStrictJson(text.trim());
  const applied = fieldSetsIn(live).filter(
    (set) => set.applied && !CONTROL_PLANE.includes(set.manager) && kindOfManager(set) !== 'controller',
  );
  if (lastApplied === undefined && applied.length === 0) return () => false;
  const root = rootField(schemaFor(live, crd));
  return (path) => {
    if (formatPath(path) === 'spec.replicas' && (isAutoscaled(live) || autoscalers.some((one) => scales(one, live))))
      return false;
    let [field, value, written]: [typeof root, unknown, unknown] = [root, live, lastApplied];
    for (const step of path) {
      written = counterpart(written, value, step, field.schema);
      field = childField(field, value, step);
      value = at(value, step);
    }
    // A field set does not say which parts of an atomic value were given.
    const isHeld = !field.isInsideAtomic && applied.some(({ fields }) => holds(fields, field.id));
    return value !== null && (isHeld || (written !== undefined && written !== null));
  };
}

/** A HorizontalPodAutoscaler, or the like of KEDA. */
export function isAutoscaler(object: KubeObject): boolean {
  return at(object, 'spec', 'scaleTargetRef') !== undefined;
}

/** An autoscaler that has not acted yet leaves no such mark. */
export function isAutoscaled(live: KubeObject): boolean {
  return fieldSetsIn(live).some((set) => set.subresource === 'scale' && kindOfManager(set) === 'controller');
}

function scales(autoscaler: KubeObject, { kind, metadata }: KubeObject): boolean {
  const target = at(autoscaler, 'spec', 'scaleTargetRef');
  return at(target, 'name') === metadata.name && (at(target, 'kind') ?? 'Deployment') === kind;
}
