// A generated text, such as a URL with a random password, is taken apart by comparing several renders of it.

/** The same place in each render of a chart. The first is the render that is planned. */
export type Samples = readonly string[];

export type Shape = 'plain' | 'pem' | 'bcrypt' | 'time';

/** How a drawn value is written in one place. */
export interface Form {
  readonly write: (value: string) => string;
  /** A hash has none. */
  readonly read?: (text: string) => string;
}

/** A value that the chart draws anew for each render, in one of the places where it stands. */
export interface Draw {
  /** The same in each of its places. */
  readonly id: string;
  readonly shape: Shape;
  readonly form: Form;
  readonly samples: Samples;
}

/** Text in base64. */
export interface Encoded {
  readonly parts: readonly Part[];
  readonly samples: Samples;
}

export type Part = string | Draw | Encoded;

export const PATTERNS: Readonly<Record<Exclude<Shape, 'plain'>, RegExp>> = {
  pem: /-----BEGIN [A-Z ]+-----[^]*?-----END [A-Z ]+-----/g,
  bcrypt: /\$2[aby]\$\d\d\$[./\dA-Za-z]{53}/g,
  time: /\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:Z|[+-]\d\d:?\d\d))?(?: [A-Z]{3,5}\b)?(?: m=\+[\d.]+)?)?|\b\d{10,19}\b/g,
};

export function isEncoded(part: Part): part is Encoded {
  return typeof part !== 'string' && 'parts' in part;
}

export function drawsIn(parts: readonly Part[]): Draw[] {
  return parts.flatMap((part) => {
    if (typeof part === 'string') return [];
    return isEncoded(part) ? drawsIn(part.parts) : part;
  });
}

/** What is the same in each render. */
export function steadyText(parts: readonly Part[]): string {
  return parts
    .map((part) => {
      if (typeof part === 'string') return part;
      return isEncoded(part) ? steadyText(part.parts) : ' ';
    })
    .join('');
}

export function encode(text: string): string {
  return Buffer.from(text).toString('base64');
}

/** Undefined unless it is text in base64. */
export function decode(encoded: string): string | undefined {
  const text = Buffer.from(encoded, 'base64').toString();
  return encode(text) === encoded ? text : undefined;
}

export function isWordCharacter(character: string | undefined): boolean {
  return character !== undefined && /[\dA-Za-z]/.test(character);
}

/** How many characters agree, going from these two positions in one direction. */
export function agreeing(left: string, leftAt: number, right: string, rightAt: number, step: 1 | -1): number {
  let count = 0;
  while (left[leftAt + count * step] !== undefined && left[leftAt + count * step] === right[rightAt + count * step])
    count++;
  return count;
}
