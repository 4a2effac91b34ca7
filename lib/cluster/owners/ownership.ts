import { keyOf } from '../../kubernetes/objects/identity';
import { at, filterEntries, isEmpty, type StringMap } from '../../kubernetes/objects/object';
import type { Desired } from '../../model/desired';
import type { Inheritance } from '../../model/inheritance';
import {
  EMPTY_INVENTORY,
  type Entry,
  type Flag,
  type Inventory,
  inventoryName,
  isManaged,
  type PlatformIdentity,
} from '../../model/inventory';
import { fieldManagers, isRewritten, type Origin, ORIGIN_ANNOTATION, PLATFORM_LABEL } from '../../model/marks';
import type { Installation, InstalledPlatform, OtherPlatforms } from '../../model/observed';
import type { LiveObject, ManagerSummary } from '../../model/snapshot';
import { lookUp } from '../../support/collections';
import { describePlatform, namesakeListing, platformsAmong } from '../inventory/platforms';
import type { Cluster } from '../snapshot/cluster';
import { isOfRelease } from './inheritance';
import { isKeptByHelm } from './keep-marks';
import { kindOfManager } from './managed-fields';
import { HELM_RELEASE_NAME } from './owner-marks';
import { controllerOf, deliversOutput, managingTool, type Owner } from './owners';

export interface OwnershipProps {
  readonly cluster: Cluster;
  readonly platform: PlatformIdentity;
  /** As it is stored, if it is. */
  readonly inventory?: Inventory;
  /** Needed where we have no inventory, to tell a lost one from that of another platform with our name. */
  readonly others?: OtherPlatforms;
  readonly inheritances?: readonly Inheritance[];
}

/** Tells one platform's objects from everyone else's. */
export class Ownership {
  readonly platform: PlatformIdentity;
  /** With the objects that are being taken over from Helm. */
  readonly inventory: Inventory;
  readonly inheritances: readonly Inheritance[];
  /** The cluster has none: the platform is new here, or it was lost. */
  readonly isInventoryMissing: boolean;
  private readonly props: OwnershipProps;
  private readonly cluster: Cluster;
  private readonly others: OtherPlatforms;
  private known?: readonly InstalledPlatform[];
  private knownDeliverers?: ReadonlySet<string>;

  constructor(props: OwnershipProps) {
    const { cluster, platform, inventory = EMPTY_INVENTORY, others = { found: [] }, inheritances = [] } = props;
    this.props = props;
    this.isInventoryMissing = inventory === EMPTY_INVENTORY;
    this.inheritances = inheritances;
    this.others = others;
    this.cluster = cluster;
    this.platform = platform;
    this.inventory = inheritances.reduce(withInherited, inventory);
  }

  /** The same, for a later snapshot of the cluster. */
  in(cluster: Cluster): Ownership {
    return new Ownership({ ...this.props, cluster });
  }

  /** The same, with a Helm release's objects as an addon's. An addon that renders twice inherits once. */
  inheriting(inheritance: Inheritance): Ownership {
    if (this.inheritances.some(({ addonId }) => addonId === inheritance.addonId)) return this;
    return new Ownership({ ...this.props, inheritances: [...this.inheritances, inheritance] });
  }

  /** The release that an object comes from, until we have written to it. */
  inheritanceOf(live: LiveObject): Inheritance | undefined {
    if (this.inheritances.length === 0 || live.metadata.labels?.[PLATFORM_LABEL] !== undefined) return undefined;
    const entry = this.entryOf(live);
    const isUnmarked = ({ hooks, manifests, isForgotten }: Inheritance): boolean =>
      (isForgotten ? keyOf(live) in manifests : hooks.includes(keyOf(live))) &&
      live.metadata.annotations?.[HELM_RELEASE_NAME] === undefined;
    // An object that left the chart and was kept is still the release's, and Helm takes it back if it returns.
    if (!entry || entry.flags.includes('released')) {
      const isLeftBehind = isKeptByHelm(live) && !controllerOf(live);
      return isLeftBehind ? this.inheritances.find((one) => isOfRelease(live, one)) : undefined;
    }
    if (entry.origin !== 'created') return undefined;
    return this.inheritances.find(
      (one) => one.addonId === entry.addonId && (isOfRelease(live, one) || isUnmarked(one)),
    );
  }

