import type { Run } from '../../apply/run';
import { Writer } from '../../apply/write/writer';
import { inventoryPatch, readInventory } from '../../cluster/inventory/format';
import { releaseRecordedIn } from '../../cluster/owners/inheritance';
import { Ownership } from '../../cluster/owners/ownership';
import { clusterOf } from '../../cluster/snapshot/cluster';
import { Inspector } from '../../cluster/snapshot/inspector';
import type { PlatformRoot } from '../../constructs/platform-root';
import { formatKey, keyOf, matchesKey, NAMESPACE, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { isEmpty, omit } from '../../kubernetes/objects/object';
import { wantedIn } from '../../model/desired';
import { addonOf, type Inventory, inventoryName, type PlatformIdentity } from '../../model/inventory';
import { OUR_ANNOTATIONS, PLATFORM_LABEL } from '../../model/marks';
import { appliedAs } from '../../model/plan';
import type { LiveObject } from '../../model/snapshot';
import { linksAmong } from '../../plan/schedule/links';
import { preconditionOn } from '../../plan/write';
import { labelledBy } from '../../plan/write/renames';
import { planPlatform } from '../../render/flow';
import { lookUp, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf, suggest } from '../../support/text';
import { LABELS, MANIFEST, manifestNames, resourceName } from '../../terraform/emit/address';
import { TerraformStack } from '../../terraform/run/stack';
import { requireOwnInventory } from '../own-inventory';
import { type Declared, resourcesOf, type Share, shareOf } from './addon-share';

export interface ForgetRequest {
  /** Each as `Kind/name`, `Kind/namespace/name`, or the address of a resource outside the cluster. */
  readonly objects: readonly string[];
  readonly addons: readonly string[];
  /** It tells which addon is which, where the inventory does not. */
  readonly config?: PlatformRoot;
  /** Objects that only Terraform's state may list. */
  readonly unlisted?: readonly ObjectKey[];
  /** Called before anything is changed. It throws to change nothing. */
  readonly confirm?: (forgetting: Forgetting) => Promise<void>;
}

/** What is about to be forgotten. */
export interface Forgetting {
  /** For people. */
  readonly items: readonly string[];
  /** The addons among it that are charts. */
  readonly charts: readonly string[];
}

/**
 * Takes objects out of the inventory and of Terraform's state, and takes our marks off them. Nothing is deleted.
 * @returns What was forgotten, for people.
 */
export async function forget(platform: PlatformIdentity, request: ForgetRequest, run: Run): Promise<string[]> {
  const inspector = new Inspector(run.api);
  const first = clusterOf(await inspector.cover([{ kind: 'ConfigMap', namespace: platform.inventoryNamespace }]));
  const inventory = readInventory(first, platform);
  if (request.config) await requireOwnInventory(request.config, inventory, run);
  const opened = [];
  for (const stack of TerraformStack.written(run, platform.name))
    opened.push({ stack, entries: await stack.open(first.snapshot.cluster.id) });

  const known = unique([
    ...keysIn(inventory),
    ...opened.flatMap(({ entries }) => entries.flatMap(({ guards }) => guards ?? [])),
  ]);
  const named = request.objects.map((name) => findKey(name, known, platform));
  const config = request.addons.length > 0 ? await declaredIn(request.config, run) : undefined;
  const share = shareOf(request.addons, inventory, config, named);
  const inState = opened.flatMap(({ stack, entries }) => entries.filter((entry) => stack.declares(entry)));
  const outside = unique(
    inState.filter(({ type }) => type !== MANIFEST && type !== LABELS).map(({ type, name }) => `${type}.${name}`),
  );
  const keys = unique([
    ...named,
    ...share.keys,
    ...(request.unlisted ?? []),
    ...outside.filter((address) => share.resources.includes(address)),
  ]);
  const labels = [...share.labels].map(
    ([name, dropped]) => `the platform's labels on ${namespaceKey(name)}: ${listOf(dropped)}`,
  );
  const charts = Object.entries(share.inventory.objects)
    .filter(([key, { addonId }]) => releaseRecordedIn(key) && keys.includes(key) && /^helm\b/.test(addonId))
    .map(([, entry]) => addonOf(entry));
  await request.confirm?.({ items: [...keys, ...labels], charts });
  // The question may have stood for long.
  await run.lock?.confirm();

  const [forgotten, names] = [new Set(keys), new Set(keys.flatMap(manifestNames))];
  // Terraform would take the forgotten labels off. It sets the others again without harm.
  const labelled = new Set([...share.labels.keys()].map((name) => resourceName(namespaceKey(name))));
  for (const { stack, entries } of opened) {
    await stack.forget(
      entries.filter(
        ({ type, name, guards }) =>
          names.has(name) || forgotten.has(guards ?? `${type}.${name}`) || (type === LABELS && labelled.has(name)),
      ),
    );
  }

  const identities = keys.filter((key) => key.includes('/')).map(parseKey);
  const cluster = clusterOf(await inspector.cover(identities));
  const ownership = new Ownership({ cluster, platform, inventory });
  const writer = new Writer(run.api, platform.name).learnKinds(cluster);
  const patch = (live: LiveObject, fields: Parameters<Writer['patch']>[1]): Promise<unknown> =>
    writer.patch({ key: keyOf(live), apiVersion: live.apiVersion, live }, fields, preconditionOn(live, true));
  const unmarked = {
    labels: { [PLATFORM_LABEL]: null },
    annotations: Object.fromEntries(OUR_ANNOTATIONS.map((key) => [key, null])),
  };
  for (const live of identities.flatMap(({ kind, name, namespace }) => cluster.get(kind, name, namespace) ?? [])) {
    const isMarked = live.metadata.labels?.[PLATFORM_LABEL] === platform.name && ownership.entryOf(live);
    if (isMarked) await patch(live, { metadata: unmarked });
  }
  const live = cluster.get('ConfigMap', inventoryName(platform.name), platform.inventoryNamespace);
  const rest = without(share, forgotten, named);
  if (live) await patch(live, { data: inventoryPatch(platform, rest, live) });

  const declared = config?.addons.flatMap(resourcesOf) ?? [];
  const unclaimed = outside.filter((address) => !forgotten.has(address) && !declared.includes(address));
  if (request.addons.length > 0) warnOfUnclaimed(rest, unclaimed, run);
  return [...keys, ...labels];
}

/** A config that no longer renders, perhaps because a chart is gone, must not keep an addon from being forgotten. */
async function declaredIn(config: PlatformRoot | undefined, run: Run): Promise<Declared | undefined> {
  if (!config) return undefined;
  try {
    const { plan, desired } = await planPlatform(config, new Inspector(run.api), appliedAs('terraform'));
    return { addons: plan.addons, wanted: wantedIn(desired) };
  } catch (cause) {
    if (!BrownfieldError.is(cause)) throw cause;
    run.progress(`Using only the inventory, because the config cannot be planned. ${cause.fault}`);
    return undefined;
  }
}

function warnOfUnclaimed(
  { labels, labelledBy: labellers }: Inventory,
  resources: readonly string[],
  { progress }: Run,
): void {
  const namespaces = Object.entries(labels)
    .filter(([name, ours]) => Object.keys(ours).some((key) => !lookUp(labellers, name)?.[key]))
    .map(([name]) => namespaceKey(name));
  const remedy = 'An apply removes what is no longer declared; to keep it, forget it by name.';
  if (namespaces.length > 0)
    progress(`The inventory does not record which addon labelled ${listOf(namespaces, 5)}. ${remedy}`);
  if (resources.length > 0)
    progress(`The inventory does not record which addon created ${listOf(resources, 5)}. ${remedy}`);
}

const namespaceKey = (name: string): string => formatKey({ kind: NAMESPACE, name });

function keysIn({ objects, labels, imported }: Inventory): string[] {
  return [...Object.keys(objects), ...Object.keys(labels).map(namespaceKey), ...Object.keys(imported)];
}

/** @param named A namespace that the user names loses the record of all its labels, whichever addon set them. */
function without(
  { inventory, labels: dropped }: Share,
  keys: ReadonlySet<string>,
  named: readonly string[],
): Inventory {
  const objects = Object.fromEntries(Object.entries(inventory.objects).filter(([key]) => !keys.has(key)));
  const unreleased = Object.values(objects).filter(({ flags }) => !flags.includes('released'));
  const addonIds = new Set(unreleased.map(({ addonId }) => addonId));
  const labels = Object.fromEntries(
    Object.entries(inventory.labels)
      .map(([name, ours]) => [name, omit(ours, dropped.get(name) ?? [])] as const)
      .filter(([name, ours]) => !isEmpty(ours) && !named.includes(namespaceKey(name))),
  );
  return {
    objects,
    labels,
    labelledBy: labelledBy(labels, [], inventory.labelledBy),
    links: linksAmong(new Set(unreleased.map(addonOf)), new Map(Object.entries(inventory.links))),
    created: Object.fromEntries(Object.entries(inventory.created).filter(([address]) => !keys.has(address))),
    reuses: inventory.reuses,
    summaries: inventory.summaries,
    nodeNeeds: Object.fromEntries(Object.entries(inventory.nodeNeeds).filter(([key]) => key in objects)),
    dependencies: inventory.dependencies,
    heldBy: Object.fromEntries(Object.entries(inventory.heldBy).filter(([addonId]) => addonIds.has(addonId))),
    parts: Object.fromEntries(Object.entries(inventory.parts).filter(([addonId]) => addonIds.has(addonId))),
    imported: Object.fromEntries(Object.entries(inventory.imported).filter(([address]) => !keys.has(address))),
  };
}

function findKey(typed: string, known: readonly string[], { name }: PlatformIdentity): string {
  const spelled = typed.replace(/^crd\//i, 'CustomResourceDefinition/').replace(/^ns\//i, 'Namespace/');
  const matches = known.filter((key) => key === spelled || matchesKey(spelled, key));
  const [only] = matches;
  if (only !== undefined && matches.length === 1) return only;
  if (only !== undefined)
    throw new BrownfieldError(`${typed} could be ${matches.join(' or ')}.`, 'Give the kind with its API group.');
  const remedy =
    known.length > 0
      ? suggest(typed, known.length > 20 ? known.filter((key) => key.endsWith(`/${parseKey(typed).name}`)) : known)
      : 'It lists nothing.';
  throw new BrownfieldError(
    `Platform ${name} does not list ${typed}.`,
    `Write Kind/name or Kind/namespace/name. ${remedy}`,
  );
}
