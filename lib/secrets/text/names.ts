import { looksRandom } from './random';
import { unquoted } from './spans';

// What a name says of its value: that it is a credential, an ordinary setting, or an identifier that may look random.

const SENSITIVE = anyOf(
  /passw|pwd|passphrase|passcode|token(?!iz)|credential|dsn(?![a-z]{2})/,
  /(?<!external.|sealed.|external|sealed)secret(?!s.store)/,
  /(?:(?<!o)auth|authentication|authorization|private)$/,
  /(?:auth|authorization|private)[_.-]?(?:key|str|code|data|header|config|info|value|users?$|basic|json|pem)/,
  /(?<!by|com|sur|tres|over|under|(?:proxy|cgi|grpc|uwsgi).)pass(?![a-z]|.through)/,
  /(?<![a-z])(?:pw|pswd?|creds?|psk)(?![a-z])/,
  /(?:api|access|account|admin|app|client|crypt(?:ion|o)?|fernet|hmac|integration|licen[cs]e).?key/,
  /(?:master|priv|session|shared|signing|ssh|unseal).?key|conn(?:ection)?.?str|:\/\/[^/\s]*@/,
);
/** These tell only at the end of a name. Case counts: a variable's `_KEY` is a credential, and a `topologyKey` is none. */
const SENSITIVE_END =
  /(?<!PUBLIC|PARTITION|SORT|CACHE|ROUTING|PRIMARY|LABEL|TOPOLOGY)_KEY$|_(?:PIN|PAT|JWT|COOKIE)$|[a-z](?:Pw|Pin|Creds?|Salt)$|(?:^|[_.-])(?:salt|SALT|pepper|PEPPER)$|(?:webhook_?[uU]rl|WEBHOOK(?:_URL)?)$/;

// The next ones are matched against a name in snake case.

/** Such a name says where a credential is, which is what a message must tell. */
const POINTS_ELSEWHERE =
  /(?:^|_)(?:names?|namespaces?|file(?:name)?|path|dir(?:ectory)?|ref)$|secretname$|existing_?(?:\w+_)?secret|(?:tls|ssl|cert(?:ificate)?|pull|_ca|from)_?secrets?$/;
/** Such a name is a setting, even if it is about credentials. */
const SETTING = anyOf(
  /(?:^|_)(?:enabled?|mode|type|kind|methods?|class|policy|strategy|format)$/,
  /(?:^|_)(?:algorithm|encoding|selector|helpers?|description)$/,
  /(?:^|_)(?:ttl|timeout|expiry|expiration|expires?|lifetime|duration|interval|period|age|seconds|minutes|hours|days)$/,
  /(?:^|_)(?:length|size|count|limits?|level|resources|security_context|probe|tolerations|affinity)$/,
  /(?:^|_)(?:endpoint|port|region|audiences?|scopes?|claim|prefix|annotations)$/,
  /(?:^|_)(?:image|tag|version)$|(?:token|auth)_?ur[il]$|^server_tokens$/,
);
/** Either a setting, or whose credential it is, as in `passwords.backend`. A setting is a word, a number or an address. */
const ROLE =
  /(?:^|_)(?:provider|backend|driver|engine|replicas|host(?:name)?|domains?|issuer|realm|repository|registry)$|^(?:max|min)_/;
const ROLE_SETTING = /^(?:[a-z-]*|[a-z]{1,5}\d|\d{1,6}|[a-z\d:-]*[./][\w.:/-]*)$/;
/** Random text is expected under such a name. */
const IDENTIFIER = anyOf(
  /(?:^|_)(?:checksum|digest|sha\d*(?:sum)?|md5|hash|etag|fingerprints?|thumbprints?|integrity|commit|ref)(?!\w*_(?:key|seed)$)(?:_|$)/,
  /(?:^|_)(?:revision|rev|branch|version|tag|image|build|release|chart)$/,
  /(?:^|_)(?:u?uids?|guid|fsid|(?<!session_|app_|hook_)ids?|arns?|handle|names?|namespaces?|bucket|host(?:name)?s?)$/,
  /(?:^|_)(?:pub(?:lic)?|site|publishable)_?keys?$|ciphers$|cipher_?suites|(?:client|tenant)id$/,
  // Charts put random text there to restart pods.
  /(?:^|_)(?:roll_?(?:me|out)|restart|redeploy)/,
);
/** Either a credential, or what a map, a queue or a table is looked up by. Its value tells. */
const AMBIGUOUS = /(?<!public|pub|site|publishable|partition|sort|cache|label|topology)_keys?$|(?:^|_)sig(?:nature)?$/;

