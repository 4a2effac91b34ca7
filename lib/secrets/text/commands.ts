import { flagBefore, holdsCredential } from './names';
import { isFilledIn, QUOTED, type Span, unquoted } from './spans';

/** A flag such as `-p`, which takes a password in one program and a port in the next. */
interface PasswordFlag {
  readonly program: RegExp;
  /** The password is the rest of the argument, or else the next argument. */
  readonly flag: RegExp;
  /** Alone, the flag asks for the password. */
  readonly isAttached?: boolean;
  /** The value is a user's name, and has a password only after this mark. */
  readonly afterUser?: string;
  /** Its first argument that is no flag starts another program. */
  readonly isWrapper?: boolean;
}

const FLAGS: readonly PasswordFlag[] = [
  { program: /mysql\w*|maria(?:db(?:-\w+)?|backup)|xtrabackup|7z[ar]?/, flag: /^-p/, isAttached: true },
  { program: /mongo(?:sh|dump|restore|export|import|stat|top|files)?|cqlsh|mydumper|rabbitmqadmin/, flag: /^-p/ },
  // As in "docker login" and "helm registry login".
  { program: /login/, flag: /^-p/ },
  { program: /sshpass/, flag: /^-p/, isWrapper: true },
  { program: /(?:redis|valkey|keydb)-(?:cli|benchmark)/, flag: /^-a/ },
  { program: /ldap(?:search|add|modify|delete|passwd|whoami)/, flag: /^-w/ },
  { program: /sqlcmd|bcp|mosquitto_(?:pub|sub)|ipmitool|(?:un)?zip/, flag: /^-P/ },
  { program: /curl/, flag: /^(?:-[fgGiIkLNsSv]*[uU]|--(?:proxy-)?user(?:=|$))/, afterUser: ':' },
  { program: /etcdctl/, flag: /^--user(?:=|$)/, afterUser: ':' },
  { program: /smbclient/, flag: /^(?:-U|--user(?:=|$))/, afterUser: '%' },
  { program: /lftp/, flag: /^-u/, afterUser: ',' },
];

const PROGRAMS = FLAGS.map(({ program }) => program.source).join('|');
const PROGRAM = new RegExp(`(?<![\\w.-])(?:${PROGRAMS})(?![^\\s"',\\\\])`, 'g');
const BY_NAME = FLAGS.map((rule) => ({ rule, name: new RegExp(`(?:^|/)(?:${rule.program.source})$`) }));

/** Each matches the next argument of a command: in a list in brackets, in a YAML list, and for a shell. */
const SYNTAXES = [
  `\\\\?["']?\\s*,\\s*(${QUOTED.source}|[^\\s,\\]]+)`,
  `["']?[ \\t]*\\r?\\n\\s*- +(\\S.*)`,
  `(?:[ \\t]|\\\\\\r?\\n)+((?:${QUOTED.source}|\\\\.|[^\\s;|&"'\\\\])+)`,
].map((source) => new RegExp(source, 'y'));
/** Keeps the search linear, in a text that names a program again and again. */
const MOST_ARGUMENTS = 100;

/** The passwords that a text gives to programs by flags whose names do not tell. */
export function passwordsInCommands(text: string): Span[] {
  if (text.search(PROGRAM) < 0) return [];
  return [...text.matchAll(PROGRAM)].flatMap(({ 0: program, index }) => {
    const words = argumentsAt(text, index + program.length);
    const texts = words.map(({ start, end }) => text.slice(start, end));
    const offsets = passwordOffsets(program, texts);
    return words.flatMap(({ start, end }, place) => {
      const offset = offsets.get(place);
      return offset === undefined ? [] : { start: start + offset, end };
    });
  });
}

/**
 * Whether an item of a list of arguments is a credential, or ends in one.
 * @param before What starts the command, as a container's `command` does for its `args`.
 */
export function isCredentialArgument(list: unknown, index: number, before: readonly unknown[] = []): boolean {
  if (!Array.isArray(list)) return false;
  const flag = flagBefore(list[index], index === 0 ? before.at(-1) : list[index - 1]);
  if (flag !== undefined && holdsCredential(flag, String(list[index]))) return true;
  const isFlag = (item: unknown): boolean => typeof item === 'string' && item.startsWith('-');
  if (!isFlag(list[index]) && !isFlag(index === 0 ? before.at(-1) : list[index - 1])) return false;
  const words = [...before, ...(list as unknown[]).slice(Math.max(0, index - MOST_ARGUMENTS), index + 1)].map((item) =>
    typeof item === 'string' || typeof item === 'number' ? String(item) : '',
  );
  return words.some((program, start) => passwordOffsets(program, words.slice(start + 1)).has(words.length - start - 2));
}

function argumentsAt(text: string, position: number): Span[] {
  for (const syntax of SYNTAXES) {
    const words: Span[] = [];
    syntax.lastIndex = position;
    for (let match = syntax.exec(text); match && words.length < MOST_ARGUMENTS; match = syntax.exec(text))
      words.push({ start: syntax.lastIndex - (match[1] ?? '').length, end: syntax.lastIndex });
    if (words.length > 0) return words;
  }
  return [];
}

/** For each argument that has a password, where in it that starts. */
function passwordOffsets(program: string, words: readonly string[]): Map<number, number> {
  const offsets = new Map<number, number>();
  const rule = BY_NAME.find(({ name }) => name.test(program))?.rule;
  if (!rule) return offsets;
  for (const [place, word] of words.entries()) {
    const bare = unquoted(word);
    if (rule.isWrapper && !bare.startsWith('-')) break;
    const flag = rule.flag.exec(bare)?.[0];
    if (flag === undefined || (flag === bare && rule.isAttached)) continue;
    const [index, start] = flag === bare ? [place + 1, 0] : [place, word.indexOf(flag) + flag.length];
    const value = (words[index] ?? '').slice(start);
    const user = rule.afterUser === undefined ? 0 : value.indexOf(rule.afterUser) + 1;
    if ((rule.afterUser === undefined || user > 0) && !isFilledIn(value.slice(user))) offsets.set(index, start + user);
  }
  return offsets;
}
