import { at, type KubeObject } from '../../kubernetes/objects/object';
import type { GeneratedField } from '../../model/declaration';
import type { Item } from '../chart/items';
import { PATTERNS } from './parts';
import { isSecret } from './paths';

const DRAWN = '(generated)';

/** The fields that the next render would fill otherwise, but for a Secret's values. Undefined if there are none. */
export function generatedFields({ generated, samples }: Item, declared: KubeObject): GeneratedField[] | undefined {
  const fields = generated
    .filter(([top]) => !isSecret(declared) || top !== 'data')
    .map((path): GeneratedField => {
      const [text, first, second] = [declared, ...samples].map((object) => at(object, ...path));
      return typeof text === 'string' && typeof first === 'string' && typeof second === 'string'
        ? { path, text, wording: sharedWording(first, second) }
        : { path, wording: DRAWN };
    });
  return fields.length > 0 ? fields : undefined;
}

/** Coarser than `splitTexts`, so that any two renders give the same result, whatever they share by chance. */
export function sharedWording(first: string, second: string): string {
  const linesOf = (text: string): string[] => text.replace(PATTERNS.pem, DRAWN).split('\n');
  const [lines, others] = [linesOf(first), linesOf(second)];
  const wording = lines.map((line, index) => {
    const other = others[index] ?? '';
    return line === other ? line : aroundDraw(line.replace(PATTERNS.time, DRAWN), other.replace(PATTERNS.time, DRAWN));
  });
  return wording.join('\n');
}

function aroundDraw(line: string, other: string): string {
  if (line === other) return line;
  const sharedCount = (left: readonly string[], right: readonly string[]): number =>
    left.findIndex((word, index) => word !== right[index]);
  const [starts = [], otherStarts = []] = [line, other].map((text) => text.split(/(?<=[\s:]|\w=(?=[^\s=]))/));
  const [ends = [], otherEnds = []] = [line, other].map((text) => text.split(/(?=[\s@",&])/).reverse());
  const before = starts.slice(0, sharedCount(starts, otherStarts));
  const after = ends.slice(0, sharedCount(ends, otherEnds)).reverse();
  return [...before, DRAWN, ...after].join('');
}