const VARIABLE = /^(?:\$\([A-Z_]\w*\)|\$\{[A-Z_]\w*\}|\{\{[^"'`{}]*\}\})$/i;
const EMPTY = /^(?:''|""|\{\}|\[\])[,;]?$/;
/** Code that reads a variable. A fallback in quotes may still be a password. */
const READS_VARIABLE = /\b(?:getenv\(|environ[[.]|process\.env[[.]|ENV[[.])/i;
const QUOTED_VARIABLE = /(["'])[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\1/g;
const SYSTEM_PATH =
  /^(?:file:\/\/)?\/(?:etc|var|run|mnt|opt|usr|srv|home|root|tmp|dev|app|data|vault|config|secrets?)\//;
const PLAIN_PATH = /^(?:\.{1,2}|~|\/[a-z][a-z\d._-]*)(?:\/[a-z.][a-z\d._-]*)+\/?$/;

export const SWITCH = /^["']?(?:true|false)["']?[,;]?\s*$/i;
/** Such a name heads a section of settings, each of which is checked by its own name. */
export const SECTION = /auth(?:entication|orization|[nz]|2)?$/i;
/** The fields that hold the credential in an item such as `{ name: DB_PASSWORD, value: ... }`. */
export const CONTENT = /^(?:values?|default|data|content)$/;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}

function inSnakeCase(name: string): string {
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])|[^A-Za-z\d]+/g, '_')
    .replace(/^_/, '')
    .toLowerCase();
}

/** Whether the name speaks of a credential at all. */
export function isSensitive(name: string): boolean {
  return SENSITIVE.test(name) || SENSITIVE_END.test(name);
}

export function namesCredential(name: string): boolean {
  return isSensitive(name) && !POINTS_ELSEWHERE.test(inSnakeCase(name));
}

export function namesSetting(name: string, value: string): boolean {
  const words = inSnakeCase(name);
  if (ROLE.test(words) && !words.includes('passw') && ROLE_SETTING.test(unquoted(value.trim()))) return true;
  return SETTING.test(words) || POINTS_ELSEWHERE.test(words);
}

export function namesIdentifier(name: string): boolean {
  return IDENTIFIER.test(inSnakeCase(name));
}

export function holdsCredential(name: string, value: string = ''): boolean {
  if (!isSensitive(name))
    return /key|sig/i.test(name) && AMBIGUOUS.test(inSnakeCase(name)) && /^(?=.*\d)[\w+=-]{12,}$/.test(unquoted(value));
  // A "passwordFile" of several lines is the file itself.
  if (namesSetting(name, value) && !value.trim().includes('\n')) return false;
  return !SWITCH.test(value) && !EMPTY.test(value.trim()) && !standsForCredential(name, unquoted(value.trim()));
}

/** Whether the value is no credential, whatever its name: it is a variable, a file's path, an image, or a Secret's name or key. */
export function standsForCredential(name: string, value: string): boolean {
  if (VARIABLE.test(value)) return true;
  if (READS_VARIABLE.test(value) && !/["'`]/.test(value.replace(QUOTED_VARIABLE, ''))) return true;
  if (/image/i.test(name) && /^[a-z\d.:-]+\/[a-z\d./_-]+[:@][\w.:-]+$/.test(value)) return true;
  if (/secret$/i.test(name) && /^[a-z-]+-(?:tls|ca|certs?)$/.test(value)) return true;
  if (/password_?key$/i.test(name) && /^[a-z-]*password$/.test(value)) return true;
  const isPath = SYSTEM_PATH.test(value) ? /^[\w:./-]+$/.test(value) : PLAIN_PATH.test(value) && !/pass|pw/i.test(name);
  return isPath && !looksRandom(value);
}

/** The flag that an argument is the value of, if it follows one such as `--password`. */
export function flagBefore(item: unknown, previous: unknown): string | undefined {
  const isFlag = typeof previous === 'string' && /^--?[\w.-]+$/.test(previous);
  return isFlag && !(typeof item === 'string' && item.startsWith('--')) ? previous : undefined;
}
