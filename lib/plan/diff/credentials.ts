const SENSITIVE =
  /passw|pwd|passphrase|requirepass|(?<![a-z]|proxy.|cgi.|grpc.)pass(?![a-z])|secret|token|credential|private|api.?key|access.?key|auth(?!or)|authorization(?!\.k8s)|dsn|:\/\/[^/\s]*@/i;
/** Each match is a credential. */
const CREDENTIALS = [
  /(?<=:\/\/)[^\s/]+(?=@)/g,
  /(?<=\b[Bb]earer )[\w.~+/=-]{8,}/g,
  /(?<=\bBasic )[A-Za-z\d+/]{12,}={0,2}/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]+\.[\w-]*/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  // The end of a log may begin in the middle of a key.
  /^(?:[A-Za-z\d+/=]+\n)+-----END [A-Z ]*PRIVATE KEY-----/g,
];
/** `name=`, `name: `, `"name":` or `--name `. A name after a slash is part of a path or an image. */
const NAME = /(?<![\w./-])(?:([\w.-]+)\\?["']?\]?[ \t]*(?:={1,3}>?|:=?)[ \t]*|(--[\w.-]+) +(?!-))/g;
const VALUE = /\\".*?\\"|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\[[^\]\n]*\](?![^\s,}])|(?:(?:Bearer|Basic) )?\S+/y;
/** Such a name says where a credential is, which is what a message must tell. */
const POINTS_ELSEWHERE = /(?:[_.-](?:name|file|path)|secretname)$/i;

export const MASK = '***';

export function isSensitive(text: string): boolean {
  return SENSITIVE.test(text);
}

export function namesCredential(name: string): boolean {
  return isSensitive(name) && !POINTS_ELSEWHERE.test(name);
}

/**
 * Masks what has the shape of a credential, or follows the name of one.
 * @param isCredential Decides for each name that a value follows.
 */
export function withoutCredentials(
  original: string,
  isCredential: (name: string, value: string) => boolean = namesCredential,
): string {
  const text = CREDENTIALS.reduce((rest, pattern) => rest.replace(pattern, MASK), original);
  let [masked, position] = ['', 0];
  for (const { 0: prefix, 1: name, 2: flag = '', index } of text.matchAll(NAME)) {
    if (index < position || !isSensitive(name ?? flag)) continue;
    VALUE.lastIndex = index + prefix.length;
    const value = VALUE.exec(text)?.[0];
    if (value === undefined || !isCredential(name ?? flag, value)) continue;
    masked += `${text.slice(position, index)}${prefix}${MASK}`;
    position = VALUE.lastIndex;
  }
  return masked + text.slice(position);
}
