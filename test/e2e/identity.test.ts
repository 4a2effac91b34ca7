import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { configMap, deployment, ingressClass, namespace } from '../support/objects';
import { listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { helm } from './support/helm';
import { APPLY, DESTROY, manifestProject, Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));
afterAll(() => cluster.stop());

const template = (suffix: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-${suffix}\ndata: { key: value }\n`;
const CHART = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'chart/templates/a.yaml': template('a'),
  'chart/templates/b.yaml': `{{ if not .Values.small }}\n${template('b')}{{ end }}`,
};

/** A repository with an empty folder of this name, where commands run. */
function team(folder: string) {
  const outer = new Project(cluster, { name: 'unused' }, CHART);
  mkdirSync(join(outer.folder, folder));
  const project = Object.assign(new Project(cluster, { name: folder }), { folder: join(outer.folder, folder) });
  project.env = { HELM_CONFIG_HOME: outer.folder, HELM_CACHE_HOME: outer.folder };
  return project;
}

const configOf = (project: Project): any => load(readFileSync(join(project.folder, 'brownfield.yaml'), 'utf8'));
const edit = (project: Project, changes: object) =>
  project.write({ 'brownfield.yaml': { ...configOf(project), ...changes } });
const uidOf = async (name: string) => (await cluster.get('configmap', name))?.metadata.uid;
const hasRecord = async (release: string) =>
  (await cluster.get('secret', `sh.helm.release.v1.${release}.v1`)) !== undefined;

async function importRelease(project: Project, release: string) {
  await helm(project, 'install', release, '../chart');
  await project.run('import', 'helm', `default/${release}`);
}

async function expectStop(project: Project, args: string[], status: number, message: string | RegExp) {
  const result = await project.try(...args);
  expect(result.output).toMatch(message);
  expect(result.status).toBe(status);
}

test('two teams whose folders have the same name lose nothing to each other', async () => {
  const [first, second, third, fourth] = [team('k8s'), team('k8s'), team('k8s'), team('k8s')];
  await importRelease(first, 'shop');
  await importRelease(second, 'blog');
  await first.run(...APPLY);
  const uid = await uidOf('shop-a');

  const { id } = configOf(first);
  await second.run('inspect', '-o', 'seen.json');
  for (const args of [APPLY, [...APPLY, '--allow-mass-delete'], [...APPLY, '--target', 'terraform'], DESTROY])
    await expectStop(second, args, 2, id);
  await expectStop(second, ['synth', '--cluster', 'seen.json'], 2, id);
  for (const args of [['forget', '--addon', 'shop'], ['eject', 'shop', '--yes'], ['status']])
    await expectStop(second, args, 1, id);
  edit(second, { name: 'k8s-blog' });
  await second.run(...APPLY);

  await importRelease(third, 'wiki');
  await expectStop(fourth, ['init', '--name', 'k8s'], 1, 'already has a platform named k8s');
  await fourth.run('init');
  for (const { name, id: own } of [third, fourth].map(configOf)) expect(name).toBe(`k8s-${own}`);
  await third.run(...APPLY);
  await first.expectSettled();
  expect([await uidOf('shop-a'), await hasRecord('shop')]).toEqual([uid, true]);
});

test('a config that has lost its id still upgrades, forgets and destroys its own platform', async () => {
  const project = manifestProject(
    cluster,
    ['a', 'b', 'c'].map((name) => configMap(`lost-${name}`)),
    { id: 'lost' },
  );
  await project.run(...APPLY);
  edit(project, { id: undefined });
  project.write({ 'objects.json': listOf(configMap('lost-a', { key: 'new' }), configMap('lost-b')) });
  expect(await project.run(...APPLY)).toContain('warning [missing-id]');
  await project.run('forget', 'ConfigMap/default/lost-b');
  await project.run(...DESTROY);
  const left = await Promise.all(['a', 'b', 'c'].map((name) => uidOf(`lost-${name}`)));
  expect(left).toEqual([undefined, expect.any(String), undefined]);
});

test('two teams without ids lose nothing either, by apply or by destroy', async () => {
  const [first, second] = [team('infra'), team('infra')];
  await importRelease(first, 'mail');
  await importRelease(second, 'chat');
  for (const project of [first, second]) edit(project, { id: undefined });
  await first.run(...APPLY);
  for (const args of [APPLY, [...APPLY, '--addon', 'chat'], DESTROY])
    await expectStop(second, args, 2, "another team's");
  expect([await uidOf('mail-a'), await hasRecord('mail')]).toEqual([expect.any(String), true]);
  await first.run(...DESTROY);
  expect(await uidOf('mail-a')).toBeUndefined();
});

test('two configs without ids that share an addon are told apart by where they live', async () => {
  const files = Object.fromEntries(
    ['common', 'first', 'second'].map((name) => [`${name}.json`, configMap(`home-${name}`)]),
  );
  const addons = (...names: string[]) =>
    names.map((name) => ({ use: 'manifests', name, with: { paths: [`${name}.json`] } }));
  const first = new Project(cluster, { name: 'home', addons: addons('common', 'first') }, files);
  const second = new Project(cluster, { name: 'home', addons: addons('common', 'second') }, files);
  await first.run(...APPLY);
  await first.expectSettled();
  await second.run('inspect', '-o', 'seen.json');
  for (const args of [APPLY, [...APPLY, '--target', 'terraform'], ['synth', '--cluster', 'seen.json'], DESTROY])
    await expectStop(second, args, 2, "has first, of which this config declares nothing. It may be another team's");
  expect(await uidOf('home-first')).toBeDefined();

  const moved = first.copy();
  await moved.expectSettled();
  expect(await moved.run('apply')).toContain('No changes');
  moved.declare(addons('common', 'second'));
  await moved.run(...APPLY);
  expect([await uidOf('home-first'), await uidOf('home-second')]).toEqual([undefined, expect.any(String)]);
  await moved.run(...DESTROY);
});

test("Terraform for any cluster stops at another team's inventory", async () => {
  const first = manifestProject(cluster, [configMap('portable')], { id: 'first' });
  const second = manifestProject(cluster, [configMap('portable')], { name: first.name, id: 'second' });
  for (const project of [first, second]) project.portable = true;
  await first.deployTerraform();
  await first.expectEmptyTerraformPlans(['retained']);
  await second.synthTerraform();
  expect((await second.terraform('retained', 'plan')).output).toMatch(/config\s+with\s+another\s+id/);
});

test('a release that was taken over goes only when the config says so, and can be renamed and ejected', async () => {
  const project = team('outdated');
  await importRelease(project, 'one');
  await project.run(...APPLY);
  const outdated = project.copy();
  await importRelease(project, 'two');
  await project.run(...APPLY);

  await outdated.run('inspect', '-o', 'seen.json');
  for (const args of [APPLY, [...APPLY, '--target', 'terraform'], ['synth', '--cluster', 'seen.json']])
    await expectStop(outdated, args, 2, 'taken over as two (Helm release default/two)');
  const [one, two] = configOf(project).addons;
  edit(project, { addons: [one, { ...two, with: { ...two.with, release: 'tow' } }] });
  await expectStop(project, APPLY, 2, 'taken over as two (Helm release default/two)');
  expect([await uidOf('two-a'), await hasRecord('two')]).toEqual([expect.any(String), true]);

  edit(project, { addons: [one, { ...two, enabled: false }] });
  await project.run(...APPLY);
  expect([await uidOf('two-a'), await hasRecord('two')]).toEqual([undefined, false]);

  for (const [name, target] of [
    ['second', 'yaml'],
    ['third', 'terraform'],
  ]) {
    edit(project, { addons: [{ ...one, name }] });
    await project.run(...APPLY, '--target', target);
    expect(JSON.parse((await project.try('status', '--json')).stdout).addons).toMatchObject([{ name }]);
  }
  await project.run('eject', 'third', '--yes');
  expect(await helm(project, 'list', '--short')).toMatch(/^one$/m);
});

test("a fleet's cluster remembers its entry, and says which kubeconfig it uses", async () => {
  const entry = (name: string) => ({
    name,
    context: name,
    kubeconfig: cluster.kubeconfigFor(name, { token: 'admin-token' }),
  });
  const project = manifestProject(cluster, [configMap('fleet')], { clusters: [entry('staging'), entry('prod')] });
  await expectStop(project, [...APPLY, '--only', 'staging'], 0, 'and not KUBECONFIG');
  for (const args of [['plan'], ['synth'], [...APPLY, '--only', 'prod'], [...DESTROY, '--only', 'prod']])
    await expectStop(project, args, 2, 'was applied as staging');
  for (const args of [['status'], ['forget', '--addon', 'manifests']])
    await expectStop(project, [...args, '--only', 'prod'], 1, 'was applied as staging');
  edit(project, { clusters: [{ ...entry('prod'), renamedFrom: 'staging' }] });
  await project.run(...APPLY, '--only', 'prod');
  edit(project, { clusters: [entry('prod')] });
  await project.run('plan', '--detailed-exitcode');
});

test('a blank template, value file or kustomize resource deletes nothing', async () => {
  const files = {
    ...CHART,
    'chart/values.yaml': { small: true },
    'values.yaml': { small: false },
    'overlay/kustomization.yaml': { resources: ['a.yaml', 'b.yaml'] },
    'overlay/a.yaml': configMap('built-a'),
    'overlay/b.yaml': configMap('built-b'),
  };
  const addons = [
    { use: 'helm', with: { chart: './chart', release: 'blank', valueFiles: ['values.yaml'] } },
    { use: 'manifests', with: { paths: ['overlay'] } },
  ];
  const project = new Project(cluster, { name: 'blank', addons }, files);
  await project.run(...APPLY);
  for (const file of ['chart/templates/a.yaml', 'values.yaml', 'overlay/b.yaml']) {
    project.write({ ...files, [file]: '\n' });
    await expectStop(project, APPLY, 2, `there is nothing in ${file}`);
  }
  project.write(files);
  rmSync(join(project.folder, 'chart/templates/a.yaml'));
  await project.run(...APPLY);
  expect(await uidOf('blank-a')).toBeUndefined();
});

test('the ingress controller that our own Ingress names is not dropped', async () => {
  const ingress = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name: 'web', namespace: 'web' },
    spec: { ingressClassName: 'traefik', defaultBackend: { resource: { kind: 'Bucket', name: 'web' } } },
  };
  const app = { use: 'manifests', with: { paths: ['app.json'] } };
  const project = new Project(
    cluster,
    { name: 'own', addons: [{ use: 'traefik' }, app] },
    { 'app.json': listOf(namespace('web'), ingress) },
  );
  await project.run(...APPLY);
  project.declare([app]);
  for (const args of [APPLY, [...APPLY, '--addon', 'traefik']])
    await expectStop(project, args, 2, 'in use by Ingress web/web');
  await project.run(...DESTROY);
  expect(await cluster.get('ingressclass', 'traefik')).toBeUndefined();
});

test("nor is its workload alone, from under anyone's Ingress", async () => {
  const served = ingressClass('edge', 'example.com/edge');
  const project = manifestProject(cluster, [served, deployment('edge'), deployment('edge-default-backend')]);
  await project.run(...APPLY);
  const created = await project.exec('kubectl', ['create', 'ingress', 'theirs', '--class=edge', '--rule=/=web:80']);
  expect(created.status).toBe(0);
  project.write({ 'objects.json': listOf(served, deployment('edge-default-backend')) });
  await project.run('inspect', '-o', 'seen.json');
  for (const args of [APPLY, [...APPLY, '--target', 'terraform'], ['synth', '--cluster', 'seen.json']])
    await expectStop(project, args, 2, 'in use by Ingress default/theirs');
  project.write({ 'objects.json': listOf(served, deployment('proxy')) });
  await project.run(...APPLY);
  project.write({ 'objects.json': listOf(served) });
  await expectStop(project, APPLY, 2, 'in use by Ingress default/theirs');
  await project.run(...APPLY, '--even-if-in-use');
  expect(await cluster.get('deployment', 'proxy')).toBeUndefined();
});
