import { asList, asMap, asText, items } from '../views/tolerant';
import { at, type StringMap, textAt } from './object';

export interface LabelSelector {
  readonly matchLabels?: StringMap;
  readonly matchExpressions?: readonly Requirement[];
}

interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

/** An absent or empty selector selects everything. */
export function selects(selector: LabelSelector | undefined, labels: StringMap): boolean {
  return (
    Object.entries(asMap(selector?.matchLabels)).every(([key, value]) => at(labels, key) === value) &&
    items(selector?.matchExpressions).every((requirement) => meets(labels, requirement))
  );
}

function meets(labels: StringMap, { key, operator, values }: Requirement): boolean {
  const value = textAt(labels, asText(key) ?? '');
  const isListed = asList<string | undefined>(values).includes(value);
  switch (operator) {
    case 'In':
      return isListed;
    case 'NotIn':
      return !isListed;
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    default:
      return false;
  }
}
