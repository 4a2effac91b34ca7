import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { REGISTRY_CHART, SHOP_CHART } from '../support/charts';
import { installation } from '../support/installations';
import { configMap, deployment, namespace, secret } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { contentOf, onCall } from './support/on-call';
import { DESTROY, Project } from './support/project';
import { describeReleased } from './support/released';
import { releaseState } from './support/round-trip';

const APPLY = ['apply', '--yes', '--timeout', '60'];
const RANDOM_TEXT = 'q7Zp2LxV9tRk4WmB8sYd3HcN6fJa';

/** Passwords reach a ConfigMap and a pod, one stands in a template, and an upgrade would run a hook. */
const BLOG_CHART = {
  'blog/Chart.yaml': { apiVersion: 'v2', name: 'blog', version: '1.0.0' },
  'blog/values.yaml': { apiToken: 'default-token-4711' },
  'blog/templates/settings.yaml': configMap(
    'settings',
    { url: 'db://u:{{ .Values.password }}@db' },
    { namespace: null },
  ),
  'blog/templates/login.yaml': secret(
    'login',
    { password: '{{ .Values.password }}', token: '{{ .Values.apiToken }}', key: '{{ randAlphaNum 24 }}' },
    { namespace: null },
  ),
  'blog/templates/written.yaml': secret('written', { password: 'written-in-the-template' }, { namespace: null }),
  'blog/templates/web.yaml': deployment(
    'web',
    { env: ['password', 'site'].map((name) => ({ name, value: `{{ .Values.${name} }}` })) },
    { namespace: null },
  ),
  'blog/templates/migrate.yaml': SHOP_CHART['shop/templates/migrate.yaml'],
};

