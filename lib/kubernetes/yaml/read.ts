import { setTimeout as sleep } from 'node:timers/promises';
import { loadAll, type LoadOptions, YAMLException } from 'js-yaml';
import { BrownfieldError } from '../../support/errors';
import { LIMITS } from '../../support/limits';
import { formatPath } from '../objects/field-path';
import { at, forEachChild, isFields } from '../objects/object';
import { parseStrictJson } from './json';
import { mergeInOrder, type Parsed } from './merge-order';
import { SCALARS } from './scalars';

export interface YamlDocument {
  readonly value: unknown;
  /** `file:line` of the document's first content. */
  readonly place: string;
}

export type Dialect = 'kubectl' | 'config' | 'helm' | 'values';

/**
 * The documents of a YAML or JSON text, without the empty ones.
 * @param dialect `helm` reads as `kubectl` does, and of two equal keys takes the last, as Helm does.
 *   `values` also lets `<<` replace the keys above it, as Helm does.
 */
export function parseYaml(text: string, source: string, dialect: Dialect = 'kubectl'): YamlDocument[] {
  const ahead = dialect === 'kubectl' || dialect === 'helm' ? parsedAhead.get(text) : undefined;
  if (ahead) {
    parsedAhead.delete(text);
    return ahead.map(({ value, place }) => ({ value, place: `${source}${place}` }));
  }
  // JSON.parse is several times quicker. Faulty JSON goes to the YAML parser, which can say where the fault is.
  const json = parseStrictJson(text, maxNodesIn(dialect));
  const documents = json ? [{ value: json, place: `${source}:1` }] : loadDocuments(text, source, dialect);
  // Written out, every value takes a character at least. Any beyond that came from an alias.
  const budget = { values: text.length + LIMITS.aliasedValues, characters: text.length + LIMITS.yamlBytes };
  for (const { value, place } of documents) checkValues(value, [], place, budget);
  return documents;
}

/** By their text, and with no source in their places. Each is handed out once. */
const parsedAhead = new Map<string, YamlDocument[]>();

/**
 * Spends the time that a server or a program takes on parsing manifests that `parseYaml` will be asked for.
 * It stops at a fault, which is for that call to report.
 */
export function parseAhead(texts: Iterable<string>, until: Promise<unknown>): void {
  const over = new AbortController();
  const parseAll = async (): Promise<void> => {
    // Each pause lets requests go out, and answers come in.
    const pause = (): Promise<void> => sleep(1, undefined, { signal: over.signal });
    await pause();
    for (const text of texts) {
      parsedAhead.set(text, parseYaml(text, ''));
      await pause();
    }
  };
  parseAll().catch(() => undefined);
  until.finally(() => over.abort()).catch(() => undefined);
}

const linesOfMaps = new WeakMap<object, number>();

/** The line on which a map begins, for one that was parsed from YAML in the dialect `config`. */
export function lineOfMap(value: unknown): number | undefined {
  return isFields(value) ? linesOfMaps.get(value) : undefined;
}

function maxNodesIn(dialect: Dialect): number {
  return dialect === 'config' ? LIMITS.configNodes : LIMITS.nodes;
}

function loadDocuments(text: string, source: string, dialect: Dialect): YamlDocument[] {
  const startLines: number[] = [];
  const openLines: number[] = [];
  const maxNodes = maxNodesIn(dialect);
  let nodeCount = 0;
  const openNodes: Parsed[][] | undefined = dialect === 'values' && text.includes('<<') ? [] : undefined;
  const options: LoadOptions & { maxDepth: number; maxTotalMergeKeys: number } = {
    schema: SCALARS[dialect === 'config' ? 'config' : 'kubectl'],
    json: dialect === 'helm' || dialect === 'values',
    maxDepth: LIMITS.nesting,
    maxTotalMergeKeys: LIMITS.aliasedValues,
    listener: (event, state) => {
      if (event === 'open') {
        if (openLines.push(state.line + 1) === 1) startLines.push(state.line + 1);
        if (++nodeCount > maxNodes) throw tooManyNodes(source, maxNodes);
        openNodes?.push([]);
        return;
      }
      if (openNodes) {
        mergeInOrder(state.result, openNodes.pop() ?? []);
        openNodes.at(-1)?.push({ value: state.result, isMergeKey: at(state, 'tag') === 'tag:yaml.org,2002:merge' });
      }
      const line = openLines.pop() ?? 1;
      if (dialect === 'config' && isFields(state.result)) linesOfMaps.set(state.result, line);
    },
  };
  try {
    return loadAll(text, null, options).flatMap((value, index) =>
      value === null || value === undefined ? [] : { value, place: `${source}:${startLines[index] ?? 1}` },
    );
  } catch (error) {
    throw error instanceof YAMLException ? explain(error, source) : error;
  }
}

