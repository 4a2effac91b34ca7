import type { OpenRevision } from '../../cluster/history/read';
import { keyOf, type ObjectKey } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import { type Declared, type Desired, type DesiredAddon, wantedIn } from '../../model/desired';
import { type Inventory, isManaged } from '../../model/inventory';
import { about, type Problem, warning } from '../../model/problem';
import { isShareable } from '../../plan/deletion/mass-delete';
import { resourcesOf } from '../../plan/inventory/share';
import { lookUp, unique } from '../../support/collections';
import { type Applied, undone } from './undone';

/** The revisions around the moment to go back to. */
export interface Timeline {
  /** From the target backwards, as far as the last one that applied a whole config. */
  readonly earlier: readonly OpenRevision[];
  /** All after the target, oldest first. */
  readonly later: readonly OpenRevision[];
}

export interface EarlierDesired {
  readonly desired: Desired;
  /** If set, nothing is known of the other addons, and no later run has changed them. */
  readonly only?: readonly string[];
}

/** What one revision says of the addons that it was for. */
interface Statement extends EarlierDesired {
  readonly revision: number;
  /** For one after the target: the objects that it wrote, and of which still later ones therefore know nothing. */
  readonly written?: readonly ObjectKey[];
}

const NOTHING: Declared = { declarations: [], problems: [] };

/** The platform as it was at the target. Undefined if no revision applied anything. */
export function earlierDesired(timeline: Timeline, inventory: Inventory): EarlierDesired | undefined {
  const later = timeline.later.filter(isApplied).map((revision, index, all) => ({
    ...revision,
    ...undone(revision, all.slice(index + 1)),
    written: [...revision.created, ...revision.before.map(({ object }) => keyOf(object))],
  }));
  // Each addon is as the last run before the target left it or, failing that, as the first run after it found it.
  const statements = withoutRepeats([...timeline.earlier.filter(isApplied), ...later]);
  const [first] = statements;
  if (!first) return undefined;
  const whole = statements.find(({ only }) => only === undefined);
  const sourceOf = (name: string): Statement | undefined => statements.find(({ only }) => only?.includes(name) ?? true);

  const isListed = ({ object }: Declaration): boolean => {
    const entry = lookUp(inventory.objects, keyOf(object));
    return entry !== undefined && isManaged(entry);
  };
  const giving = [...timeline.earlier, ...timeline.later].filter(({ givenUp }) => givenUp !== undefined);
  const target = timeline.earlier[0]?.revision ?? 0;
  const problems: Problem[] = [];
  /** What was given up stays so. Only a `forget` that is being undone is taken back. */
  const stillOurs = <One extends Declared>(declared: One, name: string, since: number): One | undefined => {
    let { declarations } = declared;
    for (const { givenUp, command, revision } of giving.filter((one) => one.revision > since)) {
      const keys = new Set(givenUp?.keys);
      const isGivenUp = (one: Declaration): boolean => keys.has(keyOf(one.object)) && !isListed(one);
      if (command === 'forget' && revision > target) {
        declarations = declarations.map((one) => (isGivenUp(one) ? { ...one, onExisting: 'adopt' } : one));
      } else if (
        givenUp?.addons.includes(name) &&
        !declarations.some((one) => keys.has(keyOf(one.object)) && isListed(one))
      ) {
        if (revision > target) problems.push(ejected(name, revision));
        return undefined;
      } else declarations = declarations.filter((one) => !isGivenUp(one));
    }
    return { ...declared, declarations };
  };

  const names = unique([whole ?? first, ...statements].flatMap(({ desired }) => desired.addons.map(nameOf)));
  const addons = names.flatMap((name) => {
    const { desired, revision } = sourceOf(name) ?? first;
    const addon = desired.addons.find((one) => nameOf(one) === name);
    const ours = addon && stillOurs(addon, name, revision);
    if (revision > target && ours && resourcesOf(ours.outcome).length > 0)
      problems.push(unknownOutside(name, revision));
    return ours ?? [];
  });
  const { name } = first.desired.platform;
  const ofOwn = sourceOf(name);
  const own = (ofOwn && stillOurs(ofOwn.desired.own, name, ofOwn.revision)) ?? NOTHING;

  // A later run may have moved objects to an addon that a nearer revision speaks for.
  const moved = statements.flatMap((one) =>
    one.desired.addons
      .filter((addon) => one.written && addon.declarations.length > 0 && sourceOf(nameOf(addon)) !== one)
      .flatMap((addon) => stillOurs(addon, nameOf(addon), one.revision) ?? []),
  );
  // What a later run took over was there at the target too. It stays managed, with the content that it had.
  const takenOver = later.flatMap((one) => one.takenOver).filter(({ declarations }) => declarations.some(isListed));
  const desired: Desired = {
    ...(whole ?? first).desired,
    addons: withMissing(addons, own, [...moved, ...takenOver]),
    own,
    reads: [...timeline.earlier, ...later].flatMap((one) => one.desired?.reads ?? []),
    // A take-over that failed has left objects that are listed, and still have the release's marks.
    inheritances: later.flatMap((one) => one.desired.inheritances),
    problems,
  };
  return { desired, only: whole ? undefined : unique(statements.flatMap(({ only = [] }) => only)) };
}

