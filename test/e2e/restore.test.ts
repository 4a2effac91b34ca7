import { restore as restoreObjects } from '../../lib/commands/restore';
import {
  batchJob,
  configMap,
  crdFor,
  deployment,
  helmMarks,
  helmRelease,
  namespace,
  objectOf,
} from '../support/objects';
import { ownedBy, resourceOf, secret, service, widgetCrd } from '../support/objects';
import { documentedRoles } from '../support/manual';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { helm, helmProject } from './support/helm';
import { onCall } from './support/on-call';
import { APPLY, DESTROY, manifestProject, Project, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['serviceaccount-token'] });
});

/** From an empty folder, with no Helm. */
async function restore(project: Project, ...args: string[]) {
  const { status, stdout, stderr } = await onCall(project).project.try(
    'restore',
    '--platform',
    project.name,
    '--yes',
    ...args,
  );
  return { status, text: stdout + stderr };
}

async function restored(project: Project, ...args: string[]) {
  const { status, text } = await restore(project, ...args);
  if (status !== 0) throw new Error(text);
  return text;
}

async function expectNoWrite<Result>(run: () => Promise<Result>) {
  const before = cluster.writes().length;
  const result = await run();
  expect(cluster.writes().slice(before)).toEqual([]);
  return result;
}

const expectNoChange = async (project: Project, ...args: string[]) =>
  expect(await expectNoWrite(() => restored(project, ...args))).toContain('No changes');

async function blocked(project: Project, code: string, ...args: string[]) {
  const { status, text } = await expectNoWrite(() => restore(project, ...args));
  expect(text).toContain(`error [${code}]`);
  expect(status).toBe(2);
  return text;
}

/** Applies each list of objects in turn. One more object stays throughout, so that no list is empty. */
async function applied(...configs: object[][]) {
  const project = manifestProject(cluster, []);
  const apply = (...objects: object[]) => {
    redeclare(project, configMap(project.name), ...objects);
    return project.run(...APPLY, '--allow-mass-delete');
  };
  for (const objects of configs) await apply(...objects);
  return Object.assign(project, { apply });
}

async function passwordOf(name: string, where = 'default', key = 'password') {
  return atob((await cluster.get('secret', name, '-n', where)).data[key]);
}

/** All but what the server makes for each object. */
async function whole(kind: string, name: string) {
  const { metadata, ...content } = await cluster.get(kind, name);
  const managedFields = metadata.managedFields.filter(({ subresource }) => subresource !== 'status');
  return { ...content, status: undefined, labels: metadata.labels, annotations: metadata.annotations, managedFields };
}

function expectMasked(text: string, ...secrets: string[]) {
  for (const value of secrets.flatMap((one) => [one, btoa(one)])) expect(text).not.toContain(value);
}

