import { passwordsInCommands } from './commands';
import { holdsCredential, isSensitive, namesCredential } from './names';
import { passwordsInPhrases } from './phrases';
import { type Span, unquoted, withoutSpans } from './spans';

/** The start of a URL whose login has a variable or nothing for its password, or is that of Git over SSH. */
const NO_PASSWORD = /(?:git|(?:[a-z_-]{0,20}|\$[({]\w+[)}]):(?:\$[({]\w+[)}])?)@[^\s/@]*(?![^\s/])/;
/** The start of a URL whose colon is that of a port. An "@" is then in its path. */
const PORT = /[^\s/:]*\.[^\s/:]*:\d+[/?]|(?<=(?:https?|oci):\/\/)[\w-]+:\d+[/?]|\[/;

/** Each match is a credential. */
const CREDENTIALS = [
  // A password that nobody encoded may have "/", "?" or "@" in it.
  new RegExp(
    `(?<=://)(?!${NO_PASSWORD.source}|${PORT.source})[^\\s/:"]{0,200}:[^\\s"]{1,200}(?=@(?!sha256:)[\\w[({$])`,
    'g',
  ),
  new RegExp(`(?<=://)(?!${NO_PASSWORD.source})[^\\s/]+(?=@)`, 'g'),
  /(?<=jdbc:oracle:\w{3,4}:\w{1,30}\/)\S{1,200}(?=@)/g,
  /(?<=[?&](?:sig|(?:X-\w{3,4}-)?[Ss]ignature|key|code)=)(?![$%{<*])[^\s&"'\\<]{8,}/g,
  // A password's hash, as in an htpasswd file.
  /\$(?:2[abxy]|apr1|[156y]|argon2\w{1,2})\$[\w$./+=,]{20,}/g,
  /(?<=hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(?<=\b[Bb]earer )[\w.~+/=-]{8,}/g,
  /(?<=\bBasic )[A-Za-z\d+/]{12,}={0,2}/g,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]+\.[\w-]*/g,
  /-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|$)/g,
  // The end of a log may begin in the middle of a key.
  /^(?:[A-Za-z\d+/=]+\n)+-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----/g,
];
/** Each of those has one of these, and most texts have none. */
const SIGN_OF_CREDENTIAL = /:\/\/|jdbc:|[?&$]|\.com\/|earer |Basic |eyJ|-----/;
/** `name=`, `name: `, `"name":` or `--name `. A name after a slash is part of a path or an image. */
const NAME = /(?<![\w./-])(?:([\w.-]+)\\?["']?\]?[ \t]*(?:={1,3}>?|:=?)[ \t]*|(--[\w.-]+) +(?!-))/g;
const VALUE =
  /\\".*?\\"|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\[[^\]\n]*\](?![^\s,}])|[\w.(]{0,60}(?:getenv|environ|process\.env)[^;\n]{0,300}|(?:(?:Bearer|Basic) )?\S+/y;
/** A variable, a template, a path or the start of a block stands there, and not the credential. */
const STAND_IN = /^[$%{[(<|>/*]/;

export const MASK = '***';

export function withoutShapes(text: string): string {
  if (!SIGN_OF_CREDENTIAL.test(text)) return text;
  return CREDENTIALS.reduce((rest, pattern) => rest.replace(pattern, MASK), text);
}

/**
 * Masks the passwords in commands, calls, SQL and XML. These may span lines, and the text keeps its lines.
 * @param others To mask as well.
 */
export function withoutPasswordsInCode(text: string, others: readonly Span[] = []): string {
  return withoutSpans(text, [...passwordsInCode(text), ...others], MASK);
}

function passwordsInCode(text: string): Span[] {
  return /[\s(<,]/.test(text) ? [...passwordsInCommands(text), ...passwordsInPhrases(text)] : [];
}

/** The values that `withoutCredentials` would mask, to recognise them where they turn up without their names. */
export function credentialsInText(text: string): string[] {
  if (!/[\s:=./(<,$]/.test(text)) return [];
  const found = SIGN_OF_CREDENTIAL.test(text) ? CREDENTIALS.flatMap((pattern) => text.match(pattern) ?? []) : [];
  // Of "user:password" in a URL, the password may also be quoted alone.
  const passwords = found.flatMap((login) => /^[^:\s]*:(.+)/.exec(login)?.[1] ?? []);
  for (const { start, end } of passwordsInCode(text)) found.push(unquoted(text.slice(start, end).trim()));
  withoutCredentials(text, (name, value) => {
    const isCredential = holdsCredential(name, value);
    if (isCredential) found.push(unquoted(value));
    return isCredential;
  });
  return [...found, ...passwords].filter((value) => !STAND_IN.test(value));
}

/**
 * Masks what has the shape of a credential, or follows the name of one.
 * @param isCredential Decides for each name that a value follows.
 */
export function withoutCredentials(
  original: string,
  isCredential: (name: string, value: string) => boolean = namesCredential,
): string {
  const text = withoutShapes(original);
  let [masked, position] = ['', 0];
  for (const { 0: prefix, 1: name, 2: flag = '', index } of text.matchAll(NAME)) {
    if (index < position || !(isSensitive(name ?? flag) || /key|sig/i.test(name ?? flag))) continue;
    VALUE.lastIndex = index + prefix.length;
    const value = VALUE.exec(text)?.[0];
    if (value === undefined || !isCredential(name ?? flag, value)) continue;
    masked += `${text.slice(position, index)}${prefix}${MASK}`;
    position = VALUE.lastIndex;
  }
  return masked + text.slice(position);
}
