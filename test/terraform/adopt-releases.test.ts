import { join } from 'node:path';
import { TestCluster } from 'brownfield/testing';
import * as cdktf from 'cdktf';
import { adoptExisting } from '../../lib/cdktf';
import { clusterOf } from '../../lib/cluster/snapshot/cluster';
import { listerOver } from '../../lib/cluster/snapshot/source';
import { encodeRecord } from '../../lib/helm/records/read';
import { decideRelease } from '../../lib/terraform/adopt/releases/decide';
import { differingKeys, valuesOf } from '../../lib/terraform/adopt/releases/values';
import { configMap, service } from '../support/objects';
import { scratch } from '../support/scratch';

const set = (name: string, value: unknown, type?: string) => ({ set: [{ name, value, type }] });

test.each<[object, object]>([
  [{ values: ['a: { b: 1 }', '', 'a: { c: 2 }'], ...set('a.b', '3') }, { a: { b: 3, c: 2 } }],
  [set('a\\.b.c[1].d', 'TRUE'), { 'a.b': { c: [null, { d: true }] } }],
  [set('a', '1,b=null,c=007,d=1.5,e='), { a: 1, b: null, c: '007', d: '1.5', e: '' }],
  [set('a', 'x\\,y=z'), { a: 'x,y=z' }],
  [set('a', '{1,true}', 'string'), { a: ['1', 'true'] }],
  [{ set: { name: 'a', value: 2 } }, { a: 2 }],
  [{ set_list: [{ name: 'a', value: ['x', '2'] }], set_sensitive: [{ name: 'a[0]', value: 'y' }] }, { a: ['y', 2] }],
])('the values of %j', (values, expected) => {
  expect(valuesOf({ values } as any)).toEqual(expected);
});

test('values that cannot be read are not quoted', () => {
  for (const values of [set('a', 'open,sesame'), { values: ['sesame: [open'] }]) {
    expect(() => valuesOf({ values } as any)).toThrow(/set for a|not a YAML map/);
    expect(() => valuesOf({ values } as any)).not.toThrow('sesame');
  }
});

test('differing keys are spelled as set spells them', () => {
  const ours = { a: { 'b.c': 1, same: [1] }, empty: {}, gone: null };
  expect(differingKeys(ours, { a: { 'b.c': '1', same: [1] }, d: { e: 1 } })).toEqual([
    'a.b\\.c',
    'd.e',
    'empty',
    'gone',
  ]);
});

describe('a release that exists', () => {
  const k3s = { apiVersion: 'helm.cattle.io/v1', kind: 'HelmChart', metadata: { name: 'web', namespace: 'default' } };
  const deciding = ({
    status = 'deployed',
    more = [],
    onExisting = 'auto',
    values = {},
    unknown,
    manager = 'helm',
  }: any) => {
    const body = { info: { status }, config: { a: 'theirs' }, chart: { metadata: { name: 'web', version: '1.0.0' } } };
    const labels = { owner: 'helm', name: 'web', version: '1', status };
    const metadata = {
      name: 'sh.helm.release.v1.web.v1',
      namespace: 'default',
      labels,
      managedFields: [{ manager, operation: 'Update', fieldsV1: { 'f:data': {} } }],
    };
    const record = { apiVersion: 'v1', kind: 'Secret', metadata, data: { release: encodeRecord(body, 'Secret') } };
    const instance = {
      address: 'helm_release.x',
      values: { chart: './absent', version: '1.0.0', values: ['a: theirs'], ...values },
      unknown,
      isInState: false,
    };
    const object = { apiVersion: 'v1', kind: 'HelmRelease', metadata: { name: 'web', namespace: 'default' } };
    const cluster = clusterOf(new TestCluster([record]).snapshot());
    const site = { cluster, list: listerOver([record, ...more]), directory: scratch() };
    return decideRelease({ instance, object, onExisting } as any, site);
  };

  test("another state's may be imported for its readers only if it is reused by choice, and a controller's never", async () => {
    const ifHeld = async (given: object) => (await deciding(given)).taken?.release?.ifHeld;
    const manager = 'terraform-provider-helm_v3.1.2';
    expect(await ifHeld({ manager })).toContain('is not safe: Terraform');
    expect(await ifHeld({ manager, onExisting: 'reuse' })).toMatch(/^cannot be checked/);
    expect(await ifHeld({ more: [k3s], onExisting: 'reuse' })).toContain('is not safe: k3s');
  });

  test.each<[object, string, string]>([
    [{ values: set('a', 'ours') }, 'blocked', 'has other values at a.'],
    [{ values: { version: '2.0.0' } }, 'blocked', 'has version 1.0.0, not 2.0.0'],
    [{ values: { chart: 'shop/other' } }, 'blocked', 'has the chart web, not other'],
    [{ unknown: { set: [{ value: true }] } }, 'blocked', 'its "set" is not known'],
    [{ more: [k3s] }, 'reuse', "k3s's Helm controller"],
    [{ more: [k3s], values: set('a', 'ours') }, 'blocked', "k3s's Helm controller"],
    [{ more: [k3s], onExisting: 'adopt' }, 'adopt', "k3s's Helm controller"],
    [{ status: 'failed' }, 'blocked', 'its last revision is failed'],
    [{ status: 'failed', onExisting: 'reuse' }, 'reuse', 'is failed'],
    [{ status: 'pending-upgrade', onExisting: 'adopt' }, 'blocked', 'pending-upgrade'],
    [{}, 'reuse', 'the upgrade that follows an import cannot be checked'],
  ])('with %j is %s', async (given, action, said) => {
    const decision = await deciding(given);
    expect(decision).toMatchObject({ action, problems: [{ message: expect.stringContaining(said) }] });
    expect(JSON.stringify(decision)).not.toMatch(/theirs|ours/);
  });
});

