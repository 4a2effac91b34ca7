import type { KubeObject } from '../../addon';
import { imageFor, type MetricsServerOptions, portOf } from './options';

export const NAME = 'metrics-server';
export const API_SERVICE_NAME = 'v1beta1.metrics.k8s.io';

/** Deployments' selectors are immutable, so this never changes. */
export const LABELS = { 'app.kubernetes.io/name': NAME, 'app.kubernetes.io/instance': 'brownfield' };
const SELECTOR = { matchLabels: LABELS };
const UNPRIVILEGED_USER = 65534;

export function serverObjects(options: MetricsServerOptions, clusterVersion: string | undefined): KubeObject[] {
  const { namespace, replicas = 1, hostNetwork } = options;
  const metadata = { name: NAME, namespace, labels: LABELS };
  const budget = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata,
    spec: { maxUnavailable: 1, selector: SELECTOR },
  };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        replicas,
        selector: SELECTOR,
        // With a port of the node, a new pod may have nowhere to start until an old one has gone.
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: hostNetwork ? 1 : 0 } },
        template: { metadata: { labels: LABELS }, spec: podSpec(options, clusterVersion) },
      },
    },
    ...(replicas > 1 ? [budget] : []),
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: LABELS, ports: [{ name: 'https', port: 443, targetPort: 'https', protocol: 'TCP' }] },
    },
    {
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: API_SERVICE_NAME, labels: LABELS },
      spec: {
        group: 'metrics.k8s.io',
        version: 'v1beta1',
        groupPriorityMinimum: 100,
        versionPriority: 100,
        service: { name: NAME, namespace, port: 443 },
        // The server signs its own certificate each time it starts.
        insecureSkipTLSVerify: true,
      },
    },
  ];
}

function podSpec(options: MetricsServerOptions, clusterVersion: string | undefined): object {
  const port = portOf(options);
  const probe = (path: string): object => ({ httpGet: { path, port: 'https', scheme: 'HTTPS' }, periodSeconds: 10 });
  return {
    serviceAccountName: NAME,
    priorityClassName: 'system-cluster-critical',
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    hostNetwork: options.hostNetwork ? true : undefined,
    securityContext: { runAsNonRoot: true, runAsUser: UNPRIVILEGED_USER, seccompProfile: { type: 'RuntimeDefault' } },
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: 'kubernetes.io/hostname',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: SELECTOR,
      },
    ],
    volumes: [{ name: 'certificates', emptyDir: {} }],
    containers: [
      {
        name: NAME,
        image: options.image ?? imageFor(clusterVersion),
        args: [
          `--secure-port=${port}`,
          '--cert-dir=/tmp',
          '--metric-resolution=15s',
          '--kubelet-use-node-status-port',
          // Nodes' host names often do not resolve from inside the cluster.
          '--kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname',
          ...(options.kubeletInsecureTls ? ['--kubelet-insecure-tls'] : []),
        ],
        ports: [{ name: 'https', containerPort: port, protocol: 'TCP' }],
        // It is ready only after it has scraped the kubelets.
        readinessProbe: { ...probe('/readyz'), initialDelaySeconds: 20 },
        livenessProbe: probe('/livez'),
        resources: options.resources ?? { requests: { cpu: '100m', memory: '200Mi' } },
        volumeMounts: [{ name: 'certificates', mountPath: '/tmp' }],
        securityContext: {
          allowPrivilegeEscalation: false,
          capabilities: { drop: ['ALL'] },
          readOnlyRootFilesystem: true,
        },
      },
    ],
  };
}
