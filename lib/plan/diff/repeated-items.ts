import { kindOf } from '../../kubernetes/objects/identity';
import { podSpecPath } from '../../kubernetes/objects/kinds';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  type KubeObject,
  listAt,
  sameJson,
  startsWithPath,
  withValueAt,
} from '../../kubernetes/objects/object';
import { repeatingListsIn } from '../../kubernetes/objects/repeats';
import { childField, counterpart, unionOf, withoutFields } from '../../kubernetes/schemas/field-set';
import { itemId } from '../../kubernetes/schemas/structure';
import type { LiveObject } from '../../model/snapshot';
import { type FieldMismatch, mismatches } from './compare';
import type { Comparison } from './comparison';
import { locate, type Sides } from './sides';

/**
 * For a live workload that names an item twice, and was compared as if it did not. Applying that item would merge the
 * two, and restart the pods for nothing. So it is left out until they restart anyway.
 * @param actual The live object as it is.
 * @param canLeaveOut Terraform cannot: it would send the live list back, and be refused.
 */
export function withRepeatsLeftAlone(
  comparison: Comparison,
  actual: LiveObject,
  sides: Sides,
  canLeaveOut: boolean,
): Comparison {
  const { desired, changes, dropped } = comparison;
  const template = podSpecPath(kindOf(desired))?.slice(0, -1);
  if (!template) return comparison;
  const inTemplate = (found: readonly FieldMismatch[]): number =>
    found.filter(({ path }) => startsWithPath(path, template)).length;
  const repeats = repeatedItems({ ...sides, desired, live: actual });
  const rest = repeats
    .map(({ path }) => path)
    .sort((left, right) => Number(right.at(-1)) - Number(left.at(-1)))
    .reduce(withoutItem, desired);
  const { schema } = sides;
  const keepsPods =
    inTemplate([...changes, ...dropped.removals]) === 0 &&
    inTemplate(mismatches(rest, actual, { schema })) <= inTemplate(mismatches(desired, sides.live, { schema }));
  if (!canLeaveOut || !keepsPods) {
    const isWritten = sides.isOurs || sides.declaration.onExisting === 'adopt';
    return isWritten ? { ...comparison, changes: [...changes, ...repeats] } : comparison;
  }
  // What we came to hold, and did not send, would be removed.
  const handover = dropped.handover && {
    ...dropped.handover,
    fields: repeats.reduce(
      (set, { id }) => withoutFields(set, withValueAt({}, id, fieldsAt(set, ...id))),
      dropped.handover.fields,
    ),
  };
  return { ...comparison, desired: rest, dropped: { ...dropped, handover } };
}

/** The field set of the repeated items that an earlier write of ours may have left out. */
export function repeatsLeftAlone(actual: LiveObject, sides: Sides, isAdopted: boolean): Fields {
  if (actual === sides.live) return {};
  const repeats = repeatedItems({ ...sides, desired: sides.live, live: actual });
  // An adopted object may have lists that we never declared.
  const declared = repeats.filter(({ id }) => !isAdopted || sides.managers.isOurs(id.slice(0, -1)));
  return unionOf(declared.map(({ id }) => withValueAt({}, id, {})));
}

/** The desired items that stand for several live ones, or that merging those has changed. */
function repeatedItems(sides: Sides): FieldMismatch[] {
  const { desired, live } = sides;
  return repeatingListsIn(live).flatMap(({ path, merged }) => {
    const inDesired = pathInDesired(path, sides);
    if (!inDesired) return [];
    const [wanted, { field }] = [listAt(desired, ...inDesired), locate(inDesired, sides)];
    return wanted.flatMap((declared, index) => {
      const id = itemId(declared, field.schema);
      const items = listAt(live, ...path).filter((item) => itemId(item, field.schema) === id);
      const one = counterpart(merged, wanted, index, field.schema);
      if (one === undefined || sameJson(items, [one])) return [];
      return { ...childField(field, wanted, index), declared, live: items, isSensitive: path.includes('env') };
    });
  });
}

/** Containers may be in another order there. */
function pathInDesired(path: FieldPath, { desired, live }: Sides): FieldPath | undefined {
  const position = path.findIndex((step) => typeof step === 'number');
  if (position < 0) return path;
  const name = at(live, ...path.slice(0, position + 1), 'name');
  const index = listAt(desired, ...path.slice(0, position)).findIndex((one) => at(one, 'name') === name);
  return index < 0 ? undefined : path.with(position, index);
}

function withoutItem(object: KubeObject, path: FieldPath): KubeObject {
  const list = path.slice(0, -1);
  const rest = listAt(object, ...list).filter((_, index) => index !== path.at(-1));
  return withValueAt(object, list, rest.length > 0 ? rest : undefined);
}
