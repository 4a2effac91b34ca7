import { releaseRecordedIn } from '../../helm/records/own-objects';
import { pathsMatching } from '../../kubernetes/objects/field-path';
import { formatKey, type ObjectKey } from '../../kubernetes/objects/identity';
import { at, mapStrings } from '../../kubernetes/objects/object';
import type { Difference } from '../../model/decision';
import { isBlocked, type Plan } from '../../model/plan';
import { type Review, REVIEW_VERSION, type ReviewedField, type ReviewedObject } from '../../model/review';
import type { Snapshot } from '../../model/snapshot';
import { isChange, isInventoryStep, isManagedStep, isWritingStep, type Step, type WritingStep } from '../../model/step';
import { MASKED, shownPath } from '../../plan/diff/difference';
import type { PlanReport } from '../../plan/report';
import { redactText } from '../../secrets/text/mask';
import { amongOwnSecrets } from '../../secrets/text/scope';
import { memoized, unique } from '../../support/collections';
import { fingerprintOf, isChecksum, keysOfSecret, publicPartOf, withoutSecrets } from './fingerprint';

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
        .filter((step) => !isInventoryStep(step) && (isChange(step) || also.has(step.key)))
        .map(reviewedObject),
      outside: plan.addons
        .filter(({ terraform }) => target === 'terraform' && terraform.length > 0)
        .map(({ name, terraform }) => ({ addon: name, fingerprint: fingerprintOf(withoutSecrets(terraform, 'free')) })),
    };
    // Printing does the same, and the two sides of a comparison must agree.
    return mapStrings(review, memoized(redactText)) as Review;
  });
}

function reviewedObject(step: Step): ReviewedObject {
  const { key } = step;
  const action = isChange(step) ? step.action : 'unchanged';
  if (!isWritingStep(step)) return { key, action };
  const fields = fieldsOf(step);
  if (!isManagedStep(step))
    return { key, action, fingerprint: fingerprintOf(withoutSecrets(step.labels.ours, 'fixed')), fields };
  const { object, handling } = step.declaration;
  return {
    key,
    action,
    // Not of the write's body, which also has what controllers have added.
    fingerprint: fingerprintOf(publicPartOf(object, handling.generated)),
    keys: keysOfSecret(object),
    fields,
    transient: handling.isTransient ? true : undefined,
  };
}

function fieldsOf({ key, live, differences = [] }: WritingStep): ReviewedField[] | undefined {
  if (!live || differences.length === 0) return undefined;
  const masked = publicPartOf(live);
  return differences.map((difference) => {
    const [path, { from }] = [shownPath(difference), difference];
    if (from === MASKED || releaseRecordedIn(key) || showsChecksum(difference)) return { path };
    const values = from === undefined ? [] : pathsMatching(path, masked).map((found) => at(masked, ...found));
    return { path, from, fingerprint: fingerprintOf([from, values]) };
  });
}

function showsChecksum({ path, keyedPath = path, from, to }: Difference): boolean {
  return [from, to].some((text) => text !== undefined && isChecksum(keyedPath, text));
}

/** The report as a file to keep. A chart's checksums and its revision may be hashes of passwords, so they are masked. */
export function withReview(report: PlanReport, plan: Plan, circumstances: Circumstances): PlanReport {
  const masked = <Shown extends Difference>(difference: Shown, isRevision: boolean = false): Shown =>
    isRevision || showsChecksum(difference)
      ? { ...difference, from: difference.from && MASKED, to: difference.to && MASKED, lines: undefined }
      : difference;
  return {
    ...report,
    objects: report.objects.map((object) => ({
      ...object,
      differences: object.differences?.map((one) =>
        masked(one, one.path === 'data.revision' && releaseRecordedIn(formatKey(object)) !== undefined),
      ),
    })),
    repeats: report.repeats.map((repeat) => masked(repeat)),
    review: isBlocked(plan) ? undefined : reviewOf(plan, circumstances),
  };
}
