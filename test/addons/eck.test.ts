import { join } from 'node:path';
import { Eck, loadConfig, Namespaces, Platform, readSnapshot } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { managedByHelm } from '../support/managed-by-helm';
import { deployment, namespace, objectOf, widgetCrd } from '../support/objects';
import { ROOT } from '../support/scratch';

const APP = join(ROOT, 'apps/eck-tenants');
const TENANT = 'eck.k8s.elastic.co/tenant';
const TENANTS = { managedNamespaces: ['team-1', 'team-2'], softMultiTenancy: true };

/** Stands in for the pinned file. */
function kibanaCrd(fields: object = { count: { type: 'integer' } }) {
  const crd = widgetCrd({ v1: objectOf(fields) }, { name: 'kibanas.kibana.k8s.elastic.co' });
  return {
    ...crd,
    spec: { ...crd.spec, group: 'kibana.k8s.elastic.co', names: { kind: 'Kibana', plural: 'kibanas' } },
  };
}
const fetch = () => JSON.stringify(kibanaCrd());
const example = (...more: any[]) => new TestCluster([...readSnapshot(join(APP, 'snapshot.json')).objects, ...more]);
const plan = (props: object, cluster = example()) =>
  testPlan((platform) => new Eck(platform, 'eck', props), cluster, { fetch });
const apiServerRules = (result) =>
  result
    .manifest('NetworkPolicy', 'elastic-operator')
    .spec.egress.flatMap(({ to = [], ports }) =>
      to.flatMap(({ ipBlock }) => (ipBlock ? `${ipBlock.cidr} ${ports[0].port}` : [])),
    );

describe('the example', () => {
  test('as YAML', async () => {
    const result = await testPlan((await loadConfig(join(APP, 'brownfield.yaml'))).platform, example(), { fetch });
    expect(result.problems).toEqual([]);
    for (const name of ['team-1', 'team-2', 'team-3']) expect(result.object('Namespace', name)?.action).toBe('patch');
    // The other two tenants repeat the first.
    const documents = Object.values(result.files()).flatMap((text) => text.split(/^---\n/m));
    expect(documents.filter((text) => !/^ {2}namespace: team-[23]$/m.test(text)).join('---\n')).toMatchSnapshot();
  });

  test('as Terraform, which only labels the tenants', async () => {
    const { platform } = await loadConfig(join(APP, 'brownfield.yaml'));
    const files = (await testPlan(platform, example(), { fetch, target: 'terraform' })).files();
    const stacks = Object.entries(files).filter(([path]) => path.endsWith('cdk.tf.json'));
    const addresses = stacks.map(([path, text]) => [
      path,
      Object.entries<object>(JSON.parse(text).resource ?? {}).flatMap(([type, named]) =>
        Object.keys(named).map((name) => `${type}.${name}`),
      ),
    ]);
    expect(Object.fromEntries(addresses)).toMatchSnapshot();
  });
});

describe('installing', () => {
  test('by default serves every namespace, with no policy', async () => {
    const result = await plan({});
    expect(result.manifests.filter(({ kind }) => ['NetworkPolicy', 'Role'].includes(kind))).toEqual([]);
    expect(JSON.stringify(result.manifests)).not.toMatch(/--namespaces|namespaceSelector/);
    expect(JSON.stringify(result.manifest('ClusterRole', 'elastic-operator'))).toContain('secrets');
  });

  test('each option reaches the objects, and the pod fits a restricted namespace', async () => {
    const options = {
      namespace: 'search',
      image: 'example.com/eck:1',
      resources: { limits: { cpu: 2 } },
      webhook: false,
    };
    const cluster = example(namespace('search', { 'pod-security.kubernetes.io/enforce': 'restricted' }));
    const result = await plan(options, cluster);
    const { spec }: any = result.manifest('StatefulSet', 'elastic-operator', 'search');
    expect(spec.template.spec.containers).toMatchObject([
      { image: options.image, resources: { limits: { cpu: '2' } } },
    ]);
    expect(JSON.stringify(result.manifests)).not.toMatch(/webhook/i);
    expect(result.problems).toEqual([]);
  });

  test('stays installed when another operator turns up', async () => {
    const cluster = example();
    (await plan(TENANTS, cluster)).apply();
    cluster.put(deployment('theirs', { image: 'docker.elastic.co/eck/eck-operator:3.1.0' }));
    expect(await plan(TENANTS, cluster)).toMatchObject({ hasChanges: false, addons: [{ action: 'install' }] });
  });

  test("is blocked by another owner's CRD that would prune what the operator writes", async () => {
    const cluster = example(...managedByHelm('crds', 'default', [kibanaCrd({ version: { type: 'string' } })]));
    expect((await plan({}, cluster)).object('CustomResourceDefinition', kibanaCrd().metadata.name)).toMatchObject({
      action: 'blocked',
      reason: expect.stringContaining('count'),
    });
  });

  test('warns on a Kubernetes that Elastic does not support', async () => {
    expect((await plan({}, new TestCluster([], { version: 'v1.29.4' }))).codes).toEqual(['unsupported-kubernetes']);
  });

  test.each([
    [{ softMultiTenancy: true }, 'softMultiTenancy needs at least one'],
    [{ rbac: 'namespaces' }, 'needs at least one'],
    [{ ...TENANTS, namespace: 'team-1' }, 'cannot be a tenant'],
    [{ apiServer: { addresses: ['api.example.com'] } }, 'expected an IP address'],
  ])('refuses %j', async (props, message) => {
    await expect(plan(props)).rejects.toThrow(message);
  });
});

