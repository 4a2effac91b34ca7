import { type Fields, isEmpty, mapStrings } from '../../kubernetes/objects/object';

/** What a cdktf app would configure on its stacks itself. */
export interface TerraformSettings {
  /** Provider blocks by name, such as `{ kubernetes: { config_context: 'prod' } }`. */
  readonly providers?: Readonly<Record<string, Fields>>;
  /** A backend block. `{stack}` in a value stands for the stack's name, and must be there. */
  readonly backend?: Readonly<Record<string, Fields>>;
}

const STACK_PLACEHOLDER = '{stack}';

export function givesEachStackItsOwnState(backend: Fields): boolean {
  return JSON.stringify(backend).includes(STACK_PLACEHOLDER);
}

export function backendFor(stack: string, { backend }: TerraformSettings): unknown {
  if (!backend || isEmpty(backend)) return undefined;
  return mapStrings(backend, (text) => text.replaceAll(STACK_PLACEHOLDER, stack));
}
