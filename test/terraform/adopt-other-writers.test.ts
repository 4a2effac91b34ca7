import { join } from 'node:path';
import { TestCluster } from 'brownfield/testing';
import * as cdktf from 'cdktf';
import { adoptExisting } from '../../lib/cdktf';
import { configMap } from '../support/objects';
import { scratch } from '../support/scratch';

const metadata = { name: 'web', namespace: 'default' };
const containers = [{ name: 'main', image: 'example.com/web', env: [{ name: 'MODE', value: 'theirs' }] }];
const LIVE = [
  configMap('web', { a: 'theirs' }),
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { ...metadata, annotations: { a: 'theirs' } },
    spec: { template: { metadata: { annotations: { a: 'theirs' } }, spec: { containers } } },
  },
  { apiVersion: 'v1', kind: 'Node', metadata: { name: 'web' }, spec: { taints: [{ key: 'a', effect: 'NoSchedule' }] } },
  {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { ...metadata, name: 'default' },
    imagePullSecrets: [{ name: 'theirs' }],
  },
  { apiVersion: 'v1', kind: 'Secret', metadata, data: { a: btoa('theirs') } },
  {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { ...metadata, name: 'record', labels: { owner: 'helm', name: 'web' } },
  },
];

function adopting(type: string, body: object, { isInState = false, live = LIVE as any[], ...policy }: any = {}) {
  const state = { resources: isInState ? [{ mode: 'managed', type, name: 'x', instances: [{}] }] : [] };
  const stack = new cdktf.TerraformStack(new cdktf.App({ outdir: scratch() }), 'shop');
  new cdktf.LocalBackend(stack, { path: join(scratch({ state }), 'state') });
  stack.addOverride(`resource.${type}.x`, body);
  return { stack, report: adoptExisting(stack, { cluster: new TestCluster(live).snapshot(), ...policy }) };
}

const deployment = { api_version: 'apps/v1', kind: 'Deployment', metadata };

describe.each([
  ['kubectl_manifest', { yaml_body: JSON.stringify(configMap('web', { a: 'ours' })) }],
  [
    'kubectl_manifest',
    {
      yaml_body: 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: web, namespace: a }\ndata: { a: b }',
      override_namespace: 'default',
    },
  ],
  ['helm_release', { name: 'web', chart: 'web' }],
  ['kubernetes_annotations', { ...deployment, annotations: { a: 'ours' } }],
  ['kubernetes_annotations', { ...deployment, template_annotations: { a: 'ours' }, force: true }],
  ['kubernetes_env', { ...deployment, container: 'main', env: [{ name: 'MODE', value: 'ours' }] }],
  ['kubernetes_config_map_v1_data', { metadata, data: { a: 'ours' } }],
  ['kubernetes_secret_v1_data', { metadata, data: { a: 'ours' } }],
  ['kubernetes_node_taint', { metadata: { name: 'web' }, taint: [{ key: 'b', value: '', effect: 'NoSchedule' }] }],
  [
    'kubernetes_default_service_account_v1',
    { metadata: { namespace: 'default' }, image_pull_secret: [{ name: 'ours' }] },
  ],
])('%s (%#)', (type, body) => {
  test('is blocked if it would overwrite something, and switched off if that is reused', async () => {
    await expect(adopting(type, body).report).rejects.toThrow('cannot adopt what exists');
    const { stack, report } = adopting(type, body, { onExisting: 'reuse' });
    expect((await report).resources).toMatchObject([{ action: 'reuse', treatment: 'off' }]);
    expect(stack.toTerraform().resource[type].x.count).toBeDefined();
  });

  test('needs no setting if its target is absent, or the state has it', async () => {
    expect(await adopting(type, body, { live: [] }).report).toMatchObject({
      resources: [{ action: 'create' }],
      // Its chart is nowhere to be had.
      problems: type === 'helm_release' ? [{ severity: 'warning', code: 'writes-not-checked' }] : [],
    });
    expect(await adopting(type, body, { isInState: true }).report).toMatchObject({
      resources: [{ action: 'unchanged' }],
      problems: [],
    });
  });
});

test.each([
  ['kubernetes_config_map_v1_data', { metadata, data: { a: 'theirs', b: 'ours' } }, 'patch', []],
  ['kubernetes_env', { ...deployment, container: 'main', env: [{ name: 'NEW', value: 'ours' }] }, 'patch', []],
  ['kubectl_manifest', { yaml_body: '${file("x.yaml")}' }, 'manual', ['computed-name']],
  ['helm_release', { name: 'web', namespace: '${var.where}' }, 'manual', ['computed-name']],
  ['helm_release', { name: 'new', take_ownership: true }, 'create', ['writes-not-checked']],
  ['kustomization_resource', { manifest: '{}' }, 'manual', ['writes-not-checked']],
])('%s is not passed over (%#)', async (type, body, action, codes) => {
  const { resources, problems } = await adopting(type, body).report;
  expect([resources[0].action, problems.map(({ code }) => code)]).toEqual([action, codes]);
});

test('a reused release that an expression reads is blocked', async () => {
  const { stack, report } = adopting('helm_release', { name: 'web', chart: 'web' }, { onExisting: 'reuse' });
  await report;
  stack.addOverride('output.status.value', '${helm_release.x.status}');
  expect(() => stack.toTerraform()).toThrow('cannot be switched off');
});

test.each([
  [{ team: 'theirs' }, 'all'],
  [undefined, undefined],
])('a kubectl_manifest that matches is applied only if it keeps what kubectl applied (%j)', async (labels, ignored) => {
  const declared = { ...configMap('web', { a: 'same' }), metadata };
  const applied = { ...declared, metadata: { ...metadata, labels } };
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(applied) };
  const live = [{ ...applied, metadata: { ...applied.metadata, annotations } }];
  const { stack, report } = adopting('kubectl_manifest', { yaml_body: JSON.stringify(declared) }, { live });
  await report;
  stack.addOverride('output.name.value', '${kubectl_manifest.x.name}');
  const { lifecycle } = stack.toTerraform().resource.kubectl_manifest.x;
  expect([lifecycle.prevent_destroy, lifecycle.ignore_changes]).toEqual([true, ignored]);
});
