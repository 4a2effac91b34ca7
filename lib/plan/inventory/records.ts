import { kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import { filterEntries, isEmpty, mapValues } from '../../kubernetes/objects/object';
import type { Declaration } from '../../model/declaration';
import { type AddonRecord, type Entry, type Inventory, isSameAddon, labelledBy, recorded } from '../../model/inventory';
import { groupBy, lookUp, unique } from '../../support/collections';
import { providersAmong } from '../schedule/links';

/** The inventory without what it records for addons, objects and labels that it no longer lists. */
export function tidied(inventory: Inventory): Inventory {
  const entries = unreleasedIn(inventory);
  const listed = namesOf(entries);
  const links = new Map(Object.entries(recorded(inventory, 'links')));
  const addons = mapValues(inventory.addons, (record, name): AddonRecord => {
    const [after, serves] = [providersAmong(listed, name, links), record.links?.serves ?? []];
    const labels = record.labels?.filter(
      ({ namespace, key }) => lookUp(lookUp(inventory.labels, namespace), key) !== undefined,
    );
    return withContent({
      ...record,
      links: listed.has(name) && after.length + serves.length > 0 ? { after, serves } : undefined,
      labels,
    });
  });
  const byId = groupBy(entries, ({ addonId }) => addonId);
  return {
    ...inventory,
    addons: filterEntries(addons, (_, record) => !isEmpty(record)),
    shared: inventory.shared.filter(
      (one) =>
        !(isEmpty(one.heldBy) && isEmpty(one.parts)) && byId.get(one.addonId)?.some((entry) => isSameAddon(entry, one)),
    ),
  };
}

export function unreleasedIn({ objects }: Pick<Inventory, 'objects'>): Entry[] {
  return Object.values(objects).filter(({ flags }) => !flags.includes('released'));
}

/** Those that are stored. An unnamed entry counts for an installed addon that is named after its id. */
export function namesOf(entries: readonly Entry[]): Set<string> {
  const told = entries.filter(({ unnamed, isAddonReused }) => !(unnamed && isAddonReused));
  return new Set(told.map(({ addon, addonId, unnamed }) => (unnamed ? addonId : addon)));
}

export function withContent(record: AddonRecord): AddonRecord {
  return filterEntries({ ...record }, (_, field) => !isEmpty(field));
}

/** Puts each of our labels on the record of the addons that declare it, or else of those that last did. */
export function withDeclaredLabels(inventory: Inventory, declarations: readonly Declaration[]): Inventory {
  const declared = groupBy(
    declarations.filter(({ object }) => kindOf(object) === NAMESPACE),
    ({ object }) => object.metadata.name,
  );
  const before = labelledBy(inventory);
  const asked = Object.entries(inventory.labels).flatMap(([namespace, ours]) =>
    Object.keys(ours).flatMap((key) => {
      const now = declared.get(namespace)?.filter(({ object }) => lookUp(object.metadata.labels, key) !== undefined);
      const addons = now?.length ? unique(now.map(({ addon }) => addon)) : lookUp(lookUp(before, namespace), key);
      return (addons ?? []).map((addon) => ({ addon, label: { namespace, key } }));
    }),
  );
  const byAddon = Object.fromEntries(groupBy(asked, ({ addon }) => addon));
  const addons = mapValues({ ...inventory.addons, ...byAddon }, (_, name) =>
    withContent({ ...lookUp(inventory.addons, name), labels: lookUp(byAddon, name)?.map(({ label }) => label) }),
  );
  return { ...inventory, addons: filterEntries(addons, (_, record) => !isEmpty(record)) };
}
