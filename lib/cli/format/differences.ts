import type { Difference } from '../../model/decision';
import { shownPath } from '../../plan/diff/difference';
import { countOf } from '../../support/text';
import type { Row } from './rows';

export const MOST_LISTED = 8;
const MOST_LINES = 200;

/** The path, with the values unless a line diff follows. */
export function describeDifference(difference: Difference): string {
  const { from, to, lines } = difference;
  const path = shownPath(difference);
  if (lines && from === undefined) return `${path} (added)`;
  if (lines) return to === undefined ? `${path} (removed)` : path;
  return from === undefined ? `${path}: ${to ?? ''}` : `${path}: ${from} -> ${to ?? '(none)'}`;
}

export function linesOf({ lines = [] }: Difference, verbose: boolean): readonly string[] {
  if (verbose || lines.length <= MOST_LINES) return lines;
  const changed = lines.slice(MOST_LINES).filter((line) => /^[+-]/.test(line)).length;
  return [
    ...lines.slice(0, MOST_LINES),
    ...(changed > 0 ? [`\\ ${countOf(changed, 'more changed line')} (see --verbose)`] : []),
  ];
}

/** Only a CRD's differences are cut short: there can be hundreds, and the planner has checked each. */
export function listedOf(
  { kind, differences }: Row,
  verbose: boolean,
): { readonly listed: readonly Difference[]; readonly rest: readonly string[] } {
  const listed = verbose || kind !== 'CustomResourceDefinition' ? differences : differences.slice(0, MOST_LISTED);
  return { listed, rest: listed.length < differences.length ? [moreOf(differences.length - listed.length)] : [] };
}

export function atMost(lines: readonly string[], most: number): readonly string[] {
  return lines.length > most ? [...lines.slice(0, most), moreOf(lines.length - most)] : lines;
}

function moreOf(count: number): string {
  return `and ${count} more (see --verbose)`;
}