describe('a Secret', () => {
  test('that was pruned comes back whole, outlives the broken config, and is ours again under the right one', async () => {
    const login = secret('pruned', { password: 'first-Horse-1' });
    const project = await applied([login]);
    await cluster.kubectl('annotate', 'secret', 'pruned', 'team=payments');
    await cluster.kubectl('label', 'secret', 'pruned', 'backup=daily');
    const before = await whole('secret', 'pruned');
    await project.apply();
    expect(await cluster.get('secret', 'pruned')).toBeUndefined();

    const start = cluster.writes().length;
    const text = await restored(project, 'secret/default/pruned');
    expect(await whole('secret', 'pruned')).toEqual(before);
    expect(text).toMatch(/\+ create +Secret default\/pruned: as it was before revision 2 \(apply, by admin, \d{4}-/);
    expect(text).toContain('The next apply leaves it as it is.');
    expect(text).toContain('Pods do not restart by themselves');
    expectMasked(text, 'first-Horse-1');
    expect(
      cluster
        .writes()
        .slice(start)
        .filter((write) => !write.includes('brownfield.revision')),
    ).toEqual([
      `patch configmaps kube-system/brownfield-${project.name}`,
      'create secrets default/pruned',
      'patch secrets default/pruned',
    ]);
    await expectNoChange(project, 'Secret/default/pruned');

    await project.expectSettled();
    await project.apply();
    expect(await whole('secret', 'pruned')).toEqual(before);

    await project.apply(secret('pruned', { password: 'second-Horse-2' }));
    expect(await passwordOf('pruned')).toBe('second-Horse-2');
    expect((await project.expectSettled()).object('Secret', 'pruned').action).toBe('unchanged');
  });

  test('gets its overwritten password back, once, and that can be undone', async () => {
    const passwords = ['pw1', 'second-Horse-2', 'third-Horse-3'];
    const project = await applied(
      [secret('db', { password: passwords[0] })],
      [secret('db', { password: passwords[1] })],
    );
    const copy = JSON.stringify(secret('db', { old: 'only-in-a-Copy-9' }));
    await cluster.kubectl('annotate', 'secret', 'db', `kubectl.kubernetes.io/last-applied-configuration=${copy}`);
    await cluster.kubectl('patch', 'secret', 'db', '-p', '{"stringData":{"theirs":"added-by-Hand-4"}}');
    const before = await whole('secret', 'db');
    await project.apply(secret('db', { password: passwords[2] }));

    let text = await restored(project, 'Secret/default/db', '--verbose');
    expect(await whole('secret', 'db')).toEqual(before);
    expect(text).toContain('data.password: (masked) -> (masked)');
    expect(text).toContain('The next apply overwrites data.password again');
    expect(text).toContain('Secret/default/db --from 4');
    await expectNoChange(project, 'Secret/default/db');

    text += await restored(project, 'Secret/default/db', '--from', '4');
    expect(await passwordOf('db')).toBe(passwords[2]);
    text += await restored(project, 'Secret/default/db', '--from', '1');
    expect((await cluster.get('secret', 'db')).data).toEqual({ password: btoa(passwords[0]) });
    expectMasked(text, ...passwords, 'added-by-Hand-4', 'only-in-a-Copy-9');

    await project.run(...APPLY);
    expect(await passwordOf('db')).toBe(passwords[2]);
    const commands = (await onCall(project).history()).map(({ command }) => command);
    expect(commands).toEqual(['apply', 'apply', 'apply', 'restore', 'restore', 'restore', 'apply']);
  });

  test("keeps a chart's generated password through the next apply, and loses one from the config", async () => {
    const data = { password: '{{ .Values.password | default (randAlphaNum 20) }}', token: '{{ .Values.token }}' };
    const files = {
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'wiki', version: '1.0.0' },
      'chart/templates/login.yaml': secret('login', data, { namespace: null }),
      'chart/templates/notes.yaml': configMap('notes', { greeting: '{{ .Values.greeting }}' }, { namespace: null }),
    };
    const project = new Project(cluster, { name: 'wiki' }, files);
    const apply = (token: string, values: object = {}) => {
      project.env = { TOKEN: token };
      const all = { token: { $env: 'TOKEN' }, greeting: 'hello', ...values };
      project.declare([{ use: 'helm', with: { chart: './chart', namespace: 'wiki', values: all } }]);
      return project.run(...APPLY);
    };
    await apply('quiet meadow', { greeting: { $env: 'TOKEN' } });
    const generated = await passwordOf('login', 'wiki');
    await apply('second-Token-0815', { password: 'set-by-Mistake-1' });
    await apply('second-Token-0815');
    expect(await passwordOf('login', 'wiki')).toBe('set-by-Mistake-1');

    const text = await restored(project, 'Secret/wiki/login', 'ConfigMap/wiki/notes', '--from', '2');
    expect(text).toMatch(/overwrites data\.token again.* keeps what its chart generated in data\.password/);
    expect(text).toContain('The next apply overwrites data.greeting again');
    expectMasked(text, generated, 'set-by-Mistake-1', 'quiet meadow', 'second-Token-0815');
    expect(await passwordOf('login', 'wiki', 'token')).toBe('quiet meadow');

    await project.run(...APPLY);
    expect(await passwordOf('login', 'wiki')).toBe(generated);
    expect(await passwordOf('login', 'wiki', 'token')).toBe('second-Token-0815');
    await project.expectSettled();
  });

  test('that is immutable now is blocked, and the remedy works', async () => {
    const project = await applied(
      [secret('frozen', { password: 'first-Horse-1' })],
      [{ ...secret('frozen', { password: 'second-Horse-2' }), immutable: true }],
    );
    const text = await blocked(project, 'server-immutable', 'Secret/default/frozen');
    expectMasked(text, 'first-Horse-1', 'second-Horse-2');
    const [, command, from] = /run "kubectl (.*?)", and restore it with --from (\d+)/.exec(text)!;
    await cluster.kubectl(...command.split(' '));
    await restored(project, 'Secret/default/frozen', '--from', from);
    expect(await passwordOf('frozen')).toBe('first-Horse-1');
  });

  test("with a ServiceAccount's token needs that account, and gets a new token", async () => {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'robot', namespace: 'default' } };
    const annotations = { 'kubernetes.io/service-account.name': 'robot' };
    const token = {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/service-account-token',
      metadata: { ...account.metadata, annotations },
    };
    const project = await applied([account, token]);
    const tokenOf = () => eventually(() => passwordOf('robot', 'default', 'token'));
    const old = await tokenOf();
    await project.apply();
    await eventually(async () => expect(await cluster.get('secret', 'robot')).toBeUndefined());
    await blocked(project, 'not-restorable', 'Secret/default/robot', '--from', '2');

    const keys = ['Secret/default/robot', 'ServiceAccount/default/robot', '--from', '2'];
    const text = await restored(project, ...keys);
    expect(text).toContain('It gets a new token');
    expectMasked(text, old);
    const fresh = await tokenOf();
    await expectNoChange(project, ...keys);
    const review = { spec: { token: fresh } };
    const { status } = await cluster.call('POST', '/apis/authentication.k8s.io/v1/tokenreviews', review);
    expect(status.user.username).toBe('system:serviceaccount:default:robot');
  });

  test('that a killed run left without its field managers gets them from the next', async () => {
    const project = await applied([secret('half', { password: 'first-Horse-1' })]);
    const before = await whole('secret', 'half');
    await project.apply(secret('half', { password: 'second-Horse-2' }));
    const manager = `--field-manager=brownfield-${project.name}.restore`;
    await cluster.kubectl('patch', 'secret', 'half', manager, '-p', JSON.stringify({ data: before.data }));
    await restored(project, 'Secret/default/half');
    expect(await whole('secret', 'half')).toEqual(before);
  });

  test('that Terraform pruned comes back, and either config applies', async () => {
    const [stays, login] = [configMap('stays'), secret('of-terraform', { password: 'first-Horse-1' })];
    const project = manifestProject(cluster, []);
    const apply = (...objects: object[]) => {
      redeclare(project, ...objects);
      return project.run(...APPLY, '--target', 'terraform');
    };
    await apply(stays, login);
    await apply(stays);
    expect(await restored(project, 'Secret/default/of-terraform')).toContain('The next apply leaves it as it is.');
    const { uid } = (await cluster.get('secret', 'of-terraform')).metadata;
    await apply(stays);
    await apply(stays, login);
    expect((await cluster.get('secret', 'of-terraform')).metadata.uid).toBe(uid);
    await project.expectSettled('--target', 'terraform');
  });
});

