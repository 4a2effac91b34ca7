import { toYaml } from '../../kubernetes/yaml/write';
import type { Difference } from '../../model/decision';
import type { OutsideAction, OutsideStep } from '../../model/outside';
import type { Problem } from '../../model/problem';
import type { Action } from '../../model/step';
import { type Repeat, repeatsOf } from '../../plan/diff/repeats';
import type { PlanReport, ReportedAddon, ReportedObject } from '../../plan/report';
import { groupBy } from '../../support/collections';
import { countOf, listOf } from '../../support/text';

/** One line of a plan for people: an object, or several that share an action and a reason. */
export interface Row {
  readonly action: Action | OutsideAction;
  readonly kind: string;
  readonly subject: string;
  readonly reason: string;
  readonly owner?: string;
  readonly ownerInReason?: boolean;
  readonly differences: readonly Difference[];
  readonly wave?: number;
  readonly missing?: boolean;
  /** The new objects, where the report has them. */
  readonly created: readonly { readonly subject: string; readonly yaml: string }[];
}

export interface Section {
  readonly name: string;
  readonly addon?: ReportedAddon;
  /** Undefined for the platform's own objects. */
  readonly happening?: string;
  /** The changes that are said once, and left out of the rows. */
  readonly repeats: readonly { readonly where: string; readonly difference: Difference }[];
  readonly rows: readonly Row[];
}

const FOLD_FROM = 3;
const MOST_NAMED = 4;
/** Each of these is shown by name, however many there are, unless all its changes are repeats. */
const NEVER_FOLDED: readonly Action[] = ['delete', 'update', 'blocked'];
/** Nothing happens to these, so even different kinds share a line. */
const QUIET: readonly Action[] = ['skip', 'unchanged'];

/** What happens to each addon, by its name, such as `upgrade, chart 9.5.18 -> 10.1.1`. */
export function happeningsOf({ addons, removedAddons = [] }: PlanReport): Map<string, string> {
  return new Map([
    ...addons.map((addon) => [addon.name, happeningOf(addon)] as const),
    ...removedAddons.map(({ name, blocked }) => [name, blocked ? 'blocked' : 'remove'] as const),
  ]);
}

function happeningOf({ action, change, versions }: ReportedAddon): string {
  const what = change?.replace('-', ' ') ?? action;
  if (!versions) return what;
  return `${what}, ${versions.of} ${versions.from === undefined ? '' : `${versions.from} -> `}${versions.to}`;
}

export function sectionsOf(report: PlanReport, fold: boolean): Section[] {
  const { objects, addons, outside = [] } = report;
  const happenings = happeningsOf(report);
  const byAddon = groupBy(objects, ({ addon }) => addon);
  const named = new Map(addons.map((addon) => [addon.name, addon]));
  return [...new Set([...named.keys(), ...byAddon.keys(), ...outside.map(({ addon }) => addon)])].map((name) => {
    const members = byAddon.get(name) ?? [];
    const repeats = fold ? repeatsOf(members) : [];
    const repeated = new Set(repeats.flatMap(({ differences }) => differences));
    const alike = groupBy(members.map((object) => without(repeated, object)).entries(), ([index, object]) => {
      const onlyRepeats = object !== members[index] && object.differences?.length === 0;
      return (fold ? groupingKey(object, onlyRepeats) : undefined) ?? index;
    });
    return {
      name,
      addon: named.get(name),
      happening: happenings.get(name),
      repeats: repeats.map(({ repeat, holders }) => ({ where: whereOf(repeat, holders), difference: repeat })),
      rows: [
        ...[...alike.values()].flatMap((group) => rowsOf(group.map(([, object]) => object))),
        ...outside.filter(({ addon }) => addon === name).map(outsideRow),
      ],
    };
  });
}

function outsideRow({ address, action, reason, differences = [] }: OutsideStep): Row {
  return { action, kind: '', subject: address, reason, differences, created: [] };
}

/** The object with only the changes that are its own, in its reason too. */
function without(repeated: ReadonlySet<Difference>, object: ReportedObject): ReportedObject {
  const { differences: all = [], reason, ownReason = reason } = object;
  const own = all.filter((difference) => !repeated.has(difference));
  return own.length === all.length ? object : { ...object, differences: own, reason: ownReason };
}

