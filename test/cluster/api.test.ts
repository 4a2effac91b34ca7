import { Api, hasStatus } from '../../lib/cluster/client/api';
import { discover } from '../../lib/cluster/client/discovery';
import { Inspector } from '../../lib/cluster/snapshot/inspector';
import { BrownfieldError } from '../../lib/support/errors';
import { FakeApi } from '../support/fake-api';

const mockPauses: number[] = [];
jest.mock('node:timers/promises', () => ({ setTimeout: async (ms: number) => void mockPauses.push(ms) }));
beforeEach(() => void mockPauses.splice(0));

const SECRETS = '/api/v1/namespaces/shop/secrets';
const SECRET = `${SECRETS}/db`;
const WIDGETS = '/apis/example.com/v1/widgets';
const STORED = { metadata: { name: 'db' } };

const reply = (status: number, body: unknown = '', headers = {}) => ({
  status,
  headers,
  text: typeof body === 'string' ? body : JSON.stringify(body),
});
const refusal = (code: number, rest = {}, headers = {}) => reply(code, { kind: 'Status', code, ...rest }, headers);
const notFound = (kind: string, name: string) => refusal(404, { reason: 'NotFound', details: { kind, name } });

/** Each path gives its replies in turn, and the last one from then on. */
function serving(replies: Record<string, unknown[]>) {
  const [sent, said] = [[] as string[], [] as string[]];
  const send = async (path: string): Promise<any> => {
    sent.push(path);
    return replies[path].length > 1 ? replies[path].shift() : replies[path][0];
  };
  const transport = { send, close: () => undefined, isLoggingIn: false };
  return { api: new Api({ context: 'c', server: 's' }, transport, (text) => said.push(text)), sent, said };
}
const failureOf = (request: Promise<unknown>) => request.then(() => 'succeeded').catch((error) => error);

describe('absence', () => {
  test("is the server's NotFound for that very object", async () => {
    const { api, sent } = serving({ [SECRET]: [notFound('secrets', 'db')] });
    expect(hasStatus(await failureOf(api.request(SECRET)), 404)).toBe(true);
    expect(sent).toHaveLength(1);
  });

  describe.each([
    ['a 404 in plain text', reply(404, '404 page not found')],
    ['a 404 in JSON', reply(404, { message: 'no Route matched' })],
    ['a Status that names nothing', refusal(404, { reason: 'NotFound', details: {} })],
    ['a NotFound for another name', notFound('secrets', 'other')],
    ['a NotFound for another kind', notFound('clusters', 'db')],
    ['a page of HTML', reply(200, '<html>')],
    ['an empty object', reply(200, {})],
    ['null', reply(200, 'null')],
    ['no content', reply(204)],
    ['half a body', reply(200, '{"metadata":{},"items":[')],
    ['a list with no items field', reply(200, { kind: 'SecretList', metadata: {} })],
    ['a list of nameless items', reply(200, { metadata: {}, items: [{}] })],
    ['another object', reply(200, { metadata: { name: 'other' } })],
    ['a redirect', reply(302, STORED)],
  ])('is not %s', (_, garbled) => {
    test.each([
      ['a get', (api: Api) => api.request(SECRET)],
      ['a list', (api: Api) => api.list(SECRETS)],
      ['a deletion', (api: Api) => api.request(SECRET, { method: 'DELETE' })],
      ['discovery', discover],
    ])('for %s', async (what, ask) => {
      const { api } = serving({ [SECRET]: [garbled], [SECRETS]: [garbled], '/api': [garbled], '/apis': [garbled] });
      expect(BrownfieldError.is(await failureOf(ask(api)))).toBe(true);
    });
  });

  test.each([
    ['its group is gone', 'other.com/v1', [], true],
    ['its kind is gone', 'example.com/v1', [{ name: 'gadgets' }], true],
    ['it is served', 'example.com/v1', [{ name: 'widgets' }], false],
  ])('of a whole kind is checked by discovery, where %s', async (_, groupVersion, resources, isAbsent) => {
    const { api } = serving({
      [WIDGETS]: [reply(404, '404 page not found')],
      '/apis': [reply(200, { groups: [{ versions: [{ groupVersion }] }] })],
      '/apis/example.com/v1': [reply(200, { resources })],
    });
    expect(hasStatus(await failureOf(api.list(WIDGETS)), 404)).toBe(isAbsent);
  });

  test('is not a custom kind that discovery leaves out', async () => {
    const names = { kind: 'Widget', plural: 'widgets' };
    const spec = { group: 'example.com', names, scope: 'Cluster', versions: [{ name: 'v1', served: true }] };
    const metadata = { name: 'widgets.example.com' };
    const api = new FakeApi(
      { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata, spec },
      { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'there' } },
    );
    const request = api.request.bind(api);
    api.request = async (path, options) => {
      const answer: any = await request(path, options);
      return path === '/apis' ? { ...answer, items: answer.items.slice(0, -1) } : answer;
    };
    const { objects } = await new Inspector(api).cover([{ kind: 'Widget.example.com' }]);
    expect(objects.map(({ metadata }) => metadata.name)).toContain('there');
  });
});

