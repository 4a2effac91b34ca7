import { isController } from '../../cluster/dependants/kinds';
import { unlessUnknown } from '../../cluster/snapshot/cluster';
import { CRD, keyOf, kindOf, type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { holdsData } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { AddonOutcome } from '../../model/declaration';
import { PLATFORM_LABEL } from '../../model/marks';
import { isManagedStep, type Step } from '../../model/step';
import { groupBy, type Table, unique } from '../../support/collections';
import { findCapability } from '../capabilities';
import type { PlannedCluster } from '../planned-cluster';

export interface ReusesInput {
  readonly steps: readonly Step[];
  /** Those that the plan covers. */
  readonly addons: readonly AddonOutcome[];
  readonly plannedCluster: PlannedCluster;
}

/** What each addon relies on and does not manage. Other platforms read this before they delete. */
export function reusesOf({ steps, addons, plannedCluster }: ReusesInput): Table<ObjectKey[]> {
  const { platform } = plannedCluster.ownership;
  const isOfAnotherPlatform = (object: KubeObject | undefined): object is KubeObject =>
    object?.metadata.labels?.[PLATFORM_LABEL] !== undefined &&
    !plannedCluster.ownership.isOurs(object) &&
    !holdsData(kindOf(object), object);
  const running = new Set(
    steps.filter((step) => isController(step.key) && isManagedStep(step)).map(({ addon }) => addon),
  );
  const isRecorded = ({ key, addon }: Step): boolean =>
    parseKey(key).kind === CRD ? running.has(addon) : isOfAnotherPlatform(unlessUnknown(() => plannedCluster.get(key)));

  // The step or the requirement that depends on something unknown reports it.
  const reused = groupBy(
    steps.filter((step) => step.action === 'reuse' && isRecorded(step)),
    ({ addon }) => addon,
  );
  const reuses = new Map([[platform.name, reused.get(platform.name)?.map(({ key }) => key) ?? []]]);
  for (const { name, requires, equivalents } of addons) {
    const required = requires.filter((capability) => !plannedCluster.provided.has(capability));
    const providers = required.map((capability) =>
      unlessUnknown(() => findCapability(capability, plannedCluster)?.evidence),
    );
    const objects = [...equivalents, ...providers].filter(isOfAnotherPlatform).map(keyOf);
    reuses.set(name, unique([...objects, ...(reused.get(name) ?? []).map(({ key }) => key)]).sort());
  }
  return Object.fromEntries(reuses);
}
