import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { BrownfieldError, messageOf } from '../support/errors';
import { writeAtomically } from '../support/write-files';
import { download, withoutCredentials } from './download';

/** A file on the web, and the only content that is accepted from there. */
export interface Pin {
  readonly url: string;
  readonly sha256: string;
}

export const pinSchema = z.strictObject({
  url: z.string().regex(/^https?:\/\/\S+$/, 'expected an http or https URL.'),
  sha256: z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 lowercase hex digits, as sha256sum prints them.'),
});

export type FetchPinned = (pin: Pin) => Promise<Buffer>;

export function cacheFolder(): string {
  return process.env.BROWNFIELD_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'brownfield');
}

const underWay = new Map<string, Promise<Buffer>>();

/** A pinned file from the mirror, the cache or else the web. Wherever it comes from, its hash is checked. */
export async function fetchPinned(pin: Pin): Promise<Buffer> {
  if (!pinSchema.safeParse({ url: pin.url, sha256: pin.sha256 }).success) {
    throw new BrownfieldError(
      `${withoutCredentials(pin.url)} is not pinned properly.`,
      'Give an http or https URL, and a sha256 of 64 hex digits.',
    );
  }
  const mirror = process.env.BROWNFIELD_MIRROR;
  const mirrored = mirror ? join(mirror, pin.sha256) : undefined;
  if (mirrored && existsSync(mirrored))
    return verified(
      readFileSync(mirrored),
      pin,
      mirrored,
      'Delete it, and fill the mirror again with "brownfield vendor".',
    );

  const cached = join(cacheFolder(), pin.sha256);
  const fromCache = existsSync(cached) ? readFileSync(cached) : undefined;
  if (fromCache && sha256Of(fromCache) === pin.sha256) return fromCache;

  // The clusters of a fleet all ask at once.
  const downloading = underWay.get(pin.sha256) ?? downloadInto(cached, pin).finally(() => underWay.delete(pin.sha256));
  underWay.set(pin.sha256, downloading);
  return downloading;
}

async function downloadInto(cached: string, pin: Pin): Promise<Buffer> {
  const url = withoutCredentials(pin.url);
  const received = await download(pin.url).catch((error: unknown) => {
    const mirror = process.env.BROWNFIELD_MIRROR;
    const where = mirror ? join(mirror, pin.sha256) : `DIR/${pin.sha256}, and set BROWNFIELD_MIRROR=DIR`;
    throw new BrownfieldError(
      `Cannot download ${url}: ${messageOf(error)}.`,
      `Fetch that file elsewhere and save it as ${where}. "brownfield vendor DIR" fetches all that a config needs.`,
    );
  });
  const bytes = verified(
    received,
    pin,
    url,
    'Nothing from it was used. Find out why it changed before you pin the new hash.',
  );
  try {
    writeAtomically({ path: cached, content: bytes });
  } catch {
    // A read-only home is no reason to fail: the next run downloads again.
  }
  return bytes;
}

function verified(bytes: Buffer, { sha256 }: Pin, source: string, remedy: string): Buffer {
  const actual = sha256Of(bytes);
  if (actual !== sha256) throw new BrownfieldError(`${source} has sha256 ${actual}, not the pinned ${sha256}.`, remedy);
  return bytes;
}

function sha256Of(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}
