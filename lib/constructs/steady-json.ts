import { at, isFields, isList, mapValues, sameJson } from '../kubernetes/objects/object';
import { groupBy } from '../support/collections';

// Some constructs change themselves whenever they are rendered: cdk8s-plus adds the terms of `spread` once more.

/** What a construct renders, without the list items that earlier renderings of it have left behind. */
export function steadyJson(render: () => unknown): unknown {
  const json = render();
  return hasRepeatedItems(json) ? withoutGrowth(json, render()) : json;
}

/** Whether a construct has changed since it was planned, apart from what differs in each of its renderings. */
export function isEditedSince(planned: unknown, render: () => unknown): boolean {
  const present = render();
  return !sameJson(planned, present) && differsSteadily(planned, present, render());
}

function hasRepeatedItems(value: unknown): boolean {
  if (!isList(value)) return isFields(value) && Object.values(value).some(hasRepeatedItems);
  return (value.length > 1 && new Set(value.map(textOf)).size < value.length) || value.some(hasRepeatedItems);
}

/** An item that the user has repeated stays, since the next rendering has no more of it. */
function withoutGrowth(value: unknown, next: unknown): unknown {
  if (isFields(value)) return mapValues(value, (field, key) => withoutGrowth(field, at(next, key)));
  if (!isList(value) || !isList(next)) return value;
  if (next.length <= value.length) return value.map((item, index) => withoutGrowth(item, next[index]));
  const [copies, nextCopies] = [groupBy(value, textOf), groupBy(next, textOf)];
  const texts = value.map(textOf);
  const grows = (text: string): boolean => (nextCopies.get(text)?.length ?? 0) > (copies.get(text)?.length ?? 0);
  return value.filter((item, index) => !grows(textOf(item)) || texts.indexOf(textOf(item)) === index);
}

function differsSteadily(planned: unknown, present: unknown, next: unknown): boolean {
  if (sameJson(present, next)) return !sameJson(planned, present);
  if (isList(present) && isList(next) && present.length !== next.length) return false;
  if (!isFields(present) && !isList(present)) return false;
  const steps = isList(present)
    ? [...present.keys(), present.length]
    : Object.keys({ ...(isFields(planned) ? planned : {}), ...present });
  return steps.some((step) => differsSteadily(at(planned, step), at(present, step), at(next, step)));
}

function textOf(item: unknown): string {
  return JSON.stringify(item);
}
