import { MetricsServer, Platform, Traefik } from 'brownfield';
import { defineAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import { imageNameOf, isSameImage } from '../../lib/kubernetes/objects/same-image';
import { Objects } from '../support/declare';
import { type Installation, installation } from '../support/installations';
import { managedByHelm } from '../support/managed-by-helm';
import { configMap, deployment, ingressClass, ownedBy, theirTraefik, widget, widgetCrd } from '../support/objects';

const OPERATOR: Installation = { image: 'quay.io/acme/widget-operator:v2', roles: ['crd', 'webhook'] };
const ours = (changes = {}) => installation('ours', { ...OPERATOR, ...changes });
const theirs = (changes = {}) =>
  installation('theirs', { ...OPERATOR, image: 'mirror.example.com/widget-operator:v1', ...changes });
const plan = (objects: any[], live: any[] | TestCluster, props = {}, name = 'one') =>
  testPlan(
    (platform) => new Objects(platform, name, { objects, ...props }),
    Array.isArray(live) ? new TestCluster(live) : live,
  );
const withWorkload = (objects: any[], change: (workload: any) => any) =>
  objects.map((one) => (one.kind === 'Deployment' ? change(one) : one));
const database = (name: string) => deployment(`${name}-db`, { image: 'postgres:17' }, { namespace: name });

describe('an installation that holds a role', () => {
  test('blocks, naming it, its owner and the ways on', async () => {
    const result = await plan(ours(), managedByHelm('certs', 'theirs', theirs()));
    expect(result.addon('one')).toMatchObject({ action: 'blocked', owner: 'Helm release theirs/certs' });
    expect(result.problems).toMatchObject([
      {
        code: 'already-installed',
        message:
          'The addon one would install a second copy: widget-operator 1 in theirs (Deployment theirs) is already installed, managed by Helm release theirs/certs, and serves ValidatingWebhookConfiguration theirs and the CRD widgets.example.com.',
        remedy: expect.stringMatching(/ifInstalled: reuse.*takeOver.*import helm theirs\/certs.*ifInstalled: install/),
      },
    ]);
  });

  test('is found if an operator made it', async () => {
    const owner = { ...widget('parent'), metadata: { name: 'parent', uid: 'a' } };
    const [reference] = ownedBy(owner).ownerReferences;
    const live = withWorkload(theirs(), (one) => ({
      ...one,
      metadata: { ...one.metadata, ownerReferences: [{ ...reference, controller: true }] },
    }));
    expect((await plan(ours(), live)).addon('one')?.owner).toBe('the controller of Widget parent');
  });

  test('is reused, provides its capabilities with its own class, and settles', async () => {
    const cluster = new TestCluster(theirs({ roles: ['class', 'crd'], className: 'edge' }));
    const User = defineAddon({
      contract: 1,
      name: 'user',
      description: '',
      options: z.object({}),
      requires: ['widgets'],
      render: (context) => context.add([configMap('facts', context.capability('widgets'))]),
    });
    const declare = (platform) => {
      new User(platform, 'user');
      const objects = ours({ roles: ['class', 'crd'] });
      new Objects(platform, 'one', { objects, ifInstalled: 'reuse', provides: ['widgets'] });
    };
    const first = await testPlan(declare, cluster);
    expect(first.manifest('ConfigMap', 'facts', 'default')?.data).toEqual({
      version: '1',
      namespace: 'theirs',
      className: 'edge',
    });
    expect(first.objects.filter(({ addon }) => addon === 'one')).toEqual([]);
    first.apply();
    expect((await testPlan(declare, cluster)).hasChanges).toBe(false);
  });

  test.each([
    ['reuse', 'reuse', 'options-ignored'],
    ['install', 'install', 'second-installation'],
  ])('with ifInstalled: %s', async (ifInstalled, action, code) => {
    const result = await plan(ours(), theirs(), { ifInstalled });
    expect([result.addon('one')?.action, result.codes]).toEqual([action, [code]]);
    expect(result.addon('one')?.reason).toContain('widget-operator 1 in theirs');
  });

  test('is not reused where onExisting is fail', async () => {
    expect((await plan(ours(), theirs(), { ifInstalled: 'reuse', onExisting: 'fail' })).codes).toEqual([
      'already-exists',
    ]);
  });

  test('that is scaled to zero is only named', async () => {
    const live = withWorkload(theirs(), (one) => ({ ...one, spec: { ...one.spec, replicas: 0 } }));
    expect((await plan(ours(), live)).codes).toEqual(['paused-installation']);
  });

  test.each(['block', 'reuse'])(
    'of what an application only bundles does not stand in for it, with %s',
    async (ifInstalled) => {
      const wiki = deployment('wiki', { image: 'acme/wiki' });
      expect((await plan([wiki, ...ours()], theirs(), { ifInstalled }, 'wiki')).problems).toMatchObject([
        { code: 'already-installed', remedy: expect.stringContaining('only a part') },
      ]);
      const patches = [{ target: { kind: 'Deployment', name: 'ours' }, patch: { $patch: 'delete' } }];
      expect((await plan([wiki, ...ours()], theirs(), { ifInstalled, patches }, 'wiki')).codes).toEqual([]);
    },
  );

  test('that lacks a part is reused with a doubt', async () => {
    const more = installation('sizes', { image: 'acme/size-server', roles: ['api'] }).filter(
      ({ kind }) => !kind.startsWith('ClusterRole'),
    );
    const { problems } = await plan([...ours(), ...more], theirs(), { ifInstalled: 'reuse' });
    expect(problems.find(({ code }) => code === 'uncertain-equivalent')?.message).toContain(
      'nothing runs its size-server',
    );
  });
});

describe('no equivalent', () => {
  const action = async (objects: any[], live: any[], props = {}) => {
    const result = await plan(objects, live, props);
    return [result.addon('one')?.action, ...result.codes];
  };

  test.each(['block', 'reuse'])(
    'is a leftover CRD beside a database like the bundled one, with %s',
    async (ifInstalled) => {
      const live = [widgetCrd(), database('default')];
      expect(await action([...ours(), database('ours')], live, { ifInstalled })).toEqual(['install']);
    },
  );

  test('is the database of an application', async () => {
    const app = [deployment('wiki', { image: 'acme/wiki' }), database('default')];
    expect(await action(app, [database('theirs')], { ifInstalled: 'reuse' })).toEqual(['install']);
  });

  test.each(['nginx:1', 'mirror.example.com/library/python:3', 'node:22', 'busybox'])('runs %s', async (image) => {
    const live = [deployment('theirs', { image })];
    expect(await action([deployment('web', { image })], live, { ifInstalled: 'reuse' })).toEqual(['install']);
  });

  test('shares only a sidecar that no list has', async () => {
    const sidecars = ['corp/audit-shipper:1'];
    const [mine, other] = [
      installation('widgets', { image: 'acme/widgets', sidecars, roles: ['crd'] }),
      installation('gadgets', { image: 'acme/gadgets', sidecars, roles: ['crd'] }),
    ];
    expect(await action(mine, other, { ifInstalled: 'reuse' })).toEqual(['install']);
  });

  test('is a second database, unless it is to be reused', async () => {
    expect(await action([database('default')], [database('theirs')])).toEqual(['install']);
    expect(await action([database('default')], [database('theirs')], { ifInstalled: 'reuse' })).toEqual(['reuse']);
  });

  test('is a controller of another class, also if a patch names that', async () => {
    const roles = ['class', 'crd', 'webhook'];
    expect(await action(ours({ roles, className: 'private' }), theirs({ roles }))).toEqual(['install']);
    expect(await action(ours({ roles }), theirs({ roles }))).toEqual(['blocked', 'already-installed']);
    const patch = [{ op: 'replace', path: '/metadata/name', value: 'private' }];
    const patches = [{ target: { kind: 'IngressClass' }, patch }];
    expect(await action(ours({ roles }), theirs({ roles }), { patches })).toEqual(['install']);
  });

  test('is what the addon adopts', async () => {
    const result = await plan(ours(), ours({ image: 'quay.io/acme/widget-operator:v1' }), { onExisting: 'adopt' });
    expect([result.addon('one')?.action, result.object('Deployment', 'ours', 'ours')?.action]).toEqual([
      'install',
      'adopt',
    ]);
  });

  test('is reused if its workload is to be adopted by name', async () => {
    const platform = new Platform('test', { objects: { 'Deployment/ours/ours': { onExisting: 'adopt' } } });
    new Objects(platform, 'one', { objects: ours(), ifInstalled: 'reuse' });
    expect((await testPlan(platform, new TestCluster(ours()))).addon('one')?.action).toBe('install');
  });
});

describe.each(['block', 'reuse', 'install'])('what we installed, with %s and a namesake', (ifInstalled) => {
  let cluster: TestCluster;
  beforeEach(async () => {
    cluster = new TestCluster();
    (await plan(ours(), cluster)).apply();
    cluster.put(...theirs().filter(({ kind }) => kind !== 'CustomResourceDefinition'));
  });
  const expectInstalled = async (objects: any[], name = 'one') => {
    const result = await plan(objects, cluster, { ifInstalled }, name);
    expect([result.addon(name)?.action, result.codes.filter((code) => /install/.test(code))]).toEqual(['install', []]);
  };

  test('stays', async () => {
    expect(await plan(ours(), cluster, { ifInstalled })).toMatchObject({ hasChanges: false, codes: [] });
  });
  test('stays under another name', () => expectInstalled(ours(), 'renamed'));
  test('stays if its workload is renamed', () =>
    expectInstalled(withWorkload(ours(), (one) => ({ ...one, metadata: { ...one.metadata, name: 'new' } }))));
  test('comes back if its workload was deleted', () => {
    cluster.delete(cluster.get('Deployment', 'ours', 'ours')!);
    return expectInstalled(ours());
  });
  test('stays if the inventory is lost', () => {
    cluster.delete(cluster.get('ConfigMap', 'brownfield-test', 'kube-system')!);
    return expectInstalled(ours());
  });
});

test('software that is added to an installed addon is looked for, and the addon is not given up for it', async () => {
  const cluster = new TestCluster(theirs());
  (await plan([configMap('first')], cluster)).apply();
  const result = await plan([configMap('first'), ...ours()], cluster, { ifInstalled: 'reuse' });
  expect(result.problems).toMatchObject([
    { code: 'already-installed', remedy: expect.stringContaining('of their own') },
  ]);
  expect(result.object('ConfigMap', 'first', 'default')?.action).toBe('unchanged');
});

test('another addon of the same kind does not make this one installed', async () => {
  const cluster = new TestCluster(theirs());
  (await plan([configMap('first')], cluster)).apply();
  const result = await testPlan((platform) => {
    new Objects(platform, 'one', { objects: [configMap('first')] });
    new Objects(platform, 'two', { objects: ours(), ifInstalled: 'reuse' });
  }, cluster);
  expect(result.addons.map(({ action }) => action)).toEqual(['install', 'reuse']);
});

describe('a built-in addon', () => {
  const traefik = (className: string, props: object) =>
    testPlan(
      (platform) => new Traefik(platform, 'one', props),
      new TestCluster([theirTraefik(), ingressClass(className, 'traefik.io/ingress-controller')]),
    );

  test('reuses unless it is told otherwise', async () => {
    expect((await traefik('traefik', {})).addon('one')?.action).toBe('reuse');
    expect((await traefik('traefik', { ifInstalled: 'block' })).problems).toMatchObject([
      { code: 'already-installed', message: expect.stringContaining('(Deployment their-traefik)') },
    ]);
    expect((await traefik('edge', { ifInstalled: 'block' })).addon('one')?.action).toBe('install');
    expect((await traefik('traefik', { ifInstalled: 'install' })).codes).toContain('second-installation');
  });

  test('is blocked by what its own check finds, whatever the image', async () => {
    const api = installation('adapter', { image: 'acme/adapter', roles: ['api'] }).at(-1);
    const live = [{ ...api, metadata: { name: 'v1beta1.metrics.k8s.io' } }];
    const result = await testPlan(
      (one) => new MetricsServer(one, 'one', { ifInstalled: 'block' }),
      new TestCluster(live),
    );
    expect(result.codes).toEqual(['already-installed']);
  });
});

test.each([
  [true, 'registry.k8s.io/ingress-nginx/controller', 'rancher/nginx-ingress-controller'],
  [true, 'docker.io/traefik', 'rancher/mirrored-library-traefik'],
  [true, 'ko://github.com/acme/pipeline/cmd/controller', `ghcr.io/acme/pipeline/controller-${'0f'.repeat(16)}`],
  [true, 'acme/one@sha256:abc', 'mirror.example.com/i42@sha256:abc'],
  [false, 'registry.k8s.io/ingress-nginx/controller', 'nginx/nginx-ingress'],
  [false, 'grafana/grafana', 'grafana/loki'],
  [false, 'prometheus/prometheus', 'prometheus-operator/prometheus-operator'],
  [false, 'calico/node', 'node'],
  [false, 'controller:latest', 'controller:latest'],
])('it is %s that %s is %s', (isSame, left, right) => {
  expect(isSameImage(imageNameOf(left), imageNameOf(right))).toBe(isSame);
});
