import { at, fieldsAt, listAt, type StringMap, textAt } from './object';

export interface LabelSelector {
  readonly matchLabels?: StringMap;
  readonly matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] }[];
}

/** An absent or empty selector selects everything. */
export function selects(selector: LabelSelector | undefined, labels: StringMap): boolean {
  const meets = (expression: unknown): boolean => {
    const value = textAt(labels, textAt(expression, 'key') ?? '');
    const isListed = listAt(expression, 'values').includes(value);
    const outcomes = { In: isListed, NotIn: !isListed, Exists: value !== undefined, DoesNotExist: value === undefined };
    return at(outcomes, textAt(expression, 'operator') ?? '') === true;
  };
  return (
    Object.entries(fieldsAt(selector, 'matchLabels')).every(([key, value]) => at(labels, key) === value) &&
    listAt(selector, 'matchExpressions').every(meets)
  );
}
