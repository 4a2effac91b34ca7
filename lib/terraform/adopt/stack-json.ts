import type { Fields } from '../../kubernetes/objects/object';

/** The fields that we read of a cdktf stack's JSON. Overrides can put anything there, so read it tolerantly. */
export interface StackJson {
  readonly terraform?: {
    readonly cloud?: object;
    readonly backend?: Readonly<Record<string, { readonly path?: string } | undefined>>;
  };
  readonly provider?: Readonly<Record<string, readonly Fields[]>>;
  readonly locals?: Fields;
  readonly module?: Fields;
  readonly resource?: ResourceBlocks;
  readonly import?: readonly { readonly to?: string }[];
  readonly moved?: readonly { readonly from?: string; readonly to?: string }[];
}

/** By type, and then by name. */
export type ResourceBlocks = Readonly<Record<string, Readonly<Record<string, Fields>>>>;
