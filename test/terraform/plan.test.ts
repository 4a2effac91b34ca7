import { defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import fc from 'fast-check';
import { resourceName } from '../../lib/terraform/emit/address';
import { providerEnvironment } from '../../lib/terraform/run/environment';
import { isPlannedIn, removalsIn } from '../../lib/terraform/run/plan';
import { FakeApi, runOn } from '../support/fake-api';

const patch = { action: 'patch', key: 'Namespace/team', write: { body: { metadata: { labels: { a: 'b' } } } } };
const isPlanned = isPlannedIn({
  steps: [patch],
  inventory: { created: { 'aws_iam_role.driver': 'deleted' } },
} as any);
const GONE = 'delete_because_no_resource_config';

function refused(type: string, name: string, actions: string[], action_reason?: string, index?: number) {
  const address = `${type}.${name}${index === undefined ? '' : `[${index}]`}`;
  const change = { address, type, name, index, action_reason, change: { actions } };
  return removalsIn({ resource_changes: [change] }).some((removal) => !isPlanned(removal));
}

test('no object is ever deleted or replaced, and nothing else is replaced', () => {
  const replacing = [
    ['delete', 'create'],
    ['create', 'delete'],
  ];
  fc.assert(
    fc.property(
      fc.constantFrom('kubernetes_manifest', 'kubernetes_secret_v1', 'kubernetes_labels', 'aws_iam_role'),
      fc.constantFrom(['delete'], ['create'], ['update'], ['no-op'], ['forget'], ...replacing),
      fc.constantFrom(GONE, 'delete_because_count_index', 'replace_because_tainted', undefined),
      fc.constantFrom(0, 1, undefined),
      (type, actions, reason, index) => {
        const isRefused = refused(type, 'x', actions, reason, index);
        if (!actions.includes('delete')) expect(isRefused).toBe(false);
        else if (actions.length > 1 || reason !== GONE || /manifest|secret/.test(type)) expect(isRefused).toBe(true);
      },
    ),
    { seed: 12, numRuns: 500 },
  );
});

test('what the config dropped may go, and what is the user’s own may not', () => {
  expect(refused('aws_iam_role', 'driver', ['delete'], GONE, 0)).toBe(false);
  expect(refused('aws_iam_role', 'mine', ['delete'], GONE, 0)).toBe(true);
  expect(refused('terraform_data', 'wave_2', ['delete'], GONE)).toBe(false);
  expect(refused('terraform_data', 'mine', ['delete'], GONE)).toBe(true);
  expect(refused('kubernetes_labels', resourceName('Namespace/other'), ['delete'], GONE, 0)).toBe(false);
  expect(refused('kubernetes_labels', resourceName('Namespace/team'), ['delete'], GONE, 0)).toBe(true);
});

test('a provider that the config points somewhere keeps its credentials, and cannot be pointed elsewhere', () => {
  const changed = (kubernetes: any) =>
    Object.keys(providerEnvironment(runOn(new FakeApi(), { terraform: { providers: { kubernetes } } })));
  expect(changed({ host: 'https://127.0.0.1:1' })).toEqual(['KUBE_HOST']);
  expect(changed({ config_path: 'own' })).toEqual(expect.arrayContaining(['KUBE_HOST', 'KUBE_CONFIG_PATH']));
  expect(changed({ config_path: 'own' })).not.toContain('KUBE_TOKEN');
  expect(changed({})).toEqual(expect.arrayContaining(['KUBE_HOST', 'KUBE_TOKEN', 'KUBE_USERNAME', 'KUBE_CTX_CLUSTER']));
});

test('the plan names a resource outside the cluster that Terraform will destroy, once', async () => {
  const Role = defineAddon({
    contract: 1,
    name: 'role',
    description: 'For tests.',
    options: z.object({}),
    render: (context) => context.terraform({ resources: [{ type: 'aws_iam_role', name: 'driver', arguments: {} }] }),
  });
  const cluster = new TestCluster();
  const target = { target: 'terraform' } as const;
  (await testPlan((platform) => new Role(platform, 'role'), cluster, target)).apply();
  const dropping = await testPlan(() => undefined, cluster, target);
  expect(dropping.problems).toMatchObject([
    { code: 'destroys-outside-resources', message: expect.stringContaining('aws_iam_role.driver') },
  ]);
  dropping.apply();
  expect(await testPlan(() => undefined, cluster, target)).toMatchObject({ codes: [], hasChanges: false });
});
