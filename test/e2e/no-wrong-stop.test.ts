// Ordinary declarations and repairs that must go through, with no flag.

import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { configMap, deployment, namespace, objectOf, service, widget, widgetCrd } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { helm, helmProject } from './support/helm';
import { APPLY, DESTROY, manifestProject, redeclare } from './support/project';
import { WebhookServer } from './support/webhook-server';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['root-ca-cert-publisher'] });
});

const TARGETS = ['yaml', 'terraform'];
const podOf = async (name: string) => (await cluster.get('deployment', name)).spec.template.spec;
const withPod = (object: any, pod: object, spec: object = {}) => ({
  ...object,
  spec: {
    ...object.spec,
    ...spec,
    template: { ...object.spec.template, spec: { ...object.spec.template.spec, ...pod } },
  },
});
const account = (name: string, inNamespace: string, ...secrets: string[]) => ({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  metadata: { name, namespace: inNamespace },
  imagePullSecrets: secrets.map((secret) => ({ name: secret })),
});
const chartOf = (name: string, version: string, ...objects: object[]) => ({
  'chart/Chart.yaml': { apiVersion: 'v2', name, version },
  'chart/templates/all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n'),
});

describe('what controllers make in a new namespace', () => {
  const objectsIn = (name: string) => [
    namespace(name),
    account('default', name, 'registry'),
    configMap('kube-root-ca.crt', {}, { namespace: name, labels: { seen: 'yes' } }),
  ];
  const pullSecrets = async (name: string) => (await cluster.get('sa', 'default', '-n', name)).imagePullSecrets;

  test.each(TARGETS)('is written over by one apply, and outlives destroy, with --target %s', async (target) => {
    const name = `new-${target}`;
    const project = manifestProject(cluster, objectsIn(name));
    await project.run(...APPLY, '--target', target);
    expect(await pullSecrets(name)).toEqual([{ name: 'registry' }]);
    await project.expectSettled('--target', target);
    await project.run(...DESTROY, '--target', target);
    expect(await pullSecrets(name)).toEqual([{ name: 'registry' }]);
  });

  test('is imported by Terraform on its own', async () => {
    await manifestProject(cluster, objectsIn('new-bare')).deployToFixedPoint('terraform');
    expect(await pullSecrets('new-bare')).toEqual([{ name: 'registry' }]);
  });

  test.each([
    ['policy-controller', 'retained', 'apply', 'after', 0],
    ['policy-controller', 'addons', 'plan', 'before', 0],
    ['policy-controller', 'addons', 'apply', 'before', 0],
    ['kubectl-create', 'addons', 'plan', 'before', 1],
  ])('may be of any kind, if a controller made it: %s, at %s %s', async (manager, stage, command, when, status) => {
    const name = `by-${manager}-${stage}-${command}`;
    const project = manifestProject(cluster, [
      namespace(name),
      configMap('limits', { size: 'ours' }, { namespace: name }),
    ]);
    // The other writer comes at a chosen moment of Terraform's run.
    const create = `case "$PWD $1" in *-${stage}\\ ${command}) kubectl create configmap limits -n ${name} --from-literal=size=theirs --field-manager=${manager} >/dev/null 2>&1;; esac`;
    const [before, after] = when === 'before' ? [create, ''] : ['', create];
    project.write({ 'terraform.sh': `#!/bin/sh\n${before}\nterraform "$@" || exit\n${after}\nexit 0\n` });
    project.terraformProgram = join(project.folder, 'terraform.sh');
    chmodSync(project.terraformProgram, 0o755);
    expect(await project.try(...APPLY, '--target', 'terraform')).toMatchObject({ status });
    const { data, metadata } = await cluster.call('GET', `/api/v1/namespaces/${name}/configmaps/limits`);
    expect(data.size).toBe(status === 0 ? 'ours' : 'theirs');
    expect(metadata.managedFields.map((entry) => entry.manager)).toContain(manager);
  });

  test('is adopted later too, unless someone has changed it', async () => {
    const project = manifestProject(cluster, [namespace('early'), namespace('edited')]);
    await project.run(...APPLY);
    await eventually(() =>
      cluster.kubectl('patch', 'sa', 'default', '-n', 'edited', '-p', '{"imagePullSecrets":[{"name":"theirs"}]}'),
    );
    redeclare(
      project,
      ...['early', 'edited'].flatMap((name) => [namespace(name), account('default', name, 'registry')]),
    );
    const accounts = (await project.plan()).objects.filter(({ kind }) => kind === 'ServiceAccount');
    expect(accounts.map(({ action }) => action)).toEqual(['adopt', 'blocked']);
  });
});

