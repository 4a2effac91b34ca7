import type { Lister } from '../../cluster/snapshot/source';
import { describeObject, kindOf } from '../../kubernetes/objects/identity';
import { at, fieldsAt, type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import { type Create, type Delete, type Patch, targetFor } from '../../model/operation';
import { preconditionOn } from '../../plan/write';
import {
  decodeRecord,
  EJECTED,
  EJECTED_FROM,
  encodeRecord,
  type HelmRecord,
  recordName,
  resourcesIn,
  TAKEN_OVER_BY,
} from '../records/read';
import { HELM_MANAGER } from './objects';
import type { Ejection } from './plan';

/** From this write on, the release is Helm's. */
export function storingRecord(ejection: Ejection): Create {
  const { platform, release, history, revision, record } = ejection;
  const kind =
    history.at(-1)?.object.kind ?? (/^configmaps?$/.test(process.env.HELM_DRIVER ?? '') ? 'ConfigMap' : 'Secret');
  const info = { ...fieldsAt(record, 'info'), status: 'deployed', description: EJECTED };
  const object: KubeObject = {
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
  return { kind: 'create', object, manager: HELM_MANAGER };
}

/** Lets Helm see a record that was hidden from it, as an earlier revision. */
export async function restoringRecord({ object }: HelmRecord, list: Lister): Promise<(Patch | Delete)[]> {
  const { name, namespace } = object.metadata;
  const listing = await list({ kind: kindOf(object), namespace, name });
  return resourcesIn(listing, describeObject(object)).map((whole) => {
    const [target, precondition] = [targetFor(object, object), preconditionOn(whole, true)];
    // The stand-in for a pruned first revision is empty, and Helm could not read it.
    if (at(whole, 'data', 'release') === undefined) return { kind: 'delete', target, precondition };
    const { labels } = whole.metadata;
    const status = labels?.status === 'deployed' ? 'superseded' : labels?.status;
    // Helm skips a damaged one.
    const body = decodeRecord(whole);
    const patch = {
      metadata: { labels: { owner: 'helm', status, [TAKEN_OVER_BY]: null } },
      ...(body && { data: { release: encodeRecord(withValueAt(body, ['info', 'status'], status), whole.kind) } }),
    };
    return { kind: 'patch', target, patch, precondition, manager: HELM_MANAGER };
  });
}
