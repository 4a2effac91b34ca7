import { joinApiVersion } from '../../kubernetes/objects/identity';
import { fieldsAt, type KubeObject, textAt } from '../../kubernetes/objects/object';
import { FORBIDDEN } from '../../model/snapshot';
import type { Listing } from '../snapshot/source';
import { type ApiClient, ApiError, hasStatus, resourcePath } from './api';

/** Every resource of a CRD's kind, with its real values. They must stay in memory. */
export async function listResources(api: ApiClient, crd: KubeObject, version: string): Promise<Listing> {
  const apiVersion = joinApiVersion(textAt(crd, 'spec', 'group') ?? '', version);
  const { kind, plural } = fieldsAt(crd, 'spec', 'names');
  try {
    const items = await api.list(resourcePath(apiVersion, String(plural)));
    return { resources: items.map((item) => ({ ...fieldsAt(item), apiVersion, kind }) as KubeObject) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (hasStatus(error, 403)) return { unread: FORBIDDEN };
    // The server's own words may quote the resource that it failed to convert.
    const cause = error.message.includes('conversion webhook') ? 'its conversion webhook failed' : 'the server refused';
    return { unread: `${cause} in ${version}, with HTTP ${error.status}` };
  }
}
