// Small Kubernetes objects for tests.

export function namespace(name: string, labels?: object, metadata: object = {}): any {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels, ...metadata } };
}

export function configMap(name: string, data: object = { key: 'value' }, metadata: object = {}): any {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default', ...metadata }, data };
}

export function deployment(name: string, container: object = {}, metadata: object = {}, app = name): any {
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'default', ...metadata },
    spec: {
      selector: { matchLabels: { app } },
      template: {
        metadata: { labels: { app } },
        spec: { containers: [{ name: 'main', image: 'example.com/app:1', ...container }] },
      },
    },
  };
}

/** A CRD of kind Widget. Each version maps to the schema of its spec; the last one is stored. */
export function widgetCrd(
  versions: Record<string, object> = { v1: objectOf({ size: { type: 'integer' } }) },
  metadata: object = {},
): any {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com', ...metadata },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: Object.entries(versions).map(([name, spec], index, all) => ({
        name,
        served: true,
        storage: index === all.length - 1,
        schema: { openAPIV3Schema: objectOf({ spec }) },
      })),
    },
  };
}

export function widget(name: string, spec: object = { size: 1 }, version = 'v1'): any {
  return { apiVersion: `example.com/${version}`, kind: 'Widget', metadata: { name, namespace: 'default' }, spec };
}

export function objectOf(properties: object, rest: object = {}) {
  return { type: 'object', properties, ...rest };
}

export function helmMarks(release = 'theirs', releaseNamespace = 'default') {
  return { annotations: { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': releaseNamespace } };
}

export function helmRelease(name = 'theirs', releaseNamespace = 'default'): any {
  const labels = { owner: 'helm', name, status: 'deployed' };
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: `sh.helm.release.v1.${name}.v1`, namespace: releaseNamespace, labels },
  };
}

export function ingressClass(name: string, controller: string, isDefault = false): any {
  const annotations = isDefault ? { 'ingressclass.kubernetes.io/is-default-class': 'true' } : undefined;
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressClass',
    metadata: { name, annotations },
    spec: { controller },
  };
}

export function theirTraefik(tag = 'v3.1.0', args: string[] = [], metadata: object = {}) {
  return deployment(
    'their-traefik',
    { image: `traefik:${tag}`, args: ['--providers.kubernetescrd', '--entryPoints.web.address=:8000', ...args] },
    metadata,
  );
}
