import { FACTS_CHART } from '../support/charts';
import { documentedRoles } from '../support/manual';
import {
  configMap,
  deployment,
  helmMarks,
  helmRelease,
  namespace,
  objectOf,
  secret,
  service,
  widget,
  widgetCrd,
} from '../support/objects';
import { listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually, succeed } from './support/exec';
import { APPLY, DESTROY, manifestProject, Project, redeclare } from './support/project';

const documented = documentedRoles();
const isForTerraform = ({ metadata }: any) => metadata.name === 'brownfield-terraform';
const inside = (name: string, object: any) => ({ ...object, metadata: { ...object.metadata, namespace: name } });

/** Defaults inside lists, which a plan that may not read the CRD must not take for drift. */
const item = objectOf({ name: { type: 'string' }, weight: { type: 'integer', default: 1 } }, { required: ['name'] });
const WIDGET = objectOf({
  size: { type: 'integer' },
  atomic: { type: 'array', items: item },
  keyed: { type: 'array', items: item, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] },
});
const widgetOf = (...names: string[]) => {
  const items = names.map((name) => ({ name }));
  return widget('first', { atomic: items, keyed: items, ...(names.length > 1 ? { size: 1 } : {}) });
};

let cluster: ControlPlane;
const logins: Record<string, string> = {};

beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true });
  await cluster.create(...['shop', 'team', 'annex', 'ci'].map((name) => namespace(name)), widgetCrd({ v1: WIDGET }));
  await cluster.create(...documented.filter((one) => !isForTerraform(one)));
  for (const login of ['shop/planner', 'shop/deployer', 'ci/planner', 'ci/deployer', 'team/admin', 'shop/limited']) {
    const [home, name] = login.split('/');
    await cluster.kubectl('create', 'serviceaccount', name, '-n', home);
    const token = (await cluster.kubectl('create', 'token', name, '-n', home)).trim();
    logins[login] = cluster.kubeconfigFor(`${home}-${name}`, { token });
  }
  for (const home of ['team', 'annex'])
    await cluster.kubectl(
      'create',
      'rolebinding',
      'a',
      '-n',
      home,
      '--clusterrole=admin',
      '--serviceaccount=team:admin',
    );
  await eventually(async () => expect((await cluster.get('clusterrole', 'admin')).rules.length).toBeGreaterThan(10));
});

function as(login: string, project: Project) {
  project.env = { KUBECONFIG: logins[login], KUBE_CONFIG_PATH: logins[login] };
  return project;
}

const application = (image: string) => [
  deployment('web', { image }),
  service('web', {}, { type: 'LoadBalancer', ports: [{ port: 80 }] }),
  { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { user: image } },
  {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name: 'web' },
    spec: { ingressClassName: 'any', defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
  },
];

function platformIn(home: string, name: string, chartNamespace = home) {
  const addons = [
    { use: 'manifests', with: { paths: ['objects.json'] } },
    { use: 'helm', with: { chart: './facts', release: name, namespace: chartNamespace } },
  ];
  return new Project(cluster, { name, inventoryNamespace: home, addons }, FACTS_CHART);
}

const namesOf = async (kinds: string, home: string) =>
  (await cluster.get(kinds, '-n', home)).items.map(({ kind, metadata }) => `${kind}/${metadata.name}`);

/** @param pruned A ConfigMap that the last run deleted. */
async function expectWayBack(project: Project, planner: string, deployer: string, pruned: string) {
  const [kind, home, name] = pruned.split('/');
  const { revisions } = JSON.parse(await as(planner, project).run('history', '--json'));
  expect(revisions.at(-1)).toMatchObject({ user: `system:serviceaccount:${deployer.replace('/', ':')}` });
  for (const command of [
    ['restore', pruned],
    ['rollback', '1', '--no-wait'],
  ]) {
    const { status, stderr } = await as(deployer, project).try(...command, '--yes');
    expect({ status, stderr }).toEqual({ status: 0, stderr: expect.not.stringContaining('warning') });
    expect(await namesOf('configmaps', home)).toContain(`${kind}/${name}`);
  }
}

/** By the commands that `destroy` has printed. */
function removeHistory(project: Project, said: string) {
  return succeed(project.exec('bash', ['-ec', said.match(/^ {2}kubectl .*/gm)!.join('\n')]));
}

