import { holdsCredential } from './names';
import { isFilledIn, QUOTED, type Span } from './spans';

const IN_QUOTES = `(?<value>${QUOTED.source})`;
const WORD = `(?<value>${QUOTED.source}|[^\\s;]+)`;
const NAME = '(?<name>[\\w.:/-]{1,100})';
const LINE_START = '(?<=(?:^|\\n)[ \\t]{0,40})';
const CONTENT = '(?<value><!\\[CDATA\\[[^]*?\\]\\]>|[^<]+)';

/** In each, `value` is a credential. If it has a `name`, only if that is a credential's. */
const PHRASES = [
  // Calls: define('DB_PASSWORD', 'x') and setPassword("x"). And Erlang's {default_pass, <<"x">>}.
  `\\(\\s*\\\\?["']${NAME}\\\\?["']\\s*,\\s*${IN_QUOTES}`,
  `\\b(?<name>(?:set|with)\\w{1,50}|password)\\(\\s*${IN_QUOTES}\\s*\\)`,
  `\\{${NAME},\\s*(?:<<)?${IN_QUOTES}`,
  // SQL.
  `\\bpassword (?:for \\S+ ?= ?|[EN](?='))?${IN_QUOTES}`,
  `\\bidentified\\s+(?:(?:with|via)\\s+\\S+\\s+)?(?:by|as|using)\\s+(?:password\\s+)?${IN_QUOTES}`,
  `\\buser\\s+\\S+\\s+identified\\s+by\\s+(?!password\\s)${WORD}`,
  // XML: <password>x</password>, <entry key="password">x</entry> and <name>password</name><value>x</value>.
  `<(?<name>[\\w:.-]{1,100})(?: [^<>]*)?(?<!/)>(?=[^<\\n]|<!\\[)(?<value><!\\[CDATA\\[[^]*?\\]\\]>|[^<\\n]+)`,
  `<[\\w:.-]+ [^<>]{0,200}?\\b(?:name|key)=\\\\?["']${NAME}\\\\?["'][^<>]{0,200}(?<!/)>(?:\\s*<value>)?${CONTENT}`,
  `(?:name|key)>\\s*${NAME}\\s*</[\\w:.-]+>\\s*<[\\w:.-]*(?:value|string)>${CONTENT}`,
  // .netrc, and the address of a database for Go's MySQL driver.
  `\\blogin \\S+ password ${WORD}`,
  `(?<=\\w:)(?<value>[^\\s:]{1,200})@(?:tcp|unix)\\(`,
  // Long flags with one hyphen, as for Go programs and keytool, and passwords that follow a user's name.
  `(?<!\\S)-(?:password|(?:src|dest)?(?:store|key)pass) +(?!-)${WORD}`,
  `\\brabbitmqctl (?:add_user|change_password) +\\S+ +${WORD}`,
  `\\bhtpasswd +-(?=[a-z]*b)(?:[a-z]*n[a-z]*|[a-z]+ +\\S+) +\\S+ +${WORD}`,
  `\\bmc (?:alias set|config host add) +\\S+ +http\\S+ +\\S+ +${WORD}`,
  // Lines of configuration: Redis's Sentinel and ACL, OpenLDAP, HAProxy, PgBouncer's list of users, and Kafka's JAAS.
  `\\bsentinel auth-pass +\\S+ +${WORD}`,
  `\\b(?:user|setuser) +\\S+ (?:[^\\n>]{0,200} )?>(?<value>[^\\s>=&/]\\S*)(?=[^\\n]{0,200} [+~&])`,
  `${LINE_START}(?:root|bind)pw[ \\t]+${WORD}`,
  `\\bstats auth +[^\\s:]+:${WORD}`,
  `\\binsecure-password +${WORD}`,
  `${LINE_START}"[\\w.@-]{1,63}" (?<value>"[^"\\s]+")(?=[ \\t\\r]*(?:\\n|$))`,
  `\\buser_(?<=LoginModule[^;]{1,2000})[\\w.-]+=${IN_QUOTES}`,
].map((source) => new RegExp(source, 'dgi'));

/** The credentials that the syntax around them gives away, other than `name: value`. */
export function passwordsInPhrases(text: string): Span[] {
  // Searching first is quicker, as matchAll copies its pattern.
  return PHRASES.filter((phrase) => text.search(phrase) >= 0).flatMap((phrase) =>
    [...text.matchAll(phrase)].flatMap(({ groups: { name, value = '' } = {}, indices }) => {
      const [start = 0, end = 0] = indices?.groups?.value ?? [];
      const isNamed = name === undefined || holdsCredential(name, value);
      return isNamed && !isFilledIn(value) ? { start, end } : [];
    }),
  );
}
