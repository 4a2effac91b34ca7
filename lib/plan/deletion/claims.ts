import { type ObjectKey, parseKey } from '../../kubernetes/objects/identity';
import { type KubeObject, listAt, textAt } from '../../kubernetes/objects/object';
import { CLAIM } from '../../kubernetes/objects/uses';
import type { DeleteStep } from '../../model/step';
import type { Survey } from '../../model/survey';

/** A StatefulSet's claim is named by one of these, a dash and its pod's ordinal. */
export function claimStemsOf(set: KubeObject): string[] {
  return listAt(set, 'spec', 'volumeClaimTemplates').map(
    (template) => `${textAt(template, 'metadata', 'name') ?? ''}-${set.metadata.name}`,
  );
}

/** The claims that outlive the deleted StatefulSets. One that owns its claims is never deleted. */
export function claimsLeftBy(deletions: readonly DeleteStep[], survey: Survey | undefined): ObjectKey[] {
  const stems = new Set(
    deletions
      .filter(({ key }) => parseKey(key).kind === 'StatefulSet.apps')
      .flatMap(({ live }) => claimStemsOf(live).map((stem) => `${CLAIM}/${live.metadata.namespace ?? ''}/${stem}`)),
  );
  return (survey?.ties ?? [])
    .filter(({ key, isBeingDeleted }) => !isBeingDeleted && stems.has(/^(.+)-\d+$/.exec(key)?.[1] ?? ''))
    .map(({ key }) => key);
}
