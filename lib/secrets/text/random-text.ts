import { createPublicKey, X509Certificate } from 'node:crypto';
import { namesIdentifier } from './names';
import { looksRandom, SHORTEST_RANDOM, UUID } from './random';
import type { Span } from './spans';

// Text that looks random is a secret, unless it is known to be harmless.

const PUBLIC_PEM =
  /-----BEGIN (?:[A-Z\d ]{0,20}(?:CERTIFICATE(?: REQUEST)?|PUBLIC KEY(?: BLOCK)?|CRL|PARAMETERS))-----(?:(?!-----)[^])*-----END [A-Z\d ]+-----/g;

/** Each match is harmless, however random it looks. */
const HARMLESS = [
  PUBLIC_PEM,
  // Public keys of SSH and age.
  /\b(?:ssh-(?:rsa|dss|ed25519)|ecdsa-sha2-nistp\d+) AAAA[\w+/=]+|\bage1[a-z\d]{58}\b/g,
  // Digests, and commits in a repository's address.
  /\b(?:sha(?:1|256|384|512)|md5)[:-][\w+/=-]+|(?:\/(?:blob|tree|commits?|raw|archive)\/|[?&]ref=|\.git[@#]|githubusercontent\.com\/[\w.-]+\/[\w.-]+\/)[\da-f]{40}\b/gi,
  // A checksum that a script verifies.
  /\b[\da-f]{32,128}(?= [ *]?[^\s|]{1,200} ?\| ?(?:sha\d{0,3}|md5)sum (?:-c|--check)\b)/g,
  // An image with its tag, and a version with its commit.
  /(?<![\w./:@-])[a-z\d][a-z\d.-]{0,80}(?::\d+)?(?:\/[a-z\d._-]{1,80}){1,8}:[a-z\d][a-z\d._-]*(?![\w+/=])/g,
  /(?<![\w.])v?\d+\.\d+\.\d+[+-][a-z\d.+-]+(?!\w)/g,
  // What Kubernetes, AWS and Azure call their resources. Some are known by their host, so these come before hosts.
  new RegExp(`(?:\\bpvc-|/subscriptions/|microsoftonline\\.com/|sts\\.windows\\.net/)${UUID.source}`, 'gi'),
  new RegExp(`\\.oic\\.prod-aks\\.azure\\.com(?:/${UUID.source}){2}`, 'gi'),
  /\barn:aws[\w-]*:[\w:/.+=@*-]+|\b[a-z]{1,8}-0[\da-f]{16}\b|amazonaws\.com\/id\/[\dA-F]{32}\b/g,
  // A host, whose labels clouds make up.
  /(?<![\w.-])(?:[a-z\d-]{1,63}\.){2,8}(?:com|net|org|io|dev|cloud|local|internal|svc)(?![\w.-])/g,
  // A file on a node or in a container.
  /(?<![\w./:-])\/(?:etc|var|run|mnt|opt|usr|srv|dev|sys|proc|nix|tmp)\/[\w./:-]+(?![\w+=])/g,
  // A link to a Grafana dashboard, and a security advisory.
  /(?<![\w-])\/d\/[\w-]+|\bGHSA(?:-\w{4}){3}/g,
  // The names of TLS cipher suites.
  /\b(?:(?:EC)?DHE?|TLS)[_-][A-Z\d_-]{0,50}(?:AES|CHACHA)[A-Z\d_-]{0,40}\b/g,
  // A picture or a font.
  /\bdata:(?:image|font)\/[\w.+-]+;base64,[\w+/=]+/g,
];

const WORD = new RegExp(`[\\w+/-]{${SHORTEST_RANDOM - 2},}=*`, 'g');
/** A whole value such as `x7$Kp!2mQ@9z`, which has no long word. */
const WITH_SYMBOLS =
  /(?<=^|^[\s-]{0,40}["']?[\w.-]{1,80}["']? ?[:=] ?["']?)(?![\w.-]+[:=] )[^\s"'\\]{12,100}(?=["']?,?\r?$)/gm;
const SYMBOL = /[!#$%&*?@^~]/g;
/** Such a value has its symbols for a reason: it is an address, a pattern, a format, a query, or has a variable. */
const SYNTAX =
  /^\^.*\$$|:\/\/|@tcp\(|a-[fz]|0-9|\.[*+]|%\w[\w:/-]?%\w[\w:/-]?%|\$[{(]\w{2,}[^]*[})]|\$[A-Z_]{4}|\$__|\[\d+[smhd]\]/;
/** The name that ends a text, as in `name: `, `"name": ["`, `--name ` and `name: X, value: `. */
const NAME_BEFORE =
  /(?:name["']?: *["']?([\w.-]+)["']?,?\s+["']?value["']?:|([\w./-]+)\\?["']?[ \t]*[:=]|(--[\w.-]+) )[\s"'\\[-]*[\w.]*?[.:]?$/;
/** The short last line of wrapped base64. */
const LAST_LINE = /[ \t]*\r?\n[ \t]*[\w+/]+={0,2}(?=\r?$)/my;

/** Where a text has what looks like a key, a token or a generated password. */
export function randomSpans(original: string): Span[] {
  if (!candidatesIn(original).next().value) return [];
  const text = HARMLESS.reduce((rest, pattern) => rest.replace(pattern, (found) => ' '.repeat(found.length)), original);
  return [...candidatesIn(text)].flatMap(({ 0: word, index: start }) => {
    const [, ...names] = NAME_BEFORE.exec(text.slice(Math.max(0, start - 120), start)) ?? [];
    const name = names.find(Boolean) ?? '';
    const isIdentifier = !word.startsWith('//') && namesIdentifier(name) && !looksRandom(name);
    if (isIdentifier || isEncodedPublic(word)) return [];
    LAST_LINE.lastIndex = start + word.length;
    return { start, end: word.length >= 60 && LAST_LINE.test(text) ? LAST_LINE.lastIndex : start + word.length };
  });
}

function* candidatesIn(text: string): Generator<RegExpExecArray, undefined> {
  if (text.length < SHORTEST_RANDOM) return;
  for (const match of text.matchAll(WORD)) if (looksRandom(match[0])) yield match;
  if (!/[!#$%&*?@^~]/.test(text)) return;
  for (const match of text.matchAll(WITH_SYMBOLS)) if (isRandomWithSymbols(match[0])) yield match;
}

function isRandomWithSymbols(value: string): boolean {
  // A symbol within a word is as unlikely as a digit there.
  const word = value.replace(SYMBOL, '0');
  return word !== value && /[a-z]/.test(value) && !SYNTAX.test(value) && looksRandom(word.replace(/[\W_]/g, ''));
}

/** Whether a text is only certificates or public keys in base64, as a `caBundle` is. */
export function isEncodedPublic(text: string): boolean {
  if (!/^\s*(?:LS0t|MI|MF)[\w+/=\s]{60,}$/.test(text)) return false;
  const bytes = Buffer.from(text, 'base64');
  if (text.trimStart().startsWith('LS0t')) return bytes.toString().replace(PUBLIC_PEM, '').trim() === '';
  return [() => new X509Certificate(bytes), () => createPublicKey({ key: bytes, format: 'der', type: 'spki' })].some(
    (parse) => {
      try {
        return Boolean(parse());
      } catch {
        return false;
      }
    },
  );
}
