import { join } from 'node:path';
import { HttpRoute, readSnapshot, Traefik } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { compareVersions } from '../../lib/addon';
import { builtInCrds } from '../../lib/addons/traefik/crds';
import { Objects, writtenBy } from '../support/declare';
import { managedByHelm } from '../support/managed-by-helm';
import { deployment, ingressClass, namespace, theirTraefik } from '../support/objects';
import { ROOT } from '../support/scratch';

const plan = (props: object, cluster?: TestCluster) =>
  testPlan((platform) => new Traefik(platform, 'traefik', props), cluster);
const k3s = (...more: any[]) =>
  new TestCluster([...readSnapshot(join(ROOT, 'apps/k3s/snapshot.json')).objects, ...more]);
const crdsIn = (group: string) => JSON.parse(JSON.stringify(builtInCrds()).replaceAll('traefik.io', group));
const route = { routes: [{ match: 'Host(`a`)', services: [{ name: 'a', port: 80 }] }] };
const SSH = { entryPoints: { ssh: 8022 } };

describe('installing', () => {
  test('the default image has the fix for CVE-2026-48020, which came in 3.7.3', async () => {
    const [{ image }] = ((await plan({})).manifest('Deployment', 'traefik') as any).spec.template.spec.containers;
    expect(compareVersions(image.split(':v')[1], '3.7.3')).toBeGreaterThanOrEqual(0);
  });

  test('each option reaches the objects', async () => {
    const options = {
      namespace: 'edge',
      replicas: 3,
      image: 'example.com/traefik:v3.6',
      serviceType: 'NodePort',
      httpsRedirect: true,
    };
    const result = await plan({
      ...options,
      entryPoints: { ssh: 22, admin: 8080 },
      watchedNamespaces: ['default'],
      resources: { limits: { cpu: 1 } },
    });
    const { spec }: any = result.manifest('Deployment', 'traefik', 'edge');
    const [container] = spec.template.spec.containers;
    expect([spec.replicas, container.image, container.resources]).toEqual([3, options.image, { limits: { cpu: '1' } }]);
    expect(container.ports.map(({ name, containerPort }) => `${name} ${containerPort}`)).toEqual([
      'web 8000',
      'websecure 8443',
      'ssh 8022',
      'admin 8080',
      'traefik 8081',
    ]);
    expect(container.args).toEqual(
      expect.arrayContaining([
        '--entryPoints.web.http.redirections.entryPoint.to=:443',
        '--providers.kubernetesCRD.namespaces=default',
      ]),
    );
    expect(result.manifest('Service', 'traefik')?.spec).toMatchObject({
      type: 'NodePort',
      ports: [{ port: 80 }, { port: 443 }, { port: 22 }, { port: 8080 }],
    });
    expect(JSON.stringify(result.manifest('ClusterRole', 'traefik-edge'))).not.toContain('secrets');
    expect(JSON.stringify(result.manifest('Role', 'traefik-edge', 'default'))).toContain('secrets');
  });

  test("its pods fit a restricted namespace; CRDs, a class or an application's own proxy are no equivalent", async () => {
    const sidecar = deployment('proxy', { image: 'traefik:v3.1', args: ['--providers.file.directory=/etc'] });
    const restricted = namespace('traefik', { 'pod-security.kubernetes.io/enforce': 'restricted' });
    const result = await plan(
      { serviceType: 'ClusterIP' },
      new TestCluster([
        ...builtInCrds(),
        ingressClass('traefik', 'traefik.io/ingress-controller'),
        sidecar,
        restricted,
      ]),
    );
    expect([
      result.addon('traefik')?.action,
      result.object('IngressClass', 'traefik')?.action,
      result.problems,
    ]).toEqual(['install', 'reuse', []]);
  });

  test('it stays installed, and its class the default, when others turn up', async () => {
    const cluster = new TestCluster();
    (await plan({}, cluster)).apply();
    expect(
      await plan({}, cluster.put(theirTraefik(), ingressClass('nginx', 'k8s.io/ingress-nginx', true))),
    ).toMatchObject({ blocked: false, hasChanges: false });
  });
});

