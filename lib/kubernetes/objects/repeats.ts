// Kubernetes lets a few lists name an item twice, and server-side apply does not. These are the same lists with each
// item once. Source: what pkg/apis/core/validation of Kubernetes 1.34 only warns of, and how the kubelet reads it.

import { groupBy, unique } from '../../support/collections';
import { kindOf } from './identity';
import { podSpecPath } from './kinds';
import { at, type FieldPath, fieldsAt, type KubeObject, listAt, sameJson, textAt, withValueAt } from './object';

type Items = readonly unknown[];

interface Repeatable {
  /** What tells the items apart. Undefined for a malformed one. */
  readonly idOf: (item: unknown) => unknown;
  readonly merge: (items: Items, idOf: (item: unknown) => unknown) => Items;
}

/** A list of an object in which an item is repeated. */
export interface RepeatingList {
  readonly path: FieldPath;
  readonly merged: Items;
}

const nameOf = (item: unknown): string | undefined => textAt(item, 'name');

const mergingEach =
  (combine: (repeats: Items) => unknown): Repeatable['merge'] =>
  (items, idOf) =>
    [...groupBy(items, (item) => idOf(item) ?? Symbol()).values()].map((all) =>
      all.length > 1 ? combine(all) : all[0],
    );

const TEXTS: Repeatable = { idOf: (item) => item, merge: unique };
const NAMES: Repeatable = { idOf: (item) => nameOf(item) ?? '', merge: mergingEach((all) => all.at(-1)) };
const VARIABLES: Repeatable = { idOf: nameOf, merge: withLastOfEachVariable };
const HOST_ALIASES: Repeatable = {
  idOf: (item) => textAt(item, 'ip'),
  merge: mergingEach((all) => ({
    ...fieldsAt(all[0]),
    hostnames: unique(all.flatMap((one) => listAt(one, 'hostnames'))),
  })),
};
const PORTS: Repeatable = {
  idOf: (item) => JSON.stringify([at(item, 'containerPort'), at(item, 'protocol') ?? 'TCP']),
  merge(items, idOf) {
    // One item cannot hold two ports of the host.
    const bindings = groupBy(
      items.filter((item) => at(item, 'hostPort')),
      idOf,
    );
    if ([...bindings.values()].some((all) => all.length > 1)) return items;
    return mergingEach((all) => all.reduce((first, next) => ({ ...fieldsAt(next), ...fieldsAt(first) })))(items, idOf);
  },
};

export function repeatingListsIn(object: KubeObject): RepeatingList[] {
  return repeatablesOf(object).flatMap(([path, { idOf, merge }]) => {
    const items = listAt(object, ...path);
    if (items.length < 2 || new Set(items.map(idOf)).size === items.length) return [];
    const merged = merge(items, idOf);
    return sameJson(merged, items) ? [] : { path, merged };
  });
}

/** The object with each item once, and the same effect. The object itself, if nothing is repeated. */
export function withoutRepeats<Object extends KubeObject>(object: Object): Object {
  return repeatingListsIn(object).reduce((rest, { path, merged }) => {
    const container = path.slice(0, -1);
    const handlers = path.at(-1) === 'ports' ? HANDLER_PORTS.map((handler) => [...container, ...handler]) : [];
    return withPortNames(withValueAt(rest, path, merged), handlers, lostPortNames(object));
  }, object);
}

const HANDLER_PORTS: readonly FieldPath[] = [
  ...[['livenessProbe'], ['readinessProbe'], ['startupProbe']],
  ...[
    ['lifecycle', 'postStart'],
    ['lifecycle', 'preStop'],
  ],
].flatMap((handler) => ['httpGet', 'tcpSocket'].map((action) => [...handler, action, 'port']));

/** A port that has two names keeps the first. From each other name to that one. */
export function lostPortNames(object: KubeObject): ReadonlyMap<string, string> {
  const lists = repeatingListsIn(object).filter(({ path }) => path.at(-1) === 'ports');
  return new Map(
    lists.flatMap(({ path, merged }) =>
      listAt(object, ...path).flatMap((port): [string, string][] => {
        const [name, kept] = [nameOf(port), nameOf(merged.find((one) => PORTS.idOf(one) === PORTS.idOf(port)))];
        return name && kept && name !== kept ? [[name, kept]] : [];
      }),
    ),
  );
}

export function withPortNames<Object extends KubeObject>(
  object: Object,
  paths: readonly FieldPath[],
  renamed: ReadonlyMap<string, string>,
): Object {
  return paths.reduce((rest, path) => {
    const name = renamed.get(textAt(rest, ...path) ?? '');
    return name === undefined ? rest : withValueAt(rest, path, name);
  }, object);
}

function repeatablesOf(object: KubeObject): [FieldPath, Repeatable][] {
  const kind = kindOf(object);
  const lists: [FieldPath, Repeatable][] = [[['metadata', 'finalizers'], TEXTS]];
  if (kind === 'ServiceAccount') lists.push([['secrets'], NAMES]);
  const pod = podSpecPath(kind);
  if (!pod) return lists;
  lists.push([[...pod, 'imagePullSecrets'], NAMES], [[...pod, 'hostAliases'], HOST_ALIASES]);
  for (const list of ['initContainers', 'containers']) {
    for (const index of listAt(object, ...pod, list).keys())
      lists.push([[...pod, list, index, 'env'], VARIABLES], [[...pod, list, index, 'ports'], PORTS]);
  }
  return lists;
}

/** "$$" is a plain "$". */
const REFERENCE = /\$\$|\$\(([^)]*)\)/g;

/** The last value wins, but a `$(NAME)` before it has seen the earlier one, and must go on seeing that. */
function withLastOfEachVariable(variables: Items): Items {
  const list = [...variables];
  for (let index = 0; index < list.length; index++) {
    const earlier = list[index];
    const name = nameOf(earlier);
    const next = name === undefined ? -1 : list.findIndex((one, other) => other > index && nameOf(one) === name);
    if (name === undefined || next < 0) continue;
    const readingAs = (text: string): Items =>
      list.slice(index + 1, next + 1).map((one) => {
        const value = textAt(one, 'value')?.replace(REFERENCE, (all, read) => (read === name ? text : all));
        return value === undefined ? one : withValueAt(one, ['value'], value);
      });
    const value = at(earlier, 'valueFrom') === undefined ? (textAt(earlier, 'value') ?? '') : undefined;
    const isRead = !sameJson(readingAs(''), readingAs(`$(${name})`));
    let alias = `${name}_EARLIER`;
    while (list.some((one) => nameOf(one) === alias)) alias += '_';

    let replacement: Items;
    if (!isRead || value?.includes('$') === false) replacement = readingAs(value ?? '');
    else if (value === undefined && sameJson(earlier, list[next])) replacement = list.slice(index, next);
    else replacement = [withValueAt(earlier, ['name'], alias), ...readingAs(`$(${alias})`)];
    list.splice(index, next + 1 - index, ...replacement);
    index--;
  }
  return list;
}
