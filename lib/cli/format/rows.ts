import { groupBy } from '../../collections';
import type { Difference } from '../../plan/diff/difference';
import type { Problem } from '../../plan/problem';
import type { PlanReport, ReportedAddon, ReportedObject } from '../../plan/report';
import type { Action } from '../../plan/step';
import { countOf, listOf } from '../../text';

/** One line of a plan for people: an object, or several that share an action and a reason. */
export interface Row {
  readonly action: Action;
  readonly subject: string;
  readonly reason: string;
  readonly owner?: string;
  readonly differences: readonly Difference[];
  readonly wave?: number;
}

export interface Section {
  readonly name: string;
  readonly addon?: ReportedAddon;
  readonly rows: readonly Row[];
}

const FOLD_FROM = 3;
/** Each of these is shown by name, however many there are. */
const NEVER_FOLDED: readonly Action[] = ['delete', 'update', 'blocked'];
/** Nothing happens to these, so even different kinds share a line. */
const QUIET: readonly Action[] = ['skip', 'unchanged'];

export function sectionsOf({ objects, addons }: PlanReport, fold: boolean): Section[] {
  const byAddon = groupBy(objects, ({ addon }) => addon);
  const named = new Map(addons.map((addon) => [addon.name, addon]));
  return [...new Set([...named.keys(), ...byAddon.keys()])].map((name) => {
    const alike = groupBy(
      (byAddon.get(name) ?? []).entries(),
      ([index, object]) => (fold ? likeness(object) : undefined) ?? index,
    );
    return {
      name,
      addon: named.get(name),
      rows: [...alike.values()].flatMap((group) => rowsOf(group.map(([, object]) => object))),
    };
  });
}

function likeness({ action, kind, reason, owner, differences }: ReportedObject): string | undefined {
  if (NEVER_FOLDED.includes(action)) return undefined;
  return JSON.stringify([action, QUIET.includes(action) ? '' : kind, reason, owner, differences]);
}

function rowsOf(alike: readonly ReportedObject[]): Row[] {
  const nameOf = ({ namespace, name }: ReportedObject): string => (namespace ? `${namespace}/${name}` : name);
  const rowOf = (object: ReportedObject, subject: string): Row => ({
    ...object,
    subject,
    differences: object.differences ?? [],
  });
  const [first] = alike;
  if (!first || alike.length < FOLD_FROM)
    return alike.map((object) => rowOf(object, `${object.kind} ${nameOf(object)}`));

  const kinds = [...groupBy(alike, ({ kind }) => kind)].map(([kind, ofKind]) => countOf(ofKind.length, kind));
  return [
    rowOf(
      first,
      kinds.length > 1 ? countOf(alike.length, 'object') : `${kinds.join('')} (${listOf(alike.map(nameOf), 2)})`,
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

export function summaryOf({ objects, problems, blocked, hasChanges }: PlanReport): string {
  if (blocked)
    return `Blocked by ${countOf(problems.filter(({ severity }) => severity === 'error').length, 'error')}. Nothing is written.`;
  const counts = [...groupBy(objects, ({ action }) => action)].map(([action, { length }]) => `${length} ${action}`);
  const secrets = objects.filter(
    ({ kind, action, reason }) => kind === 'Secret' && action === 'unchanged' && reason.includes('again'),
  ).length;
  const unseen =
    secrets > 0 ? ` Applying also writes ${countOf(secrets, 'Secret')}, whose values are never compared.` : '';
  return `${hasChanges ? 'Plan' : 'No changes'}: ${counts.join(', ') || 'it manages nothing'}.${unseen}`;
}

export function describeDifference({ path, from, to }: Difference): string {
  return from === undefined ? `${path}: ${to ?? ''}` : `${path}: ${from} -> ${to ?? '(none)'}`;
}

/** Names and messages come from clusters and files, and must not be able to drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, '\uFFFD');
}