describe('a rollback', () => {
  test('to a restore gives what that wrote, whether or not a later run overwrote it', async () => {
    const [good, wrong] = ['good-password', 'wrong-password'].map((password) => secret('back', { password }));
    const project = await applied([good], [wrong]);
    const { rollback } = onCall(project);
    await restored(project, 'Secret/default/back');
    expect(await rollback('3')).toContain('Already as in revision 3');
    expect(await passwordOf('back')).toBe('good-password');

    await project.apply(wrong);
    for (const password of ['good-password', 'wrong-password', 'good-password']) {
      expect(await rollback()).not.toContain('-password');
      expect(await passwordOf('back')).toBe(password);
    }
  });

  test('says that what a restore created stays, and so does restore', async () => {
    const project = await applied([configMap('again')], []);
    await restored(project, 'ConfigMap/default/again');
    expect(await onCall(project).rollback()).toContain('Revision 3 restored ConfigMap default/again');
    const { text } = await restore(project, 'ConfigMap/default/again', '--from', '3');
    expect(text).toContain('did not exist before revision 3, and restore deletes nothing');
  });
});

describe('a namesake', () => {
  test("is overwritten only with its difference shown, and never if it is another tool's", async () => {
    const project = await applied([configMap('shared', { key: 'ours' })], []);
    await cluster.create(helmRelease(), configMap('shared', { key: 'theirs', more: 'too' }, helmMarks()));
    const text = await blocked(project, 'owned-by-another', 'ConfigMap/default/shared');
    expect(text).toContain('a different object has its name now, and Helm release default/theirs manages it');

    await cluster.kubectl('delete', 'secret', helmRelease().metadata.name);
    const unasked = await expectNoWrite(() => project.try('restore', 'ConfigMap/default/shared'));
    expect(unasked.status).toBe(1);
    expect(unasked.stdout).toMatch(/data\.key: "theirs" -> "ours"\n +data\.more: "too" -> \(none\)/);
    expect(unasked.stdout).toMatch(/overwrites a different object of that name, .* No tool is known to manage it/);

    await restored(project, 'ConfigMap/default/shared');
    expect((await cluster.get('configmap', 'shared')).data).toEqual({ key: 'ours' });
    await project.expectSettled();
    await restored(project, 'ConfigMap/default/shared', '--from', '3');
    expect((await cluster.get('configmap', 'shared')).data).toEqual({ key: 'theirs', more: 'too' });
  });
});

