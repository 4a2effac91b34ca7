import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { configMap, deployment } from '../support/objects';
import { listOf, readFiles, ROOT } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';
import { BROKEN_IMAGE } from './support/stand-in';

const NAMES = ['staging', 'canary', 'production'];
const [OLD, NEW] = ['example.com/web:1', 'example.com/web:2'];
let clusters: ControlPlane[];
beforeAll(async () => void (clusters = await Promise.all(NAMES.map(() => ControlPlane.start()))));

const kubeconfigs = () =>
  clusters.map((one, index) => one.kubeconfigFor(NAMES[index], { token: 'admin-token' })).join(':');

/** One Deployment in each cluster, whose image is a variable. */
function fleet(name: string) {
  const project = new Project(clusters[0], { name }, { 'web.json': listOf(deployment(name), configMap(name)) });
  project.env.KUBECONFIG = kubeconfigs();
  const container = { name: deployment(name).spec.template.spec.containers[0].name, image: { $var: 'image' } };
  const patches = [
    { target: { kind: 'Deployment' }, patch: { spec: { template: { spec: { containers: [container] } } } } },
  ];
  const declare = (...images: string[]) =>
    project.declare([{ use: 'manifests', with: { paths: ['web.json'] }, patches }], {
      clusters: NAMES.map((one, index) => ({ name: one, context: one, vars: { image: images[index] ?? images[0] } })),
    });
  const images = () =>
    Promise.all(
      clusters.map(async (one) => (await one.get('deployment', name))?.spec.template.spec.containers[0].image),
    );
  declare(OLD);
  return { project, declare, images };
}

test('each cluster starts once the one before is ready, and after a failure the rest is untouched', async () => {
  const { project, declare, images } = fleet('store');
  expect(await project.run('apply', '--yes')).toMatch(/staging +applied\ncanary +applied\nproduction +applied\n/);
  const times = clusters.map((one) =>
    one
      .requests()
      .map(({ requestReceivedTimestamp: time }) => time)
      .sort(),
  );
  expect([times[0].at(-1) < times[1][0], times[1].at(-1) < times[2][0]]).toEqual([true, true]);

  declare(NEW, BROKEN_IMAGE, NEW);
  const asked = clusters[2].requests().length;
  const failed = await project.try('apply', '--yes', '--timeout', '2');
  expect(failed).toMatchObject({ status: 1, stderr: expect.stringMatching(/^error: canary: .*store/ms) });
  expect(failed.stdout).toMatch(
    /staging +applied\ncanary +failed, and may be partly applied\nproduction +not started\n/,
  );
  expect(failed.stdout).toContain('--only canary,production');

  // The second cluster now has nothing to change, and is as broken as before.
  const again = await project.try('apply', '--yes', '--timeout', '2', '--json');
  expect(JSON.parse(again.stdout)).toMatchObject({
    result: 'failed',
    clusters: [{ name: 'staging', result: 'nothing-to-do' }, { result: 'failed' }, { result: 'not-started' }],
  });
  expect(clusters[2].requests()).toHaveLength(asked);
  expect(await images()).toEqual([NEW, BROKEN_IMAGE, OLD]);

  declare(NEW);
  await project.run('apply', '--yes', '--only', 'canary,production');
  expect(await images()).toEqual([NEW, NEW, NEW]);
});

test('--rollback-on-failure takes back the cluster that failed, and leaves those before it', async () => {
  const { project, declare, images } = fleet('blog');
  await project.run('apply', '--yes');
  declare(NEW, BROKEN_IMAGE, NEW);
  expect(await project.try('apply', '--yes', '--timeout', '2', '--rollback-on-failure')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/canary +failed, and rolled back to revision 1\nproduction +not started/),
  });
  expect(await images()).toEqual([NEW, OLD, OLD]);
});

test('--expect holds each cluster to its own part of the saved plan', async () => {
  const { project, declare, images } = fleet('wiki');
  project.write({ 'plan.json': await project.run('plan', '--json') });
  const apply = ['apply', '--yes', '--expect', join(project.folder, 'plan.json')];
  declare(OLD, NEW, OLD);
  expect(await project.try(...apply)).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/canary +blocked, and not applied\nproduction +not started/),
  });
  expect(await images()).toEqual([OLD, undefined, undefined]);

  declare(OLD);
  await project.run(...apply, '--only', 'canary,production');
  expect(await images()).toEqual([OLD, OLD, OLD]);
});

