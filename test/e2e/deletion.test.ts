import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  claim,
  configMap,
  crdFor,
  deployment,
  endpoints,
  manualClass,
  namespace,
  ownedBy,
  resourceOf,
  secret,
  service,
} from '../support/objects';
import { listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { APPLY, DESTROY, manifestProject, Project, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['statefulset'] });
  await cluster.create(crdFor('Database'), crdFor('Shard'));
});

const uidOf = async (...args: string[]) => (await cluster.get(...args))?.metadata.uid;
const uidsOf = (...names: string[]) => Promise.all(names.map((name) => uidOf(...name.split(' '))));
const manifests = (name: string, rest = {}) => ({ use: 'manifests', name, with: { paths: [`${name}.json`] }, ...rest });
const messages = (plan: any) => plan.problems.map(({ message, remedy }) => `${message} ${remedy}`).join('\n');

test('bare Terraform, from a snapshot taken before the edit, releases an owner of Secrets; an old snapshot warns', async () => {
  const project = manifestProject(cluster, [configMap('bare-stays'), configMap('bare-owner'), configMap('bare-goes')]);
  await project.deployTerraform();
  await cluster.create(secret('bare', undefined, ownedBy(await cluster.get('configmap', 'bare-owner'))));
  await project.run('inspect', '-o', 'new.json');
  const { survey, ...released } = JSON.parse(readFileSync(join(project.folder, 'new.json'), 'utf8'));
  expect(JSON.stringify(survey)).not.toContain('correct-horse');
  project.write({ 'old.json': JSON.stringify({ ...released, version: 1 }) });

  redeclare(project, configMap('bare-stays'));
  expect((await project.plan('--cluster', 'old.json')).codes).toContain('deletion-unchecked');
  await project.deployTerraform('--cluster', 'new.json');
  expect(await uidsOf('configmap bare-owner', 'secret bare', 'configmap bare-goes')).toEqual([
    expect.any(String),
    expect.any(String),
    undefined,
  ]);
});

test("case 53: Traefik stays under a tenant's Ingress, and under a platform that reuses it", async () => {
  const project = new Project(cluster, { name: 'edge', addons: [{ use: 'traefik' }] });
  await project.run(...APPLY);
  const defaultBackend = { service: { name: 'web', port: { number: 80 } } };
  await cluster.create({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name: 'shop', namespace: 'default' },
    spec: { defaultBackend },
  });
  const guest = new Project(cluster, { name: 'guest', addons: [{ use: 'traefik' }] });
  await guest.run(...APPLY);
  await guest.expectSettled();

  project.declare([]);
  const plan = await project.plan();
  expect(plan.object('IngressClass', 'traefik')).toMatchObject({
    action: 'blocked',
    reason: expect.stringContaining('Ingress default/shop'),
  });
  expect(plan.object('Deployment', 'traefik')).toMatchObject({
    action: 'blocked',
    reason: expect.stringContaining('platform guest'),
  });

  await guest.run(...DESTROY);
  await cluster.kubectl('delete', 'ingress', 'shop');
  await project.run(...APPLY);
  expect(await uidOf('ingressclass', 'traefik')).toBeUndefined();
});

test('an object that another platform reuses stays until that platform lets go', async () => {
  const [owner, guest] = [1, 2].map(() => manifestProject(cluster, [configMap('common')]));
  await owner.run(...APPLY);
  await guest.run(...APPLY);
  expect(await owner.try(...DESTROY)).toMatchObject({
    status: 2,
    output: expect.stringContaining(`platform ${guest.name}`),
  });
  redeclare(guest, configMap('own'));
  await guest.run(...APPLY);
  await owner.run(...DESTROY);
  expect(await uidOf('configmap', 'common')).toBeUndefined();
});