  entryOf(live: LiveObject): Entry | undefined {
    return this.inventory.objects[keyOf(live)];
  }

  /**
   * Neither proof is enough alone: the inventory may list a name that someone else has since used, and controllers
   * copy labels. A listed object needs one mark. An unlisted one is ours only if the inventory is lost.
   */
  isOurs(live: LiveObject): boolean {
    if (this.inheritanceOf(live)) return true;
    const { labels, annotations, writers = [] } = live.metadata;
    const label = labels?.[PLATFORM_LABEL];
    const entry = this.entryOf(live);
    const isReleased = entry?.flags.includes('released') ?? false;
    if (entry?.flags.includes('ours-until-edited') && (this.isEditedByOthers(live) || isRewritten(live))) return false;
    // We do not write to a CRD that is adopted with its current schema, so it may have no mark of ours.
    if (entry?.flags.includes('schema-kept') && !isReleased && !this.ownerOf(live)) return true;
    if (label !== undefined && label !== this.platform.name) return false;

    const isWrittenByUs = writers.some(({ manager }) => manager === fieldManagers(this.platform.name).objects);
    const hasOrigin = annotations?.[ORIGIN_ANNOTATION] !== undefined;
    if (controllerOf(live) && !isWrittenByUs) return false;
    // A person or a tool may restore an object that we manage from a backup. Anything else with our marks is a copy.
    const copier = this.copierOf(live);
    const isRestorable = entry === undefined || isManaged(entry);
    if (copier !== undefined && !(isRestorable && kindOfManager({ manager: copier, fields: {} }) === 'installer'))
      return false;
    if (!entry) return this.isInventoryMissing && label !== undefined && hasOrigin && !this.namesakeOf(live);
    if (isReleased && this.rivalOf(live)) return false;
    return label !== undefined || hasOrigin || isWrittenByUs;
  }

  /** Whether an object is ours by its marks alone, which shows that the inventory was lost. */
  isUnlisted(live: LiveObject): boolean {
    return live.metadata.labels?.[PLATFORM_LABEL] === this.platform.name && !this.entryOf(live) && this.isOurs(live);
  }

  /** Who put our label on an object, if that was neither we nor whatever applies our inventory. */
  copierOf({ metadata: { writers = [] } }: LiveObject): string | undefined {
    const marking = writers.filter(({ marked }) => marked).map(({ manager }) => manager);
    return marking.some((manager) => this.deliverers().has(manager)) ? undefined : marking[0];
  }

  /** When in doubt, adopted: that is never deleted. */
  originOf(live: LiveObject): Origin {
    const claims = [this.entryOf(live)?.origin, live.metadata.annotations?.[ORIGIN_ANNOTATION]];
    return claims.includes('created') && !claims.includes('adopted') ? 'created' : 'adopted';
  }

  /** Who manages an object that is not ours; undefined if nobody does. */
  ownerOf(live: LiveObject): Owner | undefined {
    const other = live.metadata.labels?.[PLATFORM_LABEL];
    if (other !== undefined && other !== this.platform.name && !this.hasReleased(other, live)) {
      return { tool: 'platform', name: `brownfield platform ${other}` };
    }
    const namesake = other === this.platform.name ? this.namesakeOf(live) : undefined;
    if (namesake) return { tool: 'platform', name: describePlatform(namesake, this.platform) };
    return this.toolOf(live);
  }

  /** A second claimant to one of our objects. Flux, Argo CD and kapp are none: they deliver our output. */
  rivalOf(live: LiveObject): Owner | undefined {
    const owner = this.toolOf(live);
    return owner && !deliversOutput(owner) ? owner : undefined;
  }

