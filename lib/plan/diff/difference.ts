import { withheldIn } from '../../cluster/snapshot/withheld';
import { formatPath } from '../../kubernetes/objects/field-path';
import type { FieldPath } from '../../kubernetes/objects/object';
import { showReferences } from '../../kubernetes/objects/reference';
import type { Difference, Rationale } from '../../model/decision';
import type { Naming } from '../../secrets/classifier';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { withoutChecksums } from '../../secrets/text/hashes';
import { MASK } from '../../secrets/text/shapes';
import type { Line } from '../../secrets/text/text-lines';
import { listOf } from '../../support/text';
import { hasInputsWithinLines, publicLines } from '../masking';
import type { Mismatch } from './compare';
import { withoutFormerInputs, withoutFormerSecrets } from './former-secrets';
import { hasInvisible, lineDiff } from './line-diff';
import { yamlLines } from './yaml-lines';

export const MASKED = '(masked)';
const LONGEST_SHOWN = 80;
/** No line of a text holds a line break, so this equals none. */
const NO_NEWLINE: Line = { actual: '\n', shown: '(no newline at the end)' };

export function showMismatch({ path, keyedPath, declared, live, isSensitive, naming = 'free' }: Mismatch): Difference {
  const where = { path: formatPath(path), ...(keyedPath && keyedPath !== formatPath(path) ? { keyedPath } : {}) };
  const values = [live, declared];
  const [from, to] = values.map((value) => (value === undefined ? undefined : showReferences(JSON.stringify(value))));
  // What a secret input replaces is most likely its last value, which nothing else would mask.
  const masked = { ...where, from: from && MASKED, to: to && MASKED };
  const hasInput = showsSecretInput(values, path);
  const isScript = hasInput && hasInputsWithinLines(declared) && (live === undefined || typeof live === 'string');
  if (isSensitive || (hasInput && !isScript) || withheldIn(live)) return masked;

  const name = path.at(-1) === 'value' ? (/\[([^[]*)\]\.value$/.exec(keyedPath ?? '')?.[1] ?? '') : String(path.at(-1));
  const [old, after] = linesOf(live, declared, naming, name);
  const before = withoutFormerSecrets(isScript ? withoutFormerInputs(old, after) : old, after);
  // The same holds for any value that is a secret as a whole.
  if ([before, after].some((lines) => lines.length === 1 && lines[0]?.shown === MASK)) return masked;
  const hasMask = (line: Line): boolean => line !== NO_NEWLINE && line.actual !== line.shown;
  const isMasked = [...before, ...after].some(hasMask);
  const show = (text?: string): string | undefined => {
    if (text === undefined) return undefined;
    if (isMasked) return MASKED;
    return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text;
  };
  const lines = isMasked || !values.every(fitsOneLine) ? lineDiff(before, after) : [];
  return { ...where, from: show(from), to: show(to), ...(lines.length > 0 ? { lines } : {}) };
}

export function showsSecretInput(value: unknown, path: FieldPath): boolean {
  // A password such as "postgres" is in images and labels by chance.
  const isPublic = (path.at(-1) === 'image' || path.at(-2) === 'labels') && path[0] !== 'data';
  return !isPublic && holdsSecretInput(value);
}

export function listPaths(found: readonly Mismatch[]): string {
  return listShownPaths(found.map(({ path, keyedPath }) => ({ path: formatPath(path), keyedPath })));
}

/** A reason that lists paths. It keeps its other parts, so that it can be said of fewer paths too. */
export function reasonListing(
  before: string,
  found: readonly Mismatch[],
  after: string,
): Pick<Rationale, 'reason' | 'aroundPaths'> {
  return { reason: `${before}${listPaths(found)}${after}`, aroundPaths: [before, after] };
}

/** The paths as a reason lists them. */
export function listShownPaths(differences: readonly Difference[]): string {
  return listOf(differences.map(shownPath), 3);
}

export function shownPath({ path, keyedPath }: Difference): string {
  return keyedPath ?? path;
}

function fitsOneLine(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.keys(value).length === 0;
  return typeof value !== 'string' || (JSON.stringify(value).length <= LONGEST_SHOWN && !hasInvisible(value));
}

function linesOf(live: unknown, declared: unknown, naming: Naming, name: string): [Line[], Line[]] {
  const present = [live, declared].filter((value) => value !== undefined);
  const texts = present.filter((value) => typeof value === 'string');
  // The final newline is worth a word only where it is what changed.
  const marksEnd = new Set(texts.filter(Boolean).map((text) => text.endsWith('\n'))).size > 1;
  const split = (value: unknown): Line[] => {
    if (value === undefined) return [];
    if (typeof value !== 'string' || texts.length < present.length)
      return withoutChecksumLines(yamlLines(value, naming), name);
    if (value === '') return [];
    const lines = publicLines(value, naming, name);
    if (lines.length === 1 && lines[0]?.shown === MASK) return lines;
    if (value.endsWith('\n')) return lines.slice(0, -1);
    return marksEnd ? [...lines, NO_NEWLINE] : lines;
  };
  return [split(live), split(declared)];
}

/** A variable's name is in the line above its value. */
function withoutChecksumLines(lines: readonly Line[], name: string): Line[] {
  return lines.map(({ actual, shown }, row) => {
    const [, head = '', value = shown] = /^(\s*value: )["']?([^"']*)["']?$/.exec(shown) ?? [];
    const hidden = withoutChecksums(value, head ? lines[row - 1]?.shown : lines.length === 1 ? name : '');
    return { actual, shown: hidden === value ? shown : head + hidden };
  });
}
