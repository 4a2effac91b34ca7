import {
  at,
  type FieldPath,
  fieldsAt,
  isFields,
  isList,
  type KubeObject,
  sameJson,
  textAt,
  withValueAt,
} from '../../kubernetes/objects/object';

/** Where two renders of one object differ. */
export function generatedPaths(first: unknown, second: unknown, path: FieldPath = []): FieldPath[] {
  if (sameJson(first, second)) return [];
  if (isFields(first) && isFields(second) && sameMembers(Object.keys(first), Object.keys(second)))
    return Object.keys(first).flatMap((key) => generatedPaths(first[key], second[key], [...path, key]));
  // The items of a shuffled list cannot be kept one by one.
  if (isList(first) && isList(second) && first.length === second.length && !sameMembers(first, second))
    return first.flatMap((item, index) => generatedPaths(item, second[index], [...path, index]));
  return [path];
}

function sameMembers(left: readonly unknown[], right: readonly unknown[]): boolean {
  const sorted = (list: readonly unknown[]): string[] => list.map((item) => JSON.stringify(item)).sort();
  return sameJson(sorted(left), sorted(right));
}

/** The object with the values that the cluster already has at these paths. */
export function withLiveValues(object: KubeObject, live: KubeObject, paths: readonly FieldPath[]): KubeObject {
  return paths.reduce(
    (kept, path) => withValueAt(kept, path, liveAt(object, live, path) ?? at(object, ...path)),
    object,
  );
}

/** An upgrade may move list items, so they are matched by name where they have one. */
export function liveAt(rendered: unknown, live: unknown, [step, ...rest]: FieldPath): unknown {
  if (step === undefined) return live;
  const inner = at(rendered, step);
  if (!isList(rendered) || !isList(live)) return liveAt(inner, at(live, step), rest);
  const name = nameOf(inner);
  const isNamed = name !== undefined && rendered.filter((item) => nameOf(item) === name).length === 1;
  if (isNamed && rest[0] !== 'name')
    return liveAt(
      inner,
      live.find((item) => nameOf(item) === name),
      rest,
    );
  return rendered.length === live.length ? liveAt(inner, at(live, step), rest) : undefined;
}

function nameOf(item: unknown): string | undefined {
  return typeof item === 'string' ? /^--?[\w.-]+=/.exec(item)?.[0] : textAt(item, 'name');
}

/** What stays the same from render to render, and may be hashed: of a Secret, no value. */
export function stablePart(first: unknown, second: unknown): unknown {
  const secret = isSecret(first) ? secretPaths(first) : [];
  return [...generatedPaths(first, second), ...secret].reduce((rest, path) => withValueAt(rest, path, null), first);
}

export function isSecret(object: unknown): boolean {
  return at(object, 'apiVersion') === 'v1' && at(object, 'kind') === 'Secret';
}

/** The path of each value in a Secret. */
export function secretPaths(secret: unknown): FieldPath[] {
  return ['data', 'stringData'].flatMap((map) => Object.keys(fieldsAt(secret, map)).map((key) => [map, key]));
}
