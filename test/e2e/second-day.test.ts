import { configMap, crdFor, deployment, objectOf, resourceOf, service } from '../support/objects';
import { mutateOnAdmission } from './support/admission';
import { ControlPlane } from './support/control-plane';
import { APPLY, manifestProject, type Project, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

const ADOPT = { onExisting: 'adopt' };
const base64 = (text: string) => Buffer.from(text).toString('base64');
const withSpec = (object: any, spec: object) => ({ ...object, spec: { ...object.spec, ...spec } });
const withPodSpec = (object: any, spec: object) =>
  withSpec(object, { template: { ...object.spec.template, spec: { ...object.spec.template.spec, ...spec } } });
const secret = (name: string, fields: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default' },
  ...fields,
});
const variables = (...names: string[]) => names.map((name) => ({ name, value: 'x' }));
const podSpecOf = async (name: string) => (await cluster.get('deployment', name)).spec.template.spec;
const pathsIn = (plan: any, kind: string, name: string) => plan.object(kind, name).differences?.map(({ path }) => path);

/** A write by someone else. Built-in kinds get a strategic merge. */
const edit = (manager: string, kind: string, name: string, patch: object, ...flags: string[]) =>
  cluster.kubectl('patch', kind, name, `--field-manager=${manager}`, '-p', JSON.stringify(patch), ...flags);
const editContainer = (manager: string, name: string, container: object) =>
  edit(manager, 'deployment', name, { spec: { template: { spec: { containers: [{ name: 'main', ...container }] } } } });
const autoscale = (kind: string, name: string, replicas: number) =>
  edit('kube-controller-manager', kind, name, { spec: { replicas } }, '--subresource=scale', '--type=merge');

/** The next plan is empty, and applying it writes nothing at all. */
async function expectFixedPoint(project: Project) {
  const plan = await project.expectSettled();
  const before = cluster.requests().length;
  await project.run(...APPLY);
  expect(
    cluster
      .requests()
      .slice(before)
      .filter(({ verb, objectRef }) => !['get', 'list'].includes(verb) && objectRef?.resource !== 'leases'),
  ).toEqual([]);
  return plan;
}

