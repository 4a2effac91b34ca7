import { createHash } from 'node:crypto';
import { showReferences } from './reference';

/** A short fingerprint of a JSON value. */
export function digestOf(value: unknown, length: number = 16): string {
  return createHash('sha256')
    .update(showReferences(JSON.stringify(value)))
    .digest('hex')
    .slice(0, length);
}
