// TestCluster stands in for an API server in the unit tests, so the two must agree on who holds which field.

import { TestCluster } from 'brownfield/testing';
import { configMap, deployment, objectOf, service, widget, widgetCrd } from '../support/objects';
import { ControlPlane } from './support/control-plane';

const TEXT = { type: 'string' };
const CRD = widgetCrd({
  v1: objectOf({
    size: { type: 'integer' },
    order: { type: 'array', items: TEXT },
    tags: { type: 'array', items: TEXT, 'x-kubernetes-list-type': 'set' },
    selector: { type: 'object', additionalProperties: TEXT, 'x-kubernetes-map-type': 'atomic' },
    limits: { type: 'object', additionalProperties: TEXT },
  }),
});

let real: ControlPlane;
beforeAll(async () => {
  real = await ControlPlane.start({ standIn: false });
  await real.create(CRD);
});

const env = (values: object) => ({ env: Object.entries(values).map(([name, value]) => ({ name, value })) });
const ports = (...numbers: number[]) => ({ ports: numbers.map((port) => ({ name: `p${port}`, port })) });

/** A `conflict` is an apply that both must refuse. */
type Write = [how: 'apply' | 'conflict' | 'force' | 'edit', manager: string, object: any];

const HISTORIES: [path: string, writes: Write[]][] = [
  [
    '/api/v1/namespaces/default/configmaps/x',
    [
      ['edit', 'kubectl-create', configMap('x', { a: '1', b: '1' })],
      ['apply', 'ours', configMap('x', { a: '1', c: '1', d: '1' }, { labels: { tier: 'a' } })],
      ['edit', 'kubectl-edit', configMap('x', { b: null, c: '2', e: '2' }, { annotations: { note: 'hello' } })],
      ['conflict', 'ours', configMap('x', { c: '1' })],
      ['force', 'ours', configMap('x', { c: '1' })],
      ['force', 'ours', configMap('x', { c: '1' })],
    ],
  ],
  [
    '/apis/apps/v1/namespaces/default/deployments/x',
    [
      [
        'apply',
        'ours',
        deployment('x', { args: ['a'], ...env({ A: '1', B: '1' }) }, { finalizers: ['example.com/a'] }),
      ],
      ['edit', 'kubectl-edit', deployment('x', { image: 'other:2', ...env({ B: '2', C: '2' }) })],
      ['apply', 'injector', deployment('x', { image: 'other:2', resources: { limits: { cpu: '1' } } })],
      ['conflict', 'ours', deployment('x', env({ A: '1' }))],
      ['force', 'ours', deployment('x', env({ A: '1' }))],
    ],
  ],
  [
    '/api/v1/namespaces/default/services/x',
    [
      ['apply', 'ours', service('x', {}, { selector: { a: '1' }, ...ports(80, 81) })],
      ['force', 'theirs', service('x', {}, { selector: { b: '1' }, ...ports(81, 82) })],
      ['force', 'ours', service('x', {}, { selector: { b: '1' }, ...ports(83) })],
    ],
  ],
  [
    `/apis/${CRD.spec.group}/v1/namespaces/default/widgets/x`,
    [
      [
        'apply',
        'ours',
        widget('x', { size: 1, order: ['a'], tags: ['a', 'b'], selector: { a: '1' }, limits: { a: '1' } }),
      ],
      ['edit', 'example-controller', widget('x', { size: 2, order: ['a', 'b'], limits: { b: '1' } })],
      ['apply', 'theirs', widget('x', { tags: ['b', 'c'] })],
      ['conflict', 'theirs', widget('x', { selector: { b: '1' } })],
      ['apply', 'ours', widget('x', { size: 2 })],
    ],
  ],
];

async function writeToServer(path: string, [how, manager, object]: Write) {
  const query = `?fieldManager=${manager}`;
  if (how !== 'edit') return real.call('PATCH', `${path}${query}&force=${how === 'force'}`, object, 'apply-patch+yaml');
  const type = object.kind === 'Widget' ? 'merge-patch+json' : 'strategic-merge-patch+json';
  return (await real.call('PATCH', path + query, object, type)) ?? real.call('POST', path.slice(0, -2) + query, object);
}

const fieldSetsOf = ({ metadata }: any) =>
  Object.fromEntries(metadata.managedFields.map((entry) => [`${entry.manager} ${entry.operation}`, entry.fieldsV1]));

/** Lists with keys are sorted, since the order in which their items merge is not promised. */
const contentOf = ({ metadata: { labels, annotations, finalizers }, data, spec }: any) =>
  JSON.parse(JSON.stringify({ labels, annotations, finalizers, data, spec }), (key, value) =>
    ['env', 'ports', 'tags'].includes(key) ? value.toSorted((a, b) => (a.name ?? a).localeCompare(b.name ?? b)) : value,
  );

test.each(HISTORIES)('%s has the same field sets, conflicts and values after each write', async (path, writes) => {
  const fake = new TestCluster([CRD]);
  const versions = { real: new Set(), fake: new Set() };
  for (const write of writes) {
    const [how, manager, object] = write;
    if (how === 'conflict') {
      await expect(writeToServer(path, write)).rejects.toThrow('conflict');
      expect(() => fake.apply(manager, object)).toThrow('conflict');
      continue;
    }
    const theirs = await writeToServer(path, write);
    if (how === 'edit') fake.edit(manager, object);
    else fake.apply(manager, object, { force: how === 'force' });
    const ours = fake.get(object.kind, 'x')!;

    expect(fieldSetsOf(ours)).toEqual(fieldSetsOf(theirs));
    // The server adds defaults. Elsewhere it must have nothing more.
    if (['ConfigMap', 'Widget'].includes(object.kind)) expect(contentOf(theirs)).toEqual(contentOf(ours));
    else expect(contentOf(theirs)).toMatchObject(contentOf(ours));
    expect(versions.fake.add(ours.metadata.resourceVersion).size).toBe(
      versions.real.add(theirs.metadata.resourceVersion).size,
    );
  }
});