describe('tenants', () => {
  test('have policies on Elastic pods alone, and every webhook follows them', async () => {
    const result = await plan(TENANTS);
    const policies: any[] = result.manifests.filter(
      ({ kind, metadata }) => kind === 'NetworkPolicy' && metadata.namespace === 'team-1',
    );
    expect(policies.map(({ spec }) => spec.podSelector.matchLabels['common.k8s.elastic.co/type']).sort()).toEqual([
      'apm-server',
      'beat',
      'elasticsearch',
      'enterprise-search',
      'kibana',
    ]);
    const { webhooks }: any = result.manifests.find(({ kind }) => kind === 'ValidatingWebhookConfiguration');
    expect(webhooks.map(({ namespaceSelector }) => namespaceSelector.matchExpressions[0].values)).toEqual(
      Array(16).fill(TENANTS.managedNamespaces),
    );
  });

  test("never overwrite someone else's tenant label", async () => {
    expect((await plan(TENANTS, example(namespace('team-1', { [TENANT]: 'sales' })))).codes).toEqual([
      'label-conflict',
    ]);
  });

  test('may be declared by the namespaces addon too, or be adopted one by one', async () => {
    const platform = new Platform('test', { objects: { 'Namespace/team-2': { onExisting: 'adopt' } } });
    new Eck(platform, 'eck', TENANTS);
    new Namespaces(platform, 'namespaces', { names: ['team-1'], labels: { tier: 'data' } });
    const result = await testPlan(platform, example(), { fetch });
    expect(result.problems).toEqual([]);
    expect(result.manifest('Namespace', 'team-1')?.metadata.labels).toMatchObject({ tier: 'data', [TENANT]: 'team-1' });
    expect(result.object('Namespace', 'team-2')?.action).toBe('adopt');
  });
});

describe("the API server's addresses", () => {
  const FOUND = ['192.0.2.10/32 6443', '192.0.2.11/32 6443', '10.96.0.1/32 443'];

  test('come from the cluster, or from the option', async () => {
    expect(apiServerRules(await plan(TENANTS))).toEqual(FOUND);
    const given = await plan(
      { ...TENANTS, apiServer: { addresses: ['2001:db8::1', '10.0.0.0/24'] } },
      new TestCluster(),
    );
    expect(apiServerRules(given)).toEqual(['10.0.0.0/24 443', '2001:db8::1/128 443']);
  });

  test("when unknown, leave out the operator's policy alone", async () => {
    const result = await plan(TENANTS, new TestCluster());
    expect(result.object('NetworkPolicy', 'elastic-operator')?.action).toBe('skip');
    expect(result.object('NetworkPolicy', 'eck-kibana', 'team-1')?.action).toBe('create');
    expect(result.problems).toMatchObject([{ severity: 'warning', code: 'api-server-unknown' }]);
  });

  test('once applied, stay when the cluster no longer tells them', async () => {
    const cluster = example();
    (await plan(TENANTS, cluster)).apply();
    const result = await plan(TENANTS, cluster.delete(cluster.get('EndpointSlice', 'kubernetes')!));
    expect([apiServerRules(result), result.hasChanges, result.codes]).toEqual([FOUND, false, ['api-server-unknown']]);
  });

  test('are known to move on EKS', async () => {
    const cluster = new TestCluster(example().objects, { version: 'v1.33.1-eks-1a2b3c4' });
    expect((await plan(TENANTS, cluster)).codes).toEqual(['api-server-moves']);
  });
});

describe("someone else's operator", () => {
  const theirs = (name: string, ...args: string[]) =>
    deployment(name, { image: 'mirror.example.com/eck/eck-operator-ubi:2.16.1', args });
  const reuse = (...operators: object[]) =>
    testPlan((platform) => new Eck(platform, 'eck', TENANTS), example(...operators), {
      fetch: () => {
        throw new Error('a reused addon must not download');
      },
    });

  test('is reused, and the tenants admit its pods', async () => {
    const result = await reuse(theirs('other', '--namespaces=elsewhere'), theirs('theirs'));
    expect(result.addon('eck')).toMatchObject({
      action: 'reuse',
      reason: expect.stringContaining('2.16.1 in default'),
    });
    expect(result.codes).toEqual(['operator-settings-unchecked']);
    expect(result.object('StatefulSet', 'elastic-operator')?.action).toBe('skip');
    const { spec }: any = result.manifest('NetworkPolicy', 'eck-elasticsearch', 'team-1');
    expect(spec.ingress[0].from[1]).toEqual({
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'default' } },
      podSelector: { matchLabels: { app: 'theirs' } },
    });
  });

  test('blocks the plan if it does not manage a tenant', async () => {
    expect((await reuse(theirs('theirs', '--namespaces=team-1'))).problems).toContainEqual(
      expect.objectContaining({ severity: 'error', message: expect.stringContaining('does not manage team-2') }),
    );
  });
});
