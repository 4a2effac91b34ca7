import {
  formatKey,
  keyOf,
  type KindId,
  type ObjectKey,
  parseKey,
  splitKindId,
} from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import { mapValues } from '../../kubernetes/objects/object';
import { CLAIM, GATEWAY, isImplicit, kindsUsing, LOAD_BALANCER, namesOthers } from '../../kubernetes/objects/uses';
import type { Inventory } from '../../model/inventory';
import type { Need, Snapshot } from '../../model/snapshot';
import type { Survey, Ties } from '../../model/survey';
import { groupBy, unique } from '../../support/collections';
import { byText } from '../../support/text';
import { FEW_NAMESPACES } from '../client/api';
import { platformsAmong } from '../inventory/platforms';
import { type Cluster, clusterOf } from '../snapshot/cluster';
import type { Lister, Listing } from '../snapshot/source';
import { classesIn, crdAddonsOf, dataKinds, isController, kindsDefinedBy, ROLES } from './kinds';
import { findOwnedObjects } from './owned-objects';
import { ownerKey } from './survey';
import { tiesOf } from './ties';

/** Objects of one platform that may be deleted. */
export interface Candidates {
  readonly keys: readonly ObjectKey[];
  readonly inventory: Inventory;
  /** The classes that they may leave without a controller. */
  readonly classes?: readonly ObjectKey[];
  /** The namespaces in which a StatefulSet may lose pods, and their claims. */
  readonly scaledDownIn?: readonly string[];
}

/**
 * Reads what depends on the candidates. The kinds that hold data, and their owners, must be read. Any other is read if it
 * can be. Each kind takes one request, or one for each of a few namespaces.
 */
export async function takeSurvey(candidates: readonly Candidates[], cluster: Cluster, list: Lister): Promise<Survey> {
  const reader = new SurveyReader(cluster, list);
  const keys = new Set(candidates.flatMap((one) => one.keys));
  await reader.read(candidates.flatMap((one) => needsOf(one, cluster)));
  const controlled = [...keys].flatMap((key) => reader.ties.get(key)?.controls ?? []);
  if ([...keys].some(isController)) await reader.read(controlled.map((kind) => ({ kind })));

  const holdingData = new Set(candidates.flatMap(({ inventory }) => dataKinds(undefined, inventory)));
  const kept = new Map<ObjectKey, Ties>();
  const atStake = new Set([...keys, ...candidates.flatMap(({ classes = [] }) => classes)]);
  let found = [...reader.ties.values()].filter((ties) => matters(ties, atStake, holdingData));
  while (found.length > 0) {
    for (const ties of found) kept.set(ties.key, ties);
    const owners = unique(found.flatMap(({ key, owners: all = [] }) => all.map((one) => ownerKey(one, key, cluster))));
    await reader.read(owners.map(parseKey));
    found = owners.flatMap((key) => (kept.has(key) ? [] : (reader.ties.get(key) ?? [])));
  }
  const owned = await findOwnedObjects([...keys], cluster, reader.listUnlessRead);
  return { ...reader.surveyOf([...kept.values()]), owned };
}

/** A snapshot that is saved must also serve a config that drops any object of any platform. */
export async function withSurveyOfAllPlatforms(snapshot: Snapshot, list: Lister): Promise<Snapshot> {
  const cluster = clusterOf(snapshot);
  const candidates = platformsAmong(cluster.listKnown('ConfigMap')).map(({ inventory }) => ({
    inventory,
    classes: Object.keys(inventory.objects).some(isController) ? classesIn(cluster).map(keyOf) : [],
    keys: Object.entries(inventory.objects)
      .filter(([, { flags }]) => !flags.includes('retained'))
      .map(([key]) => key),
  }));
  return { ...snapshot, survey: await takeSurvey(candidates, cluster, list) };
}

function needsOf({ keys, inventory, classes = [], scaledDownIn = [] }: Candidates, cluster: Cluster): Need[] {
  const places = new Map(keys.map(parseKey).map((one) => [`${one.kind}/${one.namespace ?? ''}`, one]));
  const namespaces = unique([...places.values()].map(({ namespace }) => namespace));
  const operators = unique(
    keys
      .filter(isController)
      .flatMap((key) => inventory.objects[key] ?? [])
      .map(({ addon }) => addon),
  );
  const custom = operators
    .flatMap((addon) => [addon, ...crdAddonsOf(addon, inventory)])
    .flatMap((addon) => kindsDefinedBy(addon, inventory, cluster));
  const inAnyNamespace = [
    ...classes.flatMap((key) => kindsToRead(parseKey(key).kind)),
    ...(operators.length > 0 ? kindsUsing(LOAD_BALANCER) : []),
    ...([...places.values()].some(({ kind }) => kind === GATEWAY) ? kindsUsing(GATEWAY) : []),
  ];
  return [
    ...namespaces.flatMap((namespace) => dataKinds(namespace, inventory).map((kind) => ({ kind, namespace }))),
    ...[...places.values()].flatMap(({ kind, namespace }) =>
      kindsToRead(kind).map((one) => ({ kind: one, namespace })),
    ),
    ...scaledDownIn.flatMap((namespace) => [CLAIM, 'Pod'].map((kind) => ({ kind, namespace }))),
    ...[...custom, ...inAnyNamespace].map((kind) => ({ kind })),
  ];
}

