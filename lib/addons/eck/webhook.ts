import type { KubeObject } from '../../addon';
import { type EckOptions, managedBy } from './options';
import { KINDS, OPERATOR, OPERATOR_LABELS as labels } from './release';

export const WEBHOOK_PORT = 9443;
export const WEBHOOK_SECRET = `${OPERATOR}-webhook-cert`;
const SERVICE = `${OPERATOR}-webhook`;

export function webhookName({ namespace }: EckOptions): string {
  return `${OPERATOR}.${namespace}.k8s.elastic.co`;
}

/** The operator fills in the Secret and each caBundle, and does not start unless both objects exist. */
export function webhookObjects(options: EckOptions): KubeObject[] {
  const { namespace } = options;
  const values = managedBy(options);
  const namespaceSelector =
    values.length > 0
      ? { matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }] }
      : undefined;
  const webhooks = KINDS.flatMap(({ group, plural, versions, webhookPath }) =>
    versions.map((version) => ({
      name: `${version}.${group}`,
      clientConfig: { service: { name: SERVICE, namespace, path: webhookPath(version) } },
      rules: [{ apiGroups: [group], apiVersions: [version], resources: [plural], operations: ['CREATE', 'UPDATE'] }],
      namespaceSelector,
      // The operator validates again when it reconciles, so its absence need not stop anyone's deploy.
      failurePolicy: 'Ignore',
      matchPolicy: 'Exact',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    })),
  );
  return [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: WEBHOOK_SECRET, namespace, labels } },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: SERVICE, namespace, labels },
      spec: { selector: labels, ports: [{ name: 'https', port: 443, targetPort: WEBHOOK_PORT }] },
    },
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: webhookName(options), labels },
      webhooks,
    },
  ];
}
