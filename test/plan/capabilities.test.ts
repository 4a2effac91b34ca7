import { join } from 'node:path';
import { Traefik } from 'brownfield';
import { defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { appliedAs } from '../../lib/model/plan';
import { planDesired, planPlatform } from '../../lib/render/flow';
import { cli } from '../support/cli';
import { clusterWithOurs, Objects, planObjects, platformOf } from '../support/declare';
import { configMap, deployment, ingressClass, namespace, theirTraefik } from '../support/objects';
import { ROOT } from '../support/scratch';

const needing =
  (id: string, requires: string[], provides: string[] = []) =>
  (platform) =>
    new Objects(platform, id, { objects: [configMap(id)], requires, provides });
const all =
  (...declarations) =>
  (platform) =>
    declarations.forEach((declare) => declare(platform));
const storageClass = (name: string, provisioner: string, isDefault = true) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name, annotations: { 'storageclass.kubernetes.io/is-default-class': String(isDefault) } },
  provisioner,
});
const node = (labels = {}) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node', labels } });
const claim = (spec = {}) => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec });
const ingress = (spec = {}) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name: 'web' },
  spec,
});
const outcome = ({ problems }) => problems.map(({ severity, code }) => `${severity} ${code}`).join();

describe('requirements', () => {
  test('are met by the cluster or by an addon, and otherwise name an addon that would', async () => {
    const app = needing('app', ['ingress']);
    expect((await testPlan(app, new TestCluster([theirTraefik()]))).capabilities).toEqual([
      { capability: 'ingress', provider: 'Traefik 3.1.0 in default' },
    ]);
    expect((await testPlan(all(app, (platform) => new Traefik(platform, 'edge')))).capabilities).toMatchObject([
      { addon: 'edge' },
    ]);
    const unmet = await testPlan(app, new TestCluster([ingressClass('leftover', 'k8s.io/ingress-nginx')]));
    expect(unmet.addon('app')?.action).toBe('blocked');
    expect(unmet.problems).toMatchObject([
      { code: 'missing-capability', remedy: expect.stringContaining('use: traefik') },
    ]);
  });

  test('give the install order, for any name that a user defines', async () => {
    const plan = await testPlan(
      all(needing('c', ['queue']), needing('b', ['db'], ['queue']), needing('a', [], ['db'])),
    );
    expect(plan.manifests.map(({ metadata }) => metadata.name)).toEqual(['brownfield-test', 'a', 'b', 'c']);
  });

  test('that are mistyped get a suggestion', async () => {
    const { problems } = await testPlan(all(needing('a', [], ['database']), needing('b', ['databse'])));
    expect(problems[0].remedy).toContain('Did you mean "database"?');
  });

  test('in a cycle are a clear error', async () => {
    await expect(testPlan(all(needing('a', ['y'], ['x']), needing('b', ['x'], ['y'])))).rejects.toThrow(
      'cycle: a requires y from b requires x from a.',
    );
  });

  test.each([
    ['v1.29.4-eks-1a2b', true],
    ['v1.30.0+k3s1', false],
    ['v1.32.9', false],
    ['v1.33.0', true],
  ])('on a version range: %s is blocked: %s', async (version, blocked) => {
    const Picky = defineAddon({
      contract: 1,
      name: 'picky',
      description: '',
      options: z.object({}),
      kubernetes: { min: '1.30', max: '1.32' },
      render() {},
    });
    expect((await testPlan((platform) => new Picky(platform, 'picky'), new TestCluster([], { version }))).blocked).toBe(
      blocked,
    );
  });

  test("a distribution's defaults count only until there is a cluster to look at", async () => {
    const app = needing('app', ['default-storage']);
    expect(outcome(await testPlan(app, new TestCluster([], { distribution: 'k3s' })))).toBe(
      'warning uncertain-capability',
    );
    expect(outcome(await testPlan(app, new TestCluster([node()], { distribution: 'k3s' })))).toBe(
      'error missing-capability',
    );
  });
});

