import { clusterWithOurs, planObjects } from '../support/declare';
import { helmMarks, helmRelease, service } from '../support/objects';

const exposed = (name: string, nodePort: number, spec: object = {}, metadata: object = {}) =>
  service(name, metadata, { type: 'NodePort', ports: [{ port: 80, nodePort }], ...spec });
const checked = (name: string, nodePort: number) =>
  exposed(name, nodePort, { type: 'LoadBalancer', externalTrafficPolicy: 'Local', healthCheckNodePort: 30999 });
const errorsOf = ({ problems }: any) => problems.filter(({ code }) => code.endsWith('-taken'));

test.each([
  ['node port 30080', (name: string) => exposed(name, 30080)],
  ['node port 30999', (name: string) => checked(name, 0)],
  ['cluster IP 10.0.0.9', (name: string) => service(name, {}, { clusterIP: '10.0.0.9', clusterIPs: ['10.0.0.9'] })],
])('a renamed Service cannot keep %s, until the old one is gone', async (what, named) => {
  const cluster = await clusterWithOurs([named('old')]);
  expect(errorsOf(await planObjects([named('old')], cluster))).toEqual([]);
  const plan = await planObjects([named('new')], cluster);
  expect(plan.object('Service', 'new')?.action).toBe('blocked');
  expect(errorsOf(plan)).toMatchObject([
    { message: expect.stringContaining(`${what} is held by Service default/old, which is deleted only after`) },
  ]);
  (await planObjects([service('other')], cluster)).apply();
  expect(errorsOf(await planObjects([named('new')], cluster))).toEqual([]);
});

test('two new Services cannot share a port, but one may use it for two protocols', async () => {
  expect((await planObjects([exposed('a', 30080), exposed('b', 30080)])).codes).toEqual([
    'node-port-taken',
    'node-port-taken',
  ]);
  const ports = ['TCP', 'UDP'].map((protocol) => ({
    name: protocol.toLowerCase(),
    port: 53,
    nodePort: 30053,
    protocol,
  }));
  expect((await planObjects([exposed('dns', 0, { ports })])).codes).toEqual([]);
});

test('headless Services, and ports left to the server, never clash', async () => {
  const headless = (name: string) => service(name, {}, { clusterIP: 'None' });
  expect((await planObjects([headless('a'), headless('b'), exposed('c', 0), exposed('d', 0)])).codes).toEqual([]);
});

test("someone else's port names its owner", async () => {
  const plan = await planObjects([exposed('ours', 30080)], [exposed('web', 30080, {}, helmMarks()), helmRelease()]);
  expect(errorsOf(plan)).toMatchObject([
    { message: expect.stringMatching(/held by Service default\/web of .*theirs/) },
  ]);
});

test('a port moves between two of ours in two runs, not in one', async () => {
  const cluster = await clusterWithOurs([exposed('a', 30080), exposed('b', 30081)]);
  const moved = [exposed('a', 30082), exposed('b', 30080)];
  expect(errorsOf(await planObjects(moved, cluster))).toMatchObject([
    { message: expect.stringMatching(/^Service default\/b: .* cannot move/) },
  ]);
  (await planObjects([exposed('a', 30082), exposed('b', 30081)], cluster)).apply();
  expect((await planObjects(moved, cluster)).blocked).toBe(false);
});
