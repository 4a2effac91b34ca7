import type { Run } from '../../apply/run';
import { readInventory } from '../../cluster/inventory/format';
import { requireMatch } from '../../cluster/inventory/identity';
import { clusterOf } from '../../cluster/snapshot/cluster';
import { Inspector } from '../../cluster/snapshot/inspector';
import type { PlatformRoot } from '../../constructs/platform-root';
import { releaseRecordedIn } from '../../helm/records/own-objects';
import type { ObjectKey } from '../../kubernetes/objects/identity';
import { wantedIn } from '../../model/desired';
import { type Inventory, labelledBy, type PlatformIdentity } from '../../model/inventory';
import { appliedAs } from '../../model/plan';
import type { Config } from '../../plan/inventory/renames';
import { namespaceKey, resourcesOf, shareOf, without } from '../../plan/inventory/share';
import { planPlatform } from '../../render/flow';
import { lookUp, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf } from '../../support/text';
import { LABELS, MANIFEST } from '../../terraform/emit/address';
import { type OpenStack, openStacks } from '../../terraform/run/operations';
import { TerraformStack } from '../../terraform/run/stack';
import { requireState } from '../../terraform/run/stale-state';
import { ConfigClaim } from '../own-inventory';
import { keyNamed, suggestKey } from '../typed-key';

export interface ForgetRequest {
  /** Each as `Kind/name`, `Kind/namespace/name`, or the address of a resource outside the cluster. */
  readonly objects: readonly string[];
  readonly addons: readonly string[];
  /** It tells which addon is which, where the inventory does not. */
  readonly config?: PlatformRoot;
  /** Objects that only Terraform's state may list. */
  readonly unlisted?: readonly ObjectKey[];
}

/** What is about to be forgotten. */
export interface Forgetting {
  /** For people. */
  readonly items: readonly string[];
  /** The addons among it that are charts. */
  readonly charts: readonly string[];
}

/** All that was decided. */
export interface PlannedForgetting extends Forgetting {
  readonly platform: PlatformIdentity;
  readonly inspector: Inspector;
  /** Objects, and addresses of resources outside the cluster. */
  readonly keys: readonly string[];
  /** The namespaces that lose the record of some labels. */
  readonly unlabelled: readonly ObjectKey[];
  readonly stacks: readonly OpenStack[];
  readonly previousInventory: Inventory;
  readonly inventory: Inventory;
  /** To tell once it is done. */
  readonly notes: readonly string[];
}

/** Works out what leaves the inventory and Terraform's state. It only reads. */
export async function planForget(
  platform: PlatformIdentity,
  request: ForgetRequest,
  run: Run,
): Promise<PlannedForgetting> {
  const inspector = new Inspector(run.api);
  const first = clusterOf(await inspector.cover([{ kind: 'ConfigMap', namespace: platform.inventoryNamespace }]));
  const inventory = readInventory(first, platform);
  if (request.config) requireMatch(await new ConfigClaim(request.config, inventory, run).identity(), inventory);
  requireState(platform, inventory, run);
  const stacks = await openStacks(TerraformStack.written(run, platform.name), first.snapshot.cluster.id);

  const known = unique([
    ...keysIn(inventory),
    ...stacks.flatMap(({ entries }) => entries.flatMap(({ guards }) => guards ?? [])),
  ]);
  const named = request.objects.map((name) => findKey(name, known, platform));
  const config = request.addons.length > 0 ? await declaredIn(request.config, run) : undefined;
  const share = shareOf(request.addons, inventory, platform.name, config, named);
  const inState = stacks.flatMap(({ stack, entries }) => entries.filter((entry) => stack.declares(entry)));
  const outside = unique(
    inState.filter(({ type }) => type !== MANIFEST && type !== LABELS).map(({ type, name }) => `${type}.${name}`),
  );
  const keys = unique([
    ...named,
    ...share.keys,
    ...(request.unlisted ?? []),
    ...outside.filter((address) => share.resources.includes(address)),
  ]);
  const labels = Object.entries(share.labels).map(
    ([name, dropped]) => `the platform's labels on ${namespaceKey(name)}: ${listOf(dropped)}`,
  );
  const charts = Object.entries(share.inventory.objects)
    .filter(([key, { addonId }]) => releaseRecordedIn(key) && keys.includes(key) && /^helm\b/.test(addonId))
    .map(([, entry]) => entry.addon);
  const forgotten = new Set(keys);
  const rest = without(share, forgotten, named);
  const declared = config?.addons.flatMap(resourcesOf) ?? [];
  const unclaimed = outside.filter((address) => !forgotten.has(address) && !declared.includes(address));
  return {
    items: [...keys, ...labels],
    charts,
    platform,
    inspector,
    keys,
    unlabelled: Object.keys(share.labels).map(namespaceKey),
    stacks,
    previousInventory: inventory,
    inventory: rest,
    notes: request.addons.length > 0 ? notesOnUnclaimed(rest, unclaimed) : [],
  };
}

/** A config that no longer renders, perhaps because a chart is gone, must not keep an addon from being forgotten. */
async function declaredIn(config: PlatformRoot | undefined, run: Run): Promise<Config | undefined> {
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

function notesOnUnclaimed(inventory: Inventory, resources: readonly string[]): string[] {
  const labellers = labelledBy(inventory);
  const namespaces = Object.entries(inventory.labels)
    .filter(([name, ours]) => Object.keys(ours).some((key) => !lookUp(labellers, name)?.[key]))
    .map(([name]) => namespaceKey(name));
  const remedy = 'An apply removes what is no longer declared; to keep it, forget it by name.';
  return [
    ...(namespaces.length > 0 ? [`labelled ${listOf(namespaces, 5)}`] : []),
    ...(resources.length > 0 ? [`created ${listOf(resources, 5)}`] : []),
  ].map((what) => `The inventory does not record which addon ${what}. ${remedy}`);
}

function keysIn({ objects, labels, imported }: Inventory): string[] {
  return [...Object.keys(objects), ...Object.keys(labels).map(namespaceKey), ...Object.keys(imported)];
}

function findKey(typed: string, known: readonly string[], { name }: PlatformIdentity): string {
  const key = keyNamed(typed, known);
  if (key !== undefined) return key;
  const remedy = known.length > 0 ? suggestKey(typed, known) : 'It lists nothing.';
  throw new BrownfieldError(
    `Platform ${name} does not list ${typed}.`,
    `Write Kind/name or Kind/namespace/name. ${remedy}`,
  );
}
