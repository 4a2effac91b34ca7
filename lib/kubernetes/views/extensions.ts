// The kinds that extend the API server: CRDs, aggregated APIs and admission.

import type { LabelSelector } from '../objects/selector';
import type { CrdVersion } from '../schemas/schema';
import type { NameReference, ObjectView, Status } from './common';

export interface CustomResourceDefinition extends ObjectView {
  readonly spec?: {
    readonly group?: string;
    readonly scope?: string;
    readonly names?: { readonly kind?: string };
    readonly versions?: readonly CrdVersion[];
    readonly preserveUnknownFields?: boolean;
    readonly conversion?: { readonly strategy?: string; readonly webhook?: { readonly clientConfig?: ClientConfig } };
  };
  readonly status?: Status & { readonly storedVersions?: readonly string[] };
}

export interface ApiService extends ObjectView {
  readonly spec?: { readonly group?: string; readonly version?: string; readonly service?: NameReference };
}

/** Mutating or validating. */
export interface WebhookConfiguration extends ObjectView {
  readonly webhooks?: readonly Webhook[];
}

export interface Webhook {
  readonly name: string;
  readonly failurePolicy?: string;
  readonly clientConfig?: ClientConfig;
  readonly rules?: readonly WebhookRule[];
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
}

export interface WebhookRule {
  readonly operations?: readonly string[];
  readonly apiGroups?: readonly string[];
  readonly resources?: readonly string[];
}

export interface ClientConfig {
  readonly service?: NameReference;
  readonly url?: string;
  readonly caBundle?: string;
}

export interface ValidatingAdmissionPolicy extends ObjectView {
  readonly spec?: { readonly paramKind?: { readonly apiVersion?: string; readonly kind?: string } };
}

export interface ValidatingAdmissionPolicyBinding extends ObjectView {
  readonly spec?: { readonly paramRef?: NameReference };
}

/** Whether the API server calls a webhook to convert between the CRD's versions. */
export function hasConversionWebhook(crd: CustomResourceDefinition): boolean {
  return crd.spec?.conversion?.strategy === 'Webhook';
}

export function preservesUnknownFields(crd: CustomResourceDefinition): boolean {
  return crd.spec?.preserveUnknownFields === true;
}
