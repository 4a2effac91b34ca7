import type { Fields } from '../kubernetes/objects/object';

/** What a cdktf app would configure on its stacks itself. */
export interface TerraformSettings {
  /** Provider blocks by name, such as `{ kubernetes: { config_context: 'prod' } }`. */
  readonly providers?: Readonly<Record<string, Fields>>;
  /** A backend block. `{stack}` in a value stands for the stack's name, and must be there. */
  readonly backend?: Readonly<Record<string, Fields>>;
}