describe('adopting', () => {
  const makers: [string, (objects: any[]) => Promise<unknown>][] = [
    ['create', (objects) => cluster.create(...objects)],
    ['apply', (objects) => cluster.send(['apply'], ...objects)],
    ['ssa', (objects) => cluster.send(['apply', '--server-side'], ...objects)],
    [
      'restored',
      async (objects) => {
        await cluster.create(...objects);
        for (const { kind, metadata } of objects)
          await edit('velero', kind, metadata.name, { metadata: { managedFields: [{}] } }, '--type=merge');
      },
    ],
  ];

  test.each([...makers.map((maker) => [...maker, 'yaml'] as const), [...makers[1], 'terraform'] as const])(
    'case 33: after %s, what we drop goes, and what people added stays (%#)',
    async (how, make, target) => {
      const name = `${how}-${target}`;
      const probe = { livenessProbe: { httpGet: { port: 80 } } };
      const objects = [configMap(name, { a: '1', b: '2' }), deployment(name, { env: variables('A', 'B'), ...probe })];
      await make(objects);
      await edit('kubectl-edit', 'configmap', name, { data: { byHand: 'x' } });
      await editContainer('kubectl-edit', name, { env: variables('BY_HAND') });
      const { uid } = (await cluster.get('deployment', name)).metadata;
      const project = manifestProject(cluster, objects, ADOPT);
      await project.run(...APPLY, '--target', target);

      redeclare(project, configMap(name, { a: '1' }), deployment(name, { env: variables('A') }));
      const plan = await project.plan('--target', target);
      expect(pathsIn(plan, 'ConfigMap', name)).toEqual(['data.b']);
      expect(pathsIn(plan, 'Deployment', name)).toEqual([
        expect.stringContaining('.env['),
        expect.stringMatching(/livenessProbe$/),
      ]);
      await project.run(...APPLY, '--target', target);
      expect((await cluster.get('configmap', name)).data).toEqual({ a: '1', byHand: 'x' });
      const [container] = (await podSpecOf(name)).containers;
      expect([container.env.map((one) => one.name).sort(), container.livenessProbe]).toEqual([
        ['A', 'BY_HAND'],
        undefined,
      ]);
      expect((await cluster.get('deployment', name)).metadata.uid).toBe(uid);
      await project.expectSettled('--target', target);
    },
  );

  test.each(makers.slice(0, 3))('after %s, a renumbered port and a new strategy apply at once', async (how, make) => {
    const name = `moved-${how}`;
    const objectsAt = (port: number) => [
      deployment(name, { ports: [{ name: 'http', containerPort: port }] }),
      service(name, {}, { ports: [{ port }] }),
    ];
    await make([...objectsAt(80), configMap(name, { a: '1', old: '2' })]);
    const [app, front] = objectsAt(8080);
    const project = manifestProject(
      cluster,
      [withSpec(app, { strategy: { type: 'Recreate' } }), front, configMap(name, { a: '1' })],
      ADOPT,
    );
    await project.run(...APPLY);
    expect((await cluster.get('service', name)).spec.ports).toMatchObject([{ port: 8080 }]);
    expect((await podSpecOf(name)).containers[0].ports).toMatchObject([{ containerPort: 8080 }]);
    // "kubectl create" leaves no record of its manifest, so nothing shows that the key was dropped from one.
    expect((await cluster.get('configmap', name)).data).toEqual(how === 'create' ? { a: '1', old: '2' } : { a: '1' });
    await expectFixedPoint(project);
  });

  test('a Secret is adopted only if it has our values already, and loses no key', async () => {
    await cluster.send(['apply'], secret('theirs', { stringData: { password: 'canary', extra: 'x' } }));
    const project = manifestProject(cluster, [secret('theirs', { stringData: { password: 'ours' } })], ADOPT);
    const blocked = await project.plan();
    expect([blocked.codes, blocked.text]).toEqual([['foreign-secret'], expect.not.stringContaining(base64('canary'))]);

    redeclare(project, secret('theirs', { stringData: { password: 'canary' } }));
    expect((await project.try('synth')).status).toBe(2);
    await project.run(...APPLY);
    await expectFixedPoint(project);
    redeclare(project, secret('theirs', { stringData: { password: 'rotated' } }));
    await project.run(...APPLY);
    expect((await cluster.get('secret', 'theirs')).data).toEqual({ password: base64('rotated'), extra: base64('x') });
  });

  test('case 42: a Secret with no data is reused', async () => {
    await cluster.create(secret('empty'));
    expect((await manifestProject(cluster, [secret('empty')]).plan()).object('Secret', 'empty').action).toBe('reuse');
  });
});

test('case 34: what admission rewrites is no drift, but an edit under our own name is', async () => {
  await mutateOnAdmission(cluster, 'raises', 'apps/deployments', ({ spec: { template } }) => [
    { op: 'replace', path: '/spec/template/spec/containers/0/resources/requests/cpu', value: '100m' },
    ...(template.spec.tolerations.length > 1
      ? []
      : [{ op: 'add', path: '/spec/template/spec/tolerations/-', value: { key: 'added', operator: 'Exists' } }]),
  ]);
  const app = (name: string, image = 'example.com/app:1') =>
    withPodSpec(
      deployment(name, { image, resources: { requests: { cpu: '10m' } } }, { labels: { admission: 'raises' } }),
      {
        tolerations: [{ key: 'ours', operator: 'Exists' }],
      },
    );
  const project = manifestProject(cluster, [app('admitted')]);
  await project.run(...APPLY);
  expect(await podSpecOf('admitted')).toMatchObject({ tolerations: [{}, { key: 'added' }] });
  await expectFixedPoint(project);

  redeclare(project, app('admitted', 'example.com/app:2'));
  expect(pathsIn(await project.plan(), 'Deployment', 'admitted')).toEqual(['spec.template.spec.containers[0].image']);
  await project.run(...APPLY);
  const { metadata } = await cluster.get('deployment', 'admitted');
  const forged = { ...app('admitted', 'example.com/app:3'), metadata: { ...metadata, managedFields: undefined } };
  await cluster.send(['apply', '--server-side', `--field-manager=brownfield-${project.name}`], forged);
  expect(pathsIn(await project.plan(), 'Deployment', 'admitted')).toEqual(['spec.template.spec.containers[0].image']);

  await manifestProject(cluster, [app('by-kubectl')]).deployToFixedPoint('yaml');
});

