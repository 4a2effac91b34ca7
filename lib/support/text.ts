import { distance as editDistance } from 'fastest-levenshtein';

/** "a", "a and b", "a, b and c"; past `most` items, "a, b and 7 more". */
export function listOf(items: readonly string[], most: number = Infinity): string {
  const shown = items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1) ?? ''}`;
}

export function countOf(count: number, noun: string): string {
  if (count === 1) return `1 ${noun}`;
  if (noun.endsWith('s')) return `${count} ${noun}es`;
  return /[^aeiou]y$/.test(noun) ? `${count} ${noun.slice(0, -1)}ies` : `${count} ${noun}s`;
}

/** Orders by code unit, so that output does not depend on the locale. */
export function byText(left: string, right: string): number {
  if (left === right) return 0;
  return left < right ? -1 : 1;
}

/** The known name that a typed one is most likely a slip for. */
export function closestTo(typed: string, known: readonly string[]): string | undefined {
  const tolerance = Math.max(2, Math.floor(typed.length / 3));
  const [closest] = known
    .filter((name) => Math.abs(name.length - typed.length) <= tolerance)
    .map((name) => ({ name, distance: editDistance(typed.toLowerCase(), name.toLowerCase()) }))
    .filter(({ distance }) => distance <= tolerance)
    .sort((left, right) => left.distance - right.distance);
  return closest?.name;
}

/** `Did you mean "x"?` if a known name is close, else the known names. */
export function suggest(typed: string, known: readonly string[]): string {
  const closest = closestTo(typed, known);
  if (closest !== undefined) return `Did you mean "${closest}"?`;
  return known.length > 0 ? `Known: ${known.join(', ')}.` : 'None is expected here.';
}

/** Names and messages come from clusters and files, and must not be able to drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, '\uFFFD');
}

/** As in RFC 3339, in UTC and to the second, as Kubernetes writes times. */
export function formatTime(time: Date): string {
  return time.toISOString().replace(/\.\d+/, '');
}
