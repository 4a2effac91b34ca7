// Tells text that a generator made from text that a person wrote, by how often one character is unlikely after another.

/** For each letter, those that commonly follow it in English and in the names that programmers make of it. */
const FOLLOWERS: Readonly<Record<string, string>> = {
  ...{ a: 'bcdefgiklmnprstuvwxy', b: 'aceijlorsuy', c: 'acdehiklorstuy', d: 'abdegilmnorsuy' },
  ...{ e: 'abcdefgiklmnopqrstuvwxy', f: 'aefilorstuy', g: 'aeghilnorsu', h: 'aeiortu', i: 'abcdefgklmnoprstvxz' },
  ...{ j: 'aeosu', k: 'aeisu', l: 'adeilmostuvy', m: 'abeilmopsuy', n: 'acdefgiklmnoprstuvy' },
  ...{ o: 'abcdfgijklmnoprstuvwxy', p: 'acehiloprstuv', q: 'lu', r: 'abcdefgiklmnoprstuvy', s: 'acehiklmnopqstuwy' },
  ...{ t: 'acehiloprstuy', u: 'abcdefgilmnprst', v: 'aeio', w: 'aehinors', x: 'ceipty', y: 'aeinps', z: 'aeo' },
};

/** Shorter text cannot be told from an abbreviation. */
export const SHORTEST_RANDOM = 12;
const HEX = /(?<![a-z\d])(?:0x)?(?=[a-f]*\d)(?:(?=\d*[a-f])[\da-f]{16,}|\d{24,})(?![a-z\d])/i;
export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Versions, algorithms and architectures, which mix letters and digits. */
const JARGON =
  /(?<![A-Za-z\d])(?:v\d+(?:(?:alpha|beta)\d+)?|(?:sha|aes|md|[a-z]s|chacha|poly|ed|x|amd|arm|ppc|ipv?|utf|base|tlsv?|http|ec|oauth|int|p|pbkdf)\d{1,5}|s390x|e2e|i18n|ecdhe?|ecdsa|gcm|cbc|dhe|tls|hmac)(?![A-Za-z\d])|k[038]s(?![A-Za-z\d])/gi;
const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;

/** Whether a word without spaces is, or contains, a key, a token or a generated password. */
export function looksRandom(word: string): boolean {
  if (word.length < SHORTEST_RANDOM) return false;
  if (HEX.test(word) || UUID.test(word)) return true;
  const parts = word.replace(JARGON, '').match(/[A-Za-z\d]+/g) ?? [];
  const counts = parts.map(surprisesIn);
  // A token may be one part of a long path. But base64 and licence keys are cut into short parts.
  if (parts.some((part, index) => isSurprising(part.length, counts[index] ?? 0))) return true;
  const total = counts.reduce((sum, count) => sum + count, 0);
  return isSurprising(parts.join('').length + (/=*$/.exec(word.slice(-2))?.[0].length ?? 0), total);
}

/** About two pairs in three are unlikely in random text, and one in twenty in names. */
function isSurprising(length: number, surprises: number): boolean {
  return length >= SHORTEST_RANDOM && surprises >= 2 + length / 5.5;
}

function surprisesIn(part: string): number {
  const pieces = part.match(PIECE) ?? [];
  let count = 0;
  for (const [place, piece] of pieces.entries()) {
    // Names are made of words, where random text changes case, or to digits, all the time.
    const isWord = piece.length >= 3 && /[aeiouy]/i.test(piece);
    if (place > 0 && !isWord) count++;
    const letters = piece.toLowerCase().replace(/(.)\1{2,}/g, '$1');
    for (let index = 1; index < letters.length; index++)
      if (FOLLOWERS[letters.charAt(index - 1)]?.includes(letters.charAt(index)) === false) count++;
  }
  return count;
}