test('the example gives staging and production their own settings from one config', async () => {
  const project = new Project(clusters[0], { name: 'shop' }, readFiles(join(ROOT, 'apps/environments')));
  project.env.KUBECONFIG = kubeconfigs();
  await project.run('apply', '--yes');
  const settings = async (cluster: ControlPlane) => {
    const { replicas, template } = (await cluster.get('deployment', 'web', '-n', 'shop')).spec;
    const [quota] = (await cluster.get('resourcequota', '-n', 'shop')).items;
    return [replicas, quota.spec.hard.pods, ...template.spec.containers[0].env.map(({ value }) => value)];
  };
  expect([await settings(clusters[0]), await settings(clusters[2])]).toEqual([
    [1, '20', 'staging.example.com', 'DEBUG'],
    [3, '100', 'example.com', 'WARN'],
  ]);
  await project.run('plan', '--detailed-exitcode');
});

test('releases are imported into a fleet one cluster at a time, and then share an entry, as the page on helmfile says', async () => {
  const pair = [clusters[0], clusters[2]];
  const entries = ['staging', 'production'].map((name) => ({ name, context: name }));
  const files = readFiles(join(ROOT, 'apps/environments'));
  const project = new Project(clusters[0], { name: 'moved' }, files);
  project.env.KUBECONFIG = kubeconfigs();
  const lines = entries.map(({ name }) => `  - { name: ${name}, context: ${name} }\n`);
  project.write({ 'brownfield.yaml': `name: moved\naddons: []\nclusters:\n${lines.join('')}` });
  const uids = () =>
    Promise.all(pair.map(async (one) => (await one.get('deployment', 'web', '-n', 'moved')).metadata.uid));
  for (const { name } of entries) {
    const flags = ['--kube-context', name, '-n', 'moved', '--create-namespace', '-f', `env/${name}.yaml`];
    await succeed(
      project.exec('helm', [
        'install',
        'web',
        './web',
        ...flags,
        '--set',
        `replicas=2,domain=example.com,password=of-${name}-4711`,
      ]),
    );
  }
  const before = await uids();
  for (const { name } of entries) {
    await project.run('import', 'helm', 'moved/web', '--chart', './web', '--only', name);
    await project.run('apply', '--yes', '--only', name);
  }
  expect(readFiles(project.folder)['brownfield.yaml']).toContain(
    '  - name: staging\n    context: staging\n    addons:\n      - use: helm\n',
  );
  const values = { replicas: 2, domain: 'example.com' };
  const shared = {
    chart: './web',
    namespace: 'moved',
    takeOver: true,
    valueFiles: ['./env/{cluster}.yaml', './imported/web.{cluster}/secret-values.yaml'],
    values,
  };
  project.declare([{ use: 'helm', name: 'web', with: shared }], { clusters: entries });
  await project.run('plan', '--detailed-exitcode');
  expect(await uids()).toEqual(before);

  const secrets = 'imported/web.staging/secret-values.yaml';
  rmSync(join(project.folder, secrets));
  await project.run('import', 'helm', 'moved/web', '--only', 'staging');
  expect(readFiles(project.folder)[secrets]).toContain('of-staging-4711');

  project.declare([], { clusters: [{ name: 'staging', context: 'production' }] });
  expect((await project.try('import', 'helm', 'moved/web', '--only', 'staging')).stderr).toContain(
    'applied as production',
  );
});

test('what is known to fail for the last cluster stops the run before the first', async () => {
  const { project, images } = fleet('mail');
  const secret = { use: 'helm', name: 'db', with: { chart: './db', values: { password: { $env: 'NOT_SET' } } } };
  project.write({ 'db/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' } });
  project.declare([{ use: 'manifests', with: { paths: ['web.json'] } }], {
    clusters: NAMES.map((name) => ({ name, context: name, addons: name === 'production' ? [secret] : [] })),
  });
  expect(await project.try('apply', '--yes')).toMatchObject({ status: 1, stderr: expect.stringContaining('NOT_SET') });
  expect(await images()).toEqual([undefined, undefined, undefined]);
});
