import { compareVersions, schemas, z } from '../../addon';

export const options = z.strictObject({
  namespace: schemas.dnsLabel.default('kube-system').describe('Where to install it.'),
  replicas: z.int().min(1).optional().describe('Pods to run; more than one also get a disruption budget. Default: 1.'),
  resources: schemas.resources.optional().describe('Requests and limits. Default: requests of 100m and 200Mi.'),
  image: z
    .string()
    .min(1)
    .optional()
    .describe("A metrics-server image. Default: the newest release that supports the cluster's version."),
  kubeletInsecureTls: z
    .boolean()
    .optional()
    .describe("Accept kubelet certificates that the cluster's authority did not sign. Default: false."),
  hostNetwork: z
    .boolean()
    .optional()
    .describe("Listen on the node's address, where the API server cannot reach pods. Default: false."),
  port: schemas.port
    .min(1024, 'it runs unprivileged, so its port is 1024 or higher.')
    .optional()
    .describe('The port that the API server calls. Default: 10250, or 4443 with hostNetwork.'),
});

export type MetricsServerOptions = z.output<typeof options>;

export const KUBELET_PORT = 10250;
export const OLDEST_KUBERNETES = '1.25';

/** Newest first, each with the oldest Kubernetes that it supports. */
const RELEASES = [
  { tag: 'v0.9.0', kubernetes: '1.34' },
  { tag: 'v0.8.1', kubernetes: '1.31' },
  { tag: 'v0.7.2', kubernetes: '1.27' },
];
const OLDEST_RELEASE = 'v0.6.4';

/** A cluster of unknown version gets a release that suits 1.27 and all later ones. */
export function imageFor(clusterVersion: string = '1.27'): string {
  const release = RELEASES.find(({ kubernetes }) => compareVersions(clusterVersion, kubernetes) >= 0);
  return `registry.k8s.io/metrics-server/metrics-server:${release?.tag ?? OLDEST_RELEASE}`;
}

/** Firewalls usually let the control plane reach the kubelet's port, but on the node's address the kubelet has it. */
export function portOf({ port, hostNetwork }: MetricsServerOptions): number {
  return port ?? (hostNetwork ? 4443 : KUBELET_PORT);
}