function explain({ reason, mark }: YAMLException, source: string): BrownfieldError {
  // The parser's own message quotes the lines around the fault, which may hold a secret.
  const place = `${source}:${mark.line + 1}:${mark.column + 1}`;
  if (reason.includes('maxDepth')) return tooDeep(place);
  if (reason.includes('maxTotalMergeKeys')) return tooManyAliases(place);
  if (/alias|\btag\b/.test(reason)) {
    // What the parser took for the name of one is most often a password that starts with its symbol.
    const fault = reason.replace(/ ?(?:".*"|!<.*>|: .*)/s, '');
    return BrownfieldError.at(
      place,
      `${fault}.`,
      'Put text that starts with "*" or "!" in quotes. An alias needs its anchor above it.',
    );
  }
  if (/\[[^\]]*\{cluster\}/.test(mark.buffer.split('\n', mark.line + 1).at(-1) ?? ''))
    return BrownfieldError.at(place, `${reason}.`, 'In a list with brackets, put a path with {cluster} in quotes.');
  const remedy = reason.includes('duplicated')
    ? 'Keep one of the two keys; if these are two documents, put a line "---" between them.'
    : 'Correct the YAML there: indent with spaces, and quote text that holds ": " or starts with a symbol.';
  return BrownfieldError.at(place, `${reason}.`, remedy);
}

export function tooManyNodes(source: string, limit: number): BrownfieldError {
  return new BrownfieldError(
    `${source} holds more than the limit of ${limit.toLocaleString('en')} keys and values.`,
    'Check that it is the file you meant; if so, split it.',
  );
}

function tooDeep(place: string): BrownfieldError {
  return BrownfieldError.at(place, `nesting is deeper than the limit of ${LIMITS.nesting} levels.`, 'Flatten it.');
}

function tooManyAliases(place: string): BrownfieldError {
  return BrownfieldError.at(
    place,
    `aliases expand to more than the limit of ${LIMITS.aliasedValues.toLocaleString('en')} values or ${LIMITS.yamlBytes.toLocaleString('en')} characters.`,
    'Use fewer nested aliases.',
  );
}

/** Refuses what JSON cannot carry to the cluster unchanged, and aliases that loop or multiply. */
function checkValues(
  value: unknown,
  path: (string | number)[],
  place: string,
  budget: { values: number; characters: number },
): void {
  if (typeof value === 'string') budget.characters -= value.length;
  if (--budget.values < 0 || budget.characters < 0) throw tooManyAliases(place);
  if (path.length > LIMITS.nesting) throw tooDeep(place);
  // A schema's bounds are floating point to the API server too, so it would round them the same way.
  const largest = path.at(-1) === 'maximum' || path.at(-1) === 'minimum' ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER;
  if (typeof value === 'number' && !(Math.abs(value) <= largest)) {
    throw BrownfieldError.at(
      place,
      `the number at ${formatPath(path)} cannot be kept exactly.`,
      `Quote it if it is text; numbers must lie within ±${Number.MAX_SAFE_INTEGER}.`,
    );
  }
  forEachChild(value, (child, step) => {
    if (step === '[object Object]') {
      throw BrownfieldError.at(
        place,
        `a key under ${formatPath(path) || 'the top level'} is itself a map, as in an unrendered {{ template }}.`,
        'Render the template first, or quote the text.',
      );
    }
    path.push(step);
    checkValues(child, path, place, budget);
    path.pop();
  });
}
