import { formatPath } from '../../kubernetes/object';
import { showReferences } from '../../kubernetes/reference';
import { listOf } from '../../text';
import type { Mismatch } from './compare';

/** One field that would change. The values are shortened or masked, for people to read. */
export interface Difference {
  readonly path: string;
  readonly from?: string;
  readonly to?: string;
}

const SENSITIVE =
  /passw|pwd|secret|token|credential|private|api.?key|access.?key|auth(?!or)|authorization(?!\.k8s)|dsn|:\/\/[^/\s]*@/i;
const LONGEST_SHOWN = 80;

export function isSensitive(text: string): boolean {
  return SENSITIVE.test(text);
}

export function showMismatch({ path, declared, live, isSensitive: isSecret }: Mismatch): Difference {
  const [from, to] = [live, declared].map((value) =>
    value === undefined ? undefined : showReferences(JSON.stringify(value)),
  );
  const isMasked = isSecret || isSensitive(`${from ?? ''} ${to ?? ''}`);
  const show = (text?: string): string | undefined => {
    if (text === undefined) return undefined;
    if (isMasked) return '(masked)';
    return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}...` : text;
  };
  return { path: formatPath(path), from: show(from), to: show(to) };
}

export function listPaths(found: readonly Mismatch[]): string {
  return listOf(
    found.map(({ path }) => formatPath(path)),
    3,
  );
}