test.each([
  ['the documented roles', 'shop', 'shop/planner', 'shop/deployer', [widgetOf('a', 'b')]],
  ['admin', 'team', 'team/admin', 'team/admin', []],
])('with %s in one namespace, a platform installs, upgrades and leaves', async (_, home, planner, deployer, custom) => {
  const project = platformIn(home, 'store');
  const declare = (...objects: any[]) => redeclare(project, ...objects.map((one) => inside(home, one)));
  declare(...application('example.com/web:1'), configMap('old'), ...custom);
  const plan = await as(planner, project).plan();
  expect(plan.problems.map(({ severity, code }) => `${severity} ${code}`)).toEqual(
    Array(2).fill('warning not-checked'),
  );
  await as(deployer, project).run(...APPLY);
  expect((await as(planner, project).expectSettled()).codes).toEqual([]);

  declare(...application('example.com/web:2'));
  expect((await project.plan()).object('ConfigMap', 'old').action).toBe('delete');
  await as(deployer, project).run(...APPLY);
  expect(JSON.stringify(await cluster.get('deployment', 'web', '-n', home))).toContain('example.com/web:2');
  expect(await namesOf('configmaps,widgets', home)).not.toContain('ConfigMap/old');

  await expectWayBack(project, planner, deployer, `ConfigMap/${home}/old`);
  expect(JSON.stringify(await cluster.get('deployment', 'web', '-n', home))).toContain('example.com/web:1');

  await removeHistory(project, await project.run(...DESTROY));
  expect(await namesOf('deployments,services,secrets,ingresses,widgets,pvc', home)).toEqual([
    'PersistentVolumeClaim/data',
  ]);
});

test('with a Role of *, a custom resource loses what is no longer declared; a saved snapshot shows it', async () => {
  await cluster.create({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'Role',
    metadata: { name: 'all', namespace: 'annex' },
    rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
  });
  await cluster.kubectl('create', 'rolebinding', 'all', '-n', 'annex', '--role=all', '--serviceaccount=team:admin');
  const declared = (...names: string[]) => inside('annex', widgetOf(...names));
  const project = as('team/admin', manifestProject(cluster, [declared('a', 'b')], { inventoryNamespace: 'annex' }));
  await project.run('apply', '--yes', '--timeout', '20');
  redeclare(project, declared('b'));
  await project.run('inspect', '-f', 'brownfield.yaml', '-o', 'snapshot.json');
  expect((await project.plan('--cluster', 'snapshot.json')).object('Widget', 'first').action).toBe('update');
  await project.run(...APPLY);
  await project.expectSettled();
  const items = [{ name: 'b', weight: 1 }];
  expect((await cluster.get('widget', 'first', '-n', 'annex')).spec).toEqual({ atomic: items, keyed: items });
  await project.run(...DESTROY);
});

test('without the right to store a revision, a run that destroys something is blocked, and others warn', async () => {
  const grant = (role: string) =>
    cluster.kubectl(
      'create',
      'rolebinding',
      `limited-${role}`,
      '-n',
      'shop',
      `--role=${role}`,
      '--serviceaccount=shop:limited',
    );
  const { rules, ...role } = documented.find(
    ({ kind, metadata }) => kind === 'Role' && metadata.name === 'brownfield-apply',
  );
  await cluster.create({
    ...role,
    metadata: { name: 'no-revisions', namespace: 'shop' },
    rules: rules.map((rule) => (rule.resources.includes('secrets') ? { ...rule, verbs: ['patch'] } : rule)),
  });
  await Promise.all(['brownfield-plan', 'no-revisions'].map(grant));
  const project = manifestProject(cluster, [], { inventoryNamespace: 'shop' });
  const declare = (password: string, ...names: string[]) =>
    redeclare(
      project,
      ...[secret('limited', { password }), ...names.map((name) => configMap(name))].map((one) => inside('shop', one)),
    );
  const state = async () => (await cluster.get('configmaps,secrets', '-n', 'shop')).items;
  declare('first-value', 'a', 'b');
  await project.run(...APPLY);
  as('shop/limited', project);

  const before = await state();
  const expectBlocked = async (command: string) => {
    // Without --yes, a question would end it with status 1.
    const { status, stdout } = await project.try(command);
    expect({ status, stdout }).toEqual({
      status: 2,
      stdout: expect.stringMatching(/cannot be undone[^]*Grant .* on secrets in the namespace shop/),
    });
  };
  await expectBlocked('destroy');
  declare('first-value', 'a');
  await expectBlocked('apply');
  declare('second-value', 'a', 'b');
  await expectBlocked('apply');
  expect(await state()).toEqual(before);

  declare('first-value', 'a', 'b', 'c');
  expect(await project.try(...APPLY)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('warning: This run cannot be undone'),
  });
  declare('second-value', 'a', 'c');
  expect(await project.try(...APPLY, '--no-history')).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining('warning'),
  });
  declare('third-value', 'c');
  project.declare([{ use: 'manifests', with: { paths: ['objects.json'] } }], {
    inventoryNamespace: 'shop',
    history: { keep: 0 },
  });
  await project.run(...APPLY);
  await project.expectSettled();
});

