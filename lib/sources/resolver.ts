import { BrownfieldError } from '../support/errors';
import { writeAtomically } from '../support/write-files';
import { withoutCredentials } from './download';
import { LockFile } from './lock-file';
import { fetchPinned, type Pin } from './pinned';
import { addressOf, type RemoteChart } from './remote-chart';
import { addToCache, downloadOnce, findStored, mirrorFolder, sha256Of } from './store';

/** Something that was downloaded, now or earlier. */
export interface Resolved {
  /** A file's URL, or a chart's address. */
  readonly address: string;
  readonly isChart: boolean;
  readonly sha256: string;
  readonly bytes: Buffer;
  /** Why the lock file could not be written. */
  readonly whyNotLocked?: string;
}

export type Pull = (chart: RemoteChart) => Promise<Buffer>;

/** All that a rendering downloads. */
export type Sources = Pick<Resolver, 'file' | 'chart'>;

/** Gets all that a config downloads, by its content: from the mirror, the cache, or else where it is published. */
export class Resolver {
  private readonly folder: string;
  private readonly pull: Pull;
  private readonly onResolved?: (resolved: Resolved) => void;

  /** @param folder Where the lock file is. */
  constructor(folder: string, pull: Pull, onResolved?: (resolved: Resolved) => void) {
    this.folder = folder;
    this.pull = pull;
    this.onResolved = onResolved;
  }

  async file(pin: Pin): Promise<Buffer> {
    const bytes = await fetchPinned(pin);
    this.onResolved?.({ address: withoutCredentials(pin.url), isChart: false, sha256: pin.sha256, bytes });
    return bytes;
  }

  /** The first use pins the chart's content, and any other content is refused from then on. */
  async chart(remote: RemoteChart): Promise<Resolved> {
    const address = addressOf(remote);
    const mirror = mirrorFolder();
    // A mirror has a lock file of its own, for a config that was carried over without one.
    const known = new LockFile(this.folder).get(address) ?? (mirror && new LockFile(mirror).get(address));
    const stored = known ? findStored(known) : undefined;
    const bytes = stored ?? (await downloadOnce(address, () => this.pull(remote)));

    // Read again, since another cluster of the fleet may have written it meanwhile.
    const lock = new LockFile(this.folder);
    const sha256 = requireAsLocked(lock, address, bytes);
    if (!stored) addToCache(bytes);
    const whyNotLocked = lock.get(address) === undefined ? tryToPin(lock, address, sha256) : undefined;
    const resolved = { address, isChart: true, sha256, bytes, whyNotLocked };
    this.onResolved?.(resolved);
    return resolved;
  }
}

/** @returns The archive's sha256. */
export function requireAsLocked(lock: LockFile, address: string, archive: Buffer): string {
  const [locked, sha256] = [lock.get(address), sha256Of(archive)];
  if (locked === undefined || locked === sha256) return sha256;
  throw BrownfieldError.at(
    lock.placeOf(address),
    `${address} was republished: it now has sha256 ${sha256}, and the lock has ${locked}.`,
    'Nothing from it was used. Find out why it changed. To accept it, delete that line, and read the next plan.',
  );
}

function tryToPin(lock: LockFile, address: string, sha256: string): string | undefined {
  try {
    writeAtomically(lock.with([[address, sha256]]));
    return undefined;
  } catch (error) {
    if (BrownfieldError.is(error)) return error.fault;
    throw error;
  }
}
