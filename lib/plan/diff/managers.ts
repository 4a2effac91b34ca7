import { isReleaseManager } from '../../cluster/owners/inheritance';
import { kindOfManager } from '../../cluster/owners/managed-fields';
import { filterEntries, type StringMap } from '../../kubernetes/objects/object';
import { type FieldId, holds } from '../../kubernetes/schemas/field-set';
import { fieldManagers, PLATFORM_LABEL } from '../../model/marks';
import type { FieldSet, LiveObject } from '../../model/snapshot';

/** Who holds which field of a live object. */
export class Managers {
  /** False for an older snapshot, which tells only what we hold alone. */
  readonly isKnown: boolean;
  /** The entries of whatever applies our objects: one of our managers, or else the tool that delivers our output. */
  readonly ours: readonly FieldSet[];
  readonly others: readonly FieldSet[];

  /** @param isInherited From a release that is taken over, whose entries then count as ours. */
  constructor({ metadata: { fieldSets, heldAlone = [] } }: LiveObject, platform: string, isInherited: boolean = false) {
    const { objects, yaml } = fieldManagers(platform);
    const all = fieldSets ?? heldAlone;
    const named = all.filter(
      (set) => set.manager === objects || set.manager === yaml || (isInherited && isReleaseManager(set)),
    );
    const isMarked = ({ fields }: FieldSet): boolean =>
      holds(fields, ['f:metadata', 'f:labels', `f:${PLATFORM_LABEL}`]);
    this.isKnown = fieldSets !== undefined;
    this.ours =
      named.length > 0
        ? named
        : all.filter(
            (set) =>
              isMarked(set) &&
              (set.applied ?? kindOfManager(set) === 'installer') &&
              set.manager !== 'before-first-apply',
          );
    this.others = all.filter((set) => !this.ours.includes(set));
  }

  isOurs(id: FieldId): boolean {
    return this.ours.some(({ fields }) => holds(fields, id));
  }

  /** Who has taken a field from us, or held it first. */
  takerOf(id: FieldId): FieldSet | undefined {
    return this.isOurs(id) ? undefined : this.otherHolderOf(id);
  }

  otherHolderOf(id: FieldId): FieldSet | undefined {
    return this.others.find(({ fields }) => holds(fields, id));
  }

  /** Labels that would go if we stopped sending them. */
  labelsHeldAlone({ metadata: { labels } }: LiveObject): StringMap {
    return filterEntries(labels, (key) => {
      const id = ['f:metadata', 'f:labels', `f:${key}`];
      return (
        this.ours.some(({ applied, fields }) => applied && holds(fields, id)) &&
        !this.others.some(({ fields }) => holds(fields, id))
      );
    });
  }
}
