import { CertManager } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { certManagerCrds } from '../support/charts';
import { managedByHelm } from '../support/managed-by-helm';
import { deployment, ingressClass } from '../support/objects';

const controller = deployment('cert-manager', { image: 'example.com/cert-manager-controller:v1.15.3' });
const running = (...more: any[]) =>
  new TestCluster([...managedByHelm('certs', 'default', [controller, ...certManagerCrds()]), ...more]);
const plan = (props: object, cluster = running()) =>
  testPlan((platform) => new CertManager(platform, 'cert-manager', props), cluster);

test('a running one is reused, and still gets the issuers', async () => {
  const cluster = running(
    ingressClass('nginx', 'k8s.io/ingress-nginx', true),
    deployment('nginx', { image: 'example.com/ingress-nginx/controller:v1' }),
  );
  const issuers = {
    public: { acme: { email: 'ops@example.com' } },
    bootstrap: { selfSigned: true },
    team: { namespace: 'team', ca: { secretName: 'team-ca' } },
  };
  const result = await plan({ issuers }, cluster);
  expect([result.addon('cert-manager')?.action, result.codes]).toEqual(['reuse', []]);
  expect(result.manifest('ClusterIssuer', 'public')?.spec).toEqual({
    acme: {
      server: 'https://acme-v02.api.letsencrypt.org/directory',
      email: 'ops@example.com',
      privateKeySecretRef: { name: 'public-acme-account' },
      solvers: [{ http01: { ingress: { ingressClassName: 'nginx' } } }],
    },
  });
  expect(result.manifest('ClusterIssuer', 'bootstrap')?.spec).toEqual({ selfSigned: {} });
  expect(result.manifest('Issuer', 'team', 'team')?.spec).toEqual({ ca: { secretName: 'team-ca' } });
  result.apply();
  expect(await plan({ issuers }, cluster)).toMatchObject({ hasChanges: false, addons: [{ action: 'reuse' }] });
});

test('ACME needs an ingress, unless it has solvers of its own', async () => {
  const { problems } = await plan({ issuers: { public: { acme: {} } } });
  expect(problems).toMatchObject([{ severity: 'error', message: expect.stringContaining('ingress') }]);
  const solvers = [{ dns01: { route53: { region: 'eu-west-1' } } }];
  const result = await plan({ issuers: { public: { acme: { solvers } } } });
  expect([result.codes, result.manifest('ClusterIssuer', 'public')?.spec]).toMatchObject([[], { acme: { solvers } }]);
});

test('the plan says that values do not reach a reused one', async () => {
  expect((await plan({ values: { replicaCount: 2 } })).codes).toEqual(['options-ignored']);
});

test('CRDs alone are no cert-manager, so the chart is looked for', () =>
  expect(plan({ chart: './absent' }, new TestCluster(certManagerCrds()))).rejects.toThrow(/absent does not exist/));

test('the oldest Kubernetes follows the version that is pulled', () => {
  const { options, kubernetes }: any = CertManager.definition;
  const oldest = (props: object) => kubernetes(options.parse(props)).min;
  expect([{}, { version: '1.18.2' }, { chart: './local' }].map(oldest)).toEqual(['1.33', '1.29', undefined]);
});

test.each([
  [{ issuers: { a: {} } }, /exactly one of/],
  [{ issuers: { a: { selfSigned: true, ca: { secretName: 'a' } } } }, /exactly one of/],
  [{ version: 'v1.14.0' }, /v1.15.0 or later/],
])('refuses %j', (props, fault) => expect(plan(props)).rejects.toThrow(fault));

test("Bitnami's build is recognised", async () => {
  const bitnami = deployment('certs', { image: 'bitnamilegacy/cert-manager:1.18.2' });
  const cluster = new TestCluster(managedByHelm('certs', 'default', [bitnami, ...certManagerCrds()]));
  expect((await plan({}, cluster)).addon('cert-manager')?.action).toBe('reuse');
});

test.each([
  ['gk3-shop-pool-1', { leaderElection: { namespace: 'cert-manager' } }],
  ['gke-shop-pool-1', undefined],
])('beside the node %s, its global values are %j', async (name, global) => {
  const { options, render }: any = CertManager.definition;
  const include = jest.fn();
  const cluster = { distribution: 'gke', list: () => [{ metadata: { name } }], find: () => ({}) };
  await render({ options: options.parse({}), cluster, include, provide: jest.fn() });
  expect(include.mock.calls[0][1].values).toEqual({ crds: { enabled: true }, global });
});
