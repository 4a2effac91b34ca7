import { ControlPlane } from './support/control-plane';
import { APPLY, DESTROY, manifestProject, Project } from './support/project';

const PRINTED = `
apiVersion: v1
kind: ConfigMap
metadata:
  name: empty
  namespace:
  labels:
  annotations:
data:
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: blank
  labels:
    tier:
data:
  key:
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
spec:
  replicas:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
      annotations:
    spec:
      containers:
        - name: main
          image: example.com/web:1
          resources:
          args:
            - --prefix
            -
          env:
            -
            - { name: A, value: b }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                mode: { type: string, nullable: true, enum: [fast, null] }
                labels:
                  type: object
                  required:
                  additionalProperties: { type: object, additionalProperties: { type: string } }
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: small
spec:
  mode:
  labels:
    all:
    web: { a: b }
`;

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

test.each([
  ['manifests', { paths: ['chart/templates'] }],
  ['helm', { chart: './chart' }],
])('nulls as charts print them apply and settle, through %s', async (use, options) => {
  const project = new Project(
    cluster,
    { name: 'printed', addons: [{ use, with: options }] },
    { 'chart/Chart.yaml': { apiVersion: 'v2', name: 'chart', version: '1.0.0' }, 'chart/templates/all.yaml': PRINTED },
  );
  await project.run(...APPLY);
  await project.expectSettled();

  expect(await cluster.get('configmap', 'empty')).toMatchObject({ metadata: { namespace: 'default' } });
  expect(await cluster.get('configmap', 'blank')).toMatchObject({
    metadata: { labels: { tier: '' } },
    data: { key: '' },
  });
  expect((await cluster.get('deployment', 'web')).spec.template.spec.containers).toMatchObject([
    { args: ['--prefix', ''], env: [{ name: 'A', value: 'b' }] },
  ]);
  expect((await cluster.get('widget', 'small')).spec).toEqual({ labels: { web: { a: 'b' } } });
  await project.run(...DESTROY);
});

test('a Job with generateName and no name is refused before any write', async () => {
  const before = cluster.writes();
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { generateName: 'run-' } };
  const { status, stderr } = await manifestProject(cluster, [job]).try(...APPLY);
  expect(status).toBe(1);
  expect(stderr).toMatch(/objects\.json:1, item 1: this Job has metadata\.generateName and no name/);
  expect(cluster.writes()).toEqual(before);
});
