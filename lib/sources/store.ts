import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { BrownfieldError } from '../support/errors';
import { writeAtomically } from '../support/write-files';

// The mirror and the cache both keep each file under its sha256.

export function cacheFolder(): string {
  return process.env.BROWNFIELD_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'brownfield');
}

export function mirrorFolder(): string | undefined {
  const folder = process.env.BROWNFIELD_MIRROR;
  return folder === '' ? undefined : folder;
}

export function sha256Of(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** The file with this content, if the mirror or the cache has it. */
export function findStored(sha256: string): Buffer | undefined {
  const mirror = mirrorFolder();
  const mirrored = mirror && join(mirror, sha256);
  if (mirrored && existsSync(mirrored)) {
    const bytes = readFileSync(mirrored);
    if (sha256Of(bytes) === sha256) return bytes;
    throw new BrownfieldError(
      `${mirrored} has sha256 ${sha256Of(bytes)}, not the pinned ${sha256}.`,
      'Delete it, and fill the mirror again with "brownfield vendor".',
    );
  }
  const cached = join(cacheFolder(), sha256);
  const bytes = existsSync(cached) ? readFileSync(cached) : undefined;
  return bytes && sha256Of(bytes) === sha256 ? bytes : undefined;
}

export function addToCache(content: Buffer): void {
  try {
    writeAtomically({ path: join(cacheFolder(), sha256Of(content)), content });
  } catch {
    // A read-only home is no reason to fail: the next run downloads again.
  }
}

const underWay = new Map<string, Promise<Buffer>>();

/** The clusters of a fleet all ask at once, and share one download. */
export function downloadOnce(key: string, download: () => Promise<Buffer>): Promise<Buffer> {
  const downloading = underWay.get(key) ?? download().finally(() => underWay.delete(key));
  underWay.set(key, downloading);
  return downloading;
}
