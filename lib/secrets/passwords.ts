import { type FieldPath, fieldsAt, type KubeObject } from '../kubernetes/objects/object';
import { unique } from '../support/collections';
import { TextSearch } from '../support/text-search';
import { forEachValue, isSecret, type Naming, namingOf, secretsInText, valuesOfSecret } from './classifier';
import { isPlaceholder, literalSecretsIn, looksGenerated, looksReal } from './examples';
import { isPlainWord } from './text/known';
import { namesSetting, standsForCredential } from './text/names';
import { looksRandom } from './text/random';

/** Shorter text turns up inside other text by chance. */
const SHORTEST = 4;
/** Names of what stands beside a password, and is none. */
const BESIDE = /(?:user|name|host|database)$/i;
/** An address or a number, which a Secret may hold as well as a ConfigMap. */
const ADDRESS = /^(?:[a-z]+:\/\/[\w.:/-]+|(?:[a-z\d-]+\.){2,}[a-z\d]+(?::\d+)?|\d{1,5}|true|false|null)$/;
/** Files that speak of credentials more often than they hold one. */
const CODE = /^(?:templates|crds)\/|\.(?:gotmpl|py|js|lua)$/;
/** Files that make credentials up. */
const EXAMPLE = /^(?:ci|\w*tests?|docs|examples?|\.github)\/|\.md(?:\.gotmpl)?$/;

/**
 * Tells what of an import must stay out of Git: what is secret wherever it stands, and the passwords that are in use,
 * whatever they are called there. A chart's own text is given more doubt, since it is full of examples.
 */
export class Passwords {
  private readonly inSecrets: readonly string[];
  /** All text of the objects that are not Secrets. */
  private readonly elsewhere: string;
  /** The plain words among the Secrets' values that are also found there. */
  private readonly wordsElsewhere: ReadonlySet<string>;
  private readonly inUse: ReadonlySet<string>;
  private readonly plain: TextSearch;
  private readonly encoded: TextSearch;

  /** @param values The user's, for Helm. */
  constructor(objects: readonly KubeObject[], values: unknown = {}) {
    const others = objects.filter(({ kind }) => kind !== 'Secret');
    const [texts, names] = [[] as string[], new Set<string>()];
    for (const object of others) {
      forEachValue(object, namingOf(object), (text, naming) => {
        texts.push(text);
        if (naming === 'fixed') names.add(text);
      });
    }
    this.elsewhere = texts.join('\n');
    const entries = objects.filter(({ kind }) => kind === 'Secret').flatMap(entriesOf);
    this.inSecrets = entries.map(([, text]) => text);
    this.wordsElsewhere = new Set(foundIn(this.elsewhere, new TextSearch(this.inSecrets.filter(isPlainWord))));
    const found = [
      ...entries.flatMap(([key, text]) => [
        ...(this.isSetting(key, text) ? [] : [text]),
        ...secretsOf({ [key]: text }),
      ]),
      ...secretsOf(values),
      ...others.flatMap((object) => secretsOf(object, namingOf(object)).filter(looksReal)),
    ];
    this.inUse = new Set(
      found.map((text) => text.trim()).filter((text) => text.length >= SHORTEST && !names.has(text)),
    );
    this.plain = new TextSearch(this.inUse);
    this.encoded = new TextSearch([...this.inUse].map((password) => Buffer.from(password).toString('base64')));
  }

  /** Where the user's values hold one. */
  pathsInValues(values: unknown): FieldPath[] {
    return this.pathsIn(values, (text, naming) => this.isPassword(text, naming) || this.isOnlyInSecrets(text));
  }

  /** Where a chart's defaults hold one. */
  pathsInDefaults(defaults: unknown): FieldPath[] {
    return this.pathsIn(
      defaults,
      (text, naming, path) =>
        partsOf(text, naming, path).some((part) => looksReal(part) || this.inUse.has(part)) ||
        (this.inUse.has(text) && !isPlaceholder(text)) ||
        this.holdsDistinct(text),
    );
  }

  areInObject(object: KubeObject): boolean {
    // Nothing can be told of bytes, which are often a key store.
    return object.binaryData !== undefined || this.pathsInObject(object).length > 0;
  }

  /** Where an object, or a patch for one, holds a password or bytes. */
  pathsInObject(object: KubeObject): FieldPath[] {
    const closed = object.kind === 'Secret' ? 'data' : 'binaryData';
    const paths: FieldPath[] = Object.entries(fieldsAt(object, closed)).flatMap(([key, value]) =>
      value ? [[closed, key]] : [],
    );
    forEachValue(object, namingOf(object), (text, naming, path) => {
      if (path[0] === closed) return;
      if (naming === 'fixed' ? secretsInText(text, naming).length > 0 : this.isPassword(text, naming))
        paths.push([...path]);
    });
    return paths;
  }

  /** @param path Within the chart. */
  areInFile(path: string, text: string): boolean {
    if (this.holdsDistinct(text) || this.holdsWord(text)) return true;
    // A key store is bytes, as a picture is.
    if (text.includes('\0')) return !/\.(?:png|jpe?g|gif|ico|webp|woff2?|ttf|pdf)$/i.test(path);
    const isSchema = path === 'values.schema.json' || text.includes('openAPIV3Schema');
    return literalSecretsIn(text).some(({ name, value }) => {
      if (BESIDE.test(name) || !looksReal(value)) return false;
      if (isSchema || EXAMPLE.test(path)) return looksGenerated(value);
      return !CODE.test(path) || (!/\s/.test(value) && (/\d/.test(value) || looksRandom(value)));
    });
  }