describe("others' fields", () => {
  const autoscalerFor = (name: string) => ({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name, namespace: 'default' },
    spec: { maxReplicas: 20, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name } },
  });

  test.each(['yaml', 'terraform'])(
    "case 35: an autoscaler's replicas stay through an upgrade, with --target %s",
    async (target) => {
      const name = `scaled-${target}`;
      const app = (image: string, replicas: number) => withSpec(deployment(name, { image }), { replicas });
      const project = manifestProject(cluster, [app('one', 2)]);
      await project.run(...APPLY, '--target', target);
      await autoscale('deployment', name, 10);
      expect((await project.expectSettled()).object('Deployment', name).reason).toContain(
        'spec.replicas left to kube-controller-manager',
      );
      redeclare(project, app('two', 3));
      await project.run(...APPLY, '--target', target);
      expect((await cluster.get('deployment', name)).spec).toMatchObject({
        replicas: 10,
        template: { spec: { containers: [{ image: 'two' }] } },
      });
    },
  );

  test("handing replicas to an autoscaler that has not scaled yet keeps them, and a person's scaling is set back", async () => {
    const project = manifestProject(cluster, [withSpec(deployment('handed'), { replicas: 4 })]);
    await project.run(...APPLY);
    await cluster.kubectl('scale', 'deployment/handed', '--replicas=9');
    expect((await project.plan()).object('Deployment', 'handed')).toMatchObject({
      action: 'update',
      reason: expect.stringContaining('changed by kubectl'),
    });
    await project.run(...APPLY);
    redeclare(project, deployment('handed'), autoscalerFor('handed'));
    await project.run(...APPLY);
    expect((await cluster.get('deployment', 'handed')).spec.replicas).toBe(4);
    await expectFixedPoint(project);
  });

  test('case 36: filled placeholders stay, live and from a snapshot, also when another key changes', async () => {
    const objects = (note: string) => [
      secret('tls', { type: 'kubernetes.io/tls', data: { 'tls.crt': '', 'tls.key': '' }, stringData: { note } }),
      configMap('bundle', { 'ca.crt': '', note }),
    ];
    const project = manifestProject(cluster, objects('one'));
    await project.run(...APPLY);
    await edit('rotator', 'secret', 'tls', { data: { 'tls.crt': base64('cert'), 'tls.key': base64('key') } });
    await edit('kubectl-patch', 'configmap', 'bundle', { data: { 'ca.crt': 'ca' } });
    await expectFixedPoint(project);
    redeclare(project, ...objects('two'));
    await project.run(...APPLY);
    await project.run('inspect', '-o', 'snapshot.json');
    await project.run('synth', '--cluster', 'snapshot.json');
    await project.applyYaml('--force-conflicts');
    expect((await cluster.get('secret', 'tls')).data).toEqual({
      'tls.crt': base64('cert'),
      'tls.key': base64('key'),
      note: base64('two'),
    });
    expect((await cluster.get('configmap', 'bundle')).data).toEqual({ 'ca.crt': 'ca', note: 'two' });
  });

  test('a filled placeholder also stays after a restore that lost managedFields', async () => {
    const project = manifestProject(cluster, [secret('restored', { data: { key: '' } })]);
    await project.run(...APPLY);
    await edit(
      'velero',
      'secret',
      'restored',
      { data: { key: base64('filled') }, metadata: { managedFields: [{}] } },
      '--type=merge',
    );
    await project.run(...APPLY);
    expect((await cluster.get('secret', 'restored')).data).toEqual({ key: base64('filled') });
    await expectFixedPoint(project);
  });

  test("a controller's item in an atomic list stays through our changes to that list", async () => {
    const account = (...names: string[]) => ({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name: 'puller' },
      imagePullSecrets: names.map((name) => ({ name })),
    });
    const project = manifestProject(cluster, [account('a')]);
    await project.run(...APPLY);
    await edit('registry-injector', 'serviceaccount', 'puller', {
      imagePullSecrets: [{ name: 'a' }, { name: 'theirs' }],
    });
    await expectFixedPoint(project);
    for (const names of [['a', 'b'], ['b']]) {
      redeclare(project, account(...names));
      await project.run(...APPLY);
      expect((await cluster.get('serviceaccount', 'puller')).imagePullSecrets.map(({ name }) => name)).toEqual([
        ...names,
        'theirs',
      ]);
      await project.expectSettled();
    }
  });

  test("a custom resource's keyed list keeps others' items, and its atomic list is set back", async () => {
    const item = objectOf({ id: { type: 'string' }, size: { type: 'integer' } }, { required: ['id'] });
    const keyed = { type: 'array', items: item, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] };
    const crd = crdFor('Pool');
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec = objectOf({
      keyed,
      atomic: { type: 'array', items: item },
    });
    const ours = [{ id: 'a' }];
    const project = manifestProject(cluster, [
      crd,
      { ...resourceOf('Pool', 'one'), spec: { keyed: ours, atomic: ours } },
    ]);
    await project.run(...APPLY);
    await edit(
      'kubectl-edit',
      'pool',
      'one',
      { spec: { keyed: [{ id: 'z' }, ...ours], atomic: [{ id: 'a', size: 1 }] } },
      '--type=merge',
    );
    expect(pathsIn(await project.plan(), 'Pool', 'one')).toEqual(['spec.atomic[0].size']);
    await project.run(...APPLY);
    expect((await cluster.get('pool', 'one')).spec).toEqual({ keyed: [{ id: 'z' }, ...ours], atomic: ours });
  });

  test("case 45: a person's addition stays, and is a warning", async () => {
    const project = manifestProject(cluster, [deployment('edited')]);
    await project.run(...APPLY);
    await editContainer('kubectl-edit', 'edited', { command: ['sleep'] });
    await cluster.kubectl('rollout', 'restart', 'deployment/edited');
    expect((await expectFixedPoint(project)).problems).toMatchObject([
      { severity: 'warning', code: 'field-added', message: expect.stringMatching(/kubectl-edit added .*\.command,/) },
    ]);
  });

  test('drift stays where setting it back would delete data', async () => {
    const policy = { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' }, replicas: 1, serviceName: 'db' };
    const spec = {
      capacity: { storage: '1Gi' },
      accessModes: ['ReadWriteOnce'],
      hostPath: { path: '/data' },
      persistentVolumeReclaimPolicy: 'Recycle',
    };
    const volume = { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'db' }, spec };
    const project = manifestProject(cluster, [{ ...withSpec(deployment('db'), policy), kind: 'StatefulSet' }, volume]);
    await project.run(...APPLY);
    await cluster.kubectl('scale', 'statefulset/db', '--replicas=3');
    await edit('kubectl-patch', 'pv', 'db', { spec: { persistentVolumeReclaimPolicy: 'Retain' } });
    expect((await expectFixedPoint(project)).codes).toEqual(['drift-kept', 'drift-kept']);
  });

  test.each(['yaml', 'terraform'])(
    'with --target %s, "ignore" writes a field at creation and never again',
    async (target) => {
      const name = `ignored-${target}`;
      const app = (replicas: number, image: string, args: string[]) =>
        withSpec(deployment(name, { image, args }), { replicas });
      const ignore = ['spec.replicas', 'spec.template.spec.containers[name=main].image'];
      const project = manifestProject(cluster, [app(2, 'one', ['a'])], {
        objects: { [`Deployment/default/${name}`]: { ignore } },
      });
      await project.run(...APPLY, '--target', target);
      await editContainer('kubectl-set', name, { image: 'theirs' });
      await project.expectSettled();
      redeclare(project, app(5, 'two', ['b']));
      await project.run(...APPLY, '--target', target);
      expect((await cluster.get('deployment', name)).spec).toMatchObject({
        replicas: 2,
        template: { spec: { containers: [{ image: 'theirs', args: ['b'] }] } },
      });
      await project.expectSettled();
    },
  );
});

