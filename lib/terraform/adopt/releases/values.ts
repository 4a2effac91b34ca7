import { mergedLayers } from '../../../helm/program/render';
import {
  at,
  type FieldPath,
  type Fields,
  isEmpty,
  isFields,
  isList,
  sameJson,
} from '../../../kubernetes/objects/object';
import { asText } from '../../../kubernetes/views/tolerant';
import { parseYaml } from '../../../kubernetes/yaml/read';
import { unique } from '../../../support/collections';
import { BrownfieldError } from '../../../support/errors';
import type { Instance } from '../model';

const VALUE_ARGUMENTS: readonly string[] = ['values', 'set', 'set_list', 'set_sensitive'];
/** Helm's own limit. */
const LARGEST_INDEX = 65536;

/**
 * What the provider gives Helm for a `helm_release`.
 * @throws BrownfieldError if that is not known. It quotes no value.
 */
export function valuesOf(instance: Instance): Fields {
  const { values: given } = instance;
  const unknown =
    given.set_wo_revision || entriesOf(given.set_wo).length > 0 ? 'set_wo' : unknownAmong(instance, VALUE_ARGUMENTS);
  if (unknown)
    throw new BrownfieldError(
      `its "${unknown}" is not known before an apply`,
      'If it comes from another resource, apply that with -target, and adopt again.',
    );
  const settings = [
    ...entriesOf(given.set),
    ...entriesOf(given.set_list).map((one) => ({
      name: at(one, 'name'),
      value: `{${entriesOf(at(one, 'value')).join(',')}}`,
    })),
    ...entriesOf(given.set_sensitive),
  ];
  return settings.reduce(withSetting, mergedLayers(entriesOf(given.values).map((text) => mapIn(String(text)))));
}

/** The first of these arguments of which some part is not known yet. */
export function unknownAmong({ unknown }: Instance, names: readonly string[]): string | undefined {
  const hasMark = (marks: unknown): boolean =>
    isList(marks) || isFields(marks) ? Object.values(marks).some(hasMark) : marks === true;
  return names.find((name) => hasMark(at(unknown, name)));
}

/** The keys at which two sets of values differ, spelled as `set` does. */
export function differingKeys(left: unknown, right: unknown, path: readonly string[] = []): string[] {
  if (sameJson(left, right)) return [];
  const [ours, theirs] = [left === undefined ? {} : left, right === undefined ? {} : right];
  if (!isFields(ours) || !isFields(theirs) || (isEmpty(ours) && isEmpty(theirs))) return [path.join('.')];
  return unique([...Object.keys(ours), ...Object.keys(theirs)])
    .sort()
    .flatMap((key) => differingKeys(at(ours, key), at(theirs, key), [...path, key.replaceAll('.', '\\.')]));
}

/** Provider 2 has blocks, of which cdktf may write a single one without its list. */
export function entriesOf(value: unknown): unknown[] {
  return (isList(value) ? value : [value]).filter((one) => one !== null && one !== undefined);
}

function mapIn(text: string): Fields {
  try {
    const value = parseYaml(text, 'values', 'values')[0]?.value ?? {};
    if (isFields(value)) return value;
  } catch {
    // The parser's message quotes the values.
  }
  throw new BrownfieldError('its "values" are not a YAML map', 'Correct them.');
}

/** As Helm's `--set` and `--set-string`. */
function withSetting(values: Fields, setting: unknown): Fields {
  const name = asText(at(setting, 'name')) ?? '';
  const text = entriesOf(at(setting, 'value')).join('');
  const type = at(setting, 'type');
  if (type === 'literal') return { ...values, [name]: mapIn(`${name}: ${text}`)[name] };
  const read = (one: string): unknown => (type === 'string' ? unescaped(one) : typed(unescaped(one)));
  const assignment = /((?:\\.|[^\\=,])+)=(?:\{((?:\\.|[^\\}])*)\},?|((?:\\.|[^\\,])*)(?:,|$))/sy;
  const line = `${name}=${text}`;
  let result: unknown = values;
  while (assignment.lastIndex < line.length) {
    const [, key, list, single = ''] = assignment.exec(line) ?? [];
    const path = key === undefined ? [] : pathOf(key);
    if (path.length === 0 || path.some((step) => typeof step === 'number' && step > LARGEST_INDEX))
      throw new BrownfieldError(`Helm cannot read what is set for ${name}`, 'Put a backslash before each comma in it.');
    const listed = [...`${list ?? ''},`.matchAll(/((?:\\.|[^\\,])*),/gs)].map(([, one = '']) => read(one));
    result = withValue(result, path, list === undefined ? read(single) : listed);
  }
  return result as Fields;
}

function pathOf(key: string): FieldPath {
  return [...key.matchAll(/\[(\d+)\]|((?:\\.|[^\\.[])+)/gs)].map(([, index, name = '']) =>
    index === undefined ? unescaped(name) : Number(index),
  );
}

function withValue(holder: unknown, [step, ...rest]: FieldPath, value: unknown): unknown {
  if (step === undefined) return value;
  const inner = withValue(at(holder, step), rest, value);
  if (typeof step === 'string') return { ...(isFields(holder) && holder), [step]: inner };
  const list = isList(holder) ? holder : [];
  return Array.from({ length: Math.max(list.length, step + 1) }, (_, index) =>
    index === step ? inner : (list[index] ?? null),
  );
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/gs, '$1');
}

/** A fraction stays text, and so does a number with a leading zero. */
function typed(text: string): unknown {
  if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  return /^(0|[1-9]\d{0,17}|[+-]\d{1,18})$/.test(text) ? Number(text) : text;
}
