import { formatPath, isWithin } from '../../kubernetes/objects/field-path';
import { at, type FieldPath } from '../../kubernetes/objects/object';
import type { WritingStep } from '../../model/step';

/** A field once the step is written. One that the body lacks keeps its live value, unless the write removes it. */
export function valueAfter({ write, live, differences = [] }: WritingStep, path: FieldPath): unknown {
  const isRemoved = differences.some((one) => one.to === undefined && isWithin(formatPath(path), one.path));
  return at(write.body, ...path) ?? (isRemoved ? undefined : at(live, ...path));
}