test.each(['yaml', 'terraform'])('case 37: our Deployment changes to Recreate, with --target %s', async (target) => {
  const name = `recreated-${target}`;
  const project = manifestProject(cluster, [deployment(name)]);
  await project.run(...APPLY, '--target', target);
  redeclare(project, withSpec(deployment(name), { strategy: { type: 'Recreate' } }));
  await project.run(...APPLY, '--target', target);
  // The server fills a new probe with defaults, which Terraform's provider does not expect.
  const probed = deployment(name, { livenessProbe: { httpGet: { port: 80 } } });
  redeclare(project, withSpec(probed, { strategy: { type: 'Recreate' } }));
  await project.run(...APPLY, '--target', target);
  expect((await cluster.get('deployment', name)).spec.strategy).toEqual({ type: 'Recreate' });
  await project.expectSettled();
});

test('case 38: values that the server drops or fills in apply and settle', async () => {
  const project = manifestProject(cluster, [
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'none' }, rules: [] },
    service('zero', {}, { type: 'NodePort', ports: [{ port: 80, nodePort: 0, protocol: 'TCP', targetPort: 0 }] }),
    withSpec(deployment('zero', { imagePullPolicy: '', env: [] }), {
      strategy: { type: 'Recreate', rollingUpdate: null },
    }),
  ]);
  await project.run(...APPLY);
  await expectFixedPoint(project);
});

