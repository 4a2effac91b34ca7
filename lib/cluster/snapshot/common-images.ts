// Images that say nothing of which software a workload is. Each pattern is for the last part of a repository, with
// a mirror's decorations removed. Sources: Docker's official base and language images, the Kubernetes CSI sidecars,
// and the helpers that widely used charts put beside their main container.

function named(...names: string[]): RegExp {
  return new RegExp(`(^|-)(${names.join('|')})$`);
}

const HELPERS = [
  ...['busybox', 'alpine', 'pause', 'bash', 'curl', 'kubectl', 'os-shell', 'bitnami-shell', 'git-sync'],
  ...['kube-rbac-proxy', 'configmap-reload', 'config-reloader', 'sidecar', 'proxyv2', 'cloud-?sql-proxy', 'gce-proxy'],
  ...['csi-(provisioner|attacher|resizer|snapshotter)', 'external-(provisioner|attacher|resizer|snapshotter)'],
  ...['node-driver(-registrar)?', 'liveness-?probe', 'health-monitor-controller', 'addon-resizer'],
];

/** They run whatever they are given, or help whatever they stand beside. */
export const COMMON_IMAGE = new RegExp(
  `${named(...HELPERS).source}|^(${[
    ...['debian', 'ubuntu', 'centos', 'fedora', 'rockylinux', 'amazonlinux', 'minideb', 'ubi\\d*(-minimal|-micro)?'],
    ...['python', 'ruby', 'php', 'perl', 'golang', 'openjdk', 'eclipse-temurin', 'amazoncorretto', 'tomcat', 'static'],
    ...['nginx(-unprivileged)?', 'httpd', 'caddy', 'envoy'],
  ].join('|')})$`,
);

/** The same, but only as Docker's official image: others publish their own software under this name. */
export const COMMON_OFFICIAL_IMAGE = /^(.*\/)?library\/node$|^node$/;

/** Beside another container these are sidecars. Alone in a pod, some are software in their own right. */
export const SIDECAR_IMAGE = named(
  ...HELPERS,
  ...['exporter', 'proxy', 'envoy', 'fluent-bit', 'fluentd', 'filebeat', 'promtail', 'vector', 'reloader', 'daprd'],
  ...['collector(-contrib)?', 'jaeger-agent'],
);
