// A view says what a field should hold, and nothing has checked that it does. A user may declare a map where a list
// belongs, or a Terraform reference in place of either, and a snapshot may withhold a value. `?.` is safe on all of
// these. Before iterating over a field or treating it as text, pass it through one of the functions here.

import { isFields, isList } from '../objects/object';

/** A list of maps; empty if it is not a list. An item that is not a map counts as an empty one. */
export function items<Item extends object>(list: readonly Item[] | undefined): Item[] {
  return asList(list).map((item) => (isFields(item) ? item : ({} as Item)));
}

/** Empty if it is not a list. */
export function asList<Item>(list: readonly Item[] | undefined): readonly Item[] {
  return isList(list) ? list : [];
}

/** Empty if it is not a map. */
export function asMap<Value>(map: Readonly<Record<string, Value>> | undefined): Readonly<Record<string, Value>> {
  return isFields(map) ? map : {};
}

/** Undefined if it is not text. */
export function asText(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