  private pathsIn(values: unknown, holds: (text: string, naming: Naming, path: FieldPath) => boolean): FieldPath[] {
    const paths: FieldPath[] = [];
    const isSecretKey = (step: string | number): boolean =>
      typeof step === 'string' && !isPlainWord(step) && (this.inUse.has(step) || secretsOf(step).length > 0);
    const visit = (value: unknown, path: FieldPath): void => {
      if (typeof value !== 'object' || value === null) return;
      // A path is printed, so the map moves whole. The top one cannot, and gives up that entry.
      for (const [key, child] of Object.entries(value)) {
        const step = Array.isArray(value) ? Number(key) : key;
        if (isSecretKey(step)) paths.push(path.length > 0 ? path : [step]);
        else visit(child, [...path, step]);
      }
    };
    visit(values, []);
    const whole = [...paths];
    forEachValue(values, 'free', (text, naming, path) => {
      const isMoved = whole.some((above) => above.every((step, depth) => path[depth] === step));
      if (!isMoved && holds(text, naming, path)) paths.push([...path]);
    });
    return paths;
  }

  /** A Secret also holds what goes with a password: a host, a path, a user's name, or a whole file of settings. */
  private isSetting(key: string, text: string): boolean {
    if (BESIDE.test(key) || namesSetting(key, text) || text.trim().includes('\n') || ADDRESS.test(text)) return true;
    return standsForCredential(key, text) || this.wordsElsewhere.has(text);
  }

  private isPassword(text: string, naming: Naming): boolean {
    return isSecret(text, naming) || this.holdsDistinct(text) || foundIn(text, this.plain).length > 0;
  }

  private isOnlyInSecrets(text: string): boolean {
    const isHeld = this.inSecrets.some((value) => (text.length < SHORTEST ? value === text : value.includes(text)));
    return isHeld && !occursIn(this.elsewhere, text);
  }

  private holdsDistinct(text: string): boolean {
    return (
      this.encoded.findIn(text).length > 0 ||
      foundIn(text, this.plain).some((password) => !isPlainWord(password) && !isPlaceholder(password))
    );
  }

  /** A password such as "registry" is a word of many files. It counts only where it is written as a credential. */
  private holdsWord(text: string): boolean {
    const words = foundIn(text, this.plain).filter((word) => isPlainWord(word) && !isPlaceholder(word));
    if (words.length === 0) return false;
    const written = /\bkind:\s*["']?Secret\b/.test(text) ? text.match(/(?<=: |["'])[\w.]+(?=["',}]|\s*$| \})/gm) : [];
    // Alone or in quotes, and not as in `.Values.registry.password`.
    return [...secretsOf(text), ...(written ?? [])].some((part) =>
      words.some((word) => part === word || part.includes(`"${word}"`)),
    );
  }
}

function entriesOf(secret: KubeObject): [string, string][] {
  return ['data', 'stringData'].flatMap((field) =>
    Object.entries(fieldsAt(secret, field)).flatMap(([key, value]) => {
      const decoded = valuesOfSecret({ [field]: { value } }).at(-1);
      // Bytes are known by their base64.
      return decoded === undefined ? [] : [[key, decoded.includes('\uFFFD') ? String(value) : decoded]];
    }),
  ) as [string, string][];
}

function secretsOf(value: unknown, start: Naming = 'free'): string[] {
  const found: string[] = [];
  forEachValue(value, start, (text, naming, path) => {
    for (const part of partsOf(text, naming, path)) found.push(part);
  });
  return found;
}

/** The secrets in one value, but for what only stands near a credential's name, as a user's name does. */
function partsOf(text: string, naming: Naming, path: FieldPath): string[] {
  const isNear = naming === 'below' || (naming === 'credential' && BESIDE.test(String(path.at(-1))));
  const parts = secretsInText(text, isNear ? 'free' : naming).flatMap(({ name, value }) =>
    BESIDE.test(name) ? [] : value,
  );
  return naming === 'below' && /\d/.test(text) && /^\S{8,}$/.test(text) && !BESIDE.test(String(path.at(-1)))
    ? [text]
    : parts;
}

/** Those that occur in the text, as `occursIn` has it. */
function foundIn(text: string, search: TextSearch): string[] {
  const standsAlone = (value: string, offset: number): boolean =>
    !/[a-z\d]/i.test(text.charAt(offset - 1) + text.charAt(offset + value.length));
  return unique(
    search.findIn(text).flatMap(([value, offset]) => (!isPlainWord(value) || standsAlone(value, offset) ? value : [])),
  );
}

/** A plain word counts only where it stands alone. */
function occursIn(text: string, value: string): boolean {
  if (!isPlainWord(value)) return text.includes(value);
  return new RegExp(`(?<![a-zA-Z\\d])${value.replaceAll('.', '\\.')}(?![a-zA-Z\\d])`).test(text);
}
