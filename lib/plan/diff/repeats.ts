import type { Difference } from '../../model/decision';
import type { Action } from '../../model/step';
import { MASK } from '../../secrets/text/shapes';
import { groupBy, unique } from '../../support/collections';
import { MASKED, shownPath } from './difference';

/** One change that several objects of an addon share. */
export interface Repeat extends Difference {
  readonly addon: string;
  /** How many objects have it at this path. */
  readonly objects: number;
  /** For a label or an annotation: how many pod templates have it. */
  readonly podTemplates: number;
}

interface Holder {
  readonly addon: string;
  readonly action: Action;
  readonly differences?: readonly Difference[];
}

export interface FoundRepeat<Item> {
  readonly repeat: Repeat;
  readonly holders: readonly Item[];
  /** The holders' own differences that it stands for. */
  readonly differences: readonly Difference[];
}

const REPEATS_FROM = 3;
/** What blocks an object stays beside it. */
const FOLDED: readonly Action[] = ['update', 'adopt', 'patch'];
const POD_TEMPLATE = /^spec\.(?:jobTemplate\.spec\.)?template\.(?=metadata\.)/;

/** The most widespread come first. */
export function repeatsOf<Item extends Holder>(items: readonly Item[]): FoundRepeat<Item>[] {
  const all = items
    .filter(({ action }) => FOLDED.includes(action))
    .flatMap((holder) => (holder.differences ?? []).filter(isFullyShown).map((difference) => ({ holder, difference })));
  const alike = groupBy(all, ({ holder, difference }) =>
    JSON.stringify([
      holder.addon,
      shownPath(difference).replace(POD_TEMPLATE, ''),
      difference.lines ?? [difference.from, difference.to],
    ]),
  );
  return [...alike.values()]
    .flatMap((group) => {
      const [first] = group;
      const holders = unique(group.map(({ holder }) => holder));
      if (!first || holders.length < REPEATS_FROM) return [];
      const differences = group.map(({ difference }) => difference);
      const podTemplates = differences.filter(({ path }) => POD_TEMPLATE.test(path)).length;
      const repeat: Repeat = {
        addon: first.holder.addon,
        ...first.difference,
        path: first.difference.path.replace(POD_TEMPLATE, ''),
        objects: group.length - podTemplates,
        podTemplates,
      };
      return { repeat, holders, differences };
    })
    .sort((left, right) => right.holders.length - left.holders.length);
}

/** Masked changes look alike without being so, and a schema's changes belong to their CRD. */
function isFullyShown({ path, from, to, lines }: Difference): boolean {
  if (lines) return !lines.some((line) => /^[+-]/.test(line) && line.includes(MASK));
  return from !== MASKED && to !== MASKED && !/^[\w.-]+: /.test(path);
}
