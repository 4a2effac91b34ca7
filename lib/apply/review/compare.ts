import { describeKey, type ObjectKey } from '../../kubernetes/objects/identity';
import { sameJson } from '../../kubernetes/objects/object';
import { about, error, type Problem } from '../../model/problem';
import type { Review, ReviewedField, ReviewedObject } from '../../model/review';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';

/** A plan that was saved, and where it was read from. */
export interface Expected {
  readonly file: string;
  readonly review: Review;
}

const MOST_NAMED = 5;
const PLAN_AGAIN = 'Save a new plan with "brownfield plan --json", review it, and pass that file to --expect.';
const RESTORED = 'This run has brought the conversion webhook back, as reviewed, and has changed nothing else.';
const FROM_SNAPSHOT =
  'The reviewed plan was made from a snapshot, which may be out of date and withholds secret values. Save a new plan with "brownfield plan --json" against the live cluster, review it, and pass that file to --expect.';

/**
 * How the plan that was just made departs from the reviewed one.
 * @param now It also lists, as unchanged, the reviewed objects that no longer change.
 * @param isUnderWay This run has carried out the part of the plan that ends a conversion webhook's outage.
 */
export function departuresFrom({ file, review }: Expected, now: Review, isUnderWay: boolean = false): Problem[] {
  const elsewhere = otherCircumstances(review, now);
  if (elsewhere.length > 0)
    return elsewhere.map(([what, remedy]) => error('plan-changed', `${file} was planned ${what}.`, remedy));

  const advice = review.source === 'snapshot' ? FROM_SNAPSHOT : PLAN_AGAIN;
  const remedy = isUnderWay ? `${RESTORED} ${PLAN_AGAIN}` : advice;
  const [before, after] = [byKey(review), byKey(now)];
  const outside = unique([...review.outside, ...now.outside].map(({ addon }) => addon))
    .filter((name) => !sameJson(...bothOf(review, now, ({ outside: all }) => all.find(({ addon }) => addon === name))))
    .map((addon) =>
      about({ addon }, error('plan-changed', `The Terraform resources of ${addon} are not the reviewed ones.`, remedy)),
    );
  const isApplied =
    review.objects.length + (review.resources?.length ?? 0) > 0 &&
    !now.resources?.length &&
    !now.objects.some(changes) &&
    review.objects.every((one) => isDone(one, after.get(one.key)));
  if (isApplied && outside.length === 0 && !isUnderWay) {
    const ifUnfinished = 'If that run did not finish, save a new plan and pass that file to --expect.';
    return [
      error(
        'plan-applied',
        `The plan in ${file} has been applied already.`,
        `No object is left to change. ${ifUnfinished}`,
      ),
    ];
  }

  const objects = unique([...before.keys(), ...after.keys()]).flatMap((key) => {
    const [reviewed, planned] = [before.get(key), after.get(key)];
    const found = isUnderWay && !changes(planned) ? [] : departuresOf(reviewed, planned);
    if (found.length === 0) return [];
    return about(
      { key },
      error('plan-changed', `${describeKey(key)} is not as reviewed: ${found.join('; ')}.`, remedy),
    );
  });
  const resources = otherResources(review, now).map((message) => error('plan-changed', message, remedy));
  return [...objects, ...outside, ...resources];
}

function otherResources({ resources: reviewed }: Review, { resources: planned = [] }: Review): string[] {
  if (!reviewed) return [];
  return unique([...reviewed, ...planned].map(({ address }) => address)).flatMap((address) => {
    const [was, is] = [reviewed, planned].map((all) => all.find((one) => one.address === address));
    if (sameJson(was, is)) return [];
    const how =
      was?.action === is?.action
        ? 'it now changes in other ways'
        : `the plan was to ${was?.action ?? 'leave'} it, and is now to ${is?.action ?? 'leave'} it`;
    return `${address} is not as reviewed: ${how}.`;
  });
}

function bothOf<Part>(review: Review, now: Review, partOf: (one: Review) => Part): [Part, Part] {
  return [partOf(review), partOf(now)];
}

function byKey({ objects }: Review): Map<ObjectKey, ReviewedObject> {
  return new Map(objects.map((object) => [object.key, object]));
}