test('our own Secret is compared on a live run: the plan names keys and no values, and a snapshot cannot tell', async () => {
  const project = manifestProject(cluster, [
    secret('keys', { stringData: { same: 'canary-1', rotated: 'canary-2', dropped: 'canary-3' } }),
  ]);
  await project.run(...APPLY);
  await expectFixedPoint(project);
  await project.run('inspect', '-o', 'snapshot.json');

  redeclare(project, secret('keys', { stringData: { same: 'canary-1', rotated: 'canary-4', dropped: 'canary-3' } }));
  expect((await project.try('plan', '--detailed-exitcode')).status).toBe(3);
  expect((await project.plan('--cluster', 'snapshot.json')).object('Secret', 'keys').reason).toContain(
    'could not be compared',
  );
  redeclare(project, secret('keys', { stringData: { same: 'canary-1', rotated: 'canary-4' } }));
  const plan = await project.plan();
  expect(pathsIn(plan, 'Secret', 'keys')).toEqual(['data.rotated', 'data.dropped']);
  const printed = [
    plan.text,
    await project.run('plan', '--verbose'),
    await project.run(...APPLY),
    await project.run('inspect'),
  ];
  expect(printed.join()).not.toMatch(new RegExp(`canary|${base64('canary')}`));
  expect((await cluster.get('secret', 'keys')).data).toEqual({ same: base64('canary-1'), rotated: base64('canary-4') });
});