describe('reusing', () => {
  test('any other Traefik that lacks an entry point blocks the plan, with the values to add', async () => {
    const { problems, addons } = await plan(SSH, new TestCluster(managedByHelm('edge', 'default', [theirTraefik()])));
    expect(addons[0].action).toBe('blocked');
    expect(problems).toMatchObject([
      { code: 'entry-points-missing', remedy: expect.stringMatching(/ports:\n {2}ssh:\n {4}port: 8022/) },
    ]);
  });

  test("someone else's HelmChartConfig is not overwritten, even under adopt", async () => {
    const config = {
      apiVersion: 'helm.cattle.io/v1',
      kind: 'HelmChartConfig',
      metadata: { name: 'traefik', namespace: 'kube-system' },
      spec: { valuesContent: 'a: b' },
    };
    expect((await plan({ ...SSH, onExisting: 'adopt' }, k3s(config))).codes).toEqual(['entry-points-missing']);
    expect((await plan({}, k3s(config))).blocked).toBe(false);
  });

  test('ours is deleted with its entry points, unless someone has written to it', async () => {
    const cluster = k3s();
    (await plan(SSH, cluster)).apply();
    expect((await plan({}, cluster)).object('HelmChartConfig', 'traefik')?.action).toBe('delete');
    const config: any = cluster.get('HelmChartConfig', 'traefik');
    cluster.put({ ...config, metadata: { ...config.metadata, ...writtenBy('kubectl-edit') } });
    expect((await plan({}, cluster)).object('HelmChartConfig', 'traefik')?.action).toBe('release');
  });

  test('removing entry points warns of the restart, and names them', async () => {
    const cluster = k3s();
    (await plan({ entryPoints: { ssh: 8022, minio: 9080 } }, cluster)).apply();
    const warning = async (props: object) =>
      (await plan(props, cluster)).problems.find(({ code }) => code === 'restarts-traefik')?.message;
    expect(await warning(SSH)).toMatch(/^Removing the entry points minio restarts/);
    expect(await warning({})).toMatch(/^Removing the entry points ssh and minio restarts/);
  });

  test('a name or a port that is taken is a conflict, and one that is as we want it is not', async () => {
    expect((await plan({ entryPoints: { web: 81, https: 443 } }, k3s())).codes).toEqual([
      'entry-point-conflict',
      'entry-point-conflict',
    ]);
    expect((await plan({ entryPoints: { web: 80 }, replicas: 4 }, k3s())).codes).toEqual(['options-ignored']);
  });
});

describe('routes', () => {
  const bothGroups = [...crdsIn('traefik.io'), ...crdsIn('traefik.containo.us')];

  test.each([
    ['2.9.1', 'traefik.containo.us'],
    ['2.11.2', 'traefik.io'],
    ['v3.5.1', 'traefik.io'],
  ])('under Traefik %s use %s', async (tag, group) => {
    const result = await testPlan(
      (platform) => new HttpRoute(platform, 'shop', route),
      new TestCluster([...bothGroups, theirTraefik(tag)]),
    );
    expect([result.manifest('IngressRoute', 'shop')?.apiVersion, result.problems]).toEqual([`${group}/v1alpha1`, []]);
  });

  test('in a group that Traefik does not watch are a problem', async () => {
    const old = {
      apiVersion: 'traefik.containo.us/v1alpha1',
      kind: 'IngressRoute',
      metadata: { name: 'old' },
      spec: route,
    };
    const result = await testPlan(
      (platform) => new Objects(platform, 'routes', { objects: [old] }),
      new TestCluster([...bothGroups, theirTraefik()]),
    );
    expect(result.problems).toMatchObject([
      { severity: 'error', code: 'group-not-watched', remedy: 'Use apiVersion traefik.io/v1alpha1.' },
    ]);
  });
});