test('what someone writes while the question stands is left alone', async () => {
  const project = await applied(
    [configMap('edited', { key: 'one' }), configMap('made')],
    [configMap('edited', { key: 'two' })],
  );
  const restoreDuring = (name: string, write: () => Promise<unknown>) => {
    const connection = { kubeconfig: cluster.kubeconfig };
    const context = { connection, progress() {}, show() {}, confirm: async () => void (await write()) };
    return restoreObjects({ platform: project.name, objects: [`ConfigMap/default/${name}`] }, {}, context);
  };
  const edit = () => cluster.kubectl('patch', 'configmap', 'edited', '-p', '{"data":{"key":"theirs"}}');
  await expect(restoreDuring('edited', edit)).rejects.toThrow('was replaced or changed by someone else');
  const create = () => cluster.create(configMap('made', { key: 'theirs' }));
  await expect(restoreDuring('made', create)).rejects.toThrow('was created by someone else');
  for (const name of ['edited', 'made']) expect((await cluster.get('configmap', name)).data).toEqual({ key: 'theirs' });
});

describe('what the server made for the old object', () => {
  test('a workload, a Job and a Service come back after destroy, and the config then finds them its own', async () => {
    const exposed = service('web', {}, { type: 'NodePort' });
    const project = await applied([deployment('web'), batchJob('seed'), exposed]);
    const [{ spec }, { spec: ofService }] = [await whole('deployment', 'web'), await whole('service', 'web')];
    await project.run(...DESTROY);

    const keys = ['Deployment/default/web', 'Job/default/seed', 'Service/default/web'];
    const text = await restored(project, ...keys);
    expect(text).toContain('It runs again.');
    expect((await cluster.get('deployment', 'web')).spec).toEqual(spec);
    expect((await cluster.get('service', 'web')).spec).toEqual(ofService);
    const job = await cluster.get('job', 'seed');
    expect(Object.values(job.spec.selector.matchLabels)).toEqual([job.metadata.uid]);
    await expectNoChange(project, ...keys);

    expect(text.match(/The next apply leaves it as it is\.\n/g)).toHaveLength(3);
    const plan = await project.plan();
    expect(plan.problems).toEqual([]);
    expect(plan.objects.filter(({ name }) => ['web', 'seed'].includes(name)).map(({ action }) => action)).toEqual(
      Array(3).fill('unchanged'),
    );
  });

  test('a Service whose address and port are taken gets others', async () => {
    const project = await applied([service('moved', {}, { type: 'NodePort' })]);
    const { clusterIP, ports } = (await cluster.get('service', 'moved')).spec;
    await project.apply();
    await cluster.create(service('squatter', {}, { type: 'NodePort', clusterIP, ports }));

    const text = await restored(project, 'Service/default/moved');
    expect(text).toContain(`It gets a new address, because Service default/squatter has ${clusterIP} now.`);
    expect(text).toContain(`It gets another nodePort, because ${ports[0].nodePort} is no longer available.`);
    expect((await cluster.get('service', 'moved')).spec.ports[0].nodePort).toBeGreaterThan(0);
    await expectNoChange(project, 'Service/default/moved');
  });

  test('an owner that is restored too is referred to, and one that is gone is not', async () => {
    const children = (key: string) => ['with-owner', 'orphan'].map((name) => configMap(name, { key }));
    const owners = [deployment('parent'), deployment('gone')];
    const project = await applied([...owners, ...children('first')]);
    for (const [child, owner] of [
      ['with-owner', 'parent'],
      ['orphan', 'gone'],
    ]) {
      const metadata = ownedBy(await cluster.get('deployment', owner));
      await cluster.call('PATCH', `/api/v1/namespaces/default/configmaps/${child}`, { metadata });
    }
    await project.apply();

    const keys = ['ConfigMap/default/with-owner', 'ConfigMap/default/orphan', 'Deployment/default/parent'];
    expect(await restored(project, ...keys)).toContain('It loses its reference to the owner Deployment default/gone');
    expect((await cluster.get('configmap', 'with-owner')).metadata).toMatchObject(
      ownedBy(await cluster.get('deployment', 'parent')),
    );
    expect((await cluster.get('configmap', 'orphan')).metadata.ownerReferences).toBeUndefined();
    await expectNoChange(project, ...keys);
    await expectNoChange(project, keys[0]);
  });
});

