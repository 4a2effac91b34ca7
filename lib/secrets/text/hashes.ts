import { sharedByCopies } from './scope';
import { MASK } from './shapes';

// A weak password can be guessed from its hash, and from any digest that covers that hash.

const CHECKSUM_NAME = /checksum|hash|digest|sha-?(?:1|256|512)|md5|^brownfield\/wording$/i;
const NAMES_COMMIT = /commit|\bgit/i;
/** `name: hex`, `name=hex` or `--name hex`. */
const NAMED_HEX = /(?<![\w./-])([\w./-]{1,200})(["']?[ \t]*[:= ][ \t]*["']?)[\da-f]{8,}(?![\w-])/g;
/** A label has room for 63 digits. After `sha256:` they pin an image, and before a file's name a download. */
const LONG_HEX = /(?<![\da-f]|sha(?:256|512):)(?:[\da-f]{63,64}|[\da-f]{128})(?![\da-f]| {2}\S.*sha\d+sum)/g;
const HEX = /[\da-f]{8,}/g;

/**
 * A value or a line of one, without what may be a chart's checksum of a secret.
 * @param name That of the value.
 */
export function withoutChecksums(text: string, name: string = ''): string {
  if (/^checksum\b/i.test(name) && /^[\w+/=-]{8,}$/.test(text)) return MASK;
  if (text.search(HEX) < 0) return text;
  if (namesChecksum(name) && /^[\da-f]+$/.test(text)) return MASK;
  return text
    .replace(LONG_HEX, MASK)
    .replace(NAMED_HEX, (whole, label: string, sign: string) =>
      namesChecksum(label) && !/sha(?:256|512):$/.test(label + sign) ? `${label}${sign}${MASK}` : whole,
    );
}

function namesChecksum(name: string): boolean {
  return CHECKSUM_NAME.test(name) && !NAMES_COMMIT.test(name);
}

const known = sharedByCopies('knownHashes.v1', () => new Set<string>());

/** From now on, this process prints none of these runs of hex digits. Unlike secrets, they are stored as they are. */
export function registerHashes(hashes: Iterable<string>): void {
  for (const hash of hashes) known.add(hash);
}

export function withoutKnownHashes(text: string): string {
  return known.size === 0 ? text : text.replace(HEX, (run) => (known.has(run) ? MASK : run));
}
