import { join } from 'node:path';
import { z } from 'zod';
import { during } from '../support/activity';
import { BrownfieldError, messageOf } from '../support/errors';
import { download, withoutCredentials } from './download';
import { addToCache, downloadOnce, findStored, mirrorFolder, sha256Of } from './store';

/** A file on the web, and the only content that is accepted from there. */
export interface Pin {
  readonly url: string;
  readonly sha256: string;
}

export const pinSchema = z.strictObject({
  url: z.string().regex(/^https?:\/\/\S+$/, 'expected an http or https URL.'),
  sha256: z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 lowercase hex digits, as sha256sum prints them.'),
});

/** A pinned file from the mirror, the cache or else the web. Wherever it comes from, its hash is checked. */
export async function fetchPinned({ url, sha256 }: Pin): Promise<Buffer> {
  const shown = withoutCredentials(url);
  if (!pinSchema.safeParse({ url, sha256 }).success)
    throw new BrownfieldError(
      `${shown} is not pinned properly.`,
      'Give an http or https URL, and a sha256 of 64 hex digits.',
    );
  const stored = findStored(sha256);
  if (stored) return stored;

  const downloading = (): Promise<Buffer> => during(`Downloading ${shown}`, () => download(url));
  const bytes = await downloadOnce(url, downloading).catch((error: unknown) => {
    const mirror = mirrorFolder();
    const where = mirror ? join(mirror, sha256) : `DIR/${sha256}, and set BROWNFIELD_MIRROR=DIR`;
    throw new BrownfieldError(
      `Cannot download ${shown}: ${messageOf(error)}.`,
      `Fetch that file elsewhere and save it as ${where}. "brownfield vendor DIR" fetches all that a config needs.`,
    );
  });
  if (sha256Of(bytes) !== sha256)
    throw new BrownfieldError(
      `${shown} has sha256 ${sha256Of(bytes)}, not the pinned ${sha256}.`,
      'Nothing from it was used. Find out why it changed before you pin the new hash.',
    );
  addToCache(bytes);
  return bytes;
}