  /** The tool that applies our output, and prunes what leaves it. */
  deliveringToolOf(live: LiveObject): Owner | undefined {
    const owner = this.toolOf(live);
    return owner && deliversOutput(owner) ? owner : undefined;
  }

  /** Whether anyone but us, or the tool that applies our output, has written outside the object's metadata. */
  isEditedByOthers(live: LiveObject): boolean {
    const writers = live.metadata.writers ?? [];
    const isUs = ({ manager }: ManagerSummary): boolean =>
      Object.values(fieldManagers(this.platform.name)).includes(manager);
    const isDeliverer = ({ manager }: ManagerSummary): boolean =>
      this.deliveringToolOf(live) !== undefined && this.deliverers().has(manager);
    // Once we write under our own name, any other marked writer is someone who edited a copy of our object.
    const appliesOurOutput = (writer: ManagerSummary): boolean =>
      writer.marked === true && (!writers.some(isUs) || isDeliverer(writer));
    return writers.some((writer) => writer.content && !isUs(writer) && !appliesOurOutput(writer));
  }

  /** The labels that we added to a namespace and that nobody has changed since. Our patch's manager outlives a lost inventory. */
  labelsAddedTo({ metadata: { name, labels, writers = [] } }: LiveObject): StringMap {
    const listed = lookUp(this.inventory.labels, name);
    const patched = this.isInventoryMissing
      ? writers.filter(({ manager }) => manager === fieldManagers(this.platform.name).labels)
      : [];
    return filterEntries(
      labels,
      (key, value) => at(listed, key) === value || patched.some((writer) => writer.labels?.includes(key)),
    );
  }

  /** A release that is being taken over owns nothing any more, and neither does whatever drove it. */
  private toolOf(live: LiveObject): Owner | undefined {
    return this.inheritances.some((one) => isOfRelease(live, one)) ? undefined : managingTool(live, this.cluster);
  }

  private namesakeOf(live: LiveObject): InstalledPlatform | undefined {
    return namesakeListing(keyOf(live), this.platform, this.others);
  }

  private hasReleased(platform: string, live: LiveObject): boolean {
    this.known ??= [...this.others.found, ...platformsAmong(this.cluster.listKnown('ConfigMap'))];
    const entry = this.known.find(({ name }) => name === platform)?.inventory.objects[keyOf(live)];
    return entry?.flags.includes('released') ?? false;
  }

  /** Our field managers, and those that write our inventory. */
  private deliverers(): ReadonlySet<string> {
    this.knownDeliverers ??= this.findDeliverers();
    return this.knownDeliverers;
  }

  private findDeliverers(): Set<string> {
    const { name, inventoryNamespace } = this.platform;
    const stored = this.cluster
      .listKnown('ConfigMap')
      .find(({ metadata }) => metadata.name === inventoryName(name) && metadata.namespace === inventoryNamespace);
    return new Set([
      ...Object.values(fieldManagers(name)),
      ...(stored?.metadata.writers ?? []).map(({ manager }) => manager),
    ]);
  }
}

export function ownershipIn(
  cluster: Cluster,
  { platform, inheritances }: Pick<Desired, 'platform' | 'inheritances'>,
  { inventory, others }: Installation,
): Ownership {
  return new Ownership({ cluster, platform, inventory, others, inheritances });
}

/** Lists a Helm release's objects as if we had created them. */
function withInherited(inventory: Inventory, { addon, addonId, manifests }: Inheritance): Inventory {
  if (isEmpty(manifests)) return inventory;
  const objects = { ...inventory.objects };
  for (const [key, manifest] of Object.entries(manifests)) {
    const listed = objects[key];
    const flags: Flag[] = isKeptByHelm(manifest) || listed?.flags.includes('retained') ? ['retained'] : [];
    if (!listed || listed.flags.includes('released'))
      objects[key] = { addonId, addon, order: 0, origin: 'created', flags };
  }
  return { ...inventory, objects };
}
