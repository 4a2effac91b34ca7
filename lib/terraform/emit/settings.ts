import { type Fields, isEmpty, mapStrings } from '../../kubernetes/objects/object';
import type { TerraformSettings } from '../../model/terraform-settings';

const STACK_PLACEHOLDER = '{stack}';

export function givesEachStackItsOwnState(backend: Fields): boolean {
  return JSON.stringify(backend).includes(STACK_PLACEHOLDER);
}

export function backendFor(stack: string, { backend }: TerraformSettings): unknown {
  if (!backend || isEmpty(backend)) return undefined;
  return mapStrings(backend, (text) => text.replaceAll(STACK_PLACEHOLDER, stack));
}
