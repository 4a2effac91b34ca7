import { join } from 'node:path';
import * as cdktf from 'cdktf';
import { adoptExisting } from '../../lib/cdktf';
import { emptyCluster } from '../../lib/model/snapshot';
import { scratch } from '../support/scratch';

async function adopting(type: string, body: object, object: object) {
  const stack = new cdktf.TerraformStack(new cdktf.App({ outdir: scratch() }), 'shop');
  new cdktf.LocalBackend(stack, { path: join(scratch(), 'state') });
  stack.addOverride(`resource.${type}.it`, body);
  const cluster: any = { ...emptyCluster(), objects: [...emptyCluster().objects, object] };
  const { resources, problems } = await adoptExisting(stack, { cluster, onExisting: 'adopt' });
  const ignored = stack.toTerraform().resource[type].it.lifecycle?.ignore_changes;
  return { ...resources[0], said: problems.map(({ message }) => message).join('\n'), ignored };
}

const metadata = { name: 'it' };
const rbac = (kind: string, rest: object) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind, metadata, ...rest });
const rule = (resource: string, ...verbs: string[]) => ({ apiGroups: [''], resources: [resource], verbs });
const role = (declared: ReturnType<typeof rule>[], rules: object[]) =>
  adopting(
    'kubernetes_cluster_role_v1',
    { metadata, rule: declared.map(({ apiGroups, ...rest }) => ({ api_groups: apiGroups, ...rest })) },
    rbac('ClusterRole', { rules }),
  );

test.each([
  [[rule('pods', 'get'), rule('nodes', 'get')], ['rule']],
  [[rule('pods', 'get', 'list')], ['rule']],
  [[{ ...rule('pods', 'get'), resourceNames: ['one'] }], ['rule']],
  [[rule('pods', 'get')], undefined],
])('rules that hold more than is declared are kept (%#)', async (rules, ignored) => {
  expect(await role([rule('pods', 'get')], rules)).toMatchObject({ treatment: 'applied', ignored });
});

test('a rule may grow, one that changes is named, and none is lost to make a change', async () => {
  const grown = await role([rule('pods', 'get', 'list')], [rule('pods', 'get')]);
  expect(grown).toMatchObject({ treatment: 'applied', ignored: undefined });
  expect(grown.said).not.toContain('replaces');
  expect((await role([rule('pods', 'list')], [rule('pods', 'get')])).said).toContain('the live rules[0] (pods)');
  expect(await role([rule('pods', 'list')], [rule('pods', 'get'), rule('nodes', 'get')])).toMatchObject({
    action: 'manual',
    reason: expect.stringContaining('remove rules[1] (nodes)'),
  });
});

test("a manifest does not take others' entries either", async () => {
  const manifest = rbac('ClusterRole', { rules: [rule('pods', 'get')] });
  const live = rbac('ClusterRole', { rules: [rule('pods', 'get'), rule('nodes', 'get')] });
  expect((await adopting('kubernetes_manifest', { manifest }, live)).reason).toContain('remove rules[1] (nodes)');
  await expect(adopting('kubectl_manifest', { yaml_body: JSON.stringify(manifest) }, live)).rejects.toThrow('rules[1]');
});

test('a ServiceAccount is not put in the place of a user', async () => {
  const account = { kind: 'ServiceAccount', name: 'web', namespace: 'default' };
  const user = { kind: 'User', name: 'ops' };
  const live = rbac('ClusterRoleBinding', { subjects: [{ ...user, apiGroup: 'rbac.authorization.k8s.io' }] });
  const binding = (...subject: object[]) => adopting('kubernetes_cluster_role_binding', { metadata, subject }, live);
  expect((await binding(account)).reason).toContain('remove subjects[0] (User ops)');
  expect((await binding(account, user)).reason).toContain('cannot put a ServiceAccount');
  expect(await binding(user, account)).toMatchObject({ treatment: 'applied', ignored: undefined });
});

test('tolerations are kept, and the arguments that go are named without their values', async () => {
  const container = { name: 'web', image: 'web:1', args: ['--a'] };
  const [ours, theirs] = ['ours', 'theirs'].map((key) => ({ key, operator: 'Exists' }));
  const spec = { containers: [{ ...container, args: ['--a', '--b=private'] }], tolerations: [theirs, ours] };
  const { ignored, said } = await adopting(
    'kubernetes_deployment_v1',
    { metadata, spec: { template: { spec: { container: [container], toleration: [ours] } } } },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { ...metadata, namespace: 'default' },
      spec: { template: { spec } },
    },
  );
  expect(ignored).toEqual(['spec[0].template[0].spec[0].toleration']);
  expect(said).toContain('containers[0].args[1] (--b)');
  expect(said).not.toContain('private');
});

test("a namespace is not called Kubernetes' own for its prefix", async () => {
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-traefik' } };
  const { reason } = await adopting('kubernetes_namespace_v1', { metadata: namespace.metadata }, namespace);
  expect(reason).toContain('reserves the prefix');
});
