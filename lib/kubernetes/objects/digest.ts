import { hash } from 'node:crypto';
import { showReferences } from './reference';

/** A short fingerprint of a JSON value. */
export function digestOf(value: unknown, length: number = 16): string {
  return hash('sha256', showReferences(JSON.stringify(value))).slice(0, length);
}
