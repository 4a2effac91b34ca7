import { join } from 'node:path';
import * as cdktf from 'cdktf';
import * as cdktn from 'cdktn';
import fc from 'fast-check';
import { adoptExisting } from '../../lib/cdktf';
import { adoptExisting as adoptInCdktn } from '../../lib/cdktn';
import { emptyCluster } from '../../lib/model/snapshot';
import { cli } from '../support/cli';
import { configMap, namespace, widgetCrd } from '../support/objects';
import { scratch } from '../support/scratch';

const clusterWith = (...objects: any[]) => ({ ...emptyCluster(), objects: [...emptyCluster().objects, ...objects] });

function stackOf(resources: Record<string, object>, inState: string[] = [], host: any = cdktf) {
  const held = inState.map((address) => address.split('.'));
  const state = { resources: held.map(([type, name]) => ({ mode: 'managed', type, name, instances: [{}] })) };
  const stack = new host.TerraformStack(new host.App({ outdir: scratch() }), 'shop');
  new host.LocalBackend(stack, { path: join(scratch({ state }), 'state') });
  for (const [address, body] of Object.entries(resources)) stack.addOverride(`resource.${address}`, body);
  return stack;
}

describe('adoptExisting', () => {
  test.each([
    ['cdktf', cdktf, adoptExisting],
    ['cdktn', cdktn, adoptInCdktn],
  ])(
    '%s: imports a namespace, switches off a CRD, and follows a reference to the namespace',
    async (_, host, adopt) => {
      const inTeam = { name: 'c', namespace: '${kubernetes_namespace.team.metadata[0].name}' };
      const stack = stackOf(
        {
          'kubernetes_namespace.team': { metadata: { name: 'team' } },
          'kubernetes_manifest.crd': { manifest: widgetCrd() },
          'kubernetes_config_map.c': { metadata: inTeam, depends_on: ['kubernetes_manifest.crd'] },
          'kubernetes_config_map.computed': { metadata: { name: 'c', namespace: '${var.where}' } },
        },
        [],
        host,
      );
      const { resources } = await adopt(stack, { cluster: clusterWith(namespace('team'), widgetCrd()) });
      expect(Object.fromEntries(resources.map((one) => [one.address, [one.action, one.treatment]]))).toEqual({
        'kubernetes_namespace.team': ['adopt', 'frozen'],
        'kubernetes_manifest.crd': ['reuse', 'off'],
        'kubernetes_config_map.c': ['create', undefined],
        'kubernetes_config_map.computed': ['manual', undefined],
      });
      expect(stack.toTerraform().import).toMatchObject([{ to: 'kubernetes_namespace.team', id: 'team' }]);
    },
  );

  test('a reference made afterwards keeps the resource on, and a resource added afterwards is an error', async () => {
    const stack = stackOf({ 'kubernetes_manifest.crd': { manifest: widgetCrd() } });
    await adoptExisting(stack, { cluster: clusterWith(widgetCrd()) });
    stack.addOverride('output.name.value', '${kubernetes_manifest.crd.manifest.metadata.name}');
    const { crd } = stack.toTerraform().resource.kubernetes_manifest;
    expect([crd.count, crd.manifest.spec]).toEqual([undefined, {}]);
    stack.addOverride('resource.kubernetes_namespace.late', { metadata: { name: 'late' } });
    expect(() => stack.toTerraform()).toThrow('kubernetes_namespace.late was added');
  });

  test("a typed resource is compared in the API's spelling", async () => {
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
    const live = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'r' }, rules };
    const adopt = (verbs: string[]) => {
      const body = { metadata: { name: 'r' }, rule: [{ api_groups: [''], resources: ['pods'], verbs }] };
      return adoptExisting(stackOf({ 'kubernetes_cluster_role_v1.r': body }), { cluster: clusterWith(live) });
    };
    expect((await adopt(['get'])).resources).toMatchObject([{ action: 'reuse' }]);
    await expect(adopt(['list'])).rejects.toThrow('differs in rules');
  });

  test("what is absent or in the state is untouched, and no one else's object is created or written", () =>
    fc.assert(
      fc.asyncProperty(
        fc.record({ exists: fc.boolean(), isInState: fc.boolean(), isRead: fc.boolean(), isTyped: fc.boolean() }),
        fc.constantFrom('same', 'other'),
        async ({ exists, isInState, isRead, isTyped }, key) => {
          const type = isTyped ? 'kubernetes_config_map' : 'kubernetes_manifest';
          const { metadata, data, ...kind } = configMap('c', { key }, { namespace: 'default' });
          const body = isTyped ? { metadata, data } : { manifest: { ...kind, metadata, data } };
          const stack = stackOf({ [`${type}.c`]: body }, isInState ? [`${type}.c`] : []);
          if (isRead) stack.addOverride('output.c.value', `\${${type}.c.${isTyped ? 'id' : 'object'}}`);
          const live = configMap('c', { key: 'same', theirs: '1' }, { namespace: 'default' });
          await adoptExisting(stack, { cluster: clusterWith(...(exists ? [live] : [])), onExisting: 'reuse' });

          const json = stack.toTerraform();
          const { c } = json.resource[type];
          if (!exists || isInState) return expect([c, json.import]).toEqual([body, undefined]);
          expect(c.lifecycle.prevent_destroy).toBe(true);
          expect([c.count === undefined, json.locals.brownfield_guard.length]).toEqual([isRead, Number(isRead)]);
          if (isRead) expect(isTyped ? c.lifecycle.ignore_changes : c.manifest.data).toBe(isTyped ? 'all' : undefined);
        },
      ),
      { seed: 13, numRuns: 80 },
    ));
});

test.each([
  [{}, 'is not a folder of Terraform files'],
  [{ 'main.tf': '' }, 'is not initialised'],
  [{ 'main.tf': '', '.terraform/x': '', 'brownfield.tf.json': {} }, 'did not write it'],
])('adopt refuses the folder %j', async (files, message) => {
  expect(await cli('adopt', scratch(files))).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});
