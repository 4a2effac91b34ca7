import { terraformRef } from 'brownfield';
import { TestCluster } from 'brownfield/testing';
import { planObjects } from '../support/declare';
import { deployment, service } from '../support/objects';

const withSpec = (spec: object) => ({ ...deployment('web'), spec: { ...deployment('web').spec, ...spec } });
const secret = (data: object) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data });
const problemsOf = async (object: object, version?: string, target?: 'terraform') =>
  (await planObjects([object], new TestCluster([], { version }), { target })).problems;
const variables = (count: number) => Array.from({ length: count }, (_, index) => ({ name: `V${index}` }));

test('every fault is reported at once, with its field and a remedy', async () => {
  const { problems } = await planObjects([
    withSpec({ replcas: 2, paused: 'no' }),
    service('web', {}, { ports: [{ port: '80' }] }),
  ]);
  expect(problems.map(({ message, remedy }) => `${message} ${remedy}`).sort()).toEqual([
    expect.stringMatching(/spec\.paused \(.+\) must be true or false/),
    expect.stringMatching(/spec\.replcas \(.+\) is not a field.* Did you mean "replicas"\?/),
    expect.stringMatching(/spec\.ports\[0\]\.port \(.+\) must be a whole number.* without quotes/),
  ]);
});

test.each([
  ['must be a list', deployment('web', { env: { A: 'hunter2' } })],
  ['must be text', deployment('web', { env: [{ name: 'A', value: 1 }] })],
  ['must be a quantity', deployment('web', { resources: { limits: { memory: '1GB' } } })],
  ['is not an allowed value', deployment('web', { imagePullPolicy: 'always' })],
  ['must be a whole number or text', service('web', {}, { ports: [{ port: 80, targetPort: 1.5 }] })],
  ['repeats the port and protocol', service('web', {}, { ports: [{ port: 80 }, { port: 80, protocol: 'TCP' }] })],
  [
    'repeats the name',
    deployment('web', { resources: { claims: [...variables(50), { name: 'V3' }].map(({ name }) => ({ name })) } }),
  ],
  [
    'repeats the value',
    {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'CSIDriver',
      metadata: { name: 'disk' },
      spec: { volumeLifecycleModes: ['Persistent', 'Persistent'] },
    },
  ],
  ['must be base64', secret({ password: 'hunter2' })],
])('it finds that a field %s', async (fault, object) => {
  const problems = await problemsOf(object);
  expect(problems).toMatchObject([{ severity: 'error', message: expect.stringContaining(fault) }]);
  expect(JSON.stringify(problems)).not.toContain('hunter2');
});

test.each([
  deployment('web', { imagePullPolicy: '', env: variables(50), resources: { limits: { cpu: 0.5, memory: '1e9' } } }),
  service(
    'web',
    {},
    {
      ports: [
        { port: 53, targetPort: 'dns' },
        { port: 53, protocol: 'UDP', targetPort: 53 },
      ],
    },
  ),
  secret({ wrapped: 'aGVs\nbG8=\n', empty: '', unknown: terraformRef('var.key') }),
  withSpec({ replicas: terraformRef('var.replicas') }),
])('it accepts what the server does: $kind', async (object) => {
  expect(await problemsOf(object, 'v1.34.0', 'terraform')).toEqual([]);
});

test.each([
  ['v1.34.1+k3s1', 'error', 'error'],
  ['v1.99.0', 'warning', 'warning'],
  ['v1.29.4-eks-1', 'error', 'warning'],
])('on %s a misspelt field is an %s, and a strange one an %s', async (version, misspelt, strange) => {
  expect(await problemsOf(withSpec({ replcas: 2 }), version)).toMatchObject([{ severity: misspelt }]);
  expect(await problemsOf(withSpec({ surgeBudget: 2 }), version)).toMatchObject([{ severity: strange }]);
  expect(await problemsOf(withSpec({ strategy: { type: 'InPlace' } }), version)).toMatchObject([{ severity: strange }]);
});

test('a version that the schemas lack only warns', async () => {
  expect(await problemsOf({ ...deployment('web'), apiVersion: 'apps/v2' })).toMatchObject([
    { severity: 'warning', code: 'unknown-kind' },
  ]);
});
