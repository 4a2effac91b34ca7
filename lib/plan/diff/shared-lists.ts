import { kindOfManager } from '../../cluster/owners/managed-fields';
import { controllerOf } from '../../cluster/owners/owners';
import { Withheld, withheldIn } from '../../cluster/snapshot/withheld';
import { digestOf } from '../../kubernetes/objects/digest';
import { CRD, kindOf } from '../../kubernetes/objects/identity';
import { at, isList, type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import type { Field } from '../../kubernetes/schemas/field-set';
import { isAtomic } from '../../kubernetes/schemas/structure';
import { isTakeOver } from '../../model/declaration';
import { KEPT_ANNOTATION } from '../../model/marks';
import { isRedeclared } from '../write/marks';
import { type FieldMismatch, mismatches } from './compare';
import { locate, type Sides } from './sides';

/** An atomic list that holds a controller's items beside ours. One manager owns it whole, so we send the union. */
export interface SharedList {
  readonly field: Field;
  readonly items: readonly unknown[];
  /** Fingerprints of the controller's items. Once we have written the list, nothing else tells them from ours. */
  readonly kept: readonly string[];
  readonly holder?: string;
}

export function sharedLists(found: readonly FieldMismatch[], sides: Sides): SharedList[] {
  const { declaration, desired, live, managers, isOurs, schema } = sides;
  // A controller that made the whole object has added nothing to it.
  if ((!isOurs && controllerOf(live)) || isTakeOver(declaration) || kindOf(desired) === CRD) return [];
  const remembered = live.metadata.annotations?.[KEPT_ANNOTATION]?.split(',') ?? [];
  const roots = new Map(found.map(({ path, id }) => [id.join(), path.slice(0, id.length)]));
  return [...roots.values()].flatMap((path): SharedList[] => {
    const { field, live: actual } = locate(path, sides);
    const ours = at(desired, ...path);
    if (!isList(ours) || !isList(actual) || !isAtomic(ours, field.schema)) return [];
    const only = (item: unknown): KubeObject => withValueAt(desired, path, [item]);
    const matches = (item: unknown, other: unknown): boolean =>
      mismatches(only(item), only(other), { schema }).length === 0;
    const fingerprint = (item: unknown): string => digestOf([field.id, item], 8);

    const taker = managers.takerOf(field.id);
    const isTaken = taker !== undefined && kindOfManager(taker) === 'controller';
    if ((isTaken || remembered.length > 0) && withheldIn(actual))
      throw new Withheld(`part of ${field.keyedPath}, to which a controller may have added`);
    const unmatched = actual.filter((other) => !ours.some((item) => matches(item, other)));
    const hasAllOurs = ours.every((item) => actual.some((other) => matches(item, other)));
    // A controller that changed our own items has taken the list, and has not added to it.
    if (isTaken && !hasAllOurs && !isRedeclared(declaration.object, live)) return [];
    const theirs = unmatched.filter((item) => isTaken || remembered.includes(fingerprint(item)));
    if (theirs.length === 0) return [];
    const isSettled = hasAllOurs && theirs.length === unmatched.length;
    return [
      {
        field,
        items: isSettled ? actual : [...ours, ...theirs],
        kept: theirs.map(fingerprint),
        holder: taker?.manager,
      },
    ];
  });
}

export function withSharedLists(object: KubeObject, lists: readonly SharedList[]): KubeObject {
  return lists.reduce((rest, { field, items }) => withValueAt(rest, field.path, items), object);
}
