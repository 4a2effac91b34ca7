import { join } from 'node:path';

export const SHARED = process.env.BROWNFIELD_SHARED;

export function shared(...path: string[]) {
  return join(SHARED ?? 'BROWNFIELD_SHARED-is-not-set', ...path);
}
