import { crdsByKind, scoper } from '../../cluster/snapshot/scope';
import type { PlatformRoot } from '../../constructs/platform-root';
import { objectsIn, objectsUnder, type TreeObject } from '../../constructs/tree';
import { describeObject, formatKey, keyOf, kindOf, parseKey } from '../../kubernetes/objects/identity';
import { isNamespaceDefault } from '../../kubernetes/objects/namespace-defaults';
import type { KubeObject } from '../../kubernetes/objects/object';
import { type Inventory, isManaged, PLATFORM_ADDON_ID } from '../../model/inventory';
import { PLATFORM_LABEL } from '../../model/marks';
import { error, type Problem, warning } from '../../model/problem';
import { groupBy, unique } from '../../support/collections';
import type { Inspection } from '../addons/inspection';
import type { RenderedAddon } from '../addons/render-addon';
import type { Added } from '../addons/rendering';

const DEFAULT = 'default';

/** Where a managed chart's objects go if they name no namespace. */
interface Home {
  /** Undefined if there is no sign that they run anywhere. */
  readonly namespace?: string;
  readonly problem?: Problem;
}

/**
 * The objects under the platform, and those of the charts that it manages. kubectl may have applied such a chart, and
 * puts an object that names no namespace in the context's. Once the inventory has it, no context moves it.
 */
export async function ownObjects(
  platform: PlatformRoot,
  addons: readonly RenderedAddon[],
  inspection: Inspection,
  inventory: Inventory,
): Promise<{ own: Added[]; problems: Problem[] }> {
  const placed = objectsUnder(platform).map((one): Added => ({ ...one, options: {} }));
  const roots = new Set(platform.managed);
  if (roots.size === 0) return { own: placed, problems: [] };

  const managed = objectsIn([...roots]);
  const others = [...addons.flatMap(({ added }) => added), ...placed];
  const { cluster, source } = inspection;
  const all = [...others, ...managed].map(({ object }) => object);
  const inScope = scoper(cluster, crdsByKind(cluster, all));
  const unplaced = managed.filter(({ object }) => !object.metadata.namespace && inScope(object, DEFAULT) !== object);
  const taken = new Set([
    ...others.map(({ object, options, listNamespace = DEFAULT }) =>
      keyOf(inScope(object, options.namespace ?? listNamespace)),
    ),
    ...managed.map(({ object }) => keyOf(object)),
  ]);
  const listed = Object.entries(inventory.objects)
    .filter(([key, entry]) => isManaged(entry) && !taken.has(key))
    .map(([key, { addonId }]) => ({ ...parseKey(key), addonId }));
  const byName = groupBy(listed, ({ kind, name }) => formatKey({ kind, name }));
  const appliedIn = ({ object }: TreeObject): string[] =>
    byName.get(keyOf(object))?.flatMap(({ namespace }) => namespace ?? []) ?? [];
  // Objects that were renamed, or added in another chart, belong with those that were applied.
  const hasUsedDefault = listed.some((one) => one.addonId === PLATFORM_ADDON_ID && one.namespace === DEFAULT);
  const usual = commonest(unplaced.flatMap(appliedIn)) ?? (hasUsedDefault ? DEFAULT : undefined);

  const namespaces = new Map<TreeObject, string>();
  const problems: Problem[] = [];
  const chartOf = ({ construct }: TreeObject): string =>
    construct?.node.scopes.find((scope) => roots.has(scope))?.node.path ?? '';
  for (const [chart, objects] of groupBy(unplaced, chartOf)) {
    const applied = commonest(objects.flatMap(appliedIn));
    const home = applied ? { namespace: applied } : await findHome(platform.name, chart, objects, taken, inspection);
    if (home.problem && (home.problem.severity === 'error' || !usual)) problems.push(home.problem);
    for (const one of objects) {
      const namespace = home.namespace ?? one.listNamespace ?? usual ?? source.contextNamespace ?? DEFAULT;
      const present = appliedIn(one);
      namespaces.set(one, present.includes(namespace) ? namespace : (present[0] ?? namespace));
    }
  }
  const own = managed.map((one): Added => ({ ...one, options: { namespace: namespaces.get(one) } }));
  return { own: [...placed, ...own], problems };
}

/**
 * For a chart of which the inventory has nothing.
 * @param taken The keys of the objects that are declared with a namespace.
 */
async function findHome(
  platform: string,
  chart: string,
  objects: readonly TreeObject[],
  taken: ReadonlySet<string>,
  inspection: Inspection,
): Promise<Home> {
  const { contextNamespace } = inspection.source;
  const remedy = `Give the chart its namespace: new Chart(app, ID, { namespace: 'NAME' })`;
  const cannotTell = (found: KubeObject, why: string): Home => ({
    namespace: found.metadata.namespace,
    problem: error(
      'namespace-unknown',
      `Cannot tell where chart ${chart} runs. Its objects name no namespace, ${why}, and ${describeObject(found)} exists.`,
      remedy,
    ),
  });
  const isOurs = ({ metadata }: KubeObject): boolean => metadata.labels?.[PLATFORM_LABEL] === platform;
  const isUnclaimed = (live: KubeObject): boolean =>
    !taken.has(keyOf(live)) && (isOurs(live) || live.metadata.labels?.[PLATFORM_LABEL] === undefined);

  if (contextNamespace !== undefined) {
    if ((await namesakes(objects, inspection, contextNamespace)).length > 0) return { namespace: contextNamespace };
    const [inDefault] = contextNamespace === DEFAULT ? [] : await namesakes(objects, inspection, DEFAULT);
    if (inDefault && isOurs(inDefault)) return { namespace: DEFAULT };
    const stray = inDefault ?? (await namesakes(objects, inspection)).find(isUnclaimed);
    return stray ? cannotTell(stray, `the context's namespace is ${contextNamespace}`) : {};
  }

  const found = await namesakes(objects, inspection);
  const elsewhere = found.find(({ metadata }) => metadata.namespace !== DEFAULT);
  if (elsewhere) return cannotTell(elsewhere, 'this run has no kubeconfig context to give them one');
  if (found.length > 0) return { namespace: DEFAULT };
  if (inspection.cluster.snapshot.assumed || objects.every(({ listNamespace }) => listNamespace)) return {};
  const message = `The objects of chart ${chart} name no namespace, and this run has no kubeconfig context to give them one. They are planned in ${DEFAULT}.`;
  return { problem: warning('namespace-unknown', message, remedy) };
}

/** The live objects of the same kinds and names. What cannot be read is reported when the objects are planned. */
async function namesakes(
  objects: readonly TreeObject[],
  { source: { list }, cluster }: Inspection,
  namespace?: string,
): Promise<KubeObject[]> {
  const telling = objects.map(({ object }) => object).filter((object) => !isNamespaceDefault(keyOf(object)));
  const wanted = new Set(telling.map(keyOf));
  const byKind = unique(telling.map(kindOf)).map(async (kind) => {
    const listing = list ? await list({ kind, namespace, isMetadataOnly: true }) : undefined;
    const live = listing ? ('unread' in listing ? [] : listing.resources) : cluster.listKnown(kind);
    return live.filter(({ metadata: { name } }) => wanted.has(formatKey({ kind, name })));
  });
  return (await Promise.all(byKind)).flat();
}

function commonest(names: readonly string[]): string | undefined {
  return [...groupBy(names, (name) => name)].sort(([, left], [, right]) => right.length - left.length)[0]?.[0];
}