test("someone's object is reused although a controller has added to its lists, and adopting keeps the additions", async () => {
  const tolerations = [{ key: 'ours', operator: 'Exists' }];
  const objects = [account('builder', 'default', 'registry'), withPod(deployment('tolerant'), { tolerations })];
  await cluster.send(['apply'], objects[0]);
  await cluster.create(objects[1]);
  const add = (kind: string, name: string, path: string, value: object) =>
    cluster.kubectl(
      'patch',
      kind,
      name,
      '--field-manager=cloud-controller',
      '--type=json',
      '-p',
      JSON.stringify([{ op: 'add', path, value }]),
    );
  await add('sa', 'builder', '/imagePullSecrets/0', { name: 'injected' });
  await add('deployment', 'tolerant', '/spec/template/spec/tolerations/-', { key: 'spot', operator: 'Exists' });

  const plan = await manifestProject(cluster, objects).plan();
  expect([plan.object('ServiceAccount', 'builder').action, plan.object('Deployment', 'tolerant').action]).toEqual([
    'reuse',
    'reuse',
  ]);
  expect((await manifestProject(cluster, [account('builder', 'default', 'other')]).plan()).codes).toEqual([
    'exists-and-differs',
  ]);

  const adopting = manifestProject(cluster, objects, { onExisting: 'adopt' });
  await adopting.run(...APPLY);
  await adopting.expectSettled();
  expect((await cluster.get('sa', 'builder')).imagePullSecrets).toHaveLength(2);
});