describe("plain workloads' needs", () => {
  const localPath = [
    storageClass('local-path', 'rancher.io/local-path'),
    deployment('provisioner', { image: 'rancher/local-path-provisioner' }),
  ];
  const privileged = deployment('agent', { securityContext: { privileged: true } }, { namespace: 'team' });
  const enforcing = (level: string) => namespace('team', { 'pod-security.kubernetes.io/enforce': level });

  test.each([
    ['a claim, with a working default class', claim(), localPath, ''],
    ['a claim, with no class', claim(), [], 'error claim-would-not-bind'],
    ['a claim, with a class whose provisioner is gone', claim(), localPath.slice(0, 1), 'error claim-would-not-bind'],
    [
      'a claim, with a provisioner that we do not know',
      claim(),
      [storageClass('nfs', 'example.com/nfs')],
      'warning uncertain-capability',
    ],
    ['a claim of a class that is absent', claim({ storageClassName: 'fast' }), localPath, 'error claim-would-not-bind'],
    [
      'a claim that a volume made by hand may take',
      claim({ storageClassName: 'manual' }),
      [
        {
          apiVersion: 'v1',
          kind: 'PersistentVolume',
          metadata: { name: 'disk' },
          spec: { storageClassName: 'manual' },
        },
      ],
      'warning claim-would-not-bind',
    ],
    ['an Ingress, with no controller', ingress(), [], 'error ingress-not-served'],
    [
      'an Ingress, with a default class',
      ingress(),
      [theirTraefik(), ingressClass('traefik', 'traefik.io/ingress-controller', true)],
      '',
    ],
    [
      'an Ingress of a leftover class',
      ingress({ ingressClassName: 'nginx' }),
      [ingressClass('nginx', 'k8s.io/ingress-nginx')],
      'error ingress-not-served',
    ],
    ['a privileged pod, where it is admitted', privileged, [enforcing('privileged')], ''],
    ['a privileged pod, under baseline', privileged, [enforcing('baseline')], 'error pods-not-admitted'],
    [
      'a privileged pod, on Talos',
      privileged,
      [
        namespace('team'),
        { ...node(), metadata: { name: 'talos' }, status: { nodeInfo: { osImage: 'Talos (v1.9.0)' } } },
      ],
      'warning pods-not-admitted',
    ],
    [
      'an ordinary pod, under restricted',
      deployment('web', {}, { namespace: 'team' }),
      [enforcing('restricted')],
      'warning pods-not-admitted',
    ],
    [
      'a load balancer, on bare metal',
      { apiVersion: 'v1', kind: 'Service', metadata: { name: 'lb' }, spec: { type: 'LoadBalancer' } },
      [],
      'warning no-load-balancer',
    ],
  ])('%s', async (_, declared, live, expected) => {
    expect(outcome(await planObjects([declared], [node(), ...live]))).toBe(expected);
  });

  test('name the default class that has no driver', async () => {
    const { problems } = await planObjects([claim()], [node(), localPath[0]]);
    expect(problems[0].message).toMatch(/the default StorageClass local-path \(.*\) has no driver\.$/);
  });

  test('count what the platform itself declares, and do not wedge it when they are lost later', async () => {
    expect(outcome(await planObjects([claim(), ...localPath]))).toBe('');
    const cluster = await clusterWithOurs([claim()], localPath);
    expect(outcome(await planObjects([claim()], cluster.delete(localPath[0])))).toBe('warning claim-would-not-bind');
  });

  test('only warn in a rollback, as do those of an addon', async () => {
    const platform = platformOf({ app: { objects: [claim(), ingress(), privileged], requires: ['metrics'] } });
    const source = () => new TestCluster([node(), enforcing('baseline')]).source();
    const { desired } = await planPlatform(platform, source(), appliedAs('yaml'));
    const problemsIf = async (isRollback: boolean) => {
      const removals = { ...desired.removals, isRollback };
      const { plan } = await planDesired({ ...desired, removals }, source(), appliedAs('yaml'));
      return plan.problems.map(({ severity, code }) => `${severity} ${code}`).sort();
    };
    const codes = ['claim-would-not-bind', 'ingress-not-served', 'missing-capability', 'pods-not-admitted'];
    expect(await problemsIf(false)).toEqual(codes.map((code) => `error ${code}`));
    expect(await problemsIf(true)).toEqual(codes.map((code) => `warning ${code}`));
  });

  test('block only a change that brings the need, and say nothing of claims that are bound', async () => {
    const database = (image: string, replicas = 1) => {
      const { spec, ...rest } = deployment('db', { image });
      const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: {} }];
      return { ...rest, kind: 'StatefulSet', spec: { ...spec, serviceName: 'db', replicas, volumeClaimTemplates } };
    };
    const cluster = (await clusterWithOurs([database('db:1')], localPath)).delete(localPath[0]);
    const after = async (...objects: object[]) => outcome(await planObjects(objects, cluster));
    expect(await after(database('db:2'))).toBe('warning claim-would-not-bind');
    const claimRef = { namespace: 'default', name: 'data-db-0' };
    cluster.put({ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec: { claimRef } });
    expect(await after(database('db:2'))).toBe('');
    expect(await after(database('db:2', 2))).toBe('error claim-would-not-bind');
    expect(await after(database('db:2'), claim())).toBe('error claim-would-not-bind');

    const volume = (phase: string) => ({ ...cluster.get('PersistentVolume', 'disk'), status: { phase } });
    const anew = async (replicas: number, ...live: object[]) =>
      outcome(await planObjects([database('db:1', replicas)], [node(), ...live]));
    expect(await anew(1, volume('Bound'))).toBe('');
    expect(await anew(2, volume('Bound'))).toBe('error claim-would-not-bind');
    expect(await anew(1, volume('Released'))).toBe('error claim-would-not-bind');
    expect(await anew(0)).toBe('error claim-would-not-bind');

    const bound = await clusterWithOurs([claim()], localPath);
    const binding = { ...bound.get('PersistentVolumeClaim', 'data'), spec: { volumeName: 'disk' } };
    bound.delete(localPath[0]).edit('kube-controller-manager', binding);
    expect(outcome(await planObjects([claim()], bound))).toBe('');
  });
});

test('doctor says what a cluster has and lacks, who owns it, and what would fix it', async () => {
  const snapshot = ['--cluster', join(ROOT, 'apps/k3s/snapshot.json')];
  const { distribution, capabilities } = JSON.parse((await cli('doctor', ...snapshot, '--json')).stdout);
  expect(distribution).toBe('k3s');
  expect(capabilities).toMatchObject([
    { name: 'ingress', status: 'present', owner: 'k3s (HelmChart kube-system/traefik)' },
    { name: 'default-storage', status: 'present', owner: 'k3s (Addon local-storage)' },
    { name: 'load-balancer', status: 'uncertain' },
    { name: 'metrics', status: 'missing', remedy: expect.stringContaining('metrics-server') },
    { name: 'certificates', status: 'missing' },
    { name: 'gateway-api', status: 'missing' },
    { name: 'traefik', status: 'present' },
  ]);
  expect((await cli('doctor', ...snapshot)).stdout).toMatch(
    /^Kubernetes v1.33.6\+k3s1, k3s, 3 nodes\n[^]*metrics +missing/,
  );
});
