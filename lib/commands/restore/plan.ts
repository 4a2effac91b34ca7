import pMap from 'p-map';
import { RestoreDryRunner } from '../../apply/dry-run/restore';
import type { LockedRun } from '../../apply/run';
import { describePermission } from '../../cluster/client/permissions';
import { openRevision } from '../../cluster/history/read';
import { requireMatch } from '../../cluster/inventory/identity';
import { ownershipIn } from '../../cluster/owners/ownership';
import { type Cluster, kindDefinedBy, servedBy } from '../../cluster/snapshot/cluster';
import { Inspector } from '../../cluster/snapshot/inspector';
import { redact } from '../../cluster/snapshot/redact';
import {
  CRD,
  describeObject,
  keyOf,
  kindOf,
  type ObjectKey,
  parseKey,
  splitApiVersion,
} from '../../kubernetes/objects/identity';
import { type KubeObject, mapStrings, pick, sameJson, withMetadata } from '../../kubernetes/objects/object';
import type { Difference } from '../../model/decision';
import type { PlatformIdentity } from '../../model/inventory';
import { type ExecutablePlan, OPERATIONS_VERSION, type Restore, targetFor } from '../../model/operation';
import { targetOf } from '../../plan/checks/volume-loss';
import { MASKED } from '../../plan/diff/difference';
import { readInstallation } from '../../render/observe/installation';
import { registerSecretsOf } from '../../secrets/classifier';
import { redactText } from '../../secrets/text/mask';
import { lookUp, unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import type { PlatformHistory } from '../with-history';
import { asRestored } from './as-restored';
import { relatedTo } from './body';
import { differencesBetween } from './content';
import { decideAll, type Facts, namespacedIn, type Restoration, type Subject } from './decide';
import { dryRun, dryRunInventory } from './dry-run';
import { findKey, imageFrom, lastImage } from './images';
import { releasing, type Releasing } from './inventory';
import { nextApplyOf } from './next-apply';
import { reasonFor, type RestoredObject, type RestoreReport } from './report';
import { Revisions } from './revisions';

export interface Wanted {
  /** Each as `Kind/name` or `Kind/namespace/name`. */
  readonly objects: readonly string[];
  /** @default for each object, the revision of its last change */
  readonly from?: number;
}

const PARALLEL = { concurrency: 8 };
const ONLY_MARKS = "Only its field managers or brownfield's own annotations change.";
const RELEASED = 'The inventory lists it as released, so that no apply deletes it again.';

/** Works out what to write, and has the server dry-run it. It changes nothing. */
export async function planRestore(
  wanted: Wanted,
  history: PlatformHistory,
  run: LockedRun,
): Promise<{ report: RestoreReport; executable: ExecutablePlan }> {
  const { api } = run;
  const { platform } = history;
  const revisions = new Revisions(history.revisions, (stored) => openRevision(api, platform, stored));
  const inspector = new Inspector(api);
  const facts = await observe(wanted, platform, revisions, inspector);
  const decided = decideAll(facts);
  const server = new RestoreDryRunner(api, platform.name, facts.cluster.snapshot.served);
  const restorations = await pMap(decided, (one) => dryRun(one, decided, platform.name, server), PARALLEL);
  const release = releasing(restorations, facts);
  const executable = operationsOf(restorations, release, facts);
  const problems = [
    ...restorations.flatMap(({ problem }) => problem ?? []),
    ...(release ? await dryRunInventory(release, server) : []),
    ...(await run.recorder.checkPlan(executable)),
  ];

  const written = restorations.filter(({ action }) => action !== 'unchanged').map(asWritten);
  const upcoming = restorations.map((one) => ({ ...one, addon: entryOf(one, facts)?.addon }));
  const inventory = release ? [release.configMap] : [];
  const nextApply =
    problems.length > 0
      ? undefined
      : await nextApplyOf(upcoming, revisions, asRestored(inspector, written, inventory), facts.ownership.inventory);
  const differencesOf = ({ action, live, object }: Restoration): Difference[] =>
    live && action !== 'unchanged' ? differencesBetween(live, object, facts.cluster.knownCrdOf(kindOf(object))) : [];
  // Only the revision of the run that wrote a secret input knows it for one.
  if (restorations.flatMap(differencesOf).some(showsValues)) await revisions.openAll();
  await run.lock.confirm();

  const objects = restorations.map((one): RestoredObject => {
    const { key, action } = one;
    const differences = differencesOf(one);
    return {
      key,
      action,
      reason: reasonFor(one),
      differences,
      notes: [
        ...one.notes,
        ...(action === 'update' && differences.length === 0 ? [ONLY_MARKS] : []),
        ...(release?.keys.includes(key) ? [RELEASED] : []),
      ],
      nextApply: nextApply?.get(key),
    };
  });
  const [blocked, hasChanges] = [problems.length > 0, executable.operations.length > 0];
  const report: RestoreReport = { platform: platform.name, blocked, hasChanges, objects, problems };
  return { report: mapStrings(report, redactText) as RestoreReport, executable };
}

async function observe(
  { objects, from }: Wanted,
  platform: PlatformIdentity,
  revisions: Revisions,
  inspector: Inspector,
): Promise<Facts> {
  const keys = unique(await pMap(objects, (typed) => findKey(typed, revisions), { concurrency: 1 }));
  // Who may not list Helm's records everywhere reads them in the namespaces that are asked about.
  const needs = keys
    .flatMap((key) => parseKey(key).namespace ?? [])
    .map((namespace) => ({ kind: 'Service', namespace }));
  const { installation, cluster } = await readInstallation(platform, inspector, needs);
  const [unknown] = installation.problems;
  if (unknown) throw new BrownfieldError(unknown.message, unknown.remedy);
  if (installation.inventory) requireMatch(platform, installation.inventory);

  const readLive = (like: KubeObject): Promise<KubeObject | undefined> => liveObject(like, inspector, cluster);
  const subjectOf = async (key: ObjectKey): Promise<Subject> => {
    const image = await (from === undefined ? lastImage(key, revisions, readLive) : imageFrom(key, revisions, from));
    return { key, image, live: await readLive(image.object) };
  };
  const subjects = await pMap(keys, subjectOf, PARALLEL);
  registerSecretsOf(subjects.flatMap(({ live }) => live ?? []));
  const isNamespaced = namespacedIn(cluster, subjects);
  const relatedKeys = unique(
    subjects.flatMap(({ image }) => relatedTo(image.object, isNamespaced).concat(targetOf(image.object) ?? [])),
  );
  const listings = await pMap(relatedKeys, (key) => inspector.list(parseKey(key)), PARALLEL);
  const related = listings.flatMap((listing) => ('resources' in listing ? listing.resources : []));
  return {
    subjects,
    cluster,
    ownership: ownershipIn(cluster, { platform, inheritances: [] }, installation),
    related: new Map(related.map((object) => [keyOf(object), object])),
  };
}

async function liveObject(
  like: KubeObject,
  inspector: Inspector,
  { snapshot }: Cluster,
): Promise<KubeObject | undefined> {
  const identity = parseKey(keyOf(like));
  const listing = await inspector.list({ ...identity, version: splitApiVersion(like.apiVersion).version });
  if ('resources' in listing) return listing.resources[0];
  throw new BrownfieldError(
    `${describeObject(like)} cannot be read (${listing.unread}), so nothing was changed.`,
    `Check that you have ${describePermission(snapshot, 'get', identity.kind, identity.namespace)}.`,
  );
}

function showsValues({ from = MASKED, to = MASKED, lines }: Difference): boolean {
  return from !== MASKED || to !== MASKED || lines !== undefined;
}

function entryOf({ key, image }: Subject, { ownership }: Facts): Restore['entry'] {
  return lookUp(ownership.inventory.objects, key) ?? image.entry;
}

/** The inventory comes first, so that a run that is cut short leaves nothing that the next apply would delete. */
function operationsOf(
  restorations: readonly Restoration[],
  release: Releasing | undefined,
  facts: Facts,
): ExecutablePlan {
  const written = restorations.filter(({ action }) => action === 'create' || action === 'update');
  const writes = written.map((one): Restore => {
    const { object, live, newOwners } = one;
    return {
      kind: 'restore',
      target: targetFor(object, live && redact(live, true)),
      object,
      newOwners,
      entry: entryOf(one, facts),
      overwritesSecret: live !== undefined && kindOf(live) === 'Secret' && !sameJson(live.data, object.data),
    };
  });
  const crds = written
    .filter(({ object }) => kindOf(object) === CRD)
    .map(({ object }) => [kindDefinedBy(object), servedBy(object)] as const);
  return {
    version: OPERATIONS_VERSION,
    platform: facts.ownership.platform.name,
    served: { ...facts.cluster.snapshot.served, ...Object.fromEntries(crds) },
    operations: [...(release ? [release.operation] : []), ...writes],
  };
}

/** With what the server will add. */
function asWritten({ key, object, live }: Restoration): KubeObject {
  const identity = live ? pick(live.metadata, ['uid', 'resourceVersion']) : { uid: key, resourceVersion: '1' };
  return { ...withMetadata(object, identity), status: live?.status };
}