function otherCircumstances(review: Review, now: Review): [what: string, remedy: string][] {
  const found: [string, string][] = [];
  const compare = (describe: (one: Review) => string, remedy: string): void => {
    const [was, is] = bothOf(review, now, describe);
    if (was !== is) found.push([`${was}, and this run is ${is}`, remedy]);
  };
  const sameFlags = 'Give plan and apply the same flags.';
  compare(
    ({ platform, platformId }) => `for the platform ${platform}${platformId ? ` (id ${platformId})` : ''}`,
    'Check -f and the file that you pass to --expect.',
  );
  const otherCluster = 'Check --context and --kubeconfig, or save and review a plan for this cluster.';
  if (review.clusterId && now.clusterId) compare(({ clusterId }) => `for the cluster ${clusterId}`, otherCluster);
  else if (review.inventoryId && now.inventoryId)
    compare(({ inventoryId }) => `for the cluster with the inventory ${inventoryId}`, otherCluster);
  compare(({ target }) => `with --target ${target}`, sameFlags);
  compare(({ addons }) => (addons ? `with --addon ${addons.join(' ')}` : 'without --addon'), sameFlags);
  return found;
}

function changes(object: ReviewedObject | undefined): boolean {
  return object !== undefined && object.action !== 'unchanged';
}

function isDone(reviewed: ReviewedObject, planned: ReviewedObject | undefined): boolean {
  if (planned) return !changes(planned) && planned.fingerprint === reviewed.fingerprint;
  return ['delete', 'release', 'patch'].includes(reviewed.action) || reviewed.transient === true;
}

function departuresOf(reviewed: ReviewedObject | undefined, planned: ReviewedObject | undefined): string[] {
  if (!reviewed) {
    const paths = planned?.fields?.map(describeField) ?? [];
    const where = paths.length > 0 ? `, in ${listOf(paths, MOST_NAMED)}` : '';
    return planned && changes(planned)
      ? [`it was not to change, and the plan is now to ${planned.action} it${where}`]
      : [];
  }
  const was = `the plan was to ${reviewed.action} it`;
  // A hook's name follows its chart, so one that the plan lacks need not have run.
  if (!planned && reviewed.transient) return [`${was}, and the plan no longer has it`];
  if (isDone(reviewed, planned)) return [`${was}, and that has been done already`];
  if (!planned || planned.action === 'unchanged') return [`${was}, and is now to leave it alone`];
  if (planned.action !== reviewed.action) return [`${was}, and is now to ${planned.action} it`];
  return [...otherContent(reviewed, planned), ...otherFields(reviewed.fields ?? [], planned.fields ?? [])];
}

function otherContent(reviewed: ReviewedObject, planned: ReviewedObject): string[] {
  if (reviewed.fingerprint === planned.fingerprint) return [];
  const [before, after] = [reviewed.keys ?? [], planned.keys ?? []];
  const keys = [
    ...after.filter((key) => !before.includes(key)).map((key) => `it gains the key ${key}`),
    ...before.filter((key) => !after.includes(key)).map((key) => `it loses the key ${key}`),
  ];
  return keys.length > 0 ? keys : ['your config or its chart now gives it other content'];
}

function otherFields(reviewed: readonly ReviewedField[], planned: readonly ReviewedField[]): string[] {
  const before = new Map(reviewed.map((field) => [field.path, field]));
  const after = new Set(planned.map(({ path }) => path));
  const added = planned.filter(({ path }) => !before.has(path)).map(describeField);
  const gone = [...before.keys()].filter((path) => !after.has(path));
  const edited = planned.flatMap(({ path, from, fingerprint }) => {
    const was = before.get(path);
    if (!fingerprint || !was?.fingerprint || was.fingerprint === fingerprint) return [];
    if (was.from === from) return `${path} has been edited in the cluster`;
    return `${path} was ${was.from ?? 'not set'} in the cluster, and is now ${from ?? 'not set'}`;
  });
  return [
    ...(added.length > 0 ? [`it now also changes in ${listOf(added, MOST_NAMED)}`] : []),
    ...(gone.length > 0 ? [`it no longer changes in ${listOf(gone, MOST_NAMED)}`] : []),
    ...edited,
  ];
}

function describeField({ path, from }: ReviewedField): string {
  return from === undefined ? path : `${path} (${from} in the cluster)`;
}
