import { existsSync, readFileSync } from 'node:fs';
import { at, type Fields, fieldsAt, isFields, isList, mapValues, omit } from '../../kubernetes/objects/object';
import { asList, asMap, asText, items } from '../../kubernetes/views/tolerant';
import { parseStrictJson } from '../../kubernetes/yaml/json';
import { memoized, unique } from '../../support/collections';
import { BrownfieldError, messageOf } from '../../support/errors';
import type { TerraformState } from '../run/json';
import type { Fate } from './endangered';
import { GUARD_NAME } from './guard';
import { type Instance, type Provider, referencesIn, ROOT_FOLDER, withoutDependsOn } from './model';
import type { StackJson } from './stack-json';
import { firstBlock, namespacePathOf, providerNameOf, writerOf } from './writers';

/** What a local state holds. */
export interface State {
  readonly path: string;
  readonly addresses: ReadonlySet<string>;
  /** By the address of each instance. */
  readonly instances: ReadonlyMap<string, Fate>;
  readonly guardKeys: readonly string[];
}

export function readState(path: string): State {
  let state: TerraformState | null;
  try {
    state = JSON.parse((existsSync(path) && readFileSync(path, 'utf8')) || '{}') as TerraformState | null;
  } catch (error) {
    // The parser's message quotes the state, which holds secrets.
    const why = error instanceof SyntaxError ? 'it is not JSON' : messageOf(error);
    throw new BrownfieldError(`Cannot read the state ${path}: ${why}.`, 'Restore it from its backup.');
  }
  const resources = items(state?.resources).filter(
    ({ mode, instances }) => mode === 'managed' && asList(instances).length > 0,
  );
  const guard = resources.find(({ module, name }) => !module && name === GUARD_NAME);
  return {
    path,
    instances: new Map(
      resources.flatMap(({ module, type = '', name, instances }) =>
        items(instances).map(({ index_key: key, attributes }): [string, Fate] => {
          // A state keeps a manifest beside its type.
          const before = { ...attributes, manifest: at(attributes, 'manifest', 'value') };
          return [addressOf([module, type, name].filter(Boolean).join('.'), key), { type, before }];
        }),
      ),
    ),
    addresses: new Set(
      resources.flatMap(({ module, type, name, instances }) => {
        const address = [module, type, name].filter(Boolean).join('.');
        return [address, ...items(instances).map(({ index_key: key }) => addressOf(address, key))];
      }),
    ),
    guardKeys: items(guard?.instances).flatMap((instance) => asText(instance.index_key) ?? []),
  };
}

/** The resources that write to a cluster, from a stack's JSON. */
export function instancesOfStack(json: StackJson, state: State | undefined): Instance[] {
  const expressions = { ...json, '//': undefined, import: undefined, moved: undefined };
  const text = withoutDependsOn(
    JSON.stringify(expressions, (key, value: unknown) => (key === '//' ? undefined : value)),
  );
  const importedOrMovedByUser = [...items(json.import), ...items(json.moved)].map(({ to }) => to);
  const providerOf = memoized((reference): Provider => {
    const [name = '', alias] = reference.split('.');
    const settings = items(json.provider?.[name]).find((one) => one.alias === alias);
    return { reference, folder: ROOT_FOLDER, settings: fieldsAt(withKnownValues(settings, json)) };
  });
  return Object.entries(asMap(json.resource)).flatMap(([type, resources]) =>
    Object.entries(asMap(resources)).flatMap(([name, given]): Instance[] => {
      if (!writerOf(type)) return [];
      const body = asMap(given);
      const repetition = (['count', 'for_each'] as const).find((argument) => argument in body);
      const hasIgnoreChanges = at(body, 'lifecycle', 'ignore_changes') !== undefined;
      const references = referencesIn(text, type, name);
      const block = { folder: ROOT_FOLDER, type, name, repetition, hasIgnoreChanges, references };
      const repeats = repetition && repeatsOf(repetition, body[repetition], json);
      return (repeats ?? [undefined]).map((repeat): Instance => {
        const scope = { ...json, repeat };
        const address = addressOf(`${type}.${name}`, repeat?.key);
        const values = fieldsAt(withKnownValues(omit(body, ['//']), scope));
        const isNamespaceUnknown = namespaceIn(body, type) && !namespaceIn(values, type);
        return {
          address,
          block,
          provider: providerOf(asText(body.provider) ?? providerNameOf(type)),
          values,
          unknown: unknownIn(body, scope),
          isComputed: (repetition !== undefined && !repeats) || Boolean(isNamespaceUnknown),
          isInState:
            [address, `${type}.${name}`].some((one) => importedOrMovedByUser.includes(one)) ||
            state?.addresses.has(address),
        };
      });
    }),
  );
}

