import { joinApiVersion, type KindId, splitKindId } from '../../kubernetes/objects/identity';
import { at, fieldsAt, type KubeObject, type StringMap, textAt, withValueAt } from '../../kubernetes/objects/object';
import { REVISION_LABEL } from '../../model/marks';
import { FORBIDDEN, type Snapshot } from '../../model/snapshot';
import { unique } from '../../support/collections';
import { LAST_APPLIED } from '../owners/managed-fields';
import type { Listing, ListQuery } from '../snapshot/source';
import { type ApiClient, ApiError, hasStatus, resourcePath } from './api';

const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
export const METADATA_OF_ONE = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';

/**
 * For searching ConfigMaps by label. The answer may lag a little. Otherwise a server with an older etcd loads every
 * ConfigMap at once to apply the selector, and can run out of memory.
 */
export const FROM_WATCH_CACHE: StringMap = { resourceVersion: '0' };

/** The query for a kind's objects, or for those with a label. Stored revisions do not count as Secrets. */
export function selecting(kind: KindId, label?: string): StringMap {
  const labelSelector = [label ?? [], kind === 'Secret' ? `!${REVISION_LABEL}` : []].flat().join(',');
  return labelSelector ? { labelSelector } : {};
}

/** Lists without the objects' content, and without the copy of it that a client-side apply leaves in an annotation. */
export function listMetadata(api: ApiClient, path: string, query?: StringMap): Promise<unknown[]> {
  return api.list(path, { accept: METADATA_ONLY, query }, (item) => {
    const copy = ['metadata', 'annotations', LAST_APPLIED];
    return at(item, ...copy) === undefined ? item : withValueAt(item, copy, undefined);
  });
}

/** Slower than the watch cache, but never behind, and the server holds only a page at a time. */
async function namespacesWithConfigMaps(api: ApiClient, label: string): Promise<string[]> {
  const [key = ''] = label.split('=');
  const homes = await api.list(resourcePath('v1', 'configmaps'), { accept: METADATA_ONLY }, (item) =>
    at(item, 'metadata', 'labels', key) === undefined ? undefined : textAt(item, 'metadata', 'namespace'),
  );
  return unique(homes.filter((home) => typeof home === 'string'));
}

/** Lists a kind. One that the cluster does not serve has no objects. */
export async function listKind(
  api: ApiClient,
  served: Snapshot['served'],
  { kind: id, namespace, name, version: wanted, label, isMetadataOnly }: ListQuery,
): Promise<Listing> {
  const { plural, versions = [] } = served[id] ?? {};
  const version = wanted ?? versions[0];
  if (plural === undefined || version === undefined) return { resources: [] };
  const { kind, group } = splitKindId(id);
  const apiVersion = joinApiVersion(group, version);
  try {
    if (name !== undefined)
      return { resources: [(await api.request(resourcePath(apiVersion, plural, namespace, name))) as KubeObject] };
    const query = selecting(id, label);
    const listIn = (where?: string): Promise<unknown[]> => {
      const path = resourcePath(apiVersion, plural, where);
      return isMetadataOnly ? listMetadata(api, path, query) : api.list(path, { query });
    };
    const isSearch = id === 'ConfigMap' && namespace === undefined && label !== undefined;
    const namespaces = isSearch ? await namespacesWithConfigMaps(api, label) : [namespace];
    const items = (await Promise.all(namespaces.map(listIn))).flat();
    return { resources: items.map((item) => ({ ...fieldsAt(item), apiVersion, kind }) as KubeObject) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    // A kind that cannot be listed at all, such as a review, is not stored.
    if (hasStatus(error, 404) || (hasStatus(error, 405) && isMetadataOnly)) return { resources: [] };
    // The server's own words may quote an object that it failed to convert.
    return { unread: hasStatus(error, 403) ? FORBIDDEN : `the server refused, with HTTP ${error.status}` };
  }
}
