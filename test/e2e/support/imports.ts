import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { scratch } from '../../support/scratch';
import type { ControlPlane } from './control-plane';
import { helm, helmProject } from './helm';
import type { Project } from './project';

const hook = (name: string, event: string) => `
apiVersion: batch/v1
kind: Job
metadata: { name: ${name}, annotations: { helm.sh/hook: ${event} } }
spec: { template: { spec: { restartPolicy: Never, containers: [{ name: main, image: example.com/${name} }] } } }
`;

export const APP_CHART = {
  'app/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'app/values.yaml': { replicas: 1, tag: 'v1', level: 'info', password: '' },
  'app/templates/seed.yaml': hook('seed', 'post-install'),
  'app/templates/all.yaml': `
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData: { password: {{ .Values.password | quote }}, generated: {{ randAlphaNum 12 | quote }} }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { level: {{ .Values.level }}, theme: dark }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: {{ .Values.replicas }}
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: main
          image: example.com/web:{{ .Values.tag }}
          env: [{ name: MODE, value: app }, { name: DEBUG, value: "1" }]
`,
};

/** A release `app` in a namespace, and an empty platform of that name. The chart lies outside the project. */
export async function installedApp(cluster: ControlPlane, where: string, major = 3, values = 'password=First-pass-1') {
  const source = scratch(APP_CHART);
  const project = await helmProject(cluster, major, { name: where, addons: [] }, {});
  const withHelm = (verb: string, set: string, ...rest: string[]) =>
    helm(project, verb, 'app', join(source, 'app'), '-n', where, '--set', set, ...rest);
  await withHelm('install', values, '--create-namespace');
  return {
    project,
    source,
    withHelm,
    kubectl: (...args: string[]) => cluster.kubectl(...args, '-n', where),
    importIt: () => project.run('import', 'helm', `${where}/app`),
    live: () => liveApp(cluster, where),
  };
}

export async function liveApp(cluster: ControlPlane, where: string) {
  const { items } = await cluster.get('secret/login', 'configmap/settings', 'deployment/web', '-n', where);
  const [{ data }, settings, { spec }] = items;
  const [{ image, env }] = spec.template.spec.containers;
  const { replicas } = spec;
  return { password: atob(data.password), generated: data.generated, settings: settings.data, replicas, image, env };
}

export function readYaml(project: Project, path = 'brownfield.yaml') {
  return load(readFileSync(join(project.folder, path), 'utf8')) as any;
}

export function editConfig(project: Project, edit: (config: any) => unknown) {
  const config = readYaml(project);
  edit(config);
  project.write({ 'brownfield.yaml': config });
}

/** The errors of a plan, which must have some. */
export async function errorsOf(project: Project) {
  const { status, problems } = await project.plan();
  expect(status).toBe(2);
  return problems.filter(({ severity }) => severity === 'error');
}
