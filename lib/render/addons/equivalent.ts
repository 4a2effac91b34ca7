import { isOfRelease } from '../../cluster/owners/inheritance';
import { HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE } from '../../cluster/owners/owner-marks';
import { type Cluster, Unknown, unlessUnknown } from '../../cluster/snapshot/cluster';
import type { Patch } from '../../constructs/patches';
import { releaseDeclaredBy } from '../../helm/chart/declared-release';
import { CRD, describeObject, keyOf, kindOf, type ObjectKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS, isBuiltInNamespaced } from '../../kubernetes/objects/kinds';
import { type KubeObject, omit, withMetadata } from '../../kubernetes/objects/object';
import type { IfInstalled } from '../../model/if-installed';
import { hasInstance, type Inventory, isManaged } from '../../model/inventory';
import { error, type Problem, warning } from '../../model/problem';
import { isScaledToZero, midSentence, type Provision } from '../../plan/capabilities/provision';
import { type Equivalent, kindsToRead, softwareOf, type Surroundings } from '../../plan/recognise';
import { recognise, type Recognition } from '../../plan/recognise/decide';
import { listOf } from '../../support/text';
import { applyPatch, isTargetOf } from '../objects/patch';
import type { Inspection } from './inspection';
import { hasInstalled } from './installed';
import type { DescribedAddon } from './order';
import type { Added } from './rendering';

export interface Question {
  readonly use: DescribedAddon;
  readonly policy: IfInstalled;
  /** The chart's name, or else the addon's. */
  readonly product: string;
  readonly added: readonly Added[];
  readonly patches: readonly Patch[];
  /** What the addon's `detect` found. */
  readonly known?: Provision;
  /** The ids of all that the config declares. */
  readonly addonIds: () => readonly string[];
}

export interface Answer {
  readonly found?: Recognition;
  /** What would be found if it were not scaled to zero. */
  readonly paused?: Provision;
  /** The platform has installed the addon already. */
  readonly isInstalled: boolean;
}

/** Whoever may not look at the whole cluster needs another way on. */
class UnknownIfInstalled extends Unknown {
  override readonly remedy: string;

  constructor({ message, remedy }: Unknown) {
    super('');
    this.message = `${message}, so its software may be installed already`;
    this.remedy = `To install it in any case, set "ifInstalled: install" on the addon. Otherwise: ${remedy}`;
  }
}

/**
 * Looks for someone else's installation of what an addon has rendered.
 * @throws Unknown
 */
export async function lookForEquivalent(
  { use, policy, product, added, patches, known, addonIds }: Question,
  inspection: Inspection,
  inventory: Inventory,
): Promise<Answer> {
  const isListed = (key: ObjectKey): boolean => {
    const entry = inventory.objects[key];
    return entry !== undefined && isManaged(entry);
  };
  const finalOf = (ones: readonly Added[]): KubeObject[] => ones.flatMap((one) => asDeclared(one, patches) ?? []);
  const workloads = finalOf(added.filter(({ object }) => CONTROLLERS.includes(kindOf(object)))).map(keyOf);
  const listed = workloads.filter(isListed);
  // The usual plan ends here, having read nothing.
  if (listed.length === workloads.length) return { isInstalled: listed.length > 0 };

  // Our marks tell it even when the inventory is lost.
  const isMarked = CONTROLLERS.flatMap((kind) => inspection.cluster.listKnown(kind)).some(
    (live) => workloads.includes(keyOf(live)) && inspection.ownership.isUnlisted(live),
  );
  const isInstalled = listed.length > 0 || isMarked || hasInstalled(use, inventory);
  if (!known && runsNothing(inspection.cluster)) return { isInstalled };
  const software = softwareOf(product, finalOf(added));
  await inspection.cover(kindsToRead(software).map((kind) => ({ kind })));
  const { cluster, facts } = inspection;
  // Another release that the platform keeps is as much in the way as someone else's.
  const isOfOtherRelease = (key: ObjectKey): boolean => {
    const { addonId = '' } = inventory.objects[key] ?? {};
    return hasInstance(addonId) && addonId !== use.addonId && addonIds().includes(addonId) && !workloads.includes(key);
  };
  const around: Surroundings = {
    list: (kind) => cluster.list(kind),
    isOurs: (one) => facts.isOurs(one) && !isOfOtherRelease(keyOf(one)),
    isListed,
    known,
  };
  const found = unlessUnknown(
    () => recognise(software, policy, isInstalled, around),
    (unknown) => {
      throw new UnknownIfInstalled(unknown);
    },
  );
  if (found || !CONTROLLERS.some((kind) => cluster.listKnown(kind).some(isScaledToZero))) return { found, isInstalled };
  // It is only for a warning.
  const paused = unlessUnknown(() => recognise(software, policy, isInstalled, { ...around, withPaused: true }));
  return { paused: paused?.provision, isInstalled };
}

