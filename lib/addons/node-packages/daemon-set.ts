import { createHash } from 'node:crypto';
import type { KubeObject } from '../../addon';
import { CONTROL_PLANE_LABELS } from './nodes';
import type { NodePackagesOptions } from './options';
import { setupScript } from './script';

/** Records whether the control plane counted as workers, so that this stays as it is when workers join or leave. */
export const NO_WORKERS_ANNOTATION = 'brownfield/no-workers';

export interface Placement {
  readonly hadNoWorkers: boolean;
  /** Nodes to keep off, by name: no label tells a node's OS. */
  readonly excluded: readonly string[];
}

const RUN_ON_HOST = 'exec nsenter -t 1 -m -u -i -n -- /bin/sh -c "$(cat /script/setup.sh)" setup.sh apply';

/** Only the init container is privileged. The pod is Ready once that has verified the node, and it runs again after a reboot. */
export function daemonSetObjects(options: NodePackagesOptions, placement: Placement): KubeObject[] {
  const { name, namespace, image } = options;
  const script = setupScript(options);
  // The selector is immutable, so these never change.
  const labels = { 'app.kubernetes.io/name': 'node-packages', 'app.kubernetes.io/instance': name };
  const metadata = { name, namespace, labels };
  const pod = {
    hostPID: true,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    nodeSelector: { ...options.nodeSelector, 'kubernetes.io/os': 'linux' },
    ...affinityFor(options, placement),
    ...(options.tolerateTaints ? { tolerations: [{ operator: 'Exists' }] } : {}),
    initContainers: [
      {
        name: 'setup',
        image,
        command: ['sh', '-c', RUN_ON_HOST],
        // No memory limit: a package manager that is killed halfway leaves the host broken.
        resources: { requests: { cpu: '10m', memory: '32Mi' } },
        securityContext: { privileged: true, runAsUser: 0 },
        terminationMessagePolicy: 'FallbackToLogsOnError',
        volumeMounts: [{ name: 'script', mountPath: '/script', readOnly: true }],
      },
    ],
    containers: [
      {
        name: 'done',
        image,
        command: ['sleep', 'infinity'],
        resources: { requests: { cpu: '1m', memory: '8Mi' }, limits: { memory: '32Mi' } },
        securityContext: {
          runAsNonRoot: true,
          runAsUser: 65534,
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
      },
    ],
    volumes: [{ name: 'script', configMap: { name } }],
  };
  const rollsWithScript = { 'brownfield/script-sha256': createHash('sha256').update(script).digest('hex') };
  const decided = { [NO_WORKERS_ANNOTATION]: String(placement.hadNoWorkers) };
  return [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'setup.sh': script } },
    {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: options.nodes === 'workers' ? { ...metadata, annotations: decided } : metadata,
      spec: {
        selector: { matchLabels: labels },
        updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: '25%' } },
        template: { metadata: { labels, annotations: rollsWithScript }, spec: pod },
      },
    },
  ];
}

function affinityFor({ nodes }: NodePackagesOptions, { hadNoWorkers, excluded }: Placement): object {
  const workers = CONTROL_PLANE_LABELS.map((key) => ({ key, operator: 'DoesNotExist' }));
  // A field requirement takes exactly one value.
  const others = excluded.map((node) => ({ key: 'metadata.name', operator: 'NotIn', values: [node] }));
  const term = {
    ...(nodes === 'workers' && !hadNoWorkers ? { matchExpressions: workers } : {}),
    ...(others.length > 0 ? { matchFields: others } : {}),
  };
  if (Object.keys(term).length === 0) return {};
  return {
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } } },
  };
}
