import { keyOf, type KindId, kindOf, splitKindId } from '../../kubernetes/objects/identity';
import { isBuiltIn } from '../../kubernetes/objects/kinds';
import { at, fieldsAt, type KubeObject } from '../../kubernetes/objects/object';
import { usedBy } from '../../kubernetes/objects/uses';
import type { Role } from '../../kubernetes/views/cluster';
import { ownerReferencesOf } from '../../kubernetes/views/common';
import { asList, asText, items } from '../../kubernetes/views/tolerant';
import { fieldManagers, PLATFORM_LABEL } from '../../model/marks';
import type { FieldSet, Snapshot } from '../../model/snapshot';
import type { Ties } from '../../model/survey';
import { fieldSetsIn, kindOfManager } from '../owners/managed-fields';

/** What a survey keeps of an object. */
export function tiesOf(object: KubeObject, served: Snapshot['served']): Ties {
  const { labels, deletionTimestamp } = object.metadata;
  const fieldSets = fieldSetsIn(object);
  const isByController = fieldSets.length > 0 && fieldSets.every((one) => kindOfManager(one) === 'controller');
  const owners = ownerReferencesOf(object).map((owner) => ({
    kind: kindOf({ apiVersion: asText(owner.apiVersion) ?? '', kind: asText(owner.kind) ?? '' }),
    name: asText(owner.name) ?? '',
    uid: asText(owner.uid) ?? '',
  }));
  const platform = labels?.[PLATFORM_LABEL];
  return {
    key: keyOf(object),
    uid: asText(object.metadata.uid),
    owners: unlessEmpty(owners),
    uses: unlessEmpty(usedBy(object)),
    addedKeys: platform === undefined ? undefined : unlessEmpty(addedKeys(fieldSets, platform)),
    controls: platform === undefined ? undefined : unlessEmpty(controlledBy(object, served)),
    instance: labels?.['app.kubernetes.io/instance'] ?? labels?.release,
    isMadeByController: isByController || undefined,
    isBeingDeleted: deletionTimestamp !== undefined || undefined,
  };
}

function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}

function addedKeys(fieldSets: readonly FieldSet[], platform: string): { manager: string; keys: string[] }[] {
  const keysIn = ({ fields }: FieldSet): string[] =>
    ['f:data', 'f:binaryData']
      .flatMap((map) => Object.keys(fieldsAt(fields, map)))
      .flatMap((key) => /^f:(.+)/.exec(key)?.[1] ?? []);
  const named = fieldSets.filter(({ manager }) => Object.values(fieldManagers(platform)).includes(manager));
  // Where we never wrote under our own name, whoever set our label has applied our output.
  const marked = fieldSets.filter(({ fields }) => at(fields, 'f:metadata', 'f:labels', `f:${PLATFORM_LABEL}`));
  const ours = new Set((named.length > 0 ? named : marked).flatMap(keysIn));
  return fieldSets
    .map((one) => ({ manager: one.manager, keys: keysIn(one).filter((key) => !ours.has(key)) }))
    .filter(({ keys }) => keys.length > 0);
}

/** The custom kinds whose status a role may write. */
export function controlledBy(role: Role, served: Snapshot['served']): KindId[] {
  const writing = items(role.rules).filter((rule) =>
    asList(rule.verbs).some((verb) => verb === 'update' || verb === 'patch' || verb === '*'),
  );
  if (writing.length === 0) return [];
  const mayWriteStatus = (kind: KindId, plural: string): boolean =>
    writing.some(
      (rule) =>
        asList(rule.apiGroups).includes(splitKindId(kind).group) && asList(rule.resources).includes(`${plural}/status`),
    );
  return Object.entries(served).flatMap(([kind, { plural }]) =>
    !isBuiltIn(kind) && mayWriteStatus(kind, plural) ? kind : [],
  );
}