describe('CRDs and namespaces', () => {
  test('a schema does not go back if that could lose data', async () => {
    const crd = (properties: object) => widgetCrd({ v1: objectOf({ size: { type: 'integer' }, ...properties }) });
    const project = await applied([crd({})], [crd({ colour: { type: 'string' } })]);
    expect(await blocked(project, 'crd-unsafe-change', 'crd/widgets.example.com')).toContain('spec.colour');
  });

  test('a resource needs its CRD, which is written first', async () => {
    const crd = (labels: object) => ({ ...crdFor('Gadget'), metadata: { name: 'gadgets.example.com', labels } });
    const project = await applied([crd({ release: 'one' }), resourceOf('Gadget', 'lamp')], [crd({ release: 'two' })]);
    await cluster.kubectl('delete', 'crd', 'gadgets.example.com');
    await blocked(project, 'not-restorable', 'Gadget/default/lamp');

    const text = await restored(project, 'Gadget/default/lamp', 'crd/gadgets.example.com');
    expect(text).toContain('The next apply overwrites metadata.labels.release again');
    await cluster.established();
    expect((await cluster.get('gadget', 'lamp')).spec).toEqual({ size: 1 });
  });

  test('a missing namespace is named, with a remedy that works', async () => {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'app', namespace: 'lost' } };
    await cluster.create(namespace('lost'));
    const project = await applied([account, secret('key', undefined, { namespace: 'lost' })], []);
    await cluster.kubectl('delete', 'namespace', 'lost');

    const text = await blocked(project, 'missing-namespace', 'ServiceAccount/lost/app');
    await cluster.kubectl(.../Run "kubectl (.*?)"/.exec(text)![1].split(' '));
    await restored(project, 'ServiceAccount/lost/app');
    expect(await cluster.get('serviceaccount', 'app', '-n', 'lost')).toBeDefined();
    expect(await restore(project, 'Secret/lost/key')).toEqual({
      status: 1,
      text: expect.stringContaining('stored in the namespace lost is gone'),
    });
  });
});

