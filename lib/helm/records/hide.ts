import type { Run } from '../../apply/run';
import { RUN_AGAIN } from '../../apply/write/writer';
import { type ApiClient, ApiError, resourcePath } from '../../cluster/client/api';
import { listKind } from '../../cluster/client/lister';
import { unlessUnknown } from '../../cluster/snapshot/cluster';
import { describeObject } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { Plan } from '../../model/plan';
import type { HelmRelease, Snapshot } from '../../model/snapshot';
import { redactQuoted } from '../../secrets/text/mask';
import { BrownfieldError } from '../../support/errors';
import { findRecords, type HelmRecord, HIDDEN_OWNER, recordName, TAKEN_OVER_BY } from './read';

/** Hides the releases from Helm, so that no later `helm uninstall` or `helm upgrade` touches their objects. */
export async function hideReleases({ inheritances, platform }: Plan, { api, progress }: Run): Promise<void> {
  for (const inheritance of inheritances) {
    const { name, namespace, records } = inheritance;
    const labels = { owner: HIDDEN_OWNER, [TAKEN_OVER_BY]: platform.name };
    const subject = `the Helm release ${namespace}/${name}`;
    await explaining(`take over ${subject}`, async () => {
      if (records[0] && !inheritance.hasFirstRecord) {
        const metadata = { name: recordName(name, 1), labels: { ...labels, name, version: '1', status: 'superseded' } };
        const body = { apiVersion: 'v1', kind: records[0].kind, metadata };
        await api.request(collectionOf(records[0]), { method: 'POST', body });
      }
      // The newest goes last: until then, a run that is cut short leaves Helm a whole release.
      for (const record of records) {
        const body = { metadata: { labels, resourceVersion: record.metadata.resourceVersion } };
        await api.request(pathOf(record), { method: 'PATCH', contentType: 'application/merge-patch+json', body });
      }
    });
    if (!records[0]) continue;
    const stored = { name, namespace: records[0].metadata.namespace ?? namespace };
    if ((await recordsIn(stored, api)).some(({ takenOverBy }) => takenOverBy === undefined))
      throw new BrownfieldError(`Helm has changed ${subject} since the plan was made.`, RUN_AGAIN);
    progress(`take over ${subject}`);
  }
}

/** The history of a release that was taken over goes when that is uninstalled, so that Helm can use its name again. */
export async function discardHiddenRecords(release: HelmRelease, platform: string, api: ApiClient): Promise<void> {
  // Whoever took a release over could read its records.
  const records = await unlessUnknown(
    () => recordsIn(release, api, ({ takenOverBy }) => takenOverBy === platform),
    () => [],
  );
  for (const { object } of records.filter(({ takenOverBy }) => takenOverBy === platform)) {
    const { uid, resourceVersion } = object.metadata;
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid, resourceVersion } };
    await explaining(`delete ${describeObject(object)}`, () => api.request(pathOf(object), { method: 'DELETE', body }));
  }
}

export const STORES: Snapshot['served'] = {
  Secret: { plural: 'secrets', namespaced: true, versions: ['v1'] },
  ConfigMap: { plural: 'configmaps', namespaced: true, versions: ['v1'] },
};

export function recordsIn(
  release: HelmRelease,
  api: ApiClient,
  mayBeIt?: (newest: HelmRecord) => boolean,
): Promise<HelmRecord[]> {
  return findRecords(release, (query) => listKind(api, STORES, query), mayBeIt);
}

export function collectionOf({ kind, metadata }: KubeObject): string {
  return resourcePath('v1', STORES[kind]?.plural ?? '', metadata.namespace);
}

export function pathOf(record: KubeObject): string {
  return `${collectionOf(record)}/${encodeURIComponent(record.metadata.name)}`;
}

export async function explaining(what: string, request: () => Promise<unknown>): Promise<void> {
  try {
    await request();
  } catch (cause) {
    if (!(cause instanceof ApiError)) throw cause;
    throw new BrownfieldError(`Cannot ${what}: ${redactQuoted(cause.message)}`, RUN_AGAIN);
  }
}
