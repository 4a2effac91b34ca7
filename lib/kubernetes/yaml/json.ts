import { LIMITS } from '../../support/limits';
import { forEachChild } from '../objects/object';

interface JsonOutline {
  readonly keyCount: number;
  /** Keys and values. */
  readonly nodeCount: number;
  /** The offset at which nesting passes the limit. The scan stops there. */
  readonly tooDeepAt?: number;
}

/** What JSON.parse does not tell: it has no limit on nesting or size, and keeps the last of two equal keys in silence. */
export function outlineOf(text: string): JsonOutline {
  let depth = 0;
  let keyCount = 0;
  let nodeCount = 0;
  let isInText = false;
  for (let offset = 0; offset < text.length; offset++) {
    const character = text[offset];
    if (isInText && character === '\\') offset++;
    else if (character === '"') isInText = !isInText;
    else if (isInText) continue;
    else if (character === ':') keyCount++;
    else if (character === ',') nodeCount++;
    else if (character === '}' || character === ']') depth--;
    else if (character === '{' || character === '[') {
      nodeCount++;
      if (++depth > LIMITS.nesting) return { keyCount, nodeCount, tooDeepAt: offset };
    }
  }
  return { keyCount, nodeCount: nodeCount + keyCount };
}

/** The text's value, if it is one JSON object within the limits that repeats no key. */
export function parseStrictJson(text: string, maxNodes: number = LIMITS.nodes): unknown {
  if (!text.startsWith('{')) return undefined;
  const { keyCount, nodeCount, tooDeepAt } = outlineOf(text);
  if (tooDeepAt !== undefined || nodeCount > maxNodes) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return countKeys(value) === keyCount ? value : undefined;
  } catch {
    return undefined;
  }
}

function countKeys(value: unknown): number {
  let count = 0;
  forEachChild(value, (child, step) => {
    count += countKeys(child) + (typeof step === 'string' ? 1 : 0);
  });
  return count;
}
