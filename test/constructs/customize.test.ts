import { TestCluster, testPlan } from 'brownfield/testing';
import { Objects } from '../support/declare';
import { configMap, deployment } from '../support/objects';

const app = deployment('app', {
  env: [
    { name: 'A', value: '1' },
    { name: 'B', value: '2' },
  ],
  tty: true,
});
const plan = (props: object, objects = [app, configMap('x')], cluster?: TestCluster) =>
  testPlan((platform) => new Objects(platform, 'mine', { objects, ...props }), cluster);
const containerIn = (result): any => result.manifest('Deployment', 'app').spec.template.spec.containers[0];

test('a map is merged: lists by name, and null removes', async () => {
  const env = [
    { name: 'A', $patch: 'delete' },
    { name: 'B', value: '9' },
    { name: 'C', value: '3' },
  ];
  const patch = { spec: { template: { spec: { containers: [{ name: 'main', tty: null, env }] } } } };
  expect(containerIn(await plan({ patches: [{ target: { kind: 'Deployment' }, patch }] }))).toEqual({
    name: 'main',
    image: 'example.com/app:1',
    env: env.slice(1),
  });
});

test('a list is a JSON Patch, and an object can be deleted', async () => {
  const result = await plan({
    patches: [
      {
        target: { kind: 'Deployment', name: 'app', namespace: 'default' },
        patch: [{ op: 'replace', path: '/spec/template/spec/containers/0/tty', value: false }],
      },
      { target: { kind: 'ConfigMap' }, patch: { $patch: 'delete' } },
    ],
  });
  expect([containerIn(result).tty, result.object('ConfigMap', 'x')]).toEqual([false, undefined]);
});

test('a patch that misses is an error, which does not quote the object', async () => {
  expect((await plan({ patches: [{ target: { kind: 'Deployment', name: 'ap' }, patch: {} }] })).codes).toEqual([
    'patch-matches-nothing',
  ]);
  const failure = await plan(
    { patches: [{ target: { kind: 'ConfigMap' }, patch: [{ op: 'remove', path: '/no/such' }] }] },
    [configMap('x', { a: 'hunter2' })],
  ).catch((error) => error);
  expect(failure.message).toMatch(/^Addon mine, patches\[0\] does not apply to ConfigMap default\/x: (?![^]*hunter2)/);
});

test.each([
  ['nginx', 'mirror.example.com/hub/library/nginx'],
  ['acme/app:1', 'mirror.example.com/hub/acme/app:1'],
  ['old.example.com:5000/acme/app:1@sha256:ab', 'mirror.example.com/hub/acme/app:1@sha256:ab'],
])('the registry moves %s', async (image, expected) => {
  expect(containerIn(await plan({ registry: 'mirror.example.com/hub' }, [deployment('app', { image })])).image).toBe(
    expected,
  );
});

test("it also moves an operator's other images, and nothing that only looks like one", async () => {
  const operator = deployment('app', {
    image: 'acme/operator:1',
    args: ['--engine=acme/engine:1', 'db/main:5432'],
    env: [{ name: 'SIDECAR', value: 'acme/sidecar:2' }],
  });
  expect(containerIn(await plan({ registry: 'm.example.com' }, [operator]))).toMatchObject({
    args: ['--engine=m.example.com/acme/engine:1', 'db/main:5432'],
    env: [{ value: 'm.example.com/acme/sidecar:2' }],
  });
});

test('a disabled addon is as if not declared', async () => {
  const cluster = new TestCluster();
  (await plan({}, undefined, cluster)).apply();
  const result = await plan({ enabled: false }, undefined, cluster);
  expect([result.addons, result.object('Deployment', 'app')?.action]).toEqual([[], 'delete']);
});
