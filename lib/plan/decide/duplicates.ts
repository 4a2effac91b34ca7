import { describeKey, keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { normalize } from '../../kubernetes/objects/normalize';
import { sameJson, type StringMap, withMetadata } from '../../kubernetes/objects/object';
import { type Block, blocked } from '../../model/decision';
import type { Declaration } from '../../model/declaration';
import { groupBy } from '../../support/collections';

export interface Distinct {
  readonly declaration: Declaration;
  /** Set if another declaration of the object says something else. */
  readonly clash?: Block;
}

/** One declaration per object. The same object twice is fine; two different ones under one name are not. */
export function distinctDeclarations(declarations: readonly Declaration[]): Map<ObjectKey, Distinct> {
  const distinct = new Map<ObjectKey, Distinct>();
  for (const [key, all] of groupBy(declarations, ({ object }) => keyOf(object))) {
    const standing = ({ skip, handling }: Declaration): number =>
      skip === undefined ? Number(handling.merge === true) : 2;
    const [first, ...others] = all.sort((left, right) => standing(left) - standing(right));
    if (first)
      distinct.set(
        key,
        others.reduce<Distinct>((soFar, other) => combine(key, soFar, other), { declaration: first }),
      );
  }
  return distinct;
}

function combine(key: ObjectKey, soFar: Distinct, other: Declaration): Distinct {
  const { declaration } = soFar;
  if (other.skip !== undefined || sameJson(declaration.object, other.object)) return soFar;

  const [labels, annotations] = (['labels', 'annotations'] as const).map((map) =>
    union(declaration.object.metadata[map], other.object.metadata[map]),
  );
  if (other.handling.merge && labels && annotations) {
    return {
      ...soFar,
      declaration: { ...declaration, object: normalize(withMetadata(declaration.object, { labels, annotations })) },
    };
  }
  const where = ({ place, addon }: Declaration): string =>
    declaration.place === other.place && declaration.addon !== other.addon ? `${place} of ${addon}` : place;
  const reason = `it is declared twice with different content, at ${where(declaration)} and at ${where(other)}`;
  const clash =
    declaration.handling.isBundledCrd || other.handling.isBundledCrd
      ? blocked(
          describeKey(key),
          'declared-twice',
          `${declaration.addon} and ${other.addon} each need their own, at ${declaration.place} and at ${other.place}, and no CRD serves both`,
          'Give both the same version of the CRD, for example by upgrading them together.',
        )
      : blocked(describeKey(key), 'declared-twice', reason, 'Keep one of the two, or make them the same.');
  return { declaration, clash };
}

function union(left: StringMap = {}, right: StringMap = {}): StringMap | undefined {
  const merged = { ...left, ...right };
  return Object.entries(left).every(([key, value]) => merged[key] === value) ? merged : undefined;
}
