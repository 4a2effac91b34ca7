import { isEmpty, isFields, isList } from '../../kubernetes/objects/object';
import { showReferences } from '../../kubernetes/objects/reference';
import { toYaml } from '../../kubernetes/yaml/write';
import { isSecret, type Naming, namingOfChild, shownLines } from '../../secrets/classifier';
import { MASK } from '../../secrets/text/shapes';
import type { Line } from '../../secrets/text/text-lines';
import { byText } from '../../support/text';

/** A value as YAML for reading. Keys are sorted, since the server's order is not the declared one. */
export function yamlLines(value: unknown, naming: Naming): Line[] {
  if (isList(value) && value.length > 0) {
    return value.flatMap((item, index) =>
      yamlLines(item, namingOfChild(value, index, naming)).map((line, row) => prefixed(row === 0 ? '- ' : '  ', line)),
    );
  }
  if (isFields(value) && !isEmpty(value)) {
    return Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .sort(([left], [right]) => Number(right === 'name') - Number(left === 'name') || byText(left, right))
      .flatMap(([key, item]) => entryLines(key, item, naming, namingOfChild(value, key, naming)));
  }
  if (typeof value === 'number' && isSecret(String(value), naming)) return [{ actual: inline(value), shown: MASK }];
  if (typeof value !== 'string') return [plain(inline(value))];
  const lines = shownLines(showReferences(value), naming);
  if (lines.length === 1)
    return lines.map(({ actual, shown }) => ({ actual: inline(actual), shown: shown === MASK ? MASK : inline(shown) }));
  const isEnded = value.endsWith('\n');
  return [plain(isEnded ? '|' : '|-'), ...(isEnded ? lines.slice(0, -1) : lines)];
}

function entryLines(key: string, item: unknown, parent: Naming, naming: Naming): Line[] {
  // A map of tokens may have them as its keys.
  const shownKey = parent !== 'fixed' && isSecret(key, 'free') ? MASK : inline(key);
  const withKey = ({ actual, shown }: Line): Line => ({
    actual: `${inline(key)}:${actual}`,
    shown: `${shownKey}:${shown}`,
  });
  const lines = yamlLines(item, naming);
  return typeof item === 'object' && item !== null && !isEmpty(item)
    ? [withKey(plain('')), ...lines.map((line) => prefixed('  ', line))]
    : lines.map((line, row) => (row === 0 ? withKey(prefixed(' ', line)) : prefixed('  ', line)));
}

function inline(value: unknown): string {
  return typeof value === 'string' && value.includes('\n') ? JSON.stringify(value) : toYaml(value).trimEnd();
}

function plain(text: string): Line {
  return { actual: text, shown: text };
}

function prefixed(prefix: string, { actual, shown }: Line): Line {
  return { actual: prefix + actual, shown: prefix + shown };
}
