import { describePermission } from '../../cluster/client/permissions';
import type { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, clusterOf, Unknown } from '../../cluster/snapshot/cluster';
import { redact } from '../../cluster/snapshot/redact';
import type { ClusterSource } from '../../cluster/snapshot/source';
import type { ClusterFacts, LookedUp, LookUp } from '../../constructs/contract';
import {
  describeKey,
  formatKey,
  kindOf,
  type ObjectKey,
  parseKey,
  splitApiVersion,
} from '../../kubernetes/objects/identity';
import { fieldsAt, type KubeObject } from '../../kubernetes/objects/object';
import type { Inheritance } from '../../model/inheritance';
import type { LiveObject, Need } from '../../model/snapshot';
import type { KnownAddon } from '../../plan/capabilities/knowledge';
import { Managers } from '../../plan/diff/managers';
import { registerSecretsOf } from '../../secrets/classifier';
import { factsOf } from './cluster-facts';

/** What addons know of the cluster. It grows, because an included addon's needs show only when it is included. */
export class Inspection {
  facts: ClusterFacts;
  cluster: Cluster;
  ownership: Ownership;
  readonly source: ClusterSource;
  /** It grows too, with each addon that is included. */
  readonly knownAddons: Map<string, KnownAddon>;
  private readonly covered = new Set<string>();
  private readonly asked: Need[] = [];
  private readonly lookedUp = new Map<string, Promise<readonly KubeObject[]>>();

  constructor(source: ClusterSource, cluster: Cluster, ownership: Ownership, knownAddons: Map<string, KnownAddon>) {
    this.knownAddons = knownAddons;
    this.source = source;
    this.cluster = cluster;
    this.ownership = ownership;
    this.facts = factsOf(cluster, ownership, knownAddons);
  }

  async cover(needs: readonly Need[]): Promise<void> {
    const ids = needs.map(idOf);
    if (ids.every((id) => this.covered.has(id))) return;
    await this.extend(needs);
    for (const id of ids) this.covered.add(id);
  }

  /** Counts a Helm release's objects as an addon's from now on, and reads them. */
  async inherit(inheritance: Inheritance): Promise<void> {
    this.ownership = this.ownership.inheriting(inheritance);
    const needs = Object.keys(inheritance.manifests).map(parseKey);
    await this.extend(needs);
  }

  /** All that was asked for, each kind and namespace once. */
  needsBeside(first: readonly Need[]): Need[] {
    const needs = [...first, ...this.asked].map(({ kind, namespace }) => ({ kind, namespace }));
    return [...new Map(needs.map((need) => [idOf(need), need])).values()];
  }

  /** The objects that are being taken over. They have no mark of ours, so their content must be asked for. */
  private inherited(): Set<ObjectKey> {
    return new Set(this.ownership.inheritances.flatMap(({ manifests }) => Object.keys(manifests)));
  }

  /**
   * @param addonId Of the addon that asks.
   * @throws Unknown
   */
  async lookUp(query: LookUp, addonId: string): Promise<LookedUp[]> {
    const id = JSON.stringify([query.apiVersion, query.kind, query.namespace, query.name]);
    const reading = this.lookedUp.get(id) ?? this.read(query);
    this.lookedUp.set(id, reading);
    return (await reading).map((object) => {
      const live: LiveObject = this.source.list ? redact(object, true) : object;
      const { ownership } = this;
      const isOurs = ownership.isOurs(live);
      const managers = new Managers(live, ownership.platform.name, ownership.inheritanceOf(live) !== undefined);
      return {
        object,
        isOurs,
        isOwn:
          isOurs && ownership.originOf(live) === 'created' && (ownership.entryOf(live)?.addonId ?? addonId) === addonId,
        isWithheld: object.metadata.withheld === true,
        othersKeys: Object.keys(fieldsAt(object, 'data')).filter((key) => managers.takerOf(['f:data', `f:${key}`])),
      };
    });
  }

  private async read(query: LookUp): Promise<readonly KubeObject[]> {
    const { namespace, name } = query;
    const kind = kindOf(query);
    const { list, isForSaving } = this.source;
    if (!this.cluster.snapshot.assumed && !this.cluster.served(kind)) return [];
    if (isForSaving) await this.cover([{ kind, namespace }]);
    if (!list)
      return name === undefined
        ? this.cluster.list(kind, namespace)
        : [this.cluster.get(kind, name, namespace) ?? []].flat();

    const listing = await list({ kind, namespace, name, version: splitApiVersion(query.apiVersion).version });
    if ('unread' in listing) {
      const ifForbidden = `Grant ${describePermission(this.cluster.snapshot, name === undefined ? 'list' : 'get', kind, namespace)}.`;
      throw new Unknown(
        name === undefined ? `${kind} objects` : describeKey(formatKey({ kind, namespace, name })),
        listing.unread,
        { ifForbidden },
      );
    }
    registerSecretsOf(listing.resources);
    return listing.resources;
  }

  private async extend(needs: readonly Need[]): Promise<void> {
    this.asked.push(...needs);
    this.cluster = clusterOf(await this.source.cover(needs, this.inherited()));
    this.ownership = this.ownership.in(this.cluster);
    this.facts = factsOf(this.cluster, this.ownership, this.knownAddons);
  }
}

function idOf({ kind, namespace = '' }: Need): string {
  return `${kind}/${namespace}`;
}
