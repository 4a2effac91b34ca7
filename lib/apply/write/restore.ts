// The requests that put an object back whole. The server gives whatever a write changes to that write's manager, so the
// managedFields follow in a request of their own.

import type { ApiError, ApiRequest } from '../../cluster/client/api';
import { kindOf } from '../../kubernetes/objects/identity';
import {
  at,
  type FieldPath,
  type Fields,
  fieldsAt,
  type KubeObject,
  listAt,
  omit,
  pick,
  sameJson,
  withValueAt,
} from '../../kubernetes/objects/object';
import { unionOf } from '../../kubernetes/schemas/field-set';
import { groupBy } from '../../support/collections';

const JSON_PATCH = 'application/json-patch+json';
const NOT_CONTENT = ['apiVersion', 'kind', 'metadata', 'status'];

/** A creation fails if the object exists, and a patch unless it is still this version of `live`. */
export function restoreRequest(object: KubeObject, live: KubeObject | undefined, fieldManager: string): ApiRequest {
  const query = { fieldManager, fieldValidation: 'Strict' };
  if (!live) return { method: 'POST', query, body: withValueAt(object, ['metadata', 'managedFields'], undefined) };
  const { labels = {}, annotations = {}, ownerReferences = [] } = object.metadata;
  const pointer = (field: string): string => `/${field.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  const body = [
    ...Object.keys(omit(live, [...NOT_CONTENT, ...Object.keys(object)])).map((field) => ({
      op: 'remove',
      path: pointer(field),
    })),
    ...Object.entries(omit(object, NOT_CONTENT)).map(([field, value]) => ({ op: 'add', path: pointer(field), value })),
    ...setting({ labels, annotations, ownerReferences }, live),
  ];
  return { method: 'PATCH', contentType: JSON_PATCH, query, body };
}

/**
 * Gives an object its former field managers. Those of its status stay, and so do those that have written since.
 * @param written The server's answer to the first request.
 */
export function managersRequest(
  object: KubeObject,
  written: KubeObject,
  now: KubeObject,
  fieldManager: string,
): ApiRequest {
  const entriesOf = ({ metadata }: KubeObject): Fields[] =>
    listAt(metadata.managedFields).map((entry) => fieldsAt(entry));
  const isNewer = (entry: Fields): boolean =>
    entry.manager !== fieldManager && !entriesOf(written).some((earlier) => sameJson(earlier, entry));
  const staying = entriesOf(now).filter((entry) => entry.subresource === 'status' || isNewer(entry));
  const byManager = groupBy([...entriesOf(object), ...staying], (entry) =>
    JSON.stringify([entry.manager, entry.operation, entry.apiVersion, entry.subresource]),
  );
  const entries = [...byManager.values()].map((same) => ({
    ...same.at(-1),
    fieldsV1: unionOf(same.map((entry) => fieldsAt(entry, 'fieldsV1'))),
  }));
  // To the server, an empty list means "leave them", and one empty entry "clear them".
  const body = setting({ managedFields: entries.length > 0 ? entries : [{}] }, now);
  return { method: 'PATCH', contentType: JSON_PATCH, query: { fieldManager }, body };
}

function setting(metadata: Fields, on: KubeObject): Fields[] {
  const all = { ...metadata, ...pick(on.metadata, ['resourceVersion']) };
  return Object.entries(all).map(([field, value]) => ({ op: 'add', path: `/metadata/${field}`, value }));
}

/** A Service without the address or port that the server would not give it, so that it chooses one. */
export function withoutRefusedAddresses(
  object: KubeObject,
  { causes, message }: ApiError,
): { object: KubeObject; note: string } | undefined {
  if (kindOf(object) !== 'Service') return undefined;
  const refused = causes.flatMap(({ field = '', message: why }): FieldPath[] => {
    const port = /^spec\.ports\[(\d+)\]\.nodePort$/.exec(field)?.[1];
    if (port !== undefined) return [['spec', 'ports', Number(port), 'nodePort']];
    return field.startsWith('spec.clusterIP') && why.includes('failed to allocate') ? [['spec', 'clusterIP']] : [];
  });
  if (message.includes('failed to allocate requested HealthCheck NodePort'))
    refused.push(['spec', 'healthCheckNodePort']);
  const path = refused.find((one) => at(object, ...one) !== undefined);
  if (!path) return undefined;
  const rest = path[1] === 'clusterIP' ? withValueAt(object, ['spec', 'clusterIPs'], undefined) : object;
  const note = `It gets another ${String(path.at(-1))}, because ${String(at(object, ...path))} is no longer available.`;
  return { object: withValueAt(rest, path, undefined), note };
}