test("after a take-over, Helm's records are refused, and what is said of the next apply is true", async () => {
  const files = {
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'taken', version: '1.0.0' },
    'chart/templates/all.yaml': configMap('taken', { key: '{{ .Values.key }}' }),
  };
  const addons = [
    {
      use: 'helm',
      name: 'taken',
      with: { chart: './chart', release: 'taken', namespace: 'default', takeOver: true, values: { key: 'new' } },
    },
  ];
  const project = await helmProject(cluster, 3, { name: 'taken', addons }, files);
  await helm(project, 'install', 'taken', './chart', '--set', 'key=old');
  await project.run(...APPLY);

  await blocked(project, 'not-restorable', 'Secret/default/sh.helm.release.v1.taken.v1');
  const text = await restored(project, 'ConfigMap/default/taken');
  expect((await cluster.get('configmap', 'taken')).data).toEqual({ key: 'old' });
  expect(text).toContain('The next apply overwrites data.key, ');
  await project.run(...APPLY);
  expect((await cluster.get('configmap', 'taken')).data).toEqual({ key: 'new' });
  await project.expectSettled();
});

test('the documented roles of one namespace are enough, and what they lack is found before the first write', async () => {
  const roles = documentedRoles().filter(({ metadata }: any) => metadata.namespace === 'shop');
  await cluster.create(
    namespace('shop'),
    ...roles.filter(({ metadata }: any) => metadata.name !== 'brownfield-terraform'),
  );
  await cluster.kubectl('create', 'serviceaccount', 'deployer', '-n', 'shop');
  const token = (await cluster.kubectl('create', 'token', 'deployer', '-n', 'shop')).trim();
  const asDeployer = ['--kubeconfig', cluster.kubeconfigFor('deployer', { token }), '--platform', 'shop/shop'];
  const inShop = { namespace: 'shop' };
  const login = (password: string) => secret('db', { password }, inShop);
  const config = { name: 'shop', inventoryNamespace: 'shop' };
  const project = manifestProject(cluster, [login('first-Horse-1'), deployment('web', {}, inShop)], config);
  await project.run(...APPLY);
  redeclare(project, login('second-Horse-2'));
  await project.run(...APPLY);

  const setVerbs = async (resource: string, verbs: string[]) => {
    const role = roles.find(({ kind, metadata }: any) => kind === 'Role' && metadata.name === 'brownfield-apply');
    const rules = role.rules.map((rule: any) => (rule.resources.includes(resource) ? { ...rule, verbs } : rule));
    await cluster.kubectl('patch', 'role', 'brownfield-apply', '-n', 'shop', '-p', JSON.stringify({ rules }));
  };
  const keys = ['Secret/shop/db', 'Deployment/shop/web', ...asDeployer];
  const expectUntouched = async (code: string) => {
    expect(await restore(project, ...keys)).toEqual({ status: 2, text: expect.stringContaining(`error [${code}]`) });
    expect(await passwordOf('db', 'shop')).toBe('second-Horse-2');
    expect(await cluster.get('deployment', 'web', '-n', 'shop')).toBeUndefined();
  };
  await setVerbs('deployments', ['create']);
  await expectUntouched('server-forbidden');
  await setVerbs('configmaps', ['create']);
  await expectUntouched('server-forbidden');
  await setVerbs('secrets', ['patch']);
  await expectUntouched('history-not-stored');

  await setVerbs('none', []);
  expect(await restored(project, ...keys)).toContain('The next apply overwrites data.password again');
  expect(await passwordOf('db', 'shop')).toBe('first-Horse-1');
  expect(await cluster.get('deployment', 'web', '-n', 'shop')).toBeDefined();
});