test("case 49: a copy with our marks is not ours, nor is a namesake platform's object", async () => {
  const project = manifestProject(cluster, [secret('pull'), configMap('marked')]);
  await project.run(...APPLY);
  const { labels, annotations, managedFields } = (await cluster.get('secret', 'pull')).metadata;
  await cluster.create(
    namespace('tenant'),
    secret('pull', { password: 'their-own' }, { namespace: 'tenant', labels, annotations, managedFields }),
  );
  redeclare(project, secret('pull'), configMap('marked'), secret('pull', undefined, { namespace: 'tenant' }));
  expect(await project.try(...APPLY)).toMatchObject({
    status: 2,
    output: expect.stringContaining('never overwrites'),
  });
  expect(atob((await cluster.get('secret', 'pull', '-n', 'tenant')).data.password)).toBe('their-own');

  const namesake = manifestProject(cluster, [configMap('marked', { key: 'other' })], {
    name: project.name,
    inventoryNamespace: 'tenant',
  });
  expect((await namesake.plan()).object('ConfigMap', 'marked')).toMatchObject({
    action: 'blocked',
    owner: expect.stringContaining('inventory is in kube-system'),
  });
  redeclare(namesake, configMap('marked'));
  await namesake.run(...APPLY);
  await namesake.run(...DESTROY);
  expect((await cluster.get('configmap', 'marked')).data).toEqual({ key: 'value' });
});

test('cases 50 and 51: broken input deletes nothing, and a stated removal needs no flag', async () => {
  const four = (prefix: string) => [1, 2, 3, 4].map((index) => configMap(`${prefix}-${index}`));
  const chart = { use: 'helm', name: 'chart', with: { chart: './chart', namespace: 'default' } };
  const files = {
    'four.json': listOf(...four('four')),
    'other.json': configMap('other'),
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
    'chart/templates/all.yaml': four('chart')
      .map((one) => JSON.stringify(one))
      .join('\n---\n'),
  };
  const whole = { name: 'mass', addons: [manifests('four'), chart] };
  const project = new Project(cluster, whole, files);
  await project.run(...APPLY);
  const deletions = () => cluster.writes().filter((write) => write.startsWith('delete configmaps'));
  const before = deletions();

  for (const broken of [
    { 'brownfield.yaml': { name: 'mass', addons: [manifests('other')] } },
    { 'brownfield.yaml': 'name: mass\naddons:\n' },
    { 'four.json': '' },
    { 'chart/templates/all.yaml': '' },
    {
      'brownfield.yaml': { ...whole, addons: [{ ...manifests('four'), with: { paths: ['folder'] } }, chart] },
      'folder/a.json': configMap('four-1'),
      'folder/b.yaml': '',
    },
  ]) {
    project.write({ ...files, 'brownfield.yaml': whole, ...broken });
    expect((await project.try(...APPLY)).output).toMatch(/--allow-mass-delete|no Kubernetes objects/);
    expect((await project.try('synth', '--target', 'terraform')).status).toBeGreaterThan(0);
  }
  expect(deletions()).toEqual(before);

  project.write(files);
  project.declare([manifests('four', { enabled: false }), { ...chart, enabled: false }]);
  expect((await project.plan()).status).toBe(0);
  project.declare([manifests('other')]);
  await project.run(...APPLY, '--allow-mass-delete');
  expect(deletions().filter((write) => /\/(four|chart)-/.test(write))).toHaveLength(8);
});

