// Checks the codes that users name in `quiet` and `--fail-on`.

import { distance as editDistance } from 'fastest-levenshtein';
import { lazy } from '../support/lazy';
import { closestTo } from '../support/text';
import type * as Catalogue from './problem-codes';

/** An outside addon's own code may resemble one of ours, so only a slip of this many letters counts as misspelt. */
const LONGEST_SLIP = 2;

export const SEE_THE_CODES = 'docs/reference/problems.md lists the codes.';

const severities = lazy((): ReadonlyMap<string, string> => {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Most runs name no code, and a constructor cannot await.
  const { PROBLEM_CODES } = require('./problem-codes') as typeof Catalogue;
  const entries = Object.values(PROBLEM_CODES).flatMap((topic) => Object.entries<readonly [string, string]>(topic));
  return new Map(entries.map(([code, [severity]]) => [code, severity]));
});

export function isListed(code: string): boolean {
  return severities().has(code);
}

export function isAlwaysAnError(code: string): boolean {
  return severities().get(code) === 'error';
}

/**
 * Why a code must be a mistake, if it must.
 * @param mayBeOwn The platform may have an addon with codes that the catalogue lacks.
 * @param seen Codes that exist, whether listed or not.
 */
export function whyMisspelt(code: string, mayBeOwn: boolean, seen: readonly string[] = []): string | undefined {
  if (seen.includes(code) || isListed(code)) return undefined;
  const closest = closestTo(code, [...severities().keys(), ...seen]);
  const isSlip = closest !== undefined && editDistance(code.toLowerCase(), closest) <= LONGEST_SLIP;
  if (mayBeOwn && !isSlip) return undefined;
  return `there is no problem code "${code}".${closest === undefined ? '' : ` Did you mean "${closest}"?`}`;
}
