import type { OpenRevision } from '../../cluster/history/read';
import { keyOf } from '../../kubernetes/objects/identity';
import type { Declaration } from '../../model/declaration';
import type { Declared, Desired, DesiredAddon } from '../../model/desired';
import { type Inventory, isManaged } from '../../model/inventory';
import { about, type Problem, warning } from '../../model/problem';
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
}

const NOTHING: Declared = { declarations: [], problems: [] };

/** The platform as it was at the target. Undefined if no revision applied anything. */
export function earlierDesired(timeline: Timeline, inventory: Inventory): EarlierDesired | undefined {
  const later = timeline.later.filter(isApplied).map((revision) => ({ ...revision, ...undone(revision) }));
  // Each addon is as the last run before the target left it or, failing that, as the first run after it found it.
  const statements: Statement[] = [...timeline.earlier.filter(isApplied), ...later];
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
    return (addon && stillOurs(addon, name, revision)) ?? [];
  });
  const { name } = first.desired.platform;
  const ofOwn = sourceOf(name);
  const own = (ofOwn && stillOurs(ofOwn.desired.own, name, ofOwn.revision)) ?? NOTHING;

  const takenOver = later.flatMap((one) => one.takenOver);
  const desired: Desired = {
    ...(whole ?? first).desired,
    addons: withTakenOver(addons, own, takenOver, isListed),
    own,
    reads: statements.flatMap((one) => one.desired.reads),
    // A take-over that failed has left objects that are listed, and still have the release's marks.
    inheritances: later.flatMap((one) => one.desired.inheritances),
    problems,
  };
  return { desired, only: whole ? undefined : unique(statements.flatMap(({ only = [] }) => only)) };
}

/** What a later run took over was there at the target too. It stays managed, with the content that it had. */
function withTakenOver(
  addons: readonly DesiredAddon[],
  own: Declared,
  takenOver: readonly DesiredAddon[],
  isListed: (declaration: Declaration) => boolean,
): DesiredAddon[] {
  const byName = new Map(addons.map((addon) => [nameOf(addon), addon]));
  const wanted = [...addons, own].flatMap(({ declarations }) => declarations).filter(({ skip }) => skip === undefined);
  const declared = new Set(
    wanted.filter(({ onExisting }) => onExisting !== 'reuse').map(({ object }) => keyOf(object)),
  );
  for (const addon of takenOver.filter(({ declarations }) => declarations.some(isListed))) {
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

function isApplied(revision: OpenRevision): revision is Applied {
  return revision.desired !== undefined;
}

function nameOf({ outcome }: DesiredAddon): string {
  return outcome.name;
}
