import { unique } from '../../collections';
import { forEachValue, namingOf, valuesOfSecret } from '../../kubernetes/credentials';
import { type FieldPath, fieldsAt, type KubeObject } from '../../kubernetes/object';
import { isPlainWord } from '../../redaction/known';
import { credentialsInText } from '../../redaction/shapes';
import { maskedParts } from '../../redaction/text-lines';

/** Shorter text turns up inside other text by chance. */
export const SHORTEST = 4;
/** Files that speak of credentials more often than they hold one. */
const CODE = /^(?:templates|crds)\/|\.(?:gotmpl|py|js|lua)$|^values\.schema/;
/** Files that make credentials up. */
const EXAMPLE = /^(?:ci|tests?|docs|examples?|\.github)\/|\.md$/;
/** What nobody takes for an example: long, with a digit, and without a word that says what it is. */
const UNLIKE_EXAMPLE = /^(?!.*(?:passw|secret|token|example|fake|test|1234))(?=.*\d)\S{10,}$/i;
/** Names of what stands beside a password, and is none. */
const BESIDE = /(?:user|name|host|port|database|realm|type|path|file|dir)$/i;
/** The words that placeholders are made of. */
const FILLER =
  /pass(?:w(?:or)?d)?|secret|token|key|change(?:me|it)|fake|dummy|example|placeholder|test|foo|bar|x{3,}|root|admin|access|account|licen[cs]e|base64|encoded|client|cookie|your|my|id|[-_. ]/gi;
/** Such a value names a credential: a Secret, one of its keys, or a file. */
const NAME_OF_CREDENTIAL =
  /^(?:(?:[a-z]+[-_.])+(?:password|secret|token|key|id|tls)|(?:[A-Z]+_)+(?:PASSWORD|SECRET|TOKEN|KEY|ID)|[\w./-]+\.(?:json|ya?ml|pem|crt|key))$/;

/**
 * Tells what of a rebuilt chart must stay out of Git: the passwords that the release uses, and others that look real.
 * It takes more than for the user's own values, because a chart is full of examples and a clone needs its files.
 */
export class ChartPasswords {
  private readonly inUse: readonly string[];

  /** @param values The user's. */
  constructor(objects: readonly KubeObject[], values: unknown) {
    const others = objects.filter(({ kind }) => kind !== 'Secret');
    const open: string[] = [];
    for (const object of others) forEachValue(object, namingOf(object), (text) => open.push(text));
    const elsewhere = open.join('\n');
    const inSecrets = objects.filter(({ kind }) => kind === 'Secret').flatMap(entriesOf);
    this.inUse = unique(
      [
        ...inSecrets.flatMap(([key, text]) => (BESIDE.test(key) || occursIn(elsewhere, text) ? [] : text)),
        ...inSecrets.flatMap(([key, text]) => namedIn({ [key]: text }).map(([, password]) => password)),
        ...namedIn(values).map(([, password]) => password),
        ...others.flatMap((object) => namedIn(object, object).flatMap(([, one]) => (looksReal(one) ? one : []))),
      ].map((text) => text.trim()),
    ).filter((text) => text.length >= SHORTEST);
  }

  pathsInDefaults(defaults: unknown): FieldPath[] {
    const paths = namedIn(defaults).flatMap(([path, text]) =>
      looksReal(text) || this.inUse.includes(text) ? [path] : [],
    );
    forEachValue(defaults, 'free', (text, _, path) => {
      const isWhole = this.inUse.includes(text) && !isPlaceholder(text);
      if (isWhole || this.holdsDistinct(text)) paths.push([...path]);
    });
    return paths;
  }

  areInFile(path: string, text: string): boolean {
    if (this.holdsDistinct(text) || this.holdsWord(text)) return true;
    const literal = text.replace(/\{\{[^]*?\}\}/g, '$$');
    if (CODE.test(path)) return credentialsInText(literal).some((value) => /\d/.test(value) && looksReal(value));
    return passwordsIn(literal).some(
      (value) => looksReal(value) && (!EXAMPLE.test(path) || UNLIKE_EXAMPLE.test(value)),
    );
  }

  private holdsDistinct(text: string): boolean {
    return this.inUse.some(
      (password) =>
        text.includes(Buffer.from(password).toString('base64')) || (!isPlainWord(password) && text.includes(password)),
    );
  }

  /** A password such as "registry" is a word of many files. It counts only where it is written as a credential. */
  private holdsWord(text: string): boolean {
    const words = this.inUse.filter((word) => isPlainWord(word) && !isPlaceholder(word) && occursIn(text, word));
    if (words.length === 0) return false;
    const written = /\bkind:\s*["']?Secret\b/.test(text) ? text.match(/(?<=: |["'])[\w.]+(?=["',}]|\s*$| \})/gm) : [];
    return [...passwordsIn(text), ...(written ?? [])].some((part) => words.some((word) => isValueIn(part, word)));
  }
}

/** Alone or in quotes, and not as in `.Values.registry.password`. */
function isValueIn(part: string, word: string): boolean {
  return part === word || part.includes(`"${word}"`);
}

function entriesOf(secret: KubeObject): [string, string][] {
  return ['data', 'stringData'].flatMap((field) =>
    Object.entries(fieldsAt(secret, field)).flatMap(([key, value]) =>
      valuesOfSecret({ [field]: { value } }).map((text): [string, string] => [key, text]),
    ),
  );
}

/** The values that their own names, or the text around them, call credentials. */
function namedIn(value: unknown, object?: KubeObject): [FieldPath, string][] {
  const found: [FieldPath, string][] = [];
  forEachValue(value, object ? namingOf(object) : 'free', (text, naming, path) => {
    if (naming === 'fixed') return;
    const isNamed = naming === 'credential' && !BESIDE.test(String(path.at(-1)));
    for (const one of isNamed ? [text] : passwordsIn(text)) found.push([[...path], one]);
  });
  return found;
}

function passwordsIn(text: string): string[] {
  return maskedParts(text).flatMap(({ name, value }) => (BESIDE.test(name) ? [] : value));
}

function looksReal(value: string): boolean {
  return isLiteral(value) && !value.startsWith('{{') && !isPlaceholder(value);
}

function isPlaceholder(value: string): boolean {
  return value.replace(FILLER, '') === '' || NAME_OF_CREDENTIAL.test(value);
}

/** A plain word counts only where it stands alone. */
export function occursIn(text: string, value: string): boolean {
  if (!isPlainWord(value)) return text.includes(value);
  return new RegExp(`(?<![a-zA-Z\\d])${value.replaceAll('.', '\\.')}(?![a-zA-Z\\d])`).test(text);
}

/** Not a variable, a call or a template. */
export function isLiteral(value: string): boolean {
  return value.length >= SHORTEST && !/^\$|\$$|^[\w.]+[([]|^(?:None|nil|null)\b/.test(value);
}