function runsNothing(cluster: Cluster): boolean {
  return unlessUnknown(() => CONTROLLERS.every((kind) => cluster.list(kind).length === 0)) === true;
}

/** With its namespace, and with the user's patches, which may change a class or drop a webhook. */
function asDeclared(
  { object, options, listNamespace, place }: Added,
  patches: readonly Patch[],
): KubeObject | undefined {
  if (options.skip !== undefined) return undefined;
  const namespace = object.metadata.namespace ?? options.namespace ?? listNamespace ?? 'default';
  let result: KubeObject | undefined = isBuiltInNamespaced(kindOf(object))
    ? withMetadata(object, { namespace })
    : { ...object, metadata: { ...omit(object.metadata, ['namespace']), name: object.metadata.name } };
  try {
    for (const patch of patches) if (result && isTargetOf(patch, result)) result = applyPatch(patch, result, place);
  } catch {
    // The patch is reported when it is applied for good.
  }
  return result;
}

/** For an installation that holds a role which the addon would take. */
export function clashProblem(
  use: DescribedAddon,
  found: Recognition,
  isInstalled: boolean,
  inspection: Inspection,
): Problem {
  const clash = describeClash(found, inspection);
  if (found.action === 'warn') {
    return warning(
      'second-installation',
      `The addon ${use.name} installs a second copy, as "ifInstalled: install" asks: ${clash}.`,
      'Make sure that the two serve different namespaces or resources. Otherwise they will undo each other.',
    );
  }
  const message = `The addon ${use.name} would install a second copy: ${clash}.`;
  const both = 'To run both, set "ifInstalled: install".';
  if (found.isPart) {
    const remedy = 'That is only a part of the addon. To use it, leave that part out, by its values or with "patches".';
    return error('already-installed', message, `${remedy} ${both}`);
  }
  const reuse = isInstalled
    ? 'To use that one, move these objects to an addon of their own with "ifInstalled: reuse".'
    : 'To use that one, set "ifInstalled: reuse" on the addon.';
  return error('already-installed', message, `${reuse} ${howToTakeOver(use, found.provision, inspection)} ${both}`);
}

function describeClash({ provision: { provider, evidence }, held }: Equivalent, { facts }: Inspection): string {
  const ownerOf = (object: KubeObject): string =>
    facts.isOurs(object)
      ? 'another addon of this platform'
      : (facts.ownerOf(object)?.name ?? 'no tool, as after "kubectl apply"');
  const owner = evidence && unlessUnknown(() => ownerOf(evidence));
  const crds = held.filter((one) => kindOf(one) === CRD).map(({ metadata }) => metadata.name);
  const roles = [
    ...held.filter((one) => kindOf(one) !== CRD).map(describeObject),
    ...(crds.length > 1 ? [`${crds.length} CRDs such as ${crds[0] ?? ''}`] : crds.map((name) => `the CRD ${name}`)),
  ];
  const managed = owner ? `, managed by ${owner},` : '';
  return `${midSentence(provider)} is already installed${managed} and serves ${listOf(roles, 4)}`;
}

function howToTakeOver(use: DescribedAddon, { evidence }: Provision, { cluster, facts }: Inspection): string {
  if (evidence && facts.isOurs(evidence)) return 'To keep only that one, remove this addon.';
  const marks = evidence?.metadata.annotations ?? {};
  const release = cluster.snapshot.helmReleases.find((one) => evidence && isOfRelease(evidence, one));
  if (!release) {
    const isHidden = HELM_RELEASE_NAME in marks && HELM_RELEASE_NAMESPACE in marks;
    return `To manage it from now on, declare its objects under their present names, with "onExisting: adopt"; "takeOver" needs a Helm release, and ${isHidden ? 'Helm does not list this one' : 'this is none'}.`;
  }
  const { name, namespace } = release;
  const imported = `"brownfield import helm ${namespace}/${name}"`;
  return releaseDeclaredBy(use)
    ? `To manage it from now on, set "takeOver: true", "release: ${name}" and "namespace: ${namespace}" in its options, with that release's values, or replace it with the entry that ${imported} writes.`
    : `To manage it from now on, replace the addon with the "takeOver" entry that ${imported} writes.`;
}
