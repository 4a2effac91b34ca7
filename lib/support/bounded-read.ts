import { closeSync, constants, lstatSync, openSync, readSync } from 'node:fs';
import { codeOf } from './errors';
import { LIMITS } from './limits';

const CHUNK_BYTES = 256 * 1024;
const PAUSE_MS = 2;

/** Reads a file, a device or a pipe. Neither of the last two need ever end, so this stops at a size and at a time. */
export function readBounded(file: string, maxBytes: number): Buffer | 'too-large' | 'no-end' | 'no-writer' {
  const startedAt = performance.now();
  const isPast = (seconds: number): boolean => performance.now() - startedAt > seconds * 1000;
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const parts: Buffer[] = [];
    // Until its writer has come, a named pipe reads as if it had ended.
    let awaitsWriter = lstatSync(file).isFIFO();
    for (let size = 0; size <= maxBytes;) {
      const count = readIfReady(descriptor, chunk);
      awaitsWriter &&= count === 0;
      if (count === 0 && !awaitsWriter) return Buffer.concat(parts);
      if (awaitsWriter && isPast(LIMITS.pipeWriterSeconds)) return 'no-writer';
      if (isPast(LIMITS.pipeSeconds)) return 'no-end';
      if (count) parts.push(Buffer.from(chunk.subarray(0, count)));
      else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
      size += count ?? 0;
    }
    return 'too-large';
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined if the writer has nothing yet. */
function readIfReady(descriptor: number, chunk: Buffer): number | undefined {
  try {
    return readSync(descriptor, chunk);
  } catch (error) {
    if (codeOf(error) === 'EAGAIN') return undefined;
    throw error;
  }
}
