import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../../support/scratch';
import { SHARED, shared } from './shared-folder';

export { shared };

/** For tests that need other people's data, which is not in this repository. The runner announces when they are skipped. */
export const describeWithShared = SHARED ? describe : describe.skip;

let mirror: string | undefined;

/** The upstream files, laid out for BROWNFIELD_MIRROR. */
export function upstreamMirror() {
  if (!SHARED) return undefined;
  if (!mirror) {
    mirror = scratch();
    for (const line of readFileSync(shared('upstream/index.tsv'), 'utf8').trim().split('\n').slice(1)) {
      const [file, sha256] = line.split('\t');
      cpSync(shared('upstream', file), join(mirror, sha256));
    }
  }
  return mirror;
}
