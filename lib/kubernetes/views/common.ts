// A view is a type that holds the fields of a kind that we read. Any KubeObject can be assigned to any view, unchecked:
// see tolerant.ts. This file has what all kinds share.

import type { Fields, StringMap } from '../objects/object';
import { items } from './tolerant';

export interface ObjectView {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
  readonly status?: Status;
}

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
  readonly uid?: string;
  readonly generation?: number;
  readonly creationTimestamp?: string;
  readonly deletionTimestamp?: string;
  readonly finalizers?: readonly string[];
  readonly ownerReferences?: readonly OwnerReference[];
  readonly managedFields?: readonly ManagedFieldsEntry[];
}

export interface OwnerReference {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly uid?: string;
  readonly controller?: boolean;
}

export interface ManagedFieldsEntry {
  readonly manager?: string;
  readonly operation?: string;
  readonly subresource?: string;
  readonly fieldsV1?: Fields;
}

export interface Status {
  readonly observedGeneration?: number | string;
  readonly phase?: string;
  readonly conditions?: readonly Condition[];
}

/** How a condition, an event or a container's state explains itself. */
export interface ReasonAndMessage {
  readonly reason?: string;
  readonly message?: string;
}

export interface Condition extends ReasonAndMessage {
  readonly type?: string;
  readonly status?: string;
  readonly observedGeneration?: number | string;
}

/** Another object, by its name. */
export interface NameReference {
  readonly name?: string;
  readonly namespace?: string;
}

export function ownerReferencesOf({ metadata }: ObjectView): OwnerReference[] {
  return items(metadata.ownerReferences);
}

export function conditionsOf(object: ObjectView | undefined): Condition[] {
  return items(object?.status?.conditions);
}
