import { releaseRecordedIn } from '../../helm/records/own-objects';
import { pathsMatching } from '../../kubernetes/objects/field-path';
import { type ObjectKey } from '../../kubernetes/objects/identity';
import { at, mapStrings, textAt } from '../../kubernetes/objects/object';
import { isOutsideChange } from '../../model/outside';
import { isBlocked, type Plan } from '../../model/plan';
import { type Review, REVIEW_VERSION, type ReviewedField, type ReviewedObject } from '../../model/review';
import type { Snapshot } from '../../model/snapshot';
import { isChange, isInventoryStep, isManagedStep, isWritingStep, type Step, type WritingStep } from '../../model/step';
import { steadyHookKeys } from '../../plan/chart-hashes';
import { MASKED, shownPath } from '../../plan/diff/difference';
import type { PlanReport } from '../../plan/report';
import { redactText } from '../../secrets/text/mask';
import { amongOwnSecrets } from '../../secrets/text/scope';
import { memoized, unique } from '../../support/collections';
import { fingerprintOf, keysOfSecret, publicPartOf, type WithoutSecrets, withoutSecrets } from './fingerprint';

type Circumstances = Pick<Review, 'source' | 'target' | 'addons'>;

export function sourceKindOf(snapshot: Snapshot | undefined): Review['source'] {
  if (!snapshot) return 'cluster';
  return snapshot.assumed ? 'assumed-empty' : 'snapshot';
}

/**
 * Call it within `withSecretsOf`. The inventory is left out: it follows from the rest, and records the checkout's folder.
 * @param also Objects to list even if they do not change.
 */
export function reviewOf(
  plan: Plan,
  { source, target, addons }: Circumstances,
  also: ReadonlySet<ObjectKey> = new Set(),
): Review {
  return amongOwnSecrets(() => {
    const [masked, hookKeys] = [withoutSecrets(), steadyHookKeys(plan)];
    const keyFor = ({ key }: Step): ObjectKey => hookKeys.get(key) ?? key;
    const review: Review = {
      version: REVIEW_VERSION,
      platform: plan.platform.name,
      platformId: plan.platform.id,
      clusterId: plan.clusterId,
      inventoryId: plan.steps.filter(isManagedStep).find(isInventoryStep)?.live?.metadata.uid,
      source,
      target,
      addons: addons && unique(addons).sort(),
      objects: plan.steps
        .filter((step) => !isInventoryStep(step) && (isChange(step) || also.has(keyFor(step))))
        .map((step) => reviewedObject(keyFor(step), step, masked)),
      outside: plan.addons
        .filter(({ terraform }) => target === 'terraform' && terraform.length > 0)
        .map(({ name, terraform }) => ({ addon: name, fingerprint: fingerprintOf(masked(terraform, 'free')) })),
      resources:
        target === 'terraform'
          ? plan.outside
              .filter(isOutsideChange)
              .map(({ address, action, arguments: names = [], differences = [] }) => ({
                address,
                action,
                fingerprint: fingerprintOf([names, differences]),
              }))
          : undefined,
    };
    // Printing does the same, and the two sides of a comparison must agree.
    return mapStrings(review, memoized(redactText)) as Review;
  });
}

function reviewedObject(key: ObjectKey, step: Step, masked: WithoutSecrets): ReviewedObject {
  const action = isChange(step) ? step.action : 'unchanged';
  if (!isWritingStep(step)) return { key, action };
  const fields = fieldsOf(step, masked);
  if (!isManagedStep(step))
    return { key, action, fingerprint: fingerprintOf(masked(step.labels.ours, 'fixed')), fields };
  const { object, handling } = step.declaration;
  return {
    key,
    action,
    // Not of the write's body, which also has what controllers have added.
    fingerprint: fingerprintOf(publicPartOf(key, object, masked, handling.generated)),
    keys: keysOfSecret(object),
    fields,
    transient: handling.isTransient ? true : undefined,
    time: releaseRecordedIn(key) && textAt(object, 'data', 'time'),
  };
}

function fieldsOf(step: WritingStep, masked: WithoutSecrets): ReviewedField[] | undefined {
  const { key, live, differences = [] } = step;
  if (!live || differences.length === 0) return undefined;
  const publicPart = publicPartOf(key, live, masked);
  return differences.map((difference) => {
    const [path, { from, lines }] = [shownPath(difference), difference];
    if (releaseRecordedIn(key)) return { path };
    if (from === MASKED) {
      // The live text may hold a secret that is no longer known, so only what the plan shows of it counts.
      const isSteady = lines && !step.declaration?.handling.generated;
      return { path, fingerprint: isSteady ? fingerprintOf(goingIn(lines)) : undefined };
    }
    const values = from === undefined ? [] : pathsMatching(path, publicPart).map((found) => at(publicPart, ...found));
    return { path, from, fingerprint: fingerprintOf([from, values]) };
  });
}

/** The lines that a diff takes out, but for those that it puts back with another secret. */
function goingIn(lines: readonly string[]): string[] {
  const all = new Set(lines);
  return lines.filter((line) => line.startsWith('-') && !all.has(`+${line.slice(1)}`));
}

/** The report as a file to keep. */
export function withReview(report: PlanReport, plan: Plan, circumstances: Circumstances): PlanReport {
  return { ...report, review: isBlocked(plan) ? undefined : reviewOf(plan, circumstances) };
}
