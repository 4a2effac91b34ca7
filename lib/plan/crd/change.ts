import { digestOf } from '../../kubernetes/objects/digest';
import type { Schema } from '../../kubernetes/schemas/schema';
import { listOf } from '../../support/text';

/**
 * - `adds`: the schema holds something new.
 * - `relaxes`: a check is gone. That loses nothing, but is what a downgrade looks like.
 * - `unsafe`: not proven to lose nothing. The user may accept it.
 * - `refused`: the API server would not take it.
 */
export type Effect = 'adds' | 'relaxes' | 'unsafe' | 'refused';

export interface Finding {
  readonly effect: Effect;
  readonly what: string;
  /** Set if the old schema had no such field, or no such check. */
  readonly brings?: 'field' | 'check';
}

/** A field by name, every item of a list, or every key that the schema does not name. */
export type FieldStep =
  string | { readonly each: 'item' } | { readonly each: 'key'; readonly except: readonly string[] };

/** Where to find a changed field in a resource, and its schema before and after. */
export interface ChangedField {
  readonly version: string;
  /** Differs from `version` if resources will be stored in another version. */
  readonly nextVersion: string;
  readonly steps: readonly FieldStep[];
  readonly from: Schema;
  readonly to: Schema;
}

export interface CrdChange extends Finding {
  /** The name of the rule that found it. */
  readonly rule: string;
  /** The version and the field, such as `v1: spec.routes[].match`. */
  readonly path: string;
  /** Undefined for a change to the definition as a whole. */
  readonly field?: ChangedField;
}

export const adds = (what: string, brings?: Finding['brings']): Finding => ({ effect: 'adds', what, brings });
export const relaxes = (what: string): Finding => ({ effect: 'relaxes', what });
export const unsafe = (what: string, brings?: Finding['brings']): Finding => ({ effect: 'unsafe', what, brings });
export const refused = (what: string): Finding => ({ effect: 'refused', what });

export function lossesIn(changes: readonly CrdChange[]): CrdChange[] {
  return changes.filter(({ effect }) => effect === 'unsafe' || effect === 'refused');
}

/** Names exactly these changes, so that accepting them accepts no later ones. */
export function fingerprintOf(changes: readonly CrdChange[]): string {
  return `crd-${digestOf(changes.map(({ path, what }) => `${path} ${what}`).sort(), 10)}`;
}

export function listChanges(changes: readonly CrdChange[]): string {
  return listOf(
    changes.map(({ path, what }) => `${path} (${what})`),
    3,
  );
}
