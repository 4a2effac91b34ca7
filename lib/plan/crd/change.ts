import { digestOf } from '../../kubernetes/digest';
import { listOf } from '../../text';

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
}

export interface CrdChange extends Finding {
  /** The name of the rule that found it. */
  readonly rule: string;
  /** The version and the field, such as `v1: spec.routes[].match`. */
  readonly path: string;
}

export const adds = (what: string): Finding => ({ effect: 'adds', what });
export const relaxes = (what: string): Finding => ({ effect: 'relaxes', what });
export const unsafe = (what: string): Finding => ({ effect: 'unsafe', what });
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
