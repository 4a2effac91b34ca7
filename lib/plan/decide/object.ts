import { fieldManagers } from '../../cluster/marks';
import { describeObject, kindOf } from '../../kubernetes/identity';
import { type Mismatch, mismatches } from '../diff/compare';
import { listPaths, showMismatch } from '../diff/difference';
import { immutableMismatches } from '../diff/immutable';
import { removals } from '../diff/removals';
import { warning } from '../problem';
import { withoutCededFields } from '../write/ceded-fields';
import { isRedeclared, lacksMarks } from '../write/marks';
import type { Block, Decision, Manage } from './decision';
import { block, isTakeOver, managedEntry, objectRule, type Subject, takeOverWarnings } from './subject';

export function decideOurs(subject: Subject): Manage | Block {
  const { declaration, live, ownership } = subject;
  const origin = ownership.originOf(live);
  const unchanged = (reason: string): Manage => ({
    action: 'unchanged',
    reason,
    entry: managedEntry(subject, origin),
  });
  if (declaration.handling.writeOnce) return unchanged('ours; written once, and kept as it is');

  const drift = driftOf(subject);
  const found = [...drift, ...(isRedeclared(declaration.object, live) ? removals(declaration.object, live) : [])];
  const reason = whyUpdate(subject, found);
  if (!reason) {
    return unchanged(
      kindOf(live) === 'Secret' ? 'ours; its values are not compared, and are applied again' : 'ours, and as declared',
    );
  }
  const { objects: ourManager } = fieldManagers(ownership.platform.name);
  const isContested = (live.metadata.writers ?? []).some(({ manager }) => manager !== ourManager);
  return (
    blockIfImmutable(subject, drift) ?? {
      action: 'update',
      reason,
      entry: managedEntry(subject, origin, { forced: isContested && drift.length > 0 }),
      differences: found.map(showMismatch),
    }
  );
}

function whyUpdate({ declaration, live }: Subject, found: readonly Mismatch[]): string | undefined {
  if (found.length > 0) return `ours; differs in ${listPaths(found)}`;
  if (isRedeclared(declaration.object, live)) return 'ours; its declaration changed since it was applied';
  return lacksMarks(live) ? 'ours; a mark was removed' : undefined;
}

/** What controllers put in the fields that they fill is no drift. */
function driftOf({ declaration: { object }, live }: Subject): Mismatch[] {
  const found = mismatches(withoutCededFields(object, object, live), live);
  // A Secret's annotations are withheld like its data. The digest still shows a changed declaration.
  return live.metadata.withheld ? found.filter(({ path }) => path[1] !== 'annotations') : found;
}

/** Any kind but Namespace and CRD, when the object is not ours. */
export function decideForeign(subject: Subject): Decision {
  const { declaration, live, ownership } = subject;
  const { onExisting, handling } = declaration;
  const owner = ownership.ownerOf(live);
  const whose = owner ? `${owner.name} manages it` : 'it exists and is not ours';
  const found = live.metadata.withheld ? [] : driftOf(subject);

  if (onExisting === 'reuse') {
    const differs = `${describeObject(live)} is reused, but differs in ${listPaths(found)}.`;
    const problems =
      found.length > 0 ? [warning('reused-but-different', differs, 'Check that it serves as it is.')] : [];
    return { action: 'reuse', reason: 'it exists, and onExisting is "reuse"', owner: owner?.name, problems };
  }
  if (kindOf(live) === 'Secret') {
    const remedy = `Use it as it is with ${objectRule(subject, 'onExisting: reuse')}, or give ours another name.`;
    return block(
      subject,
      'foreign-secret',
      `${whose}, and Secret values are never compared or overwritten`,
      remedy,
      owner,
    );
  }
  const mayAdopt = !handling.yieldToEdits && (owner ? isTakeOver(declaration) : onExisting === 'adopt');
  if (mayAdopt) {
    return (
      blockIfImmutable(subject, found) ?? {
        action: 'adopt',
        reason: `it exists, and onExisting is "adopt"${found.length > 0 ? `; changes ${listPaths(found)}` : ''}`,
        owner: owner?.name,
        entry: managedEntry(subject, 'adopted'),
        differences: found.map(showMismatch),
        problems: takeOverWarnings(subject, owner),
      }
    );
  }
  if (found.length === 0) return { action: 'reuse', reason: 'it already says what we would', owner: owner?.name };

  const remedy = handling.yieldToEdits
    ? 'Someone else wrote to it, so make the change there by hand.'
    : `Take it over with ${objectRule(subject, 'onExisting: adopt')}, use it as it is with "reuse", or give ours another name.`;
  return block(
    subject,
    owner ? 'owned-by-another' : 'exists-and-differs',
    `${whose}, and it differs in ${listPaths(found)}`,
    remedy,
    owner,
  );
}

function blockIfImmutable(subject: Subject, found: readonly Mismatch[]): Block | undefined {
  const fixed = immutableMismatches(subject.live, found);
  if (fixed.length === 0) return undefined;
  const remedy =
    'Keep the live value, give the object a new name, or delete it yourself and plan again. It is never replaced for you.';
  return {
    ...block(subject, 'immutable-field', `the immutable field ${listPaths(fixed)} would change`, remedy),
    differences: fixed.map(showMismatch),
  };
}
