import { formatPath } from '../kubernetes/objects/field-path';
import { parseKey, splitKindId } from '../kubernetes/objects/identity';
import { type Fields, mapStrings } from '../kubernetes/objects/object';
import type { Difference } from '../model/decision';
import type { AddonOutcome } from '../model/declaration';
import type { OutsideStep } from '../model/outside';
import { hasChanges, isBlocked, type Plan, type Supply } from '../model/plan';
import type { Problem } from '../model/problem';
import type { Review } from '../model/review';
import { type Action, isChange, isWritingStep, type Step } from '../model/step';
import { registerHashes } from '../secrets/text/hashes';
import { redactText } from '../secrets/text/mask';
import { memoized } from '../support/collections';
import { type AddonChange, addonChangesOf, type RemovedAddon, removedAddonsOf } from './addon-change';
import { chartHashesIn } from './chart-hashes';
import { listShownPaths } from './diff/difference';
import { type Repeat, repeatsOf } from './diff/repeats';
import { type Rollout, rolloutOf } from './diff/rollout';
import { describeWaves, type Wave } from './schedule/describe';

export interface ReportedObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly action: Action;
  /** Text for people. */
  readonly owner?: string;
  readonly reason: string;
  /** The reason names the owner too. */
  readonly ownerInReason?: true;
  /** For an object with changes that are among `repeats`: its reason, without those. */
  readonly ownReason?: string;
  /** It counts as unchanged, but the snapshot withholds values that would show a change. */
  readonly uncompared?: true;
  /** It is to be created, though the inventory lists it: it was deleted, or an earlier run did not get to it. */
  readonly missing?: true;
  /** With `--show-created`: the new object, masked, and without a CRD's schemas. */
  readonly object?: Fields;
  readonly addon: string;
  readonly differences?: readonly Difference[];
  /** For a workload whose pod template changes: what becomes of its pods. */
  readonly rollout?: Rollout;
  /** The fields that the write may take from other field managers. */
  readonly forces?: readonly string[];
  /** For what is written or deleted: its place in `waves`, from 1. */
  readonly wave?: number;
}

export interface ReportedAddon
  extends Pick<AddonOutcome, 'name' | 'action' | 'reason' | 'owner' | 'provides' | 'requires'>, Partial<AddonChange> {
  /** Its reason says no more than that it is declared. */
  readonly onlyDeclared?: true;
}

export type ReportedWave = Omit<Wave, 'keys'>;

/** A plan as `brownfield plan --json` prints it. It holds no secrets. */
export interface PlanReport {
  readonly version: 1;
  readonly platform: string;
  readonly blocked: boolean;
  /** Whether applying the plan would alter the cluster, or a resource outside it. */
  readonly hasChanges: boolean;
  readonly objects: readonly ReportedObject[];
  /** With Terraform: the resources outside the cluster. Left out if there are none. */
  readonly outside?: readonly OutsideStep[];
  readonly addons: readonly ReportedAddon[];
  /** Those that the inventory lists, and the config no longer does. Left out if there are none. */
  readonly removedAddons?: readonly RemovedAddon[];
  /** What meets each requirement. */
  readonly capabilities: readonly Supply[];
  readonly problems: readonly Problem[];
  /** The changes in the order that `apply` makes them. */
  readonly waves: readonly ReportedWave[];
  /** The changes that several objects of an addon share. Each is also among those objects' `differences`. */
  readonly repeats: readonly Repeat[];
  /** What `apply --expect` compares. Only JSON output has it, and only if the plan is not blocked. */
  readonly review?: Review;
}

/** @param withWaves They take time to work out, and only JSON and `--verbose` show them. */
export function reportOf(plan: Plan, withWaves: boolean = true): PlanReport {
  // Also for the progress and the errors that follow the report.
  registerHashes(chartHashesIn(plan));
  const waves = withWaves && !isBlocked(plan) ? describeWaves(plan) : [];
  const waveOf = new Map(waves.flatMap(({ keys }, index) => keys.map((key) => [key, index + 1] as const)));
  const repeats = repeatsOf(plan.steps);
  const repeated = new Set(repeats.flatMap(({ differences }) => differences));
  const [changes, removedAddons] = [addonChangesOf(plan), removedAddonsOf(plan)];
  const report: PlanReport = {
    version: 1,
    platform: plan.platform.name,
    blocked: isBlocked(plan),
    hasChanges: hasChanges(plan),
    objects: plan.steps.map((step) => {
      const { key, apiVersion, action, owner, reason, addon, differences } = step;
      const forced = isWritingStep(step) && isChange(step) ? step.write.forcedFields : [];
      const { kind, namespace, name } = parseKey(key);
      const shown = differences?.length ? differences : undefined;
      return {
        apiVersion,
        kind: splitKindId(kind).kind,
        namespace,
        name,
        action,
        owner,
        reason,
        ownerInReason: step.isOwnerInReason ? true : undefined,
        ownReason: reasonWithout(repeated, step),
        uncompared: step.isUncompared ? true : undefined,
        missing: 'isMissing' in step && step.isMissing ? true : undefined,
        addon,
        differences: shown,
        rollout: rolloutOf(step),
        forces: forced.length > 0 ? forced.map(formatPath) : undefined,
        wave: waveOf.get(key),
      };
    }),
    outside: plan.outside.length > 0 ? plan.outside : undefined,
    addons: plan.addons.map(({ name, action, reason, isOnlyDeclared, owner, provides, requires }) => ({
      name,
      action,
      ...changes.get(name),
      reason,
      onlyDeclared: action === 'install' && isOnlyDeclared ? true : undefined,
      owner,
      provides,
      requires,
    })),
    removedAddons: removedAddons.length > 0 ? removedAddons : undefined,
    capabilities: plan.supplies,
    problems: plan.problems,
    waves: waves.map(({ does, waitsFor, reason }) => ({ does, waitsFor, reason })),
    repeats: repeats.map(({ repeat }) => repeat),
  };
  return mapStrings(report, memoized(redactText)) as PlanReport;
}

function reasonWithout(repeated: ReadonlySet<Difference>, { differences = [], aroundPaths }: Step): string | undefined {
  const own = differences.filter((difference) => !repeated.has(difference));
  if (!aroundPaths || own.length === differences.length) return undefined;
  const paths = own.length > 0 ? `${listShownPaths(own)}, besides the repeated changes` : 'the repeated changes only';
  return aroundPaths.join(paths);
}