function kindsToRead(kind: KindId): KindId[] {
  const users = kindsUsing(kind);
  const isOfStorage = users.includes(CLAIM) || users.includes('PersistentVolume');
  return [
    ...users,
    // A StatefulSet's claims are known by its name.
    ...(isOfStorage ? ['StatefulSet.apps'] : []),
    ...(kind === 'Service' ? ['Service', 'Endpoints'] : []),
    ...(kind === 'ConfigMap' || ROLES.includes(kind) ? [kind] : []),
  ];
}

function matters(
  { key, owners, uses = [] }: Ties,
  candidates: ReadonlySet<ObjectKey>,
  holdingData: ReadonlySet<KindId>,
): boolean {
  const { kind, namespace, name } = parseKey(key);
  if (candidates.has(key) || kind === CLAIM || kind === 'StatefulSet.apps' || !isBuiltIn(kind)) return true;
  // A StatefulSet's pod and its claims end in the same name.
  if (kind === 'Pod' && uses.some((used) => used.startsWith(`${CLAIM}/`) && used.endsWith(`-${name}`))) return true;
  if (kind === 'Endpoints' && candidates.has(formatKey({ kind: 'Service', namespace, name }))) return true;
  return (
    (owners !== undefined && holdingData.has(kind)) || uses.some((used) => candidates.has(used) || isImplicit(used))
  );
}

/** Lists each kind once in each place. */
class SurveyReader {
  readonly ties = new Map<ObjectKey, Ties>();
  private readonly cluster: Cluster;
  private readonly list: Lister;
  private readonly answers = new Map<string, Promise<Listing>>();
  private readonly listed = new Map<KindId, (string | undefined)[]>();
  private readonly unread = new Map<KindId, string>();

  constructor(cluster: Cluster, list: Lister) {
    this.cluster = cluster;
    this.list = list;
  }

  async read(needs: readonly Need[]): Promise<void> {
    const readKind = async ([kind, ofKind]: [KindId, Need[]]): Promise<void> => {
      const namespaces = unique(ofKind.map(({ namespace }) => namespace));
      if (namespaces.includes(undefined) || namespaces.length > FEW_NAMESPACES) await this.listIn(kind, undefined);
      // Someone who may not list a kind everywhere may still list it in their own namespaces.
      await Promise.all(namespaces.map((namespace) => this.listIn(kind, namespace)));
    };
    await Promise.all([...groupBy(needs, ({ kind }) => kind)].map(readKind));
  }

  /** For metadata, which any earlier answer has. */
  readonly listUnlessRead: Lister = (query) => {
    const { kind, namespace = '' } = query;
    const isReadEverywhere = this.listed.get(kind)?.includes(undefined);
    return this.answers.get(`${kind}/${isReadEverywhere ? '' : namespace}`) ?? this.list(query);
  };

  surveyOf(ties: readonly Ties[]): Omit<Survey, 'owned'> {
    const sorted = <Value>(map: ReadonlyMap<KindId, Value>): Record<KindId, Value> =>
      Object.fromEntries([...map].sort(([left], [right]) => byText(left, right)));
    return {
      read: mapValues(sorted(this.listed), (places) =>
        places.includes(undefined) ? 'everywhere' : places.filter((place) => place !== undefined).sort(),
      ),
      unread: sorted(this.unread),
      ties: ties.toSorted((left, right) => byText(left.key, right.key)),
    };
  }

  private async listIn(kind: KindId, namespace: string | undefined): Promise<void> {
    const request = `${kind}/${namespace ?? ''}`;
    if (this.answers.has(request) || this.listed.get(kind)?.includes(undefined)) return;

    const { served, unread } = this.cluster.snapshot;
    const undiscovered = kind in served ? undefined : unread[`*.${splitKindId(kind).group}`];
    const isMetadataOnly = !namesOthers(kind) && !ROLES.includes(kind);
    const answer = undiscovered
      ? Promise.resolve({ unread: undiscovered })
      : this.list({ kind, namespace, isMetadataOnly });
    this.answers.set(request, answer);
    const listing = await answer;
    if ('unread' in listing) {
      this.unread.set(kind, listing.unread);
      return;
    }
    this.listed.set(kind, [...(this.listed.get(kind) ?? []), namespace]);
    for (const object of listing.resources) this.ties.set(keyOf(object), tiesOf(object, served));
  }
}
