import { testPlan } from 'brownfield/testing';
import { Objects } from '../support/declare';
import { deployment, objectOf, service, widget, widgetCrd } from '../support/objects';

async function patchedSpec(object: any, spec: object, ...others: object[]): Promise<any> {
  const props = { objects: [object, ...others], patches: [{ target: { kind: object.kind }, patch: { spec } }] };
  const plan = await testPlan((platform) => new Objects(platform, 'mine', props));
  return plan.manifest(object.kind, object.metadata.name)?.spec;
}

async function mounts(volumeMounts: object[], patch: object[]) {
  const change = { template: { spec: { containers: [{ name: 'main', volumeMounts: patch }] } } };
  return (await patchedSpec(deployment('web', { volumeMounts }), change)).template.spec.containers[0].volumeMounts;
}

const ports = async (declared: object[], patch: object[]) =>
  (await patchedSpec(service('web', {}, { ports: declared }), { ports: patch })).ports;
const [a, b, c] = ['/a', '/b', '/c'].map((mountPath) => ({ name: 'data', mountPath }));

test('of two mounts of one volume, a patch touches the one at its path', async () => {
  expect(await mounts([a, b], [{ ...b, readOnly: true }])).toEqual([a, { ...b, readOnly: true }]);
  expect(await mounts([a, b], [{ mountPath: '/a', $patch: 'delete' }])).toEqual([b]);
  expect(await mounts([a, b], [c])).toEqual([a, b, c]);
  expect(await mounts([a], [a, b])).toEqual([a, b]);
});

test('a name that tells items apart is enough, and can change a key', async () => {
  expect(await mounts([a], [{ name: 'data', readOnly: true }])).toEqual([{ ...a, readOnly: true }]);
  expect(await mounts([a], [b])).toEqual([b]);
  expect(await ports([{ name: 'http', port: 80 }], [{ name: 'http', port: 81 }])).toEqual([{ name: 'http', port: 81 }]);
});

test('another name at a key that is taken changes that item', async () => {
  expect(await mounts([a], [{ ...a, name: 'other' }])).toEqual([{ ...a, name: 'other' }]);
});

test('an item that could mean several is an error', async () => {
  await expect(mounts([a, b], [{ name: 'data', readOnly: true }])).rejects.toMatchObject({
    message: expect.stringContaining('2 items of spec.template.spec.containers[0].volumeMounts have name "data"'),
    remedy: expect.stringContaining('Add mountPath'),
  });
  await expect(ports([{ port: 80 }], [{ targetPort: 81 }])).rejects.toThrow('an item for spec.ports has no port');
});

test('ports merge by number and protocol, unless the list is replaced', async () => {
  const dns = [
    { port: 53, protocol: 'UDP' },
    { port: 53, protocol: 'TCP' },
  ];
  expect(await ports(dns, [{ port: 53, targetPort: 54 }])).toEqual([dns[0], { ...dns[1], targetPort: 54 }]);
  expect(await ports(dns, [{ $patch: 'replace' }, { port: 80 }])).toEqual([{ port: 80 }]);
});

test("a custom resource's list merges by its CRD's keys", async () => {
  const items = objectOf({ id: { type: 'integer' }, size: { type: 'integer' } });
  const parts = { type: 'array', items, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] };
  const crd = widgetCrd({ v1: objectOf({ parts }) });
  const spec = await patchedSpec(widget('w', { parts: [{ id: 1 }, { id: 2 }] }), { parts: [{ id: 2, size: 5 }] }, crd);
  expect(spec.parts).toEqual([{ id: 1 }, { id: 2, size: 5 }]);
});