/** Those up to the first that is for all addons. Objects move between addons, so each is left to the first that knows it. */
function withoutRepeats(statements: readonly Statement[]): Statement[] {
  const known = new Set<ObjectKey>();
  const rest = <One extends Declared>(declared: One): One => ({
    ...declared,
    declarations: declared.declarations.filter(({ object }) => !known.has(keyOf(object))),
  });
  const result: Statement[] = [];
  for (const one of statements) {
    const { desired, only, written = [] } = one;
    result.push({ ...one, desired: { ...desired, addons: desired.addons.map(rest), own: rest(desired.own) } });
    if (!only) break;
    const keys = [...wantedIn(desired).map(({ object }) => keyOf(object)), ...written];
    for (const key of keys.filter((key) => !isShareable(key))) known.add(key);
  }
  return result;
}

/** Adds those objects of `more` that nothing declares yet. */
function withMissing(addons: readonly DesiredAddon[], own: Declared, more: readonly DesiredAddon[]): DesiredAddon[] {
  const byName = new Map(addons.map((addon) => [nameOf(addon), addon]));
  const wanted = [...addons, own].flatMap(({ declarations }) => declarations).filter(({ skip }) => skip === undefined);
  const declared = new Set(
    wanted.filter(({ onExisting }) => onExisting !== 'reuse').map(({ object }) => keyOf(object)),
  );
  for (const addon of more) {
    const missing = addon.declarations.filter(({ object }) => !declared.has(keyOf(object)));
    const keys = new Set(missing.map(({ object }) => keyOf(object)));
    if (keys.size === 0) continue;
    for (const key of keys) declared.add(key);
    const present = byName.get(nameOf(addon));
    const others = present?.declarations.filter(({ object }) => !keys.has(keyOf(object))) ?? [];
    const base = present?.outcome.action === 'install' ? present : addon;
    byName.set(nameOf(addon), { ...base, declarations: [...others, ...missing] });
  }
  return [...byName.values()];
}

function ejected(addon: string, revision: number): Problem {
  const message = `${addon} is not rolled back, because revision ${revision} gave it to Helm.`;
  return about({ addon }, warning('not-rolled-back', message, 'Use "helm rollback" for it.'));
}

/** A revision stores the objects that it changes as they were, but cannot read what is outside the cluster. */
function unknownOutside(addon: string, revision: number): Problem {
  const message = `The resources of ${addon} outside the cluster stay as revision ${revision} declared them, because no earlier revision has them.`;
  return about(
    { addon },
    warning('not-rolled-back', message, 'To change them back, apply the earlier config with --target terraform.'),
  );
}

function isApplied(revision: OpenRevision): revision is Applied {
  return revision.desired !== undefined;
}

function nameOf({ outcome }: DesiredAddon): string {
  return outcome.name;
}
