import type { IResolver } from 'cdk8s';
import { formatPath } from '../kubernetes/objects/field-path';
import { type FieldPath, fieldsAt, isFields, isList, setField } from '../kubernetes/objects/object';
import { bareReference, mayHoldInBase64 } from '../kubernetes/objects/reference';
import { BrownfieldError } from '../support/errors';

/** The registry that cdktf and cdktn share. Only it tells a token from text that looks like one. */
interface TokenMap {
  lookupToken(key: string): object;
  lookupNumberToken(number: number): object | undefined;
  lookupNumberList(list: readonly unknown[]): object | undefined;
  registerString(token: object): string;
}

/** `$` opens a string, `#` the only item of a list, and `&` the only key of a map. */
const TEXT_TOKEN = /([$#&])\{TfToken\[([\w:.-]+)\]\}/g;
const ANY_TOKEN = new RegExp(`${TEXT_TOKEN.source}|-\\d\\.\\d{1,17}e\\+2\\d\\d`, 'g');
const MAY_HOLD_TOKEN = /\{TfToken\[|e\+2\d\d/;
const NUMBER_TOKENS_BELOW = -1e280;
const mayHoldEncodedToken = mayHoldInBase64('{TfToken[');

/** Undefined unless the program has loaded cdktf or cdktn. */
function tokenMap(): TokenMap | undefined {
  return Reflect.get(globalThis, '__cdktfTokenMap') as TokenMap | undefined;
}

function isResolvable(value: unknown): value is object {
  return isFields(value) && typeof value.resolve === 'function' && isList(value.creationStack);
}

/** cdk8s would call `resolve()` on such a token, without the context that it needs. */
export const resolvableAsText: IResolver = {
  resolve(context) {
    if (isResolvable(context.value)) context.replaceValue(tokenMap()?.registerString(context.value));
  },
};

export function mayHaveTokens(): boolean {
  return tokenMap() !== undefined;
}

/** The value with a reference in the place of each cdktf token. It is copied only where it holds one. */
export function withTokensAsReferences(value: unknown, place: string): unknown {
  const tokens = tokenMap();
  return tokens ? new Conversion(tokens, place).convert(value) : value;
}

class Conversion {
  private readonly tokens: TokenMap;
  private readonly place: string;
  private readonly path: FieldPath[number][] = [];

  constructor(tokens: TokenMap, place: string) {
    this.tokens = tokens;
    this.place = place;
  }

  convert(value: unknown): unknown {
    if (typeof value === 'string') return this.convertText(value);
    const token = this.wholeToken(value);
    if (token) return bareReference(this.tokens.registerString(token));
    if (isList(value)) {
      const items = value.map((item, index) => this.convertAt(index, item));
      return items.every((item, index) => item === value[index]) ? value : items;
    }
    if (!isFields(value)) return value;
    const keys = Object.keys(value);
    const prototype: unknown = Object.getPrototypeOf(value);
    if (prototype !== null && Object.getPrototypeOf(prototype) !== null) return value;
    const copy = {};
    let isSame = true;
    for (const key of keys) {
      const [newKey, field] = [this.convertText(key), this.convertAt(key, value[key])];
      isSame &&= newKey === key && field === value[key];
      setField(copy, newKey, field);
    }
    return isSame ? value : copy;
  }

  private convertAt(step: FieldPath[number], value: unknown): unknown {
    this.path.push(step);
    const converted = this.convert(value);
    this.path.pop();
    return converted;
  }

  private wholeToken(value: unknown): object | undefined {
    if (isResolvable(value)) return value;
    if (typeof value === 'number') {
      if (value > NUMBER_TOKENS_BELOW) return undefined;
      if (known(() => this.tokens.lookupNumberList([value]))) this.refusePart();
      return known(() => this.tokens.lookupNumberToken(value));
    }
    const [only, other] = isList(value) ? value : Object.keys(fieldsAt(value));
    if (other !== undefined) return undefined;
    if (typeof only === 'number')
      return only > NUMBER_TOKENS_BELOW ? undefined : known(() => this.tokens.lookupNumberList([only]));
    if (typeof only !== 'string' || !only.startsWith(isList(value) ? '#{' : '&{')) return undefined;
    const [match] = only.matchAll(TEXT_TOKEN);
    return match?.[0] === only ? this.tokenFor(match[2]) : undefined;
  }

  private convertText(text: string): string {
    if (mayHoldEncodedToken(text)) {
      const decoded = Buffer.from(text, 'base64').toString();
      if ([...decoded.matchAll(TEXT_TOKEN)].some((match) => this.tokenFor(match[2]))) {
        this.refuse(
          'a cdktf token was encoded in base64, so its value would never arrive',
          "Use a Secret's stringData, or Fn.base64encode().",
        );
      }
    }
    if (!MAY_HOLD_TOKEN.test(text)) return text;
    return text.replace(ANY_TOKEN, (match, sign?: string, key?: string) => {
      const token = sign ? this.tokenFor(key) : this.wholeToken(Number(match));
      if (!token) return match;
      if (sign === undefined) return bareReference(`\${tostring(${this.tokens.registerString(token)})}`);
      return sign === '$' ? bareReference(match) : this.refusePart();
    });
  }

  private tokenFor(key = ''): object | undefined {
    return known(() => this.tokens.lookupToken(key));
  }

  private refusePart(): never {
    this.refuse(
      'a list or a map that only Terraform knows was taken apart, or mixed with other values',
      'Give it whole, or use Fn.concat(), Fn.merge(), Fn.element() or Fn.join().',
    );
  }

  private refuse(fault: string, remedy: string): never {
    throw BrownfieldError.at(
      this.place,
      `${this.path.length > 0 ? `${formatPath(this.path)}: ` : ''}${fault}.`,
      remedy,
    );
  }
}

/** The registry throws for what it does not have. */
function known(lookUp: () => object | undefined): object | undefined {
  try {
    return lookUp();
  } catch {
    return undefined;
  }
}
