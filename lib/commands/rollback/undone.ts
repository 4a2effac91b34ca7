import type { OpenRevision } from '../../cluster/history/read';
import { asDeclared } from '../../cluster/owners/as-declared';
import { afterUndoneTakeOver } from '../../helm/rollback/declarations';
import { CRD, describeKey, formatKey, keyOf, kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { sameJson } from '../../kubernetes/objects/object';
import { withEncodedData } from '../../kubernetes/objects/secret';
import type { Declaration } from '../../model/declaration';
import type { Declared, Desired, DesiredAddon } from '../../model/desired';
import { addonIdentityOf, EMPTY_INVENTORY, type Entry, PLATFORM_ADDON_ID, sharedRecordOf } from '../../model/inventory';
import { DIGEST_ANNOTATION } from '../../model/marks';
import { error, type Problem } from '../../model/problem';
import type { PriorObject } from '../../model/revision';
import { groupBy } from '../../support/collections';
import { listOf } from '../../support/text';

export type Applied = OpenRevision & { readonly desired: Desired };

export interface Undone {
  /** The platform as it was before the revision. */
  readonly desired: Desired;
  /** Only what the revision took over, and would be lost or stay overwritten if it were merely dropped. */
  readonly takenOver: readonly DesiredAddon[];
}

/**
 * Works out what a revision started from, by the objects that it stored. No earlier revision need have recorded that:
 * it may be the work of Helm, of kubectl or of an earlier brownfield.
 * @param since The revisions after it.
 */
export function undone(revision: Applied, since: readonly OpenRevision[] = []): Undone {
  const { desired, before, addons: summaries } = revision;
  const priors = new Map(before.map((prior) => [keyOf(prior.object), prior]));
  const created = new Set(revision.created);
  const changedSince = new Set(
    since.flatMap((one) => one.before.flatMap(({ object, fate }) => (fate === 'changed' ? keyOf(object) : []))),
  );
  const taken = new Set<Declaration>();

  const earlier = (declaration: Declaration, isTakeOver: boolean): Declaration[] => {
    const key = keyOf(declaration.object);
    const prior = priors.get(key);
    if (created.has(key)) return take(isTakeOver ? afterUndoneTakeOver(declaration) : undefined);
    if (!prior || declaration.skip !== undefined) return [declaration];
    const object = asDeclared(prior.object, desired.platform.name, declaration.object);
    const result = { ...declaration, object };
    const isOverwritten = changedSince.has(key) || !sameJson(object, withEncodedData(declaration.object));
    return isInherited(prior) || (isTaken(prior) && isOverwritten) ? take(result) : [result];
  };
  const take = (declaration: Declaration | undefined): Declaration[] => {
    if (declaration) taken.add(declaration);
    return declaration ? [declaration] : [];
  };

  const dropped = groupBy(
    before.flatMap((prior) => (prior.entry && prior.fate !== 'changed' ? { ...prior, entry: prior.entry } : [])),
    ({ entry }) => (entry.addonId === PLATFORM_ADDON_ID ? desired.platform.name : entry.addon),
  );
  const asBefore = <One extends Declared>(declared: One, name: string): One => {
    const isTakeOver = before.some((prior) => prior.entry?.addon === name && isInherited(prior));
    const returning = (dropped.get(name) ?? []).flatMap((prior) => {
      const declaration = declarationOf(prior, revision);
      return isInherited(prior) ? take(declaration) : declaration;
    });
    const keys = new Set(returning.map(({ object }) => keyOf(object)));
    const staying = declared.declarations.filter(({ object }) => !keys.has(keyOf(object)));
    return {
      ...declared,
      declarations: [...staying.flatMap((one) => earlier(one, isTakeOver)), ...returning],
      problems: lostParts(revision),
    };
  };

  const removed = [...dropped]
    .filter(([name]) => name !== desired.platform.name && !desired.addons.some(({ outcome }) => outcome.name === name))
    .flatMap(([, [first]]) => (first ? addonOf(first.entry, revision) : []));
  // Its chart and its rollback hooks are not known.
  const all = [...desired.addons, ...removed].map((addon) => ({
    ...asBefore(addon, addon.outcome.name),
    rollbackHooks: [],
    sources: [],
  }));
  const onlyTaken = (addon: DesiredAddon): DesiredAddon[] => {
    const declarations = addon.declarations.filter((declaration) => taken.has(declaration));
    return declarations.length > 0 ? [{ ...addon, declarations }] : [];
  };
  const isNew = ({ outcome }: DesiredAddon): boolean =>
    summaries.some(({ name, change }) => name === outcome.name && change === 'install');
  const addons = all.flatMap((addon) => (isNew(addon) ? onlyTaken(addon) : addon));
  return {
    desired: { ...desired, addons, own: asBefore(desired.own, desired.platform.name) },
    takenOver: all.flatMap(onlyTaken),
  };
}

/** Namespaces and CRDs stay, and stay as they are, whoever declares them. */
function isTaken({ object, wasForeign = false }: PriorObject): boolean {
  return wasForeign && ![NAMESPACE, CRD].includes(kindOf(object));
}

/** It counts as ours to delete, as it did for its release. */
function isInherited(prior: PriorObject): boolean {
  return isTaken(prior) && prior.entry?.origin === 'created';
}

function declarationOf({ object, entry }: PriorObject & { entry: Entry }, { desired, revision }: Applied): Declaration {
  return {
    ...addonIdentityOf(entry),
    object: asDeclared(object, desired.platform.name),
    addon: entry.addon,
    place: `${describeKey(keyOf(object))}, as revision ${revision} stored it`,
    onExisting: 'auto',
    handling: {
      order: entry.order,
      merge: kindOf(object) === NAMESPACE,
      nodeNeeds: entry.nodeNeeds,
      yieldToEdits: entry.flags.includes('ours-until-edited'),
      isGenerated: kindOf(object) === 'Secret' && object.metadata.annotations?.[DIGEST_ANNOTATION] === undefined,
    },
  };
}

function addonOf(entry: Entry, { shared = [], revision }: Applied): DesiredAddon {
  const { heldBy, parts } = sharedRecordOf({ ...EMPTY_INVENTORY, shared }, entry);
  return {
    declarations: [],
    problems: [],
    parts,
    provided: {},
    sources: [],
    outcome: {
      ...addonIdentityOf(entry),
      name: entry.addon,
      action: 'install',
      reason: `revision ${revision} removed it`,
      heldBy,
      ...{ provides: [], requires: [], equivalents: [], expected: [], terraform: [], files: {} },
    },
  };
}

/** Nothing tells whose objects were in a part that is gone. A new namespace had none, and a killed run leaves it no part. */
function lostParts({ revision, unread, created }: Applied): Problem[] {
  const lost = unread.filter((name) => !created.includes(formatKey({ kind: NAMESPACE, name })));
  if (lost.length === 0) return [];
  return [
    error(
      'revision-incomplete',
      `What revision ${revision} stored in the namespace ${listOf(lost)} is gone, or cannot be read.`,
      'Check that you may "get" Secrets there. Otherwise put single objects back with "brownfield restore".',
    ),
  ];
}
