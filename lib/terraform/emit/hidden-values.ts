import { isFields, isList, mapStrings, setField } from '../../kubernetes/objects/object';

const PREFIX = 'brownfield_hidden_';
/** What cdktf takes for a token, what it scans in quadratic time, and what its merge would not copy. */
const MISREAD_TEXT = /\{TfToken\[|Map Token Value|[-|\d.+]{16}|\de\+\d|^__proto__$|^brownfield_hidden_/;
const NUMBER_MAP_TOKEN = -123456789;
const NUMBER_TOKENS_BELOW = -1e280;

/** Carries our values through cdktf's token pass, with a stand-in for each that it would misread. */
export class HiddenValues {
  private readonly values = new Map<string, unknown>();

  hide(value: unknown): unknown {
    if (isList(value)) return value.map((item) => this.hide(item));
    if (isFields(value)) {
      const copy = {};
      for (const key of Object.keys(value)) setField(copy, String(this.hide(key)), this.hide(value[key]));
      return copy;
    }
    if (!isMisread(value)) return value;
    const standIn = `${PREFIX}${this.values.size}`;
    this.values.set(standIn, value);
    return standIn;
  }

  restore(json: unknown): unknown {
    if (this.values.size === 0) return json;
    const restored = (text: string): unknown => this.values.get(text) ?? text;
    return mapStrings(json, restored, (key) => String(restored(key)));
  }
}

function isMisread(value: unknown): boolean {
  if (typeof value === 'number') return value === NUMBER_MAP_TOKEN || value < NUMBER_TOKENS_BELOW;
  return typeof value === 'string' && MISREAD_TEXT.test(value);
}
