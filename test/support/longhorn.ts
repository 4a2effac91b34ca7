import { toYaml } from 'brownfield/addon';

export const CONTROL_PLANE = { 'node-role.kubernetes.io/control-plane': 'true' };

export function node(name: string, labels: object = {}, osImage = 'Debian GNU/Linux 12', spec: object = {}): any {
  const metadata = { name, labels: { 'kubernetes.io/os': 'linux', ...labels } };
  return { apiVersion: 'v1', kind: 'Node', metadata, spec, status: { nodeInfo: { osImage } } };
}

export function storageClass(name: string, provisioner: string, isDefault: boolean, annotations: object = {}): any {
  const mark = { 'storageclass.kubernetes.io/is-default-class': String(isDefault) };
  const metadata = { name, annotations: { ...mark, ...annotations } };
  return { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', metadata, provisioner };
}

export function manager(version = '1.12.1', name = 'longhorn-manager'): any {
  const containers = [{ name, image: `example.com/longhorn-manager:v${version}` }];
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name, namespace: 'longhorn-system' },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers } },
    },
  };
}

export function longhornCrd(kind: string, labels?: object): any {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.longhorn.io`, labels },
    spec: {
      group: 'longhorn.io',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1beta2', served: true, storage: true, schema }],
    },
  };
}

export function longhornObject(kind: string, name: string): any {
  return { apiVersion: 'longhorn.io/v1beta2', kind, metadata: { name, namespace: 'longhorn-system' } };
}

/** A tiny stand-in for the pinned release: only the objects that the addon looks for. */
export function longhornRelease() {
  const configMap = (name: string, key: string, content: object) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: 'longhorn-system' },
    data: { [key]: toYaml(content) },
  });
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'longhorn-system' } },
    longhornCrd('Volume'),
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'longhorn-role' } },
    configMap('longhorn-default-setting', 'default-setting.yaml', { kept: 'as it is' }),
    configMap('longhorn-storageclass', 'storageclass.yaml', storageClass('longhorn', 'driver.longhorn.io', true)),
    manager(),
  ]
    .map((object) => toYaml(object))
    .join('---\n');
}
