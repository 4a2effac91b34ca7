// A chart's ordinary Jobs. Under Helm some are gone by the next upgrade, which can then create them with other content.

import type { AddOptions } from '../../constructs/contract';
import { formatKey, kindOf } from '../../kubernetes/objects/identity';
import { at, listAt, sameJson } from '../../kubernetes/objects/object';
import type { HelmContext } from './context';
import { type Item, liveOf, namespaceOf } from './items';
import type { Release } from './revision';

/** How to treat an ordinary object of a release. Undefined for a Job that has run and gone, and must not run again. */
export function ordinaryHandlingIn(context: HelmContext, release: Release): (item: Item) => AddOptions | undefined {
  const isCleanedUp = release.items.some(({ object }) => listAt(object, 'rules').some(onlyDeletesJobs));
  return (item) => {
    const { object } = item;
    const kind = kindOf(object);
    if (kind !== 'Job.batch') return {};
    if (release.isApplied && !liveOf(context, object)) {
      const key = formatKey({ kind, namespace: namespaceOf(context, object), name: object.metadata.name });
      // One that the user has deleted runs again.
      if (isCleanedUp || !context.releases.hasWritten(key)) return undefined;
    }
    const expires = at(object, 'spec', 'ttlSecondsAfterFinished') !== undefined;
    if (!context.isApplied || !(expires || isCleanedUp)) return {};
    return { hook: { isRun: false, isReplaceable: true, mayBeDeleted: isCleanedUp } };
  };
}

/** The mark of a chart that has a hook delete its Jobs once they have run, as Consul's does. */
function onlyDeletesJobs(rule: unknown): boolean {
  const verbs = listAt(rule, 'verbs');
  return sameJson(at(rule, 'resources'), ['jobs']) && verbs.includes('delete') && !verbs.includes('create');
}
