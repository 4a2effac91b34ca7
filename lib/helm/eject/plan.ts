import { isOfRelease } from '../../cluster/owners/inheritance';
import { Ownership } from '../../cluster/owners/ownership';
import { type Cluster, clusterOf } from '../../cluster/snapshot/cluster';
import type { Inspector } from '../../cluster/snapshot/inspector';
import { scoper } from '../../cluster/snapshot/scope';
import { healthOf } from '../../kubernetes/health';
import { describeKey, keyOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { type Fields, type KubeObject, omit, textAt } from '../../kubernetes/objects/object';
import { toYaml } from '../../kubernetes/yaml/write';
import type { AddonOutcome } from '../../model/declaration';
import { declarationsOf, type Desired } from '../../model/desired';
import { type Inventory, isManaged, type PlatformIdentity } from '../../model/inventory';
import { fieldManagers, HOOK_RUN_ANNOTATION } from '../../model/marks';
import type { Plan } from '../../model/plan';
import type { HelmRelease, LiveObject } from '../../model/snapshot';
import { isChange, isManagedStep, type Step } from '../../model/step';
import { unlessBlocked } from '../../plan/blocked';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { listOf, suggest } from '../../support/text';
import { releaseDeclaredBy } from '../chart/declared-release';
import { isLastingRun } from '../hooks/attempts';
import { isHookRun } from '../hooks/roles';
import { isOwnObject, releaseRecordedIn } from '../records/own-objects';
import { EJECTED_FROM, encodeRecord, findRecords, type HelmRecord, isUninstalled, readRelease } from '../records/read';
import { objectsOf } from '../records/stored-objects';
import type { OfferedRelease } from '../releases';
import { ejectionIn } from '../take-over/obstacles';
import { type Dependants, dependantsOf } from './dependants';
import { withoutOurKeys } from './objects';

/** What giving an addon to Helm will do. It holds secrets, so it must stay in memory. */
export interface Ejection {
  readonly platform: PlatformIdentity;
  readonly addon: string;
  readonly release: HelmRelease;
  /** Where Helm looks for its records. */
  readonly storageNamespace: string;
  /** The addon's objects, if the inventory does not list them. */
  readonly unlisted: readonly ObjectKey[];
  /** The release's records so far, oldest first. */
  readonly history: readonly HelmRecord[];
  readonly revision: number;
  /** The body of the new record. */
  readonly record: Fields;
  /** A run that was cut short has stored it. */
  readonly isStored: boolean;
  /** The objects of the record's manifest. */
  readonly manifests: ReadonlyMap<ObjectKey, KubeObject>;
  /** The addon's objects that stay, and lose our marks. */
  readonly staying: readonly LiveObject[];
  /** Those of them that the chart once had, and that were retained. Under Helm they keep its marks, so it can take them back. */
  readonly dropped: readonly LiveObject[];
  /** Our records of the release, and hooks that have ended. */
  readonly leftovers: readonly LiveObject[];
  readonly dependants: Dependants;
  /** Someone has applied the output of `synth`, which still declares the objects. */
  readonly isDelivered: boolean;
  readonly warnings: readonly string[];
}

type NewRecord = Pick<Ejection, 'record' | 'warnings'>;

const NOTHING_CHANGED = 'Nothing was changed.';
const MOST_NAMED = 5;
/** The limit on the data of a Secret or a ConfigMap. */
const LARGEST_RECORD = 1024 * 1024;
/** For the revision, status and description that a record gains when it is stored. */
const STATUS_BYTES = 128;

export interface EjectInput {
  readonly platform: PlatformIdentity;
  readonly addon: string;
  readonly stored: Inventory;
  readonly inspector: Inspector;
  /** Not called once Helm has the record. */
  readonly planConfig: () => Promise<PlannedConfig>;
}

/** What is needed of a config that has been rendered and planned. */
interface PlannedConfig {
  readonly desired: Desired;
  readonly plan: Plan;
  readonly cluster: Cluster;
  readonly rendered: readonly {
    readonly addon: { readonly definition: { readonly name: string }; readonly options: unknown };
    readonly outcome: AddonOutcome;
    readonly offered?: OfferedRelease;
  }[];
}

/** Checks that an addon can go to Helm, and works out how. It only reads. */
export async function planEjection({ platform, addon, stored, inspector, planConfig }: EjectInput): Promise<Ejection> {
  // The inventory may be lost, or a take-over cut short before it was written. The plan tells what it would list.
  // What a chart addon adds to a release that it reuses does not count.
  const isListed = Object.values(stored.objects).some((entry) => entry.addon === addon && !entry.isAddonReused);
  const inventory = isListed ? stored : (await planConfig()).plan.inventory;
  const keys = keysOf(addon, inventory);
  const [release] = keys.flatMap((key) => releaseRecordedIn(key) ?? []);
  if (!isListed) await refuseIfHelms(await planConfig(), { platform, addon, inspector }, release !== undefined);
  const history = release ? await findRecords(release, inspector.list) : [];
  const newest = history.at(-1);
  const isLive = newest !== undefined && newest.takenOverBy === undefined && !isUninstalled(newest);
  const isStored = isLive && newest.object.metadata.labels?.[EJECTED_FROM] === platform.name;

  // Once Helm has the record, the config no longer matters: the rest follows from that and the inventory.
  const { record, warnings } = isStored
    ? { record: (await readRelease(newest, inspector.list)).body, warnings: [] }
    : await newRecord(await planConfig(), addon, release, newest?.takenOverBy === platform.name);
  if (!release) throw notApplied(addon, 'The inventory does not list it under this name.');
  if (isLive && !isStored) {
    throw new BrownfieldError(
      `Helm already has a release ${release.namespace}/${release.name}.`,
      `To leave the objects to it as they are, run: brownfield forget --addon ${addon}`,
    );
  }

  const cluster = clusterOf(await inspector.cover(keys.map(parseKey)));
  const ownership = new Ownership({ cluster, platform, inventory });
  const manifests = objectsOf(textAt(record, 'manifest') ?? '', release, cluster);
  const ours = keys
    .map(parseKey)
    .flatMap(({ kind, name, namespace }) => cluster.get(kind, name, namespace) ?? [])
    .filter((live) => ownership.isOurs(live));
  const leftovers = ours.filter((live) => !manifests.has(keyOf(live)) && isLeftover(live, inventory));
  const dependants = await dependantsOf(leftovers, cluster, inspector.list);
  const direct = Object.values(omit(fieldManagers(platform.name), ['yaml']));
  const deliverers = unique(ours.flatMap((live) => ownership.deliveringToolOf(live)?.name ?? []));
  return {
    platform,
    addon,
    release,
    storageNamespace: newest?.object.metadata.namespace ?? release.namespace,
    unlisted: isListed ? [] : keys,
    history,
    // Helm counts on from the revision that the chart was rendered with.
    revision: Math.max((newest?.revision ?? 0) + (isStored ? 0 : 1), Number(record.version) || 1),
    record,
    isStored,
    manifests,
    staying: ours.filter((live) => !leftovers.includes(live)),
    dropped: ours.filter((live) => !manifests.has(keyOf(live)) && isDropped(live, inventory)),
    leftovers,
    dependants,
    isDelivered: ours.some(({ metadata }) =>
      metadata.writers?.some(({ marked, manager }) => marked && !direct.includes(manager)),
    ),
    warnings: [
      ...warnings,
      ...dependants.warnings,
      ...deliverers.map(
        (tool) => `${tool} applies these objects, and may prune them once they leave its input. Turn that off first.`,
      ),
    ],
  };
}

/**
 * For an addon that the inventory does not list: its release may be Helm's again, or still.
 * @param isPlanned The plan would list the release.
 */
async function refuseIfHelms(
  { rendered }: PlannedConfig,
  { platform, addon, inspector }: Pick<EjectInput, 'platform' | 'addon' | 'inspector'>,
  isPlanned: boolean,
): Promise<void> {
  const declared = rendered.find(({ outcome }) => outcome.name === addon)?.addon;
  const release = declared && releaseDeclaredBy(declared);
  if (!release) return;
  const history = await findRecords(release, inspector.list);
  const newest = history.at(-1);
  if (!newest || newest.takenOverBy !== undefined || isUninstalled(newest)) return;
  const subject = `the release ${release.namespace}/${release.name}`;
  const isEjected = ejectionIn(history, platform.name) !== undefined;
  if (isEjected && !isPlanned)
    throw new BrownfieldError(
      `The addon ${addon} is already ejected: Helm manages ${subject}.`,
      `Remove its entry from the config. ${NOTHING_CHANGED}`,
    );
  if (!isEjected && release.takeOver)
    throw new BrownfieldError(
      `Helm still has ${subject}: the addon ${addon} has not taken it over, so there is nothing to eject.`,
      `To leave the release with Helm, remove the entry from the config. ${NOTHING_CHANGED}`,
    );
}

function keysOf(addon: string, { objects }: Inventory): ObjectKey[] {
  return Object.entries(objects)
    .filter(([, entry]) => entry.addon === addon)
    .map(([key]) => key);
}

/** What a take-over that was cut short had left to do, and giving the release back makes needless. */
function isRestOfTakeOver({ action, key, differences = [] }: Step): boolean {
  const isOurRecord = isOwnObject(key);
  return action === 'adopt' ? differences.length === 0 : action === 'create' && isOurRecord;
}

function isDropped(live: LiveObject, { objects }: Inventory): boolean {
  const entry = objects[keyOf(live)];
  // Helm marks no hook. It does mark a CRD or a namespace from a template, and marks on any other do no harm.
  return entry?.order === 0 && entry.origin === 'created' && entry.flags.includes('released');
}

function isLeftover(live: LiveObject, { objects }: Inventory): boolean {
  const entry = objects[keyOf(live)];
  if (entry?.origin !== 'created' || !isManaged(entry) || entry.flags.includes('retained')) return false;
  const isHook = isHookRun(keyOf(live), entry);
  // Pods may look for a Job by its own name. Helm replaces that one when its time comes.
  const isAsHelms = HOOK_RUN_ANNOTATION in (live.metadata.annotations ?? {}) && isLastingRun(live);
  return isHook
    ? healthOf(live).state !== 'waiting' && !isAsHelms
    : /^(ConfigMap|Secret)\/[^/]+\/brownfield\.helm\./.test(keyOf(live));
}

/** Helm's own record of the chart and the values, with a manifest that says what is live. */
async function newRecord(
  resolved: PlannedConfig,
  addon: string,
  release: HelmRelease | undefined,
  isTakenOver: boolean,
): Promise<NewRecord> {
  const offered = offerOf(resolved, addon);
  const steps = resolved.plan.steps.filter((step) => step.addon === addon);
  if (steps.some(({ action }) => action === 'blocked')) unlessBlocked(resolved.plan);
  const changes = steps
    .filter((step) => isChange(step) && !(isTakenOver && isRestOfTakeOver(step)))
    .map(({ action, key }) => `${action} ${describeKey(key)}`);
  if (changes.length > 0) throw notApplied(addon, `The plan would ${listOf(changes, MOST_NAMED)}.`);
  if (!release) return { record: {}, warnings: [] };

  const { cluster, desired } = resolved;
  const inScope = scoper(cluster, new Map());
  const declared = new Map(
    declarationsOf(desired)
      .filter((one) => one.addon === addon)
      .map((one) => [keyOf(one.object), one]),
  );
  const managed = new Set(steps.filter(isManagedStep).map(({ key }) => key));
  const templates = new Map(
    offered.objects.map(({ object, template }) => [keyOf(inScope(object, release.namespace)), template]),
  );
  const documents: string[] = [];
  const foreign: string[] = [];
  for (const [key, template] of templates) {
    const { object } = declared.get(key) ?? {};
    const { kind, name, namespace } = parseKey(key);
    const live = object && cluster.get(kind, name, namespace);
    if (!object || !live) continue;
    if (managed.has(key) || isOfRelease(live, release))
      documents.push(`---\n# Source: ${template}\n${toYaml(withoutOurKeys(object))}`);
    else foreign.push(describeKey(key));
  }
  const warnings =
    foreign.length > 0
      ? [
          `The chart also declares objects that this addon does not manage: ${listOf(foreign, MOST_NAMED)}. "helm upgrade" will refuse it, unless the values turn it off.`,
        ]
      : [];
  const record = { ...(await offered.record()), manifest: documents.join('') };
  requireRoomFor(record, addon);
  return { record, warnings };
}

function requireRoomFor(record: Fields, addon: string): void {
  const bytes = encodeRecord(record, 'ConfigMap').length + STATUS_BYTES;
  if (bytes <= LARGEST_RECORD) return;
  throw new BrownfieldError(
    `The addon ${addon} cannot be given to Helm: its release record would take ${Math.ceil(bytes / 1024)} KiB, and Kubernetes stores at most ${LARGEST_RECORD / 1024} KiB in one. It holds the chart's files, the values and the manifest.`,
    `Use a copy of the chart whose .helmignore lists the large files that no template reads, or move large objects to a manifests addon, and apply that. To stop managing it and delete nothing, run "brownfield forget --addon ${addon}". ${NOTHING_CHANGED}`,
  );
}

function offerOf({ rendered, plan }: PlannedConfig, addon: string): OfferedRelease {
  const found = rendered.find(({ outcome }) => outcome.name === addon);
  if (!found) {
    const names = rendered.map(({ outcome }) => outcome.name);
    throw new BrownfieldError(
      `The config has no enabled addon ${addon}.`,
      `Helm's record is made from its chart and values, so keep its entry until it is ejected. ${suggest(addon, names)}`,
    );
  }
  const { outcome, offered } = found;
  if (!releaseDeclaredBy(found.addon)) {
    throw new BrownfieldError(
      `The addon ${addon} is not a chart, so it cannot be given to Helm.`,
      `To stop managing it and delete nothing, run: brownfield forget --addon ${addon}`,
    );
  }
  if (outcome.action === 'reuse') {
    throw new BrownfieldError(
      `The addon ${addon} only reuses a release, which Helm still manages.`,
      `Remove its entry if you no longer need it. ${NOTHING_CHANGED}`,
    );
  }
  if (outcome.action === 'blocked') unlessBlocked(plan);
  if (!offered) throw notApplied(addon, `It is blocked: ${outcome.reason}.`);
  return offered;
}

function notApplied(addon: string, detail: string): BrownfieldError {
  return new BrownfieldError(
    `The addon ${addon} has changes that are not applied, so Helm's record would not match the cluster. ${detail}`,
    `Run "brownfield apply", or undo the changes in the config. ${NOTHING_CHANGED}`,
  );
}