/** By address: what the stack makes of its state. */
export function fatesInStack(json: StackJson, instances: readonly Instance[], state: State): Map<string, Fate> {
  const fates = new Map(state.instances);
  for (const { address, block, values, isComputed } of instances) {
    // Where its instances are not known, it stands for all of them.
    const covered = [...state.instances.keys()].filter((one) => isComputed && one.startsWith(`${address}[`));
    for (const one of [address, ...covered])
      fates.set(one, { ...fates.get(one), type: block.type, after: isComputed ? {} : values });
  }
  for (const { from = '', to } of items(json.moved)) {
    const fate = state.instances.get(from);
    if (fate) fates.set(from, { ...fate, movedTo: to });
    if (fate && to !== undefined) fates.set(to, { ...fate, ...fates.get(to) });
  }
  return fates;
}

/** One instance of a `count` or a `for_each`. */
interface Repeat {
  readonly key: string | number;
  readonly value?: unknown;
}

/** What an expression can name. */
interface Scope extends StackJson {
  readonly repeat?: Repeat;
}

/** Undefined unless they are given as a literal. */
function repeatsOf(repetition: 'count' | 'for_each', given: unknown, json: StackJson): Repeat[] | undefined {
  const value = isKnown(given, json) ? withKnownValues(given, json) : literalIn(given);
  if (repetition === 'count')
    return typeof value === 'number' ? Array.from({ length: value }, (_, key) => ({ key })) : undefined;
  if (isFields(value)) return Object.entries(value).map(([key, one]) => ({ key, value: one }));
  if (!isList(value) || !value.every((one) => typeof one === 'string')) return undefined;
  return unique(value).map((key) => ({ key, value: key }));
}

/** cdktf writes an iterator's list or map as an expression, which is JSON but for its equals signs. */
function literalIn(expression: unknown): unknown {
  const [, set, map] = /^\$\{(?:toset\((.*)\)|(.*))\}$/s.exec(asText(expression) ?? '') ?? [];
  const text = set ?? map ?? '';
  if (/[$%]\{/.test(text)) return undefined;
  const asJson = text.replace(/("(?:\\.|[^"\\])*")|=/g, (_, quoted?: string) => quoted ?? ':');
  return at(parseStrictJson(`{"value": ${asJson}}`), 'value');
}

function addressOf(resource: string, key: unknown): string {
  return key === undefined ? resource : `${resource}[${JSON.stringify(key)}]`;
}

function namespaceIn(body: Fields, type: string): unknown {
  return namespacePathOf(type).reduce<unknown>(
    (value, step) => (step === 0 ? firstBlock(value) : at(value, step)),
    body,
  );
}

function isKnown(value: unknown, json: Scope): boolean {
  if (isList(value) || isFields(value)) return Object.values(value).every((item) => isKnown(item, json));
  return value === undefined || withKnownValues(value, json) !== undefined;
}

/** As a plan marks them. */
function unknownIn(value: unknown, json: Scope): unknown {
  if (isList(value)) return value.map((item) => unknownIn(item, json));
  return isFields(value) ? mapValues(value, (item) => unknownIn(item, json)) : !isKnown(value, json);
}

const MOST_HOPS = 16;

/** A value as Terraform will read it. An expression is left out, unless it only names a literal of the same stack. */
function withKnownValues(value: unknown, json: Scope, hops: number = 0): unknown {
  if (isList(value)) return value.map((item) => withKnownValues(item, json, hops) ?? null);
  if (isFields(value)) {
    const entries = Object.entries(mapValues(value, (item) => withKnownValues(item, json, hops)));
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }
  if (typeof value !== 'string') return value;
  const parts = value.split(/(\$\$\{|%%\{|[$%]\{[^}]*\})/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (!part.endsWith('}')) return part.slice(1);
    return hops < MOST_HOPS ? withKnownValues(referredTo(part.slice(2, -1), json), json, hops + 1) : undefined;
  });
  const given = parts.filter((part) => part !== '');
  if (given.length === 1) return given[0];
  return given.every((part) => ['string', 'number'].includes(typeof part)) ? given.join('') : undefined;
}

function referredTo(written: string, json: Scope): unknown {
  const expression = written.replace(/\["([\w-]+)"\]/g, '.$1');
  if (!/^[\w-]+(\.[\w-]+|\[0\])+$/.test(expression)) return undefined;
  const [first = '', ...steps] = expression.replaceAll('[0]', '.0').split('.');
  if (first === 'count') return json.repeat?.key;
  if (first === 'each') return at(json.repeat, ...steps);
  // cdktf writes a single block without its list, and a manifest's object has what the manifest declares.
  const step = (value: unknown, name: string): unknown => {
    if (name === '0') return isList(value) ? value[0] : value;
    return at(value, name === 'object' ? 'manifest' : name);
  };
  if (/^kubernetes_namespace(_v1)?$/.test(first) && steps[1] === 'id') steps.splice(1, 1, 'metadata', '0', 'name');
  return steps.reduce(step, first === 'local' ? json.locals : at(json.resource, first));
}
