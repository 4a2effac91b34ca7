import type { ApiClient } from '../cluster/client/api';
import { listKind } from '../cluster/client/lister';
import type { Lister } from '../cluster/snapshot/source';
import { at } from '../kubernetes/objects/object';
import type { Basis, Prerequisite } from '../model/operation';
import type { Plan } from '../model/plan';
import { isDeleteStep } from '../model/step';
import type { Table } from '../support/collections';
import { planDeleteHooks } from './hooks/plan-delete-hooks';
import { runningDeleteHooks } from './hooks/run-delete-hooks';
import { discardingHiddenRecords } from './records/hide';
import { releaseRecordedIn } from './records/own-objects';

/** What each addon's options say of its delete hooks. A disabled addon has options too. */
export function deleteHookChoices(addons: readonly (readonly [name: string, options: unknown])[]): Table<boolean> {
  return Object.fromEntries(
    addons.flatMap(([name, options]) => {
      const choice = at(options, 'deleteHooks');
      return typeof choice === 'boolean' ? [[name, choice]] : [];
    }),
  );
}

/** The plan, saying what else uninstalling its releases does. */
export function withUninstallWarnings(basis: Basis): Plan {
  const { plan } = basis;
  return { ...plan, problems: [...plan.problems, ...planDeleteHooks(basis).problems] };
}

/** What must happen before a plan's deletions, where they uninstall a release. It reads nothing for any other plan. */
export async function beforeUninstalling(basis: Basis, api: ApiClient): Promise<Prerequisite[]> {
  const list: Lister = (query) => listKind(api, basis.observed.snapshot.served, query);
  const { steps, platform } = basis.plan;
  const hooks = planDeleteHooks(basis).due.map((due) => runningDeleteHooks(due, steps, list));
  const histories = steps.filter(isDeleteStep).map(async ({ key }): Promise<Prerequisite[]> => {
    const release = releaseRecordedIn(key);
    const operations = release ? await discardingHiddenRecords(release, platform.name, list) : [];
    return operations.length > 0 ? [{ keys: [key], operations }] : [];
  });
  return (await Promise.all([...hooks, ...histories])).flat();
}
