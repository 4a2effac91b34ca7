import pMap from 'p-map';
import type { ApiClient } from '../cluster/client/api';
import { discover } from '../cluster/client/discovery';
import { describeKey, describeObject, kindOf, type ObjectKey } from '../kubernetes/objects/identity';
import { podSpecPath } from '../kubernetes/objects/kinds';
import type { KubeObject } from '../kubernetes/objects/object';
import type { Inventory } from '../model/inventory';
import { FORBIDDEN } from '../model/snapshot';
import { isScaledToZero } from '../plan/capabilities/provision';
import { redactQuoted } from '../secrets/text/mask';
import { unique } from '../support/collections';
import { byText } from '../support/text';
import { findInventory, type WantedPlatform } from './find-inventory';
import { addonsIn, type ListedAddon, mayBeGone } from './listed';
import { LiveObjects } from './live-objects';
import { type Trouble, troubleWith } from './object-health';
import { type AddonStatus, HEALTH_STATES, type ObjectStatus, STATUS_VERSION, type StatusReport } from './report';
import { whyStopped } from './scaled-to-zero';
import { versionsOf } from './versions';

/** Each makes a few requests, which have a time limit and so must not queue. */
const EXPLAINED_AT_ONCE = 4;

interface ClusterState {
  readonly api: ApiClient;
  readonly platform: string;
  readonly inventory: Inventory;
  readonly live: LiveObjects;
}

/** How a platform is doing, from its inventory and the live objects. It only reads. */
export async function statusOf(api: ApiClient, wanted: WantedPlatform): Promise<StatusReport> {
  const [{ name, inventory }, discovery] = await Promise.all([findInventory(api, wanted), discover(api)]);
  const listed = addonsIn(inventory, name);
  const live = new LiveObjects(api, discovery);
  await Promise.all([
    live.read(
      listed.flatMap(({ managed }) => managed),
      name,
    ),
    live.read(listed.flatMap(({ equivalents, reusedObjects }) => [...equivalents, ...reusedObjects])),
  ]);
  const addons: AddonStatus[] = [];
  for (const addon of listed) addons.push(await addonStatus(addon, { api, platform: name, inventory, live }));
  // An inventory outlives a destroy if it lists released objects, and that must not pass for a working platform.
  const ready = addons.length > 0 && addons.every(({ health }) => health === 'ready');
  const { rollback } = inventory;
  return { version: STATUS_VERSION, platform: name, context: api.target.context, ready, addons, rollback };
}

async function addonStatus(addon: ListedAddon, clusterState: ClusterState): Promise<AddonStatus> {
  const { name, isReused, managed, equivalents, reusedObjects } = addon;
  const { live, inventory } = clusterState;
  const existing = (keys: readonly ObjectKey[]): KubeObject[] => keys.flatMap((key) => live.get(key) ?? []);
  const beside = await Promise.all(existing(equivalents).map((object) => live.workloadsBeside(object)));
  const theirs = unique([...equivalents, ...beside.flat()]);
  const keys = unique([...managed, ...theirs, ...reusedObjects]).sort(byText);

  const statuses = await pMap(
    keys,
    async (key): Promise<ObjectStatus[]> => {
      const trouble = await troubleAt(key, addon, clusterState);
      if (!trouble) return [];
      const { health, message, details = [], nodes = [] } = trouble;
      const needs = inventory.objects[key]?.nodeNeeds;
      const reused = !managed.includes(key);
      return [
        {
          object: describeKey(key),
          key,
          reused,
          health,
          message,
          details,
          nodes: nodes.map((node) => ({ ...node, needs })),
        },
      ];
    },
    { concurrency: EXPLAINED_AT_ONCE },
  );
  const notReady = statuses.flat();
  return {
    name,
    state: isReused ? 'reused' : 'installed',
    ...versionsOf(name, existing(isReused && theirs.length > 0 ? theirs : [...managed, ...reusedObjects])),
    health: HEALTH_STATES.find((state) => notReady.some(({ health }) => health === state)) ?? 'ready',
    objects: keys.length,
    reusedObjects: keys.length - managed.length,
    notReady,
    scaledToZero: existing(keys.filter((key) => !notReady.some((one) => one.key === key)))
      .filter(isStoppedWorkload)
      .map(describeObject),
  };
}

async function troubleAt(key: ObjectKey, addon: ListedAddon, clusterState: ClusterState): Promise<Trouble | undefined> {
  const { api, platform, live } = clusterState;
  const object = live.get(key);
  if (!object) return whyAbsent(key, clusterState);
  const isOursAndStopped = isStoppedWorkload(object) && addon.managed.includes(key);
  const message = isOursAndStopped ? await whyStopped(object, platform, live) : undefined;
  if (message !== undefined) return { health: 'waiting', message: redactQuoted(message) };
  return troubleWith(object, addon.equivalents.includes(key), live, api);
}

function isStoppedWorkload(object: KubeObject): boolean {
  return podSpecPath(kindOf(object)) !== undefined && isScaledToZero(object);
}

function whyAbsent(key: ObjectKey, { live, inventory }: ClusterState): Trouble | undefined {
  const unread = live.unread.get(key);
  if (unread !== undefined) {
    const remedy = unread === FORBIDDEN ? '. Grant "get" and "list" on its kind' : '';
    return { health: 'unknown', message: `it could not be read (${unread})${remedy}` };
  }
  return mayBeGone(key, inventory) ? undefined : { health: 'missing', message: 'it does not exist' };
}
