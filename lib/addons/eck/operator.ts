import type { KubeObject } from '../../addon';
import { type EckOptions, managedBy } from './options';
import { ECK_VERSION, OPERATOR, OPERATOR_LABELS as labels } from './release';
import { WEBHOOK_PORT, WEBHOOK_SECRET, webhookName } from './webhook';

const CERTIFICATES = '/etc/webhook';
const RESOURCES = { requests: { cpu: '100m', memory: '150Mi' }, limits: { memory: '1Gi' } };

export function operatorWorkload(options: EckOptions): KubeObject {
  const { namespace, webhook } = options;
  const container = {
    name: 'manager',
    image: options.image ?? `docker.elastic.co/eck/eck-operator:${ECK_VERSION}`,
    args: ['manager', ...flagsFor(options)],
    // It tells IPv4 from IPv6 by its own address.
    env: [{ name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } }],
    resources: options.resources ?? RESOURCES,
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    ...(webhook && {
      ports: [{ name: 'webhook', containerPort: WEBHOOK_PORT }],
      volumeMounts: [{ name: 'webhook', mountPath: CERTIFICATES, readOnly: true }],
    }),
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: OPERATOR, namespace, labels },
    spec: {
      replicas: 1,
      serviceName: OPERATOR,
      selector: { matchLabels: labels },
      template: {
        // The operator finds its pods by control-plane, to hurry a new certificate into them.
        metadata: { labels: { ...labels, 'control-plane': OPERATOR } },
        spec: {
          serviceAccountName: OPERATOR,
          nodeSelector: { 'kubernetes.io/os': 'linux' },
          securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
          containers: [container],
          ...(webhook && { volumes: [{ name: 'webhook', secret: { secretName: WEBHOOK_SECRET } }] }),
        },
      },
    },
  };
}

/** Flags and not a ConfigMap: a change then rolls the pod, and another platform's plan can see what it serves. */
function flagsFor(options: EckOptions): string[] {
  const managed = managedBy(options);
  return [
    `--operator-namespace=${options.namespace}`,
    '--exposed-node-labels=topology.kubernetes.io/.*',
    ...(managed.length > 0 ? [`--namespaces=${managed.join(',')}`] : []),
    ...(options.softMultiTenancy ? ['--enforce-rbac-on-refs'] : []),
    ...(options.webhook
      ? [
          '--enable-webhook',
          `--webhook-name=${webhookName(options)}`,
          `--webhook-secret=${WEBHOOK_SECRET}`,
          `--webhook-cert-dir=${CERTIFICATES}`,
          `--webhook-port=${WEBHOOK_PORT}`,
        ]
      : []),
  ];
}