test('the planning role cannot write', async () => {
  const project = manifestProject(cluster, [inside('shop', configMap('x'))], { inventoryNamespace: 'shop' });
  const { status, stdout, stderr } = await as('shop/planner', project).try(...APPLY);
  expect({ status, text: stdout + stderr }).toEqual({ status: 2, text: expect.stringContaining('cannot') });
});

test.each([['plan'], APPLY, DESTROY])('without inventoryNamespace, %s says to set it', async (...args) => {
  const project = manifestProject(cluster, [inside('team', configMap('x'))]);
  const { status, stdout, stderr } = await as('team/admin', project).try(...args);
  expect(status).not.toBe(0);
  expect(stdout + stderr).toContain('set "inventoryNamespace"');
  expect(stderr).not.toContain('a bug in brownfield');
});

test('what depends on something forbidden is blocked, with the permission; Helm releases are still seen', async () => {
  await cluster.create(
    helmRelease('theirs', 'annex'),
    inside('annex', deployment('theirs', {}, helmMarks('theirs', 'annex'))),
  );
  const project = as('team/admin', platformIn('team', 'theirs', 'annex'));
  redeclare(project, configMap('elsewhere'), widgetCrd());
  const plan = await project.plan();
  expect(plan.addon('helm')).toMatchObject({ action: 'reuse', owner: 'Helm release annex/theirs' });
  expect(plan.problems.map(({ remedy }) => remedy).sort()).toEqual([
    'Grant "list" on configmaps in the namespace default.',
    'Grant "list" on customresourcedefinitions.apiextensions.k8s.io cluster-wide.',
  ]);
});

test('Terraform works in one namespace once it has the documented two reads', async () => {
  const objects = [configMap('by-terraform'), widget('by-terraform')].map((one) => inside('shop', one));
  const project = as('shop/deployer', manifestProject(cluster, objects, { inventoryNamespace: 'shop' }));
  const terraform = ['--target', 'terraform'];
  expect((await project.plan(...terraform)).codes).toEqual(['terraform-forbidden']);

  await cluster.create(...documented.filter(isForTerraform));
  await project.run(...APPLY, ...terraform);
  expect((await project.expectSettled(...terraform)).codes).toEqual([]);
  await project.run(...DESTROY, ...terraform);
  expect((await namesOf('configmaps,widgets', 'shop')).filter((name) => name.endsWith('/by-terraform'))).toEqual([]);
});

test('the documented cluster roles install and remove an addon with CRDs, roles and a class', async () => {
  const addons = [{ use: 'traefik' }, { use: 'manifests', with: { paths: ['objects.json'] } }];
  const project = new Project(
    cluster,
    { name: 'edge', addons },
    { 'objects.json': listOf(widget('edge'), configMap('edge')) },
  );
  expect((await as('ci/planner', project).plan()).codes).not.toContain('not-checked');
  await as('ci/deployer', project).run(...APPLY);
  await as('ci/planner', project).expectSettled();
  expect(await namesOf('ingressclasses', 'default')).toHaveLength(1);
  redeclare(project, widget('edge'));
  await as('ci/deployer', project).run(...APPLY);
  await expectWayBack(project, 'ci/planner', 'ci/deployer', 'ConfigMap/default/edge');
  await removeHistory(project, await as('ci/deployer', project).run(...DESTROY));
  expect((await cluster.get('secrets', '-A', '-l', 'brownfield/revision-of=edge')).items).toEqual([]);
  expect(await namesOf('ingressclasses,widgets', 'default')).toEqual([]);
});
