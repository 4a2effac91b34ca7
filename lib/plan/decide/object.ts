import { describeInheritance } from '../../cluster/owners/inheritance';
import { isWrittenOnlyByControllers } from '../../cluster/owners/managed-fields';
import { CRD, describeObject, formatKey, keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { isNamespaceDefault } from '../../kubernetes/objects/namespace-defaults';
import { at, fieldsAt, isEmpty } from '../../kubernetes/objects/object';
import type { Block, Decision, Manage } from '../../model/decision';
import { isTakeOver } from '../../model/declaration';
import type { Inheritance } from '../../model/inheritance';
import { fieldManagers } from '../../model/marks';
import { warning } from '../../model/problem';
import type { ErrorCode } from '../../model/problem-codes';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import type { Mismatch } from '../diff/compare';
import type { Comparison } from '../diff/comparison';
import { listPaths, reasonListing, showMismatch } from '../diff/difference';
import { changedImmutableFields, immutableMismatches } from '../diff/immutable';
import { isRedeclared, isUncompared, lacksMarks, whyWrittenAgain } from '../write/marks';
import { fieldWarnings, notesOnOthersFields } from './field-notes';
import { immutableRemedy } from './immutable-remedy';
import { replacingImmutable } from './replacing';
import { block, managedEntry, policyReason, policyRule, type Subject, takeOverWarnings } from './subject';

export function decideOurs(subject: Subject): Manage | Block {
  const { declaration, live, ownership } = subject;
  const origin = ownership.originOf(live);
  if (declaration.handling.writeOnce) return leaveAsItIs(subject);

  const comparison = subject.comparison();
  const { changes, dropped } = comparison;
  const found = [...changes, ...dropped.removals];
  const problems = fieldWarnings(subject, comparison);
  const inheritance = ownership.inheritanceOf(live);
  if (inheritance) return inherit(subject, inheritance);
  const why = whyUpdate(subject, comparison);
  if (!why) {
    const notes = [whyWrittenAgain(declaration, live), ...notesOnOthersFields(comparison)].filter(
      (note) => note !== undefined,
    );
    return {
      action: 'unchanged',
      reason:
        notes.length > 0
          ? ['managed by this platform', ...notes].join('; ')
          : 'managed by this platform, and up to date',
      isUncompared: isUncompared(declaration.object, live),
      entry: managedEntry(subject, origin),
      problems,
    };
  }
  const { objects: ourManager } = fieldManagers(ownership.platform.name);
  const isContested = (live.metadata.writers ?? []).some(({ manager }) => manager !== ourManager);
  return (
    ifImmutable(subject, found) ?? {
      action: 'update',
      ...why,
      entry: managedEntry(subject, origin, { forced: isContested && changes.length > 0 }),
      differences: found.map(showMismatch),
      problems,
    }
  );
}

function leaveAsItIs(subject: Subject): Manage {
  const { declaration, live, ownership } = subject;
  const entry = managedEntry(subject, ownership.originOf(live));
  if (!declaration.handling.hook)
    return { action: 'unchanged', reason: 'managed by this platform; written only when it is created', entry };
  const inheritance = ownership.inheritanceOf(live);
  if (!inheritance) return { action: 'unchanged', reason: 'a hook that has been run, and stays as it is', entry };
  const { tool, owner } = describeInheritance(inheritance);
  const reason = `taken over from ${tool}; only brownfield's own labels and annotations change`;
  return { action: 'adopt', reason, owner, entry };
}

/** Unlike what is adopted from nobody, it is deleted once the chart drops it, as its release would do. */
function inherit(subject: Subject, inheritance: Inheritance): Manage | Block {
  const { tool, owner } = describeInheritance(inheritance);
  const comparison = subject.comparison();
  const found = [...comparison.changes, ...comparison.dropped.removals];
  const why = `taken over from ${tool}`;
  const notes = trailingNotes(comparison);
  return (
    ifImmutable(subject, found) ?? {
      action: 'adopt',
      ...(found.length > 0
        ? reasonListing(`${why}; changes `, found, notes)
        : { reason: `${why}; only brownfield's own labels and annotations change${notes}` }),
      owner,
      entry: managedEntry(subject, 'created'),
      differences: found.map(showMismatch),
      problems: fieldWarnings(subject, comparison),
    }
  );
}

function trailingNotes(comparison: Comparison): string {
  return notesOnOthersFields(comparison)
    .map((note) => `; ${note}`)
    .join('');
}

function whyUpdate(
  subject: Subject,
  comparison: Comparison,
): Pick<Manage, 'reason' | 'aroundPaths' | 'changedBy'> | undefined {
  const found = [...comparison.changes, ...comparison.dropped.removals];
  if (found.length === 0) {
    const why = whyUpdateWithoutDifference(subject, comparison);
    return why === undefined ? undefined : { reason: `managed by this platform; ${why}${trailingNotes(comparison)}` };
  }
  const changedBy = unique(comparison.changes.flatMap(({ manager }) => manager ?? []));
  const after = `${changedBy.length > 0 ? `, changed by ${listOf(changedBy)}` : ''}${trailingNotes(comparison)}`;
  return { ...reasonListing('managed by this platform; differs in ', found, after), changedBy };
}

function whyUpdateWithoutDifference({ declaration, live }: Subject, { managers }: Comparison): string | undefined {
  // Without our field set, a dropped field cannot be seen. In a CRD's schema it is not looked for.
  const cannotSeeRemovals =
    !managers.isKnown ||
    managers.ours.length === 0 ||
    live.metadata.withheld === true ||
    [CRD, NAMESPACE].includes(kindOf(live));
  if (cannotSeeRemovals && isRedeclared(declaration.object, live))
    return 'your config has changed since it was applied';
  return lacksMarks(live) ? "one of brownfield's labels or annotations was removed" : undefined;
}

/** Any kind but Namespace and CRD, when the object is not ours. */
export function decideForeign(subject: Subject): Decision {
  const { declaration, live, ownership } = subject;
  const { onExisting, handling } = declaration;
  const owner = ownership.ownerOf(live);
  const us = declaration.isPolicyByFlag ? 'this configuration' : 'this platform';
  const whose = owner ? `${owner.name} manages it` : `it already exists, and ${us} does not manage it`;
  const blockAsTheirs = (code: ErrorCode, why: string, remedy: string): Block => ({
    ...block(subject, code, `${whose}, and ${why}`, remedy, owner),
    isOwnerInReason: owner !== undefined,
  });
  const isUnseen = live.metadata.withheld === true && kindOf(live) !== 'Secret';
  const found = isUnseen ? [] : subject.comparison().changes;

  if (onExisting === 'reuse') {
    const differs = `${describeObject(live)} is reused, but differs in ${listPaths(found)}.`;
    const problems =
      found.length > 0
        ? [warning('reused-but-different', differs, 'Check that the existing object is right for you.')]
        : [];
    return {
      action: 'reuse',
      reason: `it exists, and ${policyReason(subject, 'reuse')}`,
      owner: owner?.name,
      problems,
    };
  }
  const isNobodys = onExisting === 'auto' && found.length > 0 && cameWithOurNamespace(subject);
  const mayAdopt = !handling.yieldToEdits && (owner ? isTakeOver(declaration) : onExisting === 'adopt' || isNobodys);
  if (kindOf(live) === 'Secret' && !(mayAdopt && keepsItsValues(subject))) {
    const hasNoValues = isEmpty(fieldsAt(subject.comparison().desired, 'data')) && !declaration.object.stringData;
    if (hasNoValues && found.length === 0)
      return { action: 'reuse', reason: 'it already exists, and your config gives it no values', owner: owner?.name };
    const toAdopt = declaration.isPolicyByFlag
      ? ''
      : ' To adopt it, declare the values that it has, set "adopt", and run "brownfield apply".';
    const remedy = `Use it as it is with ${policyRule(subject, 'reuse')}, or give your object another name.${toAdopt}`;
    return blockAsTheirs('foreign-secret', "brownfield never overwrites the values of someone else's Secret", remedy);
  }
  if (mayAdopt) {
    const comparison = subject.comparison();
    const all = [...found, ...comparison.dropped.removals];
    const why = isNobodys
      ? "Kubernetes made it in this platform's namespace"
      : `it exists, and ${policyReason(subject, 'adopt')}`;
    const notes = trailingNotes(comparison);
    return (
      ifImmutable(subject, all) ?? {
        action: 'adopt',
        ...(all.length > 0 ? reasonListing(`${why}; changes `, all, notes) : { reason: why + notes }),
        owner: owner?.name,
        entry: managedEntry(subject, 'adopted'),
        differences: all.map(showMismatch),
        problems: [...takeOverWarnings(subject, owner), ...fieldWarnings(subject, comparison)],
      }
    );
  }
  if (found.length === 0)
    return { action: 'reuse', reason: 'it already exists, and matches your config', owner: owner?.name };

  const remedy = handling.yieldToEdits
    ? 'Someone else wrote to it, so make the change there by hand.'
    : `Take it over with ${policyRule(subject, 'adopt')}, use it as it is with ${declaration.isPolicyByFlag ? '--reuse' : '"reuse"'}, or give your object another name.`;
  return blockAsTheirs(owner ? 'owned-by-another' : 'exists-and-differs', `it differs in ${listPaths(found)}`, remedy);
}

/** Kubernetes made it because we made the namespace, and nobody has changed it since. */
function cameWithOurNamespace({ live, ownership }: Subject): boolean {
  const namespace = ownership.inventory.objects[formatKey({ kind: NAMESPACE, name: live.metadata.namespace ?? '' })];
  return isNamespaceDefault(keyOf(live)) && namespace?.origin === 'created' && isWrittenOnlyByControllers(live);
}

/** Whether adopting a Secret is seen to change none of its values. Only a live run can tell. */
function keepsItsValues({ declaration, live, consumer, comparison }: Subject): boolean {
  if (live.metadata.withheld || declaration.handling.writeOnce) return false;
  const { desired, changes } = comparison();
  // kubectl strips the keys that an earlier client-side apply set, and that the manifest lacks.
  const isStripped =
    consumer.dropsClientSideFields &&
    Object.keys(fieldsAt(live, 'data')).some((key) => at(desired, 'data', key) === undefined);
  return desired.stringData === undefined && !isStripped && !changes.some(({ path }) => path[0] === 'data');
}

function ifImmutable(subject: Subject, found: readonly Mismatch[]): Manage | Block | undefined {
  const fixed = immutableMismatches(subject.live, found);
  if (fixed.length === 0) return undefined;
  const replacing = replacingImmutable(subject, found, fixed);
  if (replacing) return replacing;
  const remedy = immutableRemedy(keyOf(subject.live), changedImmutableFields(subject.live, fixed));
  return {
    ...block(subject, 'immutable-field', `the immutable field ${listPaths(fixed)} would change`, remedy),
    differences: fixed.map(showMismatch),
  };
}