describe.each(TARGETS)('with --target %s', (target) => {
  const apply = [...APPLY, '--target', target];
  const named = (name: string) => `${name}-${target}`;

  test('adopting removes the fields that the declared ones exclude', async () => {
    const key = { name: 'settings', key: 'key' };
    const web = (container: object, volume: object, strategy: object) =>
      withPod(deployment(named('web'), container), { volumes: [{ name: 'data', ...volume }] }, { strategy });
    const budget = (spec: object) => ({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: named('web'), namespace: 'default' },
      spec,
    });
    const balancer = {
      type: 'LoadBalancer',
      loadBalancerClass: 'example.com/lan',
      loadBalancerSourceRanges: ['127.0.0.0/8'],
    };
    const before = [
      web(
        {
          env: [
            { name: 'A', value: '1' },
            { name: 'B', valueFrom: { configMapKeyRef: key } },
            { name: 'C', valueFrom: { configMapKeyRef: key } },
          ],
          livenessProbe: { exec: { command: ['true'] }, periodSeconds: 7 },
          lifecycle: { preStop: { exec: { command: ['true'] } } },
          volumeMounts: [{ name: 'data', mountPath: '/data', subPath: 'a' }],
          securityContext: { seccompProfile: { type: 'Localhost', localhostProfile: 'a.json' } },
        },
        { emptyDir: {} },
        {},
      ),
      budget({ minAvailable: 1 }),
      service(named('inner'), {}, { ...balancer, externalTrafficPolicy: 'Local' }),
      service(named('outer')),
      configMap(named('files'), { logo: 'text' }),
    ];
    const after = [
      web(
        {
          env: [
            { name: 'A', valueFrom: { secretKeyRef: key } },
            { name: 'B', value: '2' },
            { name: 'C', valueFrom: { secretKeyRef: key } },
          ],
          livenessProbe: { httpGet: { port: 80 } },
          lifecycle: { preStop: { sleep: { seconds: 5 } } },
          volumeMounts: [{ name: 'data', mountPath: '/data', subPathExpr: '$(A)' }],
          securityContext: { seccompProfile: { type: 'RuntimeDefault' } },
        },
        { configMap: { name: 'settings' } },
        { type: 'Recreate' },
      ),
      budget({ maxUnavailable: 1 }),
      service(named('inner'), {}, { type: 'ClusterIP' }),
      service(named('outer'), {}, { type: 'ExternalName', externalName: 'localhost' }),
      { ...configMap(named('files')), data: undefined, binaryData: { logo: 'AAEC' } },
    ];
    await cluster.create(...before);
    const project = manifestProject(cluster, after, { onExisting: 'adopt' });
    await project.run(...apply);
    await project.expectSettled('--target', target);
    const [container] = (await podOf(named('web'))).containers;
    expect(container.env).toEqual(after[0].spec.template.spec.containers[0].env);
    expect(container.livenessProbe).toMatchObject({ httpGet: { port: 80 }, periodSeconds: 7 });
  });

  test('items that Kubernetes lets repeat are merged, and the last variable wins', async () => {
    const name = named('twice');
    const container = {
      env: [
        { name: 'MODE', value: 'a' },
        { name: 'FIRST', value: '$(MODE)' },
        { name: 'MODE', value: 'b' },
      ],
      ports: [
        { containerPort: 80, name: 'http' },
        { containerPort: 80, name: 'metrics', protocol: 'TCP' },
      ],
      readinessProbe: { tcpSocket: { port: 'metrics' } },
    };
    const project = manifestProject(cluster, [
      withPod(deployment(name, container), {
        imagePullSecrets: [{ name: 'registry' }, { name: 'registry' }],
        hostAliases: ['a', 'b'].map((host) => ({ ip: '127.0.0.2', hostnames: [host] })),
      }),
      service(name, {}, { ports: [{ port: 80, targetPort: 'metrics' }] }),
    ]);
    await project.run(...apply);
    expect((await project.expectSettled('--target', target)).codes).toEqual(['port-named-twice']);
    expect(await podOf(name)).toMatchObject({
      imagePullSecrets: [{ name: 'registry' }],
      hostAliases: [{ hostnames: ['a', 'b'] }],
      containers: [
        {
          env: [
            { name: 'FIRST', value: 'a' },
            { name: 'MODE', value: 'b' },
          ],
          readinessProbe: { tcpSocket: { port: 'http' } },
        },
      ],
    });
    expect((await cluster.get('service', name)).spec.ports[0].targetPort).toBe('http');
  });

  test('an object that kubectl made with a repeated variable is reused, or adopted', async () => {
    const name = named('made-twice');
    const object = deployment(name, {
      env: [
        { name: 'A', value: '1' },
        { name: 'B', value: '1' },
        { name: 'A', value: '2' },
      ],
    });
    await cluster.create(object);
    expect((await manifestProject(cluster, [object]).plan('--target', target)).object('Deployment', name).action).toBe(
      'reuse',
    );
    const project = manifestProject(cluster, [object], { onExisting: 'adopt' });
    const restarts = (await project.plan('--target', target)).object('Deployment', name).reason.includes('env[name=A]');
    await project.run(...apply);
    await project.expectSettled('--target', target);
    expect([restarts, (await podOf(name)).containers[0].env.length]).toEqual(
      target === 'yaml' ? [false, 3] : [true, 2],
    );
  });

  test('an earlier chart goes back, under the newer CRDs', async () => {
    const name = named('operator');
    const crd = (fields: object) => {
      const { spec, ...rest } = widgetCrd({ v1: objectOf(fields) }, { name: `widgets.${name}.example.com` });
      return { ...rest, spec: { ...spec, group: `${name}.example.com` } };
    };
    const release = (major: number, fields: object) =>
      chartOf(name, `${major}.0.0`, crd(fields), deployment(name, { image: `example.com/operator:${major}.0.0` }));
    const fieldsNow = async () =>
      (await cluster.get('crd', `widgets.${name}.example.com`)).spec.versions[0].schema.openAPIV3Schema.properties.spec
        .properties;
    const [text, colours] = [{ type: 'string' }, (...names: string[]) => ({ type: 'string', enum: names })];
    const project = await helmProject(
      cluster,
      3,
      { name, addons: [{ use: 'helm', name, with: { chart: './chart', release: name, namespace: 'default' } }] },
      {},
    );
    const go = async (major: number, fields: object) => {
      project.write(release(major, fields));
      await project.run(...apply);
      expect((await podOf(name)).containers[0].image).toContain(`:${major}.0.0`);
      return (await project.expectSettled('--target', target)).codes;
    };
    await go(1, { colour: colours('red') });
    await go(2, { colour: colours('red'), size: text });
    expect(await go(1, { colour: colours('red') })).toEqual(['crd-kept-as-it-stands']);
    expect(await fieldsNow()).toHaveProperty('size');
    // Each Terraform run is slow, and the rest is the same for both.
    if (target === 'terraform') return;

    // This CRD shows no direction, but the workload does.
    expect(await go(3, { colour: colours('red', 'blue'), size: text })).toEqual([]);
    await cluster.create({ ...widget('theirs', { colour: 'blue' }), apiVersion: `${name}.example.com/v1` });
    await go(2, { colour: colours('red'), size: text });
    expect((await fieldsNow()).colour.enum).toEqual(['red', 'blue']);
  });

  test('a conversion webhook is put back before its resources are planned, and destroy does without it', async () => {
    const name = named('converter');
    const group = `${name}.example.com`;
    const { spec, ...rest } = widgetCrd(
      { v2: objectOf({ size: { type: 'integer' } }), v1: objectOf({ size: { type: 'integer' } }) },
      { name: `widgets.${group}` },
    );
    const webhook = {
      conversionReviewVersions: ['v1'],
      clientConfig: { service: { name, namespace: 'default', port: 9443 } },
    };
    const server = [
      { ...rest, spec: { ...spec, group, conversion: { strategy: 'Webhook', webhook } } },
      deployment(name),
      service(name, {}, { ports: [{ port: 9443 }] }),
    ];
    const resource = (size: number) => ({ ...widget('one', { size }), apiVersion: `${group}/v2` });
    const webhooks = new WebhookServer(cluster);
    const project = manifestProject(cluster, server);
    await project.run(...apply);
    await webhooks.standIn();
    redeclare(project, ...server, resource(1));
    await project.run(...apply);

    const takeDown = () => Promise.all([webhooks.stop(), cluster.kubectl('delete', 'deployment', name)]);
    await takeDown();
    redeclare(project, ...server, resource(2));
    expect(await project.plan()).toMatchObject({ status: 0, codes: ['conversion-down'] });
    const applying = project.run(...apply);
    await eventually(async () => expect(await cluster.get('deployment', name)).toBeDefined(), 60);
    await webhooks.standIn();
    await applying;
    expect((await cluster.get(`widgets.v1.${group}`, 'one')).spec.size).toBe(2);

    await takeDown();
    await project.run(...DESTROY, '--target', target);
    expect(await cluster.get(`widgets.v1.${group}`, 'one')).toBeUndefined();
    await cluster.kubectl('delete', 'crd', `widgets.${group}`);
  });
});

