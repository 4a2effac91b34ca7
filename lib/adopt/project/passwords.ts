import { unique } from '../../collections';
import { credentialsIn, forEachValue, type Naming, namingOf, valuesOfSecret } from '../../kubernetes/credentials';
import type { FieldPath, KubeObject } from '../../kubernetes/object';
import { isPlainWord } from '../../redaction/known';
import { showsCredential } from '../../redaction/text-lines';
import { ChartPasswords, isLiteral, occursIn, SHORTEST } from '../helm/chart-passwords';

/**
 * Tells what must stay out of Git: by its name, by its shape, or because a Secret holds it.
 * In doubt a value is a password, since a private file serves as well as any other.
 */
export class Passwords extends ChartPasswords {
  private readonly inSecrets: readonly string[];
  /** All text of the objects that are not Secrets. */
  private readonly elsewhere: string;
  private readonly known: readonly string[];

  /** @param values Helm's, which tell more passwords by their names. */
  constructor(objects: readonly KubeObject[], values: unknown = {}) {
    super(objects, values);
    const others = objects.filter(({ kind }) => kind !== 'Secret');
    const [texts, names] = [[] as string[], new Set<string>()];
    for (const object of others) {
      forEachValue(object, namingOf(object), (text, naming) => {
        texts.push(text);
        if (naming === 'fixed') names.add(text);
      });
    }
    this.elsewhere = texts.join('\n');
    this.inSecrets = objects.filter(({ kind }) => kind === 'Secret').flatMap(valuesOfSecret);
    const named = [
      ...others.flatMap((one) => credentialsIn(one, namingOf(one))).filter(isLiteral),
      ...credentialsIn(values),
    ];
    // A Secret may also hold a host's or a user's name.
    const held = this.inSecrets.filter((value) => !isPlainWord(value) || !this.elsewhere.includes(value));
    this.known = unique([...named, ...held].map((value) => value.trim())).filter(
      (value) => value.length >= SHORTEST && !names.has(value) && !/^(?:true|false|null)$/.test(value),
    );
  }

  /** Where a chart's values hold one. */
  pathsInValues(values: unknown): FieldPath[] {
    const paths: FieldPath[] = [];
    forEachValue(values, 'free', (text, naming, path) => {
      const isInKey = path.some((step) => typeof step === 'string' && !isPlainWord(step) && this.known.includes(step));
      if (isInKey || this.isPassword(text, naming) || this.isOnlyInSecrets(text)) paths.push([...path]);
    });
    return paths;
  }

  areInObject(object: KubeObject): boolean {
    // Nothing can be told of bytes, which are often a key store.
    let isFound = object.binaryData !== undefined;
    forEachValue(object, namingOf(object), (text, naming) => {
      isFound ||= naming !== 'fixed' && this.isPassword(text, naming);
    });
    return isFound;
  }

  private isPassword(text: string, naming: Naming): boolean {
    return naming === 'credential' || naming === 'below' || this.holdsKnown(text) || showsCredential(text);
  }

  private isOnlyInSecrets(text: string): boolean {
    const isHeld = this.inSecrets.some((value) => (text.length < SHORTEST ? value === text : value.includes(text)));
    return isHeld && !occursIn(this.elsewhere, text);
  }

  private holdsKnown(text: string): boolean {
    return this.known.some((value) => occursIn(text, value) || text.includes(Buffer.from(value).toString('base64')));
  }
}