function whereOf({ objects, podTemplates }: Repeat, holders: readonly ReportedObject[]): string {
  const counts = [
    ...(objects > 0 ? [countOf(objects, 'object')] : []),
    ...(podTemplates > 0 ? [countOf(podTemplates, 'pod template')] : []),
  ];
  return `${listOf(counts)}${holders.length <= MOST_NAMED ? ` (${listOf(holders.map(subjectOf))})` : ''}`;
}

function groupingKey(object: ReportedObject, onlyRepeats: boolean): string | undefined {
  const { action, kind, reason, owner, differences } = object;
  if (NEVER_FOLDED.includes(action) && !onlyRepeats) return undefined;
  return JSON.stringify([action, onlyRepeats || QUIET.includes(action) ? '' : kind, reason, owner, differences]);
}

function nameOf({ namespace, name }: ReportedObject): string {
  return namespace ? `${namespace}/${name}` : name;
}

function subjectOf(object: ReportedObject): string {
  return `${object.kind} ${nameOf(object)}`;
}

/** The workloads whose pod template changes: those that restart, and those that do not. */
export function rolloutsOf({ objects }: PlanReport): { readonly heading: string; readonly lines: string[] }[] {
  return [true, false].flatMap((restarts) => {
    const lines = objects.flatMap((object) =>
      object.rollout?.restarts === restarts ? `${subjectOf(object)}: ${object.rollout.reason}` : [],
    );
    const heading = restarts ? 'Will restart' : 'Will not restart, though the pod template changes';
    return lines.length > 0 ? { heading, lines } : [];
  });
}

function rowsOf(alike: readonly ReportedObject[]): Row[] {
  const rowOf = (object: ReportedObject, subject: string, members: readonly ReportedObject[] = [object]): Row => ({
    ...object,
    subject,
    differences: object.differences ?? [],
    created: members.flatMap((one) =>
      one.object ? { subject: subjectOf(one), yaml: toYaml(one.object).replace(/\n$/, '') } : [],
    ),
  });
  const [first] = alike;
  if (!first || alike.length < FOLD_FROM) return alike.map((object) => rowOf(object, subjectOf(object)));

  const kinds = [...groupBy(alike, ({ kind }) => kind)].map(([kind, ofKind]) => countOf(ofKind.length, kind));
  return [
    rowOf(
      first,
      kinds.length > 1 ? countOf(alike.length, 'object') : `${kinds.join('')} (${listOf(alike.map(nameOf), 2)})`,
      alike,
    ),
  ];
}

/** Problems with one code and one remedy, such as forty objects in one missing namespace. */
export function problemGroups(problems: readonly Problem[]): Problem[][] {
  const ordered = [...problems].sort(
    (left, right) => Number(left.severity === 'error') - Number(right.severity === 'error'),
  );
  return [...groupBy(ordered, ({ severity, code, remedy }) => `${severity} ${code} ${remedy}`).values()];
}

interface Summarized extends Pick<PlanReport, 'problems' | 'blocked' | 'hasChanges' | 'outside'> {
  readonly objects: readonly (Pick<ReportedObject, 'action'> & Partial<Pick<ReportedObject, 'kind' | 'uncompared'>>)[];
}

export function summaryOf({ objects, outside = [], problems, blocked, hasChanges }: Summarized): string {
  if (blocked)
    return `Blocked by ${countOf(problems.filter(({ severity }) => severity === 'error').length, 'error')}. Nothing is written.`;
  const countsOf = (all: readonly { readonly action: string }[]): string =>
    [...groupBy(all, ({ action }) => action)].map(([action, { length }]) => `${length} ${action}`).join(', ');
  const counts = [countsOf(objects), outside.length > 0 ? `outside the cluster: ${countsOf(outside)}` : ''].filter(
    Boolean,
  );
  const uncompared = objects.filter((object) => object.uncompared);
  const secrets = uncompared.filter(({ kind }) => kind === 'Secret').length;
  const others = uncompared.length - secrets;
  const what = [
    ...(secrets > 0 ? [countOf(secrets, 'Secret')] : []),
    ...(others > 0 ? [`withheld values of ${countOf(others, 'object')}`] : []),
  ];
  const unseen = what.length > 0 ? `; from a snapshot, the plan cannot tell whether ${what.join(' or ')} changed` : '';
  return `${hasChanges ? 'Plan' : 'No changes'}: ${counts.join('; ') || 'the platform manages nothing'}${unseen}.`;
}
