import type { Decided, Treatment } from '../decided';
import { unknownAmong } from './values';

const PROTECTED = { prevent_destroy: true };
/**
 * An import leaves these empty or at their defaults, and an upgrade with no values keeps the release's.
 * `ignore_changes = all` would hide the repository too, without which the provider cannot plan.
 */
const HELD = ['values', 'set', 'set_sensitive', 'version', 'reset_values', 'recreate_pods', 'force_update'];
/** Older providers lack these. */
const HELD_IF_SET = ['set_list', 'set_wo_revision', 'postrender'];

/** For a `helm_release` that is not switched off. */
export function treatRelease(members: readonly Decided[]): Treatment {
  const taken = members.flatMap((member) => member.taken ?? []);
  const reused = taken.filter(({ intent }) => intent !== 'write');
  const override = { lifecycle: PROTECTED };
  const split = 'Give it a resource of its own, or a key of a for_each, that no expression reads.';
  if (taken.some(({ release }) => release?.isAbsent)) {
    if (reused.length === 0 && taken.every(({ release, isImported }) => isImported || release?.isAbsent))
      return { is: 'allowed', override };
    return { is: 'manual', why: 'its resource can be neither switched off nor imported as a whole', step: split };
  }
  const canBeHeld = reused.length === members.length;
  if (canBeHeld && reused.every(({ release, isImported }) => isImported || release?.ifHeld === undefined)) {
    const isSet = (argument: string): boolean =>
      members.some(({ instance }) => argument in instance.values || unknownAmong(instance, [argument]));
    const lifecycle = { ...PROTECTED, ignore_changes: [...HELD, ...HELD_IF_SET.filter(isSet)] };
    const caveat =
      "an expression reads it, so it is imported: Terraform's first plan prints its values, and Helm records them as a new revision, without hooks";
    return { is: 'frozen', override: { disable_webhooks: true, lifecycle }, caveat };
  }
  const disturbed = reused.find(({ release }) => (canBeHeld ? release?.ifHeld : release?.asDeclared) !== undefined);
  if (disturbed?.release) {
    const { ifHeld, asDeclared, adoptRule, reuseRule } = disturbed.release;
    const why = `its resource cannot be switched off, and the upgrade that follows an import ${(canBeHeld ? ifHeld : asDeclared) ?? ''}`;
    const shared = canBeHeld && reuseRule ? ` Or import it unchanged, as a new revision, with ${reuseRule}.` : '';
    return { is: 'manual', why, step: `${split}${shared} Or accept that upgrade with ${adoptRule}.` };
  }
  const caveat = 'it cannot be switched off, so it is imported as it is declared, and an edit to it will be applied';
  return { is: 'applied', override, caveat: reused.length > 0 ? caveat : undefined };
}
