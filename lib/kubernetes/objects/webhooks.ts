import type { CustomResourceDefinition, Webhook, WebhookConfiguration, WebhookRule } from '../views/extensions';
import { asList, items } from '../views/tolerant';
import type { KubeObject, StringMap } from './object';
import { hasReference } from './reference';
import { selects } from './selector';

/** A request that a webhook may be asked about. */
export interface AdmissionRequest {
  readonly operations: readonly ('CREATE' | 'UPDATE' | 'DELETE')[];
  readonly group: string;
  /** Undefined if it is not known yet. */
  readonly plural?: string;
  /** The object's labels, before and after. */
  readonly labels: readonly StringMap[];
  /** Undefined for a cluster-scoped object, or if they are not known. */
  readonly namespaceLabels?: StringMap;
}

export function webhooksOf(configuration: WebhookConfiguration): Webhook[] {
  return items(configuration.webhooks);
}

/** Whether the request is refused while one of the configuration's webhooks does not answer. `matchConditions` count as met. */
export function failsClosedOn(configuration: KubeObject, request: AdmissionRequest): boolean {
  return webhooksOf(configuration).some((webhook) => webhook.failurePolicy !== 'Ignore' && matches(webhook, request));
}

/** Whether one of the configuration's webhooks is asked about the request. `matchConditions` count as met. */
export function isCalledOn(configuration: KubeObject, request: AdmissionRequest): boolean {
  return webhooksOf(configuration).some((webhook) => matches(webhook, request));
}

function matches({ rules, objectSelector, namespaceSelector }: Webhook, request: AdmissionRequest): boolean {
  const { labels, namespaceLabels } = request;
  return (
    items(rules).some((rule) => covers(rule, request)) &&
    labels.some((one) => selects(objectSelector, one)) &&
    (namespaceLabels === undefined || selects(namespaceSelector, namespaceLabels))
  );
}

function covers(rule: WebhookRule, { operations, group, plural }: AdmissionRequest): boolean {
  const has = (field: keyof WebhookRule, ...wanted: string[]): boolean =>
    ['*', ...wanted].some((name) => asList(rule[field]).includes(name));
  return (
    has('operations', ...operations) &&
    has('apiGroups', group) &&
    (plural === undefined || has('resources', '*/*', plural, `${plural}/*`))
  );
}

/** The same configuration, except that a webhook that does not answer lets the request through. */
export function failingOpen(configuration: KubeObject): KubeObject {
  return {
    ...configuration,
    webhooks: webhooksOf(configuration).map((hook) => ({ ...hook, failurePolicy: 'Ignore' })),
  };
}

/** Charts ship an empty line, or a word, where an operator later puts the real certificates. */
export function isCertificateBundle(caBundle: unknown): boolean {
  if (typeof caBundle !== 'string') return false;
  return hasReference(caBundle) || Buffer.from(caBundle, 'base64').includes('-----BEGIN CERTIFICATE-----');
}

/** The API server does not establish a CRD whose conversion webhook has a placeholder for its CA bundle. */
export function awaitsCaBundle(crd: CustomResourceDefinition): boolean {
  const caBundle = crd.spec?.conversion?.webhook?.clientConfig?.caBundle;
  return caBundle !== undefined && !isCertificateBundle(caBundle);
}
