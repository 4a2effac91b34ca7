import { keyOf } from '../kubernetes/identity';
import { at, fieldsAt, filterEntries, type StringMap } from '../kubernetes/object';
import type { Cluster } from './cluster';
import { EMPTY_INVENTORY, type Entry, type Inventory, inventoryName, type PlatformIdentity } from './inventory';
import { parseInventory } from './inventory-format';
import { fieldManagers, isRewritten, type Origin, ORIGIN_ANNOTATION, PLATFORM_LABEL } from './marks';
import { controllerOf, managingTool, type Owner } from './owners';
import type { LiveObject, Writer } from './snapshot';

/** Tells one platform's objects from everyone else's. */
export class Ownership {
  readonly platform: PlatformIdentity;
  readonly inventory: Inventory;
  private readonly cluster: Cluster;
  private readonly otherInventories = new Map<string, Inventory | undefined>();

  constructor(cluster: Cluster, platform: PlatformIdentity, inventory: Inventory) {
    this.cluster = cluster;
    this.platform = platform;
    this.inventory = inventory;
  }

  entryOf(live: LiveObject): Entry | undefined {
    return this.inventory.objects.get(keyOf(live));
  }

  /**
   * Neither proof is enough alone: the inventory may list a name that someone else has since used, and controllers
   * copy labels. A listed object needs one mark. An unlisted one, after the inventory was lost, needs both.
   */
  isOurs(live: LiveObject): boolean {
    const { labels, annotations, writers = [] } = live.metadata;
    const label = labels?.[PLATFORM_LABEL];
    const entry = this.entryOf(live);
    const isReleased = entry?.flags.has('released') ?? false;
    if (entry?.flags.has('yielding') && (this.isEditedByOthers(live) || isRewritten(live))) return false;
    // We do not write to a CRD that is adopted as it stands, so it may have no mark of ours.
    if (entry?.flags.has('as-it-stands') && !isReleased && !this.ownerOf(live)) return true;
    if (label !== undefined && label !== this.platform.name) return false;

    const isWrittenByUs = writers.some(({ manager }) => manager === fieldManagers(this.platform.name).objects);
    const hasOrigin = annotations?.[ORIGIN_ANNOTATION] !== undefined;
    if (controllerOf(live) && !isWrittenByUs) return false;
    if (!entry) return label !== undefined && hasOrigin;
    if (isReleased && this.rivalOf(live)) return false;
    return label !== undefined || hasOrigin || isWrittenByUs;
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
    return managingTool(live, this.cluster);
  }

  /** A second claimant to one of our objects. Flux, Argo CD and kapp are none: they deliver our output. */
  rivalOf(live: LiveObject): Owner | undefined {
    const owner = managingTool(live, this.cluster);
    return owner && !['flux', 'argocd', 'kapp'].includes(owner.tool) ? owner : undefined;
  }

  /** Whether anyone but us, or the tool that applies our output, has written outside the object's metadata. */
  isEditedByOthers(live: LiveObject): boolean {
    const writers = live.metadata.writers ?? [];
    const isUs = ({ manager }: Writer): boolean => Object.values(fieldManagers(this.platform.name)).includes(manager);
    // Once we write under our own name, a marked writer is someone who edited a copy of our object.
    const appliesOurOutput = writers.some(isUs) ? isUs : (writer: Writer): boolean => writer.marked === true;
    return writers.some((writer) => writer.content && !appliesOurOutput(writer));
  }

  /** The labels that we added to a namespace and that nobody has changed since. Our patch's manager outlives a lost inventory. */
  labelsAddedTo({ metadata: { name, labels, writers = [] } }: LiveObject): StringMap {
    const listed = this.inventory.labels.get(name);
    const patched =
      this.inventory === EMPTY_INVENTORY
        ? writers.filter(({ manager }) => manager === fieldManagers(this.platform.name).labels)
        : [];
    return filterEntries(
      labels,
      (key, value) => at(listed, key) === value || patched.some((writer) => writer.labels?.includes(key)),
    );
  }

  private hasReleased(platform: string, live: LiveObject): boolean {
    if (!this.otherInventories.has(platform)) {
      const configMap = this.cluster
        .glimpse('ConfigMap')
        .find(
          (candidate) =>
            candidate.metadata.name === inventoryName(platform) && 'objects' in fieldsAt(candidate, 'data'),
        );
      this.otherInventories.set(platform, configMap && parseInventory(configMap));
    }
    return this.otherInventories.get(platform)?.objects.get(keyOf(live))?.flags.has('released') ?? false;
  }
}
