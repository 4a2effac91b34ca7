import { at, type FieldPath, listAt } from '../objects/object';

const STEP = /(?:^|\.)([A-Za-z_][\w-]*)|\[("(?:[^"\\]|\\.)*")\]|\[(\d+|\*)\]|\[(\w+=[^\]]+)\]/g;

/** A path as a plan prints it, such as `spec.ports[port=80].name`. `[*]` stands for every item. */
export const FIELD_PATTERN = new RegExp(`^(?:${STEP.source})+$`);

/** The paths in an object that a pattern names. Their last fields need not exist. */
export function pathsMatching(pattern: string, object: unknown): FieldPath[] {
  let paths: FieldPath[] = [[]];
  for (const [, name, quoted, position, keys] of pattern.matchAll(STEP)) {
    const key = quoted === undefined ? name : (JSON.parse(quoted) as string);
    const pairs = keys?.split(',').map((pair) => /^([^=]*)=?(.*)$/.exec(pair)?.slice(1) ?? []);
    const fits = (item: unknown, index: number): boolean =>
      pairs?.every(([field = '', value]) => String(at(item, field)) === value) ??
      (position === '*' || Number(position) === index);
    paths = paths.flatMap((path) =>
      key === undefined
        ? listAt(object, ...path).flatMap((item, index) => (fits(item, index) ? [[...path, index]] : []))
        : [[...path, key]],
    );
  }
  return paths;
}
