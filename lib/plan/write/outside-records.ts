import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  isEmpty,
  isFields,
  isList,
  mapStrings,
  sameJson,
} from '../../kubernetes/objects/object';
import { showReferences } from '../../kubernetes/objects/reference';
import type { Difference } from '../../model/decision';
import type { TerraformExtras } from '../../model/declaration';
import type { OutsideRecord } from '../../model/inventory';
import { withoutSecretInputs } from '../../secrets/inputs/stand-ins';
import { amongOwnSecrets } from '../../secrets/text/scope';
import { MASK } from '../../secrets/text/shapes';
import { lookUp, type Table, unique } from '../../support/collections';
import { showMismatch } from '../diff/difference';
import { masking, publicLines } from '../masking';

/** cdktf numbers its tokens in the order that the program makes them. */
const TOKEN = /[$#&]\{TfToken\[[^\]]*\]\}/g;
const ADDRESS = /(?<![\w.-])(?:data\.)?[a-z][\w-]*\.[A-Za-z_][\w-]*/g;

/** A block's arguments as the inventory may hold them: references as `${...}`, secrets as masks, and keys in order. */
function recordable(body: unknown): Fields {
  const masked = masking({
    scalar: (value, naming, name) => {
      const text = showReferences(String(value)).replace(TOKEN, 'token');
      const shown = publicLines(withoutSecretInputs(text), naming, name)
        .map((line) => line.shown)
        // Masked lines in a row count as one, so that the length of a key does not show.
        .filter((line, row, all) => line.trim() !== MASK || all[row - 1]?.trim() !== MASK)
        .join('\n');
      return shown === String(value) ? value : shown;
    },
    schema: withoutSecretInputs,
    isSorted: true,
  });
  return fieldsAt(amongOwnSecrets(() => masked(body, 'free')));
}

/** By address. */
export function dataSourcesIn(extras: readonly TerraformExtras[]): Table<Fields> {
  return Object.fromEntries(
    extras
      .flatMap(({ data = {} }) => Object.entries(data))
      .flatMap(([type, sources]) =>
        Object.entries(sources).map(([name, body]) => [`data.${type}.${name}`, recordable(body)]),
      ),
  );
}

/** The addresses that a value names, by itself or through data sources. */
export function addressesReadBy(value: unknown, data: Table<unknown> = {}): string[] {
  const found = new Set<string>();
  const search = (within: unknown): unknown =>
    mapStrings(within, (text) => {
      for (const [address] of text.matchAll(ADDRESS)) {
        if (found.has(address)) continue;
        found.add(address);
        search(lookUp(data, address));
      }
      return text;
    });
  search(value);
  return [...found].sort();
}

export function outsideRecord(addon: string, body: unknown, data: Table<Fields>): OutsideRecord {
  const own = recordable(body);
  const read = addressesReadBy(own, data).filter((address) => Object.hasOwn(data, address));
  const sources = Object.fromEntries(read.map((address) => [address, data[address]]));
  return { addon, arguments: own, data: isEmpty(sources) ? undefined : sources };
}

/** How one argument differs, in itself and in the data sources that it reads. */
export function differencesIn(argument: string, before: OutsideRecord, after: OutsideRecord): Difference[] {
  const [old, now] = [at(before.arguments, argument), at(after.arguments, argument)];
  const wasRead = addressesReadBy(old, before.data);
  const sources = addressesReadBy(now, after.data).filter((address) => wasRead.includes(address));
  return [
    ...differencesAt([argument], old, now),
    ...sources.flatMap((address) =>
      differencesAt(address.split('.'), lookUp(before.data, address), lookUp(after.data, address)),
    ),
  ];
}

function differencesAt(path: FieldPath, live: unknown, declared: unknown): Difference[] {
  if (sameJson(live, declared) || path.at(-1) === 'depends_on') return [];
  const within = (steps: readonly (string | number)[]): Difference[] =>
    steps.flatMap((step) => differencesAt([...path, step], at(live, step), at(declared, step)));
  if (isFields(live) && isFields(declared)) return within(unique([...Object.keys(live), ...Object.keys(declared)]));
  if (isList(live) && isList(declared) && live.length === declared.length) return within([...live.keys()]);
  return [showMismatch({ path, live, declared, isSensitive: false })];
}