describeReleased('838130b', (released) => {
  let cluster: ControlPlane;
  beforeAll(async () => void (cluster = await ControlPlane.start()));

  /** What would show a replacement, a restart, a hook that ran again or a rotated password. */
  const stateOf = async (where: string) => ({
    objects: await releaseState(cluster, where),
    jobs: cluster.standIn.jobsStartedIn(where),
  });

  async function expectTakenUp(project: Project, where: string, ...flags: string[]) {
    const before = await stateOf(where);
    await project.expectSettled(...flags);
    await project.run(...APPLY, ...flags);
    await project.expectSettled(...flags);
    expect(await stateOf(where)).toEqual(before);
  }

  async function importedBlog(where: string) {
    const values = { password: 'correct-horse-battery', site: RANDOM_TEXT };
    const project = await helmProject(cluster, 3, { name: where, addons: [] }, { ...BLOG_CHART, 'set.json': values });
    await helm(project, 'install', 'blog', './blog', '-n', where, '--create-namespace', '-f', 'set.json');
    await released(project, 'import', 'helm', `${where}/blog`);
    return project;
  }

  test('charts with secret inputs, generated values and stored delete hooks, and their snapshot', async () => {
    const values = { password: { $env: 'PASSWORD' }, level: RANDOM_TEXT };
    const addons = [
      { use: 'helm', name: 'shop', with: { chart: './shop', namespace: 'shop', deleteHooks: true } },
      { use: 'helm', name: 'registry', with: { chart: './registry', namespace: 'registry', values } },
    ];
    const project = new Project(cluster, { name: 'charts', addons }, { ...SHOP_CHART, ...REGISTRY_CHART });
    project.env = { PASSWORD: 'correct-horse-battery' };
    await released(project, ...APPLY);
    await released(project, 'inspect', '-f', 'brownfield.yaml', '-o', 'old.json');
    const status = JSON.parse(await released(project, 'status', '--json'));
    const registry = await stateOf('registry');

    await expectTakenUp(project, 'shop');
    expect(await stateOf('registry')).toEqual(registry);
    expect(JSON.parse(await project.run('status', '--json'))).toMatchObject(status);
    const fromSnapshot = await project.plan('--cluster', 'old.json', '--addon', 'registry');
    expect(fromSnapshot.object('Deployment', 'web').action).toBe('unchanged');
    // As from any snapshot, since the password stands beside generated values.
    expect(fromSnapshot.problems.filter(({ severity }) => severity !== 'warning')).toMatchObject([
      { code: 'unknown', message: expect.stringContaining('puts your values in data.users of Secret server') },
    ]);

    project.declare([]);
    await project.run(...APPLY);
    expect(cluster.standIn.jobsStartedIn('shop')).toEqual(['migrate', 'seed', 'wipe']);
    expect(await cluster.get('deployment', 'web', '-n', 'shop')).toBeUndefined();
  });

  test("its snapshot shows someone else's installation, and what it lacks is unknown", async () => {
    const roles = ['crd', 'webhook'] as const;
    await cluster.create(...installation('rival', { image: 'mirror.example.com/acme-signer:v1', roles }));
    const entry = { use: 'manifests', name: 'signer', with: { paths: ['ours.json'] } };
    const items = installation('ours', { image: 'quay.io/acme/signer:v2', roles });
    const files = { 'ours.json': { apiVersion: 'v1', kind: 'List', items } };
    const project = new Project(cluster, { name: 'signer', addons: [entry] }, files);
    await released(project, 'inspect', '-f', 'brownfield.yaml', '-o', 'old.json');
    const old = JSON.parse(readFileSync(join(project.folder, 'old.json'), 'utf8'));
    const objects = old.objects.filter(({ kind }) => kind !== 'Deployment');
    project.write({ 'partial.json': { ...old, objects, read: { ...old.read, 'Deployment.apps': ['ours'] } } });

    const { problems } = await project.plan('--cluster', 'old.json');
    expect(problems).toMatchObject([{ code: 'already-installed' }]);
    expect(problems).toEqual((await project.plan()).problems);
    expect((await project.plan('--cluster', 'partial.json')).codes).toEqual(['unknown']);
    project.declare([{ ...entry, ifInstalled: 'reuse' }]);
    expect((await project.plan('--cluster', 'old.json')).addon('signer').action).toBe('reuse');
    expect((await project.plan('--cluster', 'partial.json')).codes).toEqual(['unknown']);
  });

  test('an upgraded chart that prints its revision and the date', async () => {
    const addons = (size: number) => [
      { use: 'helm', name: 'diary', with: { chart: './diary', namespace: 'diary', values: { size } } },
    ];
    const facts = {
      size: 'x{{ .Values.size }}',
      seen: '{{ .Release.Revision }} on {{ now | htmlDate }}',
      at: '{{ now }}',
    };
    const project = new Project(
      cluster,
      { name: 'diary', addons: addons(1) },
      {
        'diary/Chart.yaml': { apiVersion: 'v2', name: 'diary', version: '1.0.0' },
        'diary/templates/facts.yaml': configMap('facts', facts, { namespace: null }),
        'diary/templates/migrate.yaml': SHOP_CHART['shop/templates/migrate.yaml'],
      },
    );
    await released(project, ...APPLY);
    project.declare(addons(2));
    await released(project, ...APPLY);
    await expectTakenUp(project, 'diary');

    project.declare(addons(3));
    await project.run(...APPLY);
    expect((await cluster.get('configmap', 'facts', '-n', 'diary')).data.seen).toMatch(/^3 on/);
  });

  test('the first run that changes it can be rolled back, and restarts only what it changes', async () => {
    const blog = (site: string) => ({
      use: 'helm',
      name: 'blog',
      with: { chart: './blog', namespace: 'earlier', values: { password: { $env: 'PASSWORD' }, site } },
    });
    const plain = { use: 'manifests', name: 'plain', with: { paths: ['plain.json'] } };
    const dropped = {
      use: 'helm',
      name: 'registry',
      with: { chart: './registry', namespace: 'dropped', values: { password: { $env: 'PASSWORD' }, level: 'info' } },
    };
    const files = { ...BLOG_CHART, ...REGISTRY_CHART, 'plain.json': deployment('untouched') };
    const project = new Project(cluster, { name: 'earlier', addons: [blog('one'), plain, dropped] }, files);
    project.env = { PASSWORD: 'correct-horse-battery' };
    await released(project, ...APPLY);
    const original = project.copy();
    const before = await contentOf(cluster, 'earlier');

    project.env = { PASSWORD: 'incorrect-horse-staple' };
    project.declare([blog('two'), plain, { ...dropped, enabled: false }]);
    await project.run(...APPLY);
    expect(await onCall(project).history()).toMatchObject([{ revision: 1, result: 'succeeded' }]);
    const jobs = cluster.standIn.jobsStartedIn('earlier');

    const said = await onCall(project).tryRollback();
    expect(said).toMatchObject({ status: 0, stdout: expect.stringContaining('the state before revision 1') });
    expect(said.stdout + said.stderr).not.toContain('horse');
    expect(await contentOf(cluster, 'earlier')).toEqual(before);
    await original.expectSettled();
    await original.run(...APPLY);
    expect(cluster.standIn.jobsStartedIn('earlier')).toEqual(jobs);
    expect((await cluster.get('deployment', 'untouched')).metadata.generation).toBe(1);
  });

  test('only the image of an addon whose pin has moved changes', async () => {
    const project = new Project(cluster, { name: 'edge', addons: [{ use: 'traefik' }] });
    await released(project, ...APPLY);
    const uids = async () => Object.entries(await releaseState(cluster, 'traefik')).map(([id, { uid }]) => [id, uid]);
    const before = await uids();
    const { objects } = await project.plan();
    const paths = objects.flatMap(({ differences = [] }) => differences.map(({ path }) => path));
    expect(paths.filter((path) => !/image$|version/.test(path))).toEqual([]);
    await project.run(...APPLY);
    expect(await uids()).toEqual(before);
    await project.run(...DESTROY);
    expect(await cluster.get('service', 'traefik', '-n', 'traefik')).toBeUndefined();
  });

  test('an import that was not applied yet takes its release over', async () => {
    const project = await importedBlog('pending');
    const before = await stateOf('pending');
    await project.run(...APPLY);
    await project.expectSettled();
    expect(await stateOf('pending')).toEqual(before);
    expect(await helm(project, 'list', '-q', '-n', 'pending')).toBe('');
  });

  test('a release that was taken over stays as it is, is guarded, and can be ejected', async () => {
    const project = await importedBlog('taken');
    await released(project, ...APPLY);
    await expectTakenUp(project, 'taken');
    const before = await stateOf('taken');

    const incomplete = project.copy();
    rmSync(join(incomplete.folder, 'imported/blog/chart/templates/written.yaml'));
    expect(await incomplete.try(...APPLY)).toMatchObject({
      status: 1,
      output: expect.stringContaining('written.yaml'),
    });
    const outdated = project.copy();
    outdated.write({ 'other.json': configMap('other') });
    outdated.declare([{ use: 'manifests', with: { paths: ['other.json'] } }]);
    expect((await outdated.try(...APPLY)).status).toBe(2);

    await project.run('eject', 'blog', '--yes');
    expect(await stateOf('taken')).toEqual(before);
    expect(await helm(project, 'history', 'blog', '-n', 'taken')).toMatch(/^1\s.*superseded[^]*^2\s.*deployed/m);
  });

  test('a namespace that was imported', async () => {
    const where = { namespace: 'loose' };
    await cluster.create(namespace('loose'));
    const env = [{ name: 'DB_PASSWORD', value: 'correct-horse-battery' }];
    await cluster.send(['apply'], deployment('app', { env }, where), configMap('site', { id: RANDOM_TEXT }, where));
    const project = new Project(cluster, { name: 'loose', addons: [] });
    await released(project, 'import', 'namespace', 'loose');
    await released(project, ...APPLY);
    await expectTakenUp(project, 'loose');
  });

  test("Terraform's state, with a release that was taken over", async () => {
    const project = await importedBlog('stacks');
    await released(project, ...APPLY, '--target', 'terraform');
    await expectTakenUp(project, 'stacks', '--target', 'terraform');
    await project.synthTerraform();
    await project.expectEmptyTerraformPlans();
  });

  test("adopt's files and guards", async () => {
    await cluster.create(namespace('theirs', { owner: 'them' }));
    const project = new Project(
      cluster,
      {},
      {
        'main.tf': 'provider "kubernetes" {}\nmodule "base" { source = "./base" }\n',
        'base/main.tf': 'resource "kubernetes_namespace" "main" {\n metadata { name = "theirs" }\n}\n',
      },
    );
    const terraform = (...args: string[]) => project.exec('terraform', [...args, '-no-color']);
    await succeed(terraform('init'));
    await released(project, 'adopt', '.');
    await succeed(terraform('apply', '-auto-approve'));

    await project.run('adopt', '.');
    await succeed(terraform('plan', '-detailed-exitcode'));
    await terraform('destroy', '-auto-approve');
    expect((await cluster.get('namespace', 'theirs')).status.phase).toBe('Active');
  });
});
