import { isSecret } from '../../../helm/generated/paths';
import {
  at,
  type FieldPath,
  isFields,
  isList,
  type KubeObject,
  sameJson,
  textAt,
} from '../../../kubernetes/objects/object';
import { unique } from '../../../support/collections';

/** By their keys, with the values of a Secret in `data`. */
export type Objects = ReadonlyMap<string, KubeObject>;

/** Where what a chart renders is not what Helm applied. It holds values, so it is never printed as it is. */
export interface Difference {
  readonly key: string;
  /** Empty for an object that only one side has. */
  readonly path: FieldPath;
  readonly ours: unknown;
  readonly helms: unknown;
  /** Ours is the same in each render. */
  readonly isSteady: boolean;
  /** In how many words they differ, so that a correction counts even if a text needs two. */
  readonly size: number;
}

export interface Comparison {
  readonly differences: readonly Difference[];
  /** Helm's objects, with ours wherever a chart never renders the same twice. */
  readonly wanted: Objects;
}

/** @param others More renders. What varies among them is no difference, but the words that they all have must be there. */
export function compare(ours: Objects, others: readonly Objects[], helms: Objects): Comparison {
  const differences: Difference[] = [];
  const wanted = new Map<string, KubeObject>();
  for (const key of unique([...ours.keys(), ...helms.keys()])) {
    const wordsAt = (path: FieldPath, value: unknown): string[] =>
      wordsIn(isSecret(ours.get(key)) && path[0] === 'data' && typeof value === 'string' ? decoded(value) : value);

    const visit = (mine: unknown, samples: readonly unknown[], theirs: unknown, path: FieldPath): unknown => {
      if (sameJson(mine, theirs)) return theirs;
      const isSteady = samples.every((sample) => sameJson(sample, mine));
      const differ = (size: number): void =>
        void differences.push({ key, path, ours: mine, helms: theirs, isSteady, size });
      const all = [mine, theirs, ...samples.filter((sample) => sample !== undefined)];
      const within = (step: string | number, of: (parent: unknown) => unknown): unknown =>
        visit(of(mine), samples.filter((sample) => sample !== undefined).map(of), of(theirs), [...path, step]);

      if (all.every(isFields)) {
        const fields = unique(all.slice(0, 2).flatMap(Object.keys)).map(
          (field) => [field, within(field, (parent) => at(parent, field))] as const,
        );
        return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
      }
      if (all.every(isNamedList) && !samples.some((sample) => isRenamed(mine, sample))) {
        const [myNames, theirNames] = [namesIn(mine), namesIn(theirs)];
        if (!isInSameOrder(myNames, theirNames)) differ(1);
        const names = unique([...myNames, ...theirNames]);
        return unique([...theirNames, ...myNames])
          .map((name) => within(names.indexOf(name), (list) => itemNamed(list, name)))
          .filter((item) => item !== undefined);
      }
      if (isList(mine) && all.every((list) => isList(list) && list.length === mine.length))
        return mine.map((_, index) => within(index, (list) => at(list, index)));

      const [myWords, theirWords] = [wordsAt(path, mine), wordsAt(path, theirs)];
      if (isSteady) {
        differ(1 + surplus(myWords, theirWords) + surplus(theirWords, myWords));
        return theirs;
      }
      const inSamples = samples.map((sample) => new Set(wordsAt(path, sample)));
      const steady = myWords.filter((word) => isTelling(word) && inSamples.every((words) => words.has(word)));
      const isResized = isList(mine) && samples.every((list) => isList(list) && list.length === mine.length);
      const size = surplus(unique(steady), theirWords) + (isResized ? 1 : 0);
      if (size > 0) differ(size);
      return mine;
    };

    const samples = others.map((objects) => objects.get(key));
    const object = visit(ours.get(key), samples, helms.get(key), []);
    if (object !== undefined) wanted.set(key, object as KubeObject);
  }
  return { differences, wanted };
}

export function isNamedList(value: unknown): value is readonly unknown[] {
  return isList(value) && value.length > 0 && new Set(namesIn(value)).size === value.length;
}

export function namesIn(list: unknown): string[] {
  return isList(list) ? list.flatMap((item) => textAt(item, 'name') ?? []) : [];
}

export function itemNamed(list: unknown, name: string): unknown {
  return isList(list) ? list.find((item) => at(item, 'name') === name) : undefined;
}

/** A name may be generated too. */
function isRenamed(list: unknown, sample: unknown): boolean {
  const [names, others] = [namesIn(list), namesIn(sample)];
  return names.length === others.length && names.some((name) => !others.includes(name));
}

function isInSameOrder(one: readonly string[], other: readonly string[]): boolean {
  return sameJson(
    one.filter((name) => other.includes(name)),
    other.filter((name) => one.includes(name)),
  );
}

function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}

function wordsIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.entries(value).flat().flatMap(wordsIn);
  return (typeof value === 'string' ? value : JSON.stringify(value ?? '')).match(/[\w.+/]+/g) ?? [];
}

/** Two random texts may share a short word, and two certificates a whole line. */
function isTelling(word: string): boolean {
  return word.length >= 3 && word.length < 40;
}

/** How many of the words the others lack. */
function surplus(words: readonly string[], others: readonly string[]): number {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  for (const word of others) counts.set(word, (counts.get(word) ?? 0) - 1);
  return [...counts.values()].reduce((sum, count) => sum + Math.max(count, 0), 0);
}