test('taking over a release that repeats a variable restarts nothing, and a later change or drop arrives', async () => {
  const variables = (...values: string[]) => values.map((value) => ({ name: 'MODE', value }));
  const chart = (env: object[]) =>
    chartOf('extra', '1.0.0', deployment('extra', { env }), deployment('dropping', { env: env.length > 2 ? [] : env }));
  const addons = [
    { use: 'helm', name: 'extra', with: { chart: './chart', release: 'extra', namespace: 'default', takeOver: true } },
  ];
  const project = await helmProject(cluster, 3, { name: 'extra', addons }, chart(variables('a', 'b')));
  await helm(project, 'install', 'extra', './chart');
  await project.run(...APPLY);
  await project.expectSettled();
  expect((await podOf('extra')).containers[0].env).toEqual(variables('a', 'b'));

  project.write(chart(variables('a', 'b', 'c')));
  await project.run(...APPLY);
  await project.expectSettled();
  expect((await podOf('extra')).containers[0].env).toEqual(variables('c'));
  expect((await podOf('dropping')).containers[0].env).toBeUndefined();
});

test("adopting a custom resource removes the other choices of its schema's oneOf", async () => {
  const text = { type: 'string' };
  const oneOf = [{ required: ['url'] }, { required: ['path'] }];
  await cluster.create(widgetCrd({ v1: objectOf({ url: text, path: text, note: text }, { oneOf }) }));
  await cluster.send(['create'], widget('source', { url: 'a', note: 'stays' }));
  await manifestProject(cluster, [widget('source', { path: 'b' })], { onExisting: 'adopt' }).run(...APPLY);
  expect((await cluster.get('widgets.example.com', 'source')).spec).toEqual({ path: 'b', note: 'stays' });
});