describe('repeating', () => {
  const RESET = { cause: 'connection reset by peer', connection: 'broken' };
  const REFUSED = { cause: 'connect: connection refused', connection: 'failed' };
  const LOST = [RESET, reply(502, '<html>'), refusal(500, { message: 'etcdserver: leader changed' }), refusal(504)];

  test.each([...LOST, refusal(429), reply(503)])('a read outlasts ten of %j, and not eleven', async (fault) => {
    const after = (count: number) => serving({ [SECRET]: [...Array(count).fill(fault), reply(200, STORED)] }).api;
    expect(await after(10).request(SECRET)).toEqual(STORED);
    await expect(after(11).request(SECRET)).rejects.toThrow();
  });

  test.each(LOST)('a write is sent once if it gets %j', async (fault) => {
    const { api, sent } = serving({ [SECRET]: [fault, reply(200, STORED)] });
    await expect(api.request(SECRET, { method: 'PATCH' })).rejects.toThrow();
    expect(sent).toHaveLength(1);
  });

  test('Retry-After is honoured, for a write too, and a long pause is announced', async () => {
    const busy = (seconds: string) => refusal(429, {}, { 'retry-after': seconds });
    const { api, said } = serving({ [SECRET]: [busy('2'), busy('20'), reply(200, STORED)] });
    await api.request(SECRET, { method: 'PATCH' });
    expect([mockPauses, said]).toEqual([[2000, 20_000], [expect.stringContaining('20 seconds')]]);
  });

  test.each([REFUSED, refusal(401), refusal(403), { cause: 'no answer within 30 seconds' }])(
    '%j fails at once',
    async (fault) => {
      const { api, sent } = serving({ [SECRET]: [fault] });
      await expect(api.request(SECRET)).rejects.toThrow();
      expect(sent).toHaveLength(1);
    },
  );

  test('a server that has answered before is given time to restart', async () => {
    const { api } = serving({ [SECRET]: [reply(200, STORED), REFUSED, REFUSED, reply(200, STORED)] });
    await api.request(SECRET);
    expect(await api.request(SECRET)).toEqual(STORED);
  });
});

test('a deprecated API is warned of once, but not one that only our own search lists', async () => {
  const empty = (text: string) => [reply(200, { metadata: {}, items: [] }, { warning: `299 - "${text}"` })];
  const { api, said } = serving({
    [WIDGETS]: empty('Widget is deprecated, use Gadget'),
    '/api/v1/endpoints': empty('v1 Endpoints is deprecated'),
  });
  for (const path of [WIDGETS, WIDGETS, '/api/v1/endpoints']) await api.list(path);
  expect(said).toEqual(['warning: Widget is deprecated, use Gadget']);
});