async function adopting(type: string, body: object, live: any[], policy = {}) {
  const stack = new cdktf.TerraformStack(new cdktf.App({ outdir: scratch() }), 'shop');
  new cdktf.LocalBackend(stack, { path: join(scratch(), 'state') });
  stack.addOverride(`resource.${type}.x`, body);
  const report = await adoptExisting(stack, { cluster: new TestCluster(live).snapshot(), ...policy });
  return { ...report, json: stack.toTerraform() };
}

const balanced = (name: string) => service(name, {}, { type: 'LoadBalancer', ports: [{ port: 443 }] });

test.each([
  ['kubernetes_service_v1', { metadata: { name: 'web' }, spec: { type: 'LoadBalancer', port: [{ port: 443 }] } }],
  ['kubernetes_manifest', { manifest: balanced('web') }],
  ['kubectl_manifest', { yaml_body: JSON.stringify(balanced('web')) }],
])("a %s on a port that k3s's ServiceLB holds is said", async (type, body) => {
  const status = { nodeInfo: { kubeletVersion: 'v1.33.1+k3s1' } };
  const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'a' }, status };
  expect((await adopting(type, body, [node, balanced('traefik')])).problems).toMatchObject([
    { code: 'host-port-taken' },
  ]);
});

test.each([
  [{ count: 2 }, 'map-${count.index}', '[0]', '[1]'],
  [{ for_each: '${toset(["0", "1"])}' }, 'map-${each.key}', '["0"]', '["1"]'],
  [{ for_each: { a: { name: 'map-0' }, b: { name: 'map-1' } } }, '${each.value.name}', '["a"]', '["b"]'],
  [{ for_each: '${{"a" = {"n" = "map-0"}, "b" = {"n" = "map-1"}}}' }, '${each.value["n"]}', '["a"]', '["b"]'],
])('each instance of %j in a stack gets a decision', async (repetition, name, first, second) => {
  const body = { ...repetition, yaml_body: `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} } }` };
  const { resources, json } = await adopting('kubectl_manifest', body, [configMap('map-0', {})]);
  expect(resources).toMatchObject([
    { address: `kubectl_manifest.x${first}`, action: 'reuse' },
    { address: `kubectl_manifest.x${second}`, action: 'create' },
  ]);
  expect(json.import).toMatchObject([{ to: `kubectl_manifest.x${first}` }]);
});

test('a reused instance that differs is left out of its for_each, and the others are created', async () => {
  const body = { for_each: '${toset(["a", "b"])}', yaml_body: JSON.stringify(configMap('${each.key}', { k: 'ours' })) };
  const live = [configMap('a', { k: 'theirs' })];
  const { resources, json } = await adopting('kubectl_manifest', body, live, { onExisting: 'reuse' });
  expect(resources).toMatchObject([{ action: 'reuse', treatment: 'off' }, { action: 'create' }]);
  expect(json.resource.kubectl_manifest.x.for_each).toContain('if !contains(["a"], key)');
  expect(json.locals.brownfield_kubectl_manifest_x).toBe(body.for_each);
  expect(json.import).toBeUndefined();
});
