import { digestOf } from '../../kubernetes/objects/digest';
import { sameJson } from '../../kubernetes/objects/object';
import { evaluated, unescapeText, toTerraformValue } from './expression';

/** No line that we compose is longer. A JSON string cannot be wrapped, so what is too long goes into locals. */
const LINE_LIMIT = 200;
/** For one piece of a text that is stored as a list. */
const PIECE_LIMIT = 120;

/** A text literal, or a reference that means the same anywhere in the stack. */
const OPERAND = /("(?:[^"\\]|\\.)*"|\b(?:var|local|data\.kubernetes_resources)\.[\w-]+(?:\.objects)?)/;
const MAY_BE_ESCAPED = /[^ !#-[\]-~]/;
const JOINED = /^\$\{join\("", local\.(\w+)\)\}$/;

/** The room for a value in the stack's JSON, with its quotes, where it follows this key at this depth. */
export function roomAt(depth: number, key: string = ''): number {
  return LINE_LIMIT - 2 * depth - (key === '' ? 0 : widthOf(key) + ': '.length) - ','.length;
}

function widthOf(text: string): number {
  return MAY_BE_ESCAPED.test(text) ? JSON.stringify(text).length : text.length + 2;
}

export function fits(text: string, room: number): boolean {
  return text.length <= room && widthOf(text) <= room;
}

/** A local about one resource is named with the hash that ends the resource's name, which is too long to repeat. */
export function localName(what: string, resourceName: string): string {
  return `${what}_${/_([0-9a-f]{8})(?:_[a-z_]+)?$/.exec(resourceName)?.[1] ?? digestOf(resourceName, 8)}`;
}

/** A stack's locals, and the means to keep lines short with them. Each method returns what refers to its result. */
export class Locals {
  readonly values: Record<string, unknown> = {};

  /** Should another value have this name, as when two hashes are equal, this one gets a number. */
  add(name: string, value: unknown): string {
    let free = name;
    for (let number = 2; Object.hasOwn(this.values, free) && !sameJson(this.values[free], value); number++)
      free = `${name}_${number}`;
    this.values[free] = value;
    return `local.${free}`;
  }

  /** Gives an expression a name. */
  name(name: string, expression: string): string {
    return this.add(name, this.expression(expression, roomAt(2, `${name}_2`)));
  }

  /** One local with an attribute for each expression. Terraform's graph grows by one node only. */
  group(name: string, expressions: Readonly<Record<string, string>>): string {
    const entries = Object.entries(expressions).map(([key, one]) => [key, this.expression(one, roomAt(3, key))]);
    return this.add(name, Object.fromEntries(entries));
  }

  /** A list of texts. */
  list(name: string, texts: readonly string[]): string {
    const items = texts.map((text) => this.text(text, roomAt(3)));
    return this.add(name, items);
  }

  /** An expression in the place of a JSON string. Its longest operands are named until it fits. */
  expression(expression: string, room: number): string {
    let result = evaluated(expression);
    if (fits(result, room)) return result;
    const parts = result.split(OPERAND);
    const operands = parts.filter((_, index) => index % 2 === 1).sort((left, right) => right.length - left.length);
    for (const operand of new Set(operands)) {
      const short = this.nameOperand(operand);
      for (let index = 1; index < parts.length; index += 2) if (parts[index] === operand) parts[index] = short;
      result = parts.join('');
      if (fits(result, room)) break;
    }
    return result;
  }

  /** Text without references, in the place of a JSON string. If it does not fit, it is joined from a list. */
  text(text: string, room: number, name?: string): string {
    const escaped = escapeWhole(text);
    if (fits(escaped, room)) return escaped;
    const pieces = this.add(name ?? `text_${digestOf(text, 8)}`, piecesOf(text).map(escapeWhole));
    return evaluated(`join("", ${pieces})`);
  }

  private nameOperand(operand: string): string {
    if (operand.startsWith('"')) {
      const text = unescapeText(JSON.parse(operand) as string);
      const name = `value_${digestOf(text, 8)}`;
      return this.add(name, this.text(text, roomAt(2, `${name}_2`)));
    }
    const [source, ...path] = operand.split('.');
    const name = path[source === 'data' ? 1 : 0] ?? '';
    const short = localName(source === 'data' ? 'objects' : name.replace(/[_-].*/, ''), name);
    return this.add(short, evaluated(operand));
  }
}

/** The name of the list from which `Locals.text` joins this value, if it does. */
export function listJoinedIn(value: string): string | undefined {
  return JOINED.exec(value)?.[1];
}

function escapeWhole(text: string): string {
  return toTerraformValue(text, String) as string;
}

/** Cuts after each line; in a long line, between words; and in a long word, anywhere. */
function piecesOf(text: string): string[] {
  const isShort = (piece: string): boolean => fits(escapeWhole(piece), PIECE_LIMIT);
  return text.split(/(?<=\n)/).flatMap((line) => {
    if (isShort(line)) return line;
    const pieces = [''];
    for (const word of line.split(/(?<= )/).flatMap((one) => (isShort(one) ? one : Array.from(one)))) {
      const last = pieces.pop() ?? '';
      pieces.push(...(isShort(last + word) ? [last + word] : [last, word]));
    }
    return pieces;
  });
}