test('a generated password stays with its claim, and the chart finds it again', async () => {
  const { spec } = deployment('db');
  const set = {
    ...deployment('db'),
    kind: 'StatefulSet',
    spec: { ...spec, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim('').spec }] },
  };
  const chartOf = (name: string, ...objects: object[]) => ({
    [`${name}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' },
    [`${name}/templates/all.yaml`]: [secret(name, { password: '{{ randAlphaNum 20 }}' }), ...objects]
      .map((one) => JSON.stringify(one))
      .join('\n---\n'),
  });
  const addons = (enabled: boolean) =>
    ['db', 'cache'].map((name) => ({ use: 'helm', name, enabled, with: { chart: `./${name}`, namespace: 'default' } }));
  const project = new Project(
    cluster,
    { name: 'data', addons: addons(true) },
    { ...chartOf('db', set), ...chartOf('cache') },
  );
  await project.run(...APPLY);
  await eventually(async () => expect(await uidOf('pvc', 'data-db-0')).toBeDefined());
  const { data } = await cluster.get('secret', 'db');

  project.declare(addons(false));
  await project.run(...APPLY);
  expect(await uidsOf('statefulset db', 'secret cache')).toEqual([undefined, undefined]);
  project.declare(addons(true));
  await project.run(...APPLY);
  expect((await cluster.get('secret', 'db')).data).toEqual(data);
  await project.expectSettled();
});

test('destroy names the claims that a deleted StatefulSet leaves', async () => {
  const volumeClaimTemplates = [{ metadata: { name: 'spool' }, spec: claim('').spec }];
  const set = {
    ...deployment('mail'),
    kind: 'StatefulSet',
    spec: { ...deployment('mail').spec, volumeClaimTemplates },
  };
  const project = manifestProject(cluster, [set]);
  await project.run(...APPLY);
  // One of an earlier scale-down, and two that only look alike.
  for (const name of ['spool-mail-7', 'spool-mail-relay-0', 'other-mail-0']) await cluster.create(claim(name));
  await eventually(async () => expect(await uidOf('pvc', 'spool-mail-0')).toBeDefined());
  const [, left] = (await project.run(...DESTROY)).split('Left in place:');
  expect(left.match(/PersistentVolumeClaim \S+/g)).toEqual([
    'PersistentVolumeClaim default/spool-mail-0',
    'PersistentVolumeClaim default/spool-mail-7',
  ]);
  expect(await uidsOf('statefulset mail', 'pvc spool-mail-0')).toEqual([undefined, expect.any(String)]);
});

test('the check is made again after a wait', async () => {
  const held = { finalizers: ['example.com/hold'] };
  const addons = [manifests('base', { provides: ['base'] }), manifests('top', { requires: ['base'] })];
  const project = new Project(
    cluster,
    { name: 'late', addons },
    { 'base.json': configMap('late-base'), 'top.json': configMap('late-top', undefined, held) },
  );
  await project.run(...APPLY);
  const destroying = project.try(...DESTROY);
  await eventually(async () =>
    expect((await cluster.get('configmap', 'late-top')).metadata.deletionTimestamp).toBeDefined(),
  );
  await cluster.create(claim('late', ownedBy(await cluster.get('configmap', 'late-base'))));
  await cluster.kubectl('patch', 'configmap', 'late-top', '--type=merge', '-p', '{"metadata": {"finalizers": null}}');
  expect(await destroying).toMatchObject({
    status: 1,
    output: expect.stringContaining('PersistentVolumeClaim default/late'),
  });
  expect(await uidOf('configmap', 'late-base')).toBeDefined();
});

test('what cannot be read blocks, with the permission to grant', async () => {
  const project = manifestProject(cluster, [configMap('blind-stays'), configMap('blind-goes')]);
  await project.run(...APPLY);
  await cluster.kubectl('create', 'clusterrolebinding', 'viewers', '--clusterrole=view', '--group=viewers');
  redeclare(project, configMap('blind-stays'));
  const plan = await project.plan('--kubeconfig', join(cluster.folder, 'viewer.kubeconfig'));
  expect(plan.object('ConfigMap', 'blind-goes').action).toBe('blocked');
  expect(messages(plan)).toContain('Grant "list" on secrets in the namespace default.');
});

test('the check costs requests by kind, and nothing where nothing is deleted', async () => {
  const many = Array.from({ length: 40 }, (_, index) => configMap(`many-${index}`));
  const project = manifestProject(cluster, many);
  await project.run(...APPLY);
  const requestsFor = async (kept: number) => {
    redeclare(project, ...many.slice(0, kept));
    const before = cluster.requests().length;
    await project.run('plan');
    return cluster
      .requests()
      .slice(before)
      .map(({ requestURI }) => requestURI);
  };
  expect((await requestsFor(40)).join(' ')).not.toMatch(/persistentvolumeclaims|pods/);
  const forOne = await requestsFor(39);
  expect(forOne.join(' ')).toContain('persistentvolumeclaims');
  expect(await requestsFor(1)).toHaveLength(forOne.length);
});

// Last, since the garbage collector takes half a minute to learn of new kinds.
describe.each(['yaml', 'terraform'])('with --target %s', (target) => {
  const apply = [...APPLY, '--target', target];
  const named = (name: string) => `${name}-${target}`;

  test('case 48: what holds data is released, and Secrets are left behind', async () => {
    const [data, login, external, shared, plain] = ['data', 'login', 'external', 'shared', 'plain'].map(named);
    const project = manifestProject(cluster, [
      configMap(named('stays')),
      resourceOf('Database', data),
      resourceOf('Database', login),
      service(external, {}, { selector: undefined }),
      service(plain),
      configMap(shared),
    ]);
    await project.run(...apply);
    await cluster.create(resourceOf('Shard', data, ownedBy(await cluster.get('database', data))));
    const byLogin = ownedBy(await cluster.get('database', login));
    await cluster.create(
      claim(data, ownedBy(await cluster.get('shard', data))),
      secret(login, undefined, byLogin),
      endpoints(external),
    );
    await cluster.send(['create', '--field-manager=database-operator'], configMap(login, undefined, byLogin));
    await cluster.kubectl('patch', 'configmap', shared, '-p', '{"data": {"theirs": "1"}}');
    const kept = [`database ${data}`, `pvc ${data}`, `secret ${login}`, `endpoints ${external}`, `configmap ${shared}`];
    const before = await uidsOf(...kept);

    redeclare(project, configMap(named('stays')));
    const plan = await project.plan('--target', target);
    expect(plan.object('Database', data)).toMatchObject({
      action: 'release',
      reason: expect.stringContaining(`PersistentVolumeClaim default/${data}`),
    });
    expect(plan.object('Database', login)).toMatchObject({
      action: 'delete',
      reason: expect.stringContaining(`Secret default/${login}`),
    });
    expect(plan.object('Service', external).action).toBe('release');
    expect(plan.object('Service', plain).action).toBe('delete');
    expect(plan.object('ConfigMap', shared).reason).toContain('theirs, written by kubectl-patch');

    await project.run(...apply);
    // Once the garbage collector has taken this one, it has had its turn with the rest.
    await eventually(async () => expect(await uidOf('configmap', login)).toBeUndefined());
    expect(await uidsOf(...kept)).toEqual(before);
    expect((await cluster.get('pvc', data)).metadata.deletionTimestamp).toBeUndefined();
    expect(await uidsOf(`database ${login}`, `service ${plain}`)).toEqual([undefined, undefined]);
    await project.expectSettled('--target', target);
  });

  test('case 53: a class, an operator and a ConfigMap that others use block, until the user insists', async () => {
    const [name, kind] = [named('used'), target === 'yaml' ? 'Queue' : 'Topic'];
    const project = manifestProject(cluster, [
      crdFor(kind),
      deployment(name),
      manualClass(name),
      configMap(name),
      resourceOf(kind, 'ours'),
    ]);
    await project.run(...apply);
    const reader = deployment(named('reader'), { envFrom: [{ configMapRef: { name } }] });
    await cluster.create(claim(name, {}, name), resourceOf(kind, 'theirs'), reader);

    const writes = cluster.writes().filter((write) => !write.includes('leases'));
    const refused = await project.try(...DESTROY, '--target', target);
    expect(refused.status).toBe(2);
    for (const user of [
      `PersistentVolumeClaim default/${name}`,
      `${kind} default/theirs`,
      `Deployment default/${reader.metadata.name}`,
    ])
      expect(refused.output).toContain(`in use by ${user}.`);
    expect(cluster.writes().filter((write) => !write.includes('leases'))).toEqual(writes);

    await project.run(...DESTROY, '--target', target, '--even-if-in-use');
    expect(await uidsOf(`storageclass ${name}`, `deployment ${name}`)).toEqual([undefined, undefined]);
    expect(await uidsOf(`pvc ${name}`, `${kind} theirs`)).not.toContain(undefined);
  });
});
