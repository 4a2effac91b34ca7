import type { ApiClient } from '../../cluster/client/api';
import { describeObject } from '../../kubernetes/objects/identity';
import { at, fieldsAt, type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import { collectionOf, explaining, pathOf } from '../records/hide';
import {
  decodeRecord,
  EJECTED,
  EJECTED_FROM,
  encodeRecord,
  type HelmRecord,
  recordName,
  TAKEN_OVER_BY,
} from '../records/read';
import type { Ejection } from './plan';

/** From this write on, the release is Helm's. */
export async function storeRecord(ejection: Ejection, api: ApiClient): Promise<void> {
  const { platform, release, history, revision, record } = ejection;
  const kind =
    history.at(-1)?.object.kind ?? (/^configmaps?$/.test(process.env.HELM_DRIVER ?? '') ? 'ConfigMap' : 'Secret');
  const info = { ...fieldsAt(record, 'info'), status: 'deployed', description: EJECTED };
  const body: KubeObject = {
    apiVersion: 'v1',
    kind,
    metadata: {
      name: recordName(release.name, revision),
      namespace: ejection.storageNamespace,
      labels: {
        owner: 'helm',
        name: release.name,
        status: 'deployed',
        version: String(revision),
        [EJECTED_FROM]: platform.name,
      },
    },
    ...(kind === 'Secret' ? { type: 'helm.sh/release.v1' } : {}),
    data: { release: encodeRecord({ ...record, version: revision, info }, kind) },
  };
  await explaining(`create ${describeObject(body)}`, () => api.request(collectionOf(body), { method: 'POST', body }));
}

/** Lets Helm see a record that was hidden from it, as an earlier revision. */
export function restoreRecord({ object }: HelmRecord, api: ApiClient): Promise<void> {
  return explaining(`give ${describeObject(object)} back to Helm`, async () => {
    const whole = (await api.request(pathOf(object))) as KubeObject;
    const { uid, resourceVersion, labels } = whole.metadata;
    // The stand-in for a pruned first revision is empty, and Helm could not read it.
    if (at(whole, 'data', 'release') === undefined) {
      const body = { apiVersion: 'v1', kind: 'DeleteOptions', preconditions: { uid, resourceVersion } };
      return api.request(pathOf(object), { method: 'DELETE', body });
    }
    const status = labels?.status === 'deployed' ? 'superseded' : labels?.status;
    const body = {
      metadata: { resourceVersion, labels: { owner: 'helm', status, [TAKEN_OVER_BY]: null } },
      data: { release: encodeRecord(withValueAt(decodeRecord(whole), ['info', 'status'], status), whole.kind) },
    };
    return api.request(pathOf(object), { method: 'PATCH', contentType: 'application/merge-patch+json', body });
  });
}
