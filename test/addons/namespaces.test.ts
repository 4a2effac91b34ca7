import { Namespaces } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { Objects } from '../support/declare';
import { deployment, namespace } from '../support/objects';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const PRESETS = {
  limitRange: { defaultRequest: { cpu: '100m' } },
  quota: { pods: 50 },
  podSecurity: 'baseline',
  networkIsolation: { allowFrom: ['traefik'] },
  groups: { edit: ['oidc:developers'], view: ['auditors'], admin: [] },
};

const plan = (props: object, cluster?: TestCluster, objects: object[] = []) =>
  testPlan((platform) => {
    new Namespaces(platform, 'namespaces', { names: ['team'], ...props });
    new Objects(platform, 'objects', { objects });
  }, cluster);
const inTeam = (apiVersion: string, kind: string, metadata: object = {}): any => ({
  apiVersion,
  kind,
  metadata: { name: 'theirs', namespace: 'team', ...metadata },
});
const shop = deployment('shop', {}, { namespace: 'team' });
const teamWith = (...objects: any[]) => new TestCluster([namespace('team'), ...objects]);
const actions = (result) =>
  ['LimitRange', 'ResourceQuota', 'NetworkPolicy'].map(
    (kind) => result.objects.find((one) => one.kind === kind).action,
  );
const level = (result) => result.manifest('Namespace', 'team').metadata.labels[ENFORCE];

test('a new namespace gets every preset', async () => {
  const result = await plan(PRESETS);
  expect(result.problems).toEqual([]);
  expect(result.files()).toMatchSnapshot();
});

test('without presets that could disturb a workload, no further kind is read', () => {
  const { reads, options }: any = Namespaces.definition;
  expect(reads(options.parse({ names: ['team'], groups: PRESETS.groups }))).toEqual([]);
});

describe('a namespace in use', () => {
  test.each([
    ['Deployment shop', shop],
    ['LimitRange theirs', inTeam('v1', 'LimitRange')],
    ['CronJob theirs', inTeam('batch/v1', 'CronJob')],
    ['Pod theirs', inTeam('v1', 'Pod', { ownerReferences: [{ kind: 'Database', name: 'db', uid: 'elsewhere' }] })],
  ])('by %s gets only the group bindings', async (name, object) => {
    const result = await plan(PRESETS, teamWith(object));
    expect([...actions(result), level(result)]).toEqual(['skip', 'skip', 'skip', undefined]);
    expect(result.object('RoleBinding', 'preset-edit')?.action).toBe('create');
    expect(result.problems).toMatchObject([
      { severity: 'warning', code: 'preset-left-out', message: expect.stringContaining(name) },
    ]);
  });

  test('gets them all when asked', async () => {
    const result = await plan({ ...PRESETS, evenIfInUse: ['team'] }, teamWith(shop));
    expect([...actions(result), level(result), result.codes]).toEqual(['create', 'create', 'create', 'baseline', []]);
  });

  test('keeps what we applied before the workloads came, and its level until asked', async () => {
    const cluster = teamWith();
    (await plan(PRESETS, cluster)).apply();
    cluster.put(shop, inTeam('v1', 'LimitRange'), inTeam('networking.k8s.io/v1', 'NetworkPolicy'));
    expect(await plan(PRESETS, cluster)).toMatchObject({ hasChanges: false, problems: [] });

    const tighter = await plan({ ...PRESETS, quota: { pods: 40 }, podSecurity: 'restricted' }, cluster);
    expect([...actions(tighter), level(tighter)]).toEqual(['unchanged', 'update', 'unchanged', 'baseline']);
    expect(tighter.codes).toEqual(['preset-left-out']);
  });

  test("keeps someone else's level, also once the preset is dropped", async () => {
    const cluster = new TestCluster([namespace('team', { [ENFORCE]: 'restricted' }), shop]);
    (await plan(PRESETS, cluster)).apply();
    (await plan({}, cluster)).apply();
    expect(cluster.get('Namespace', 'team')?.metadata.labels?.[ENFORCE]).toBe('restricted');
  });

  test('is not one that holds only our workloads and their pods', async () => {
    const cluster = teamWith();
    (await plan({}, cluster, [shop])).apply();
    const ownedBy = (kind: string, name: string) => ({
      ownerReferences: [{ kind, name, uid: cluster.get(kind, name)?.metadata.uid, controller: true }],
    });
    cluster.put(inTeam('apps/v1', 'ReplicaSet', ownedBy('Deployment', 'shop')));
    cluster.put(inTeam('v1', 'Pod', ownedBy('ReplicaSet', 'theirs')));
    expect(actions(await plan(PRESETS, cluster, [shop]))).toEqual(['create', 'create', 'create']);
  });

  test('is what kube-system always is', async () => {
    expect(actions(await plan({ ...PRESETS, names: ['kube-system'] }))).toEqual(['skip', 'skip', 'skip']);
  });
});

test("isolation does not widen someone else's network policy", async () => {
  const result = await plan(PRESETS, teamWith(inTeam('networking.k8s.io/v1', 'NetworkPolicy')));
  expect(actions(result)).toEqual(['create', 'create', 'skip']);
});

test.each([
  [{ evenIfInUse: ['other'] }, 'other is not one of names'],
  [{ limitRange: {} }, 'set defaultRequest'],
  [{ quota: { pods: 'many' } }, 'expected a quantity'],
  [{ groups: { owner: ['a'] } }, 'unknown key'],
  [{ podSecurity: 'baseline', labels: { [ENFORCE]: 'privileged' } }, 'Keep one'],
])('refuses %j', async (props, message) => {
  await expect(plan(props)).rejects.toThrow(message);
});
