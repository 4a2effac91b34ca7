import { at, type FieldPath, type KubeObject } from '../../kubernetes/objects/object';
import { childField, counterpart, type Field, rootField } from '../../kubernetes/schemas/field-set';
import type { Schema } from '../../kubernetes/schemas/schema';
import type { Declaration } from '../../model/declaration';
import type { LiveObject } from '../../model/snapshot';
import type { Managers } from './managers';

/** What the rules of field ownership look at. */
export interface Sides {
  readonly declaration: Declaration;
  /** The declared object, with a Secret's text encoded. */
  readonly desired: KubeObject;
  readonly live: LiveObject;
  readonly schema: Schema;
  readonly managers: Managers;
  readonly isOurs: boolean;
  /** The autoscaler that targets the object, for people. */
  readonly autoscaler: () => string | undefined;
}

/** The field at a path of the desired object, and its live value. */
export function locate(path: FieldPath, { desired, live, schema }: Sides): { field: Field; live: unknown } {
  let [field, wanted, actual]: [Field, unknown, unknown] = [rootField(schema), desired, live];
  for (const step of path) {
    actual = counterpart(actual, wanted, step, field.schema);
    field = childField(field, wanted, step);
    wanted = at(wanted, step);
  }
  return { field, live: actual };
}

export function atomicRoot(path: FieldPath, sides: Sides): FieldPath {
  return path.slice(0, locate(path, sides).field.id.length);
}
