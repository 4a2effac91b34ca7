import { join } from 'node:path';
import { configMap, deployment } from '../support/objects';
import { listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { Project } from './support/project';
import { BROKEN_IMAGE } from './support/stand-in';

const NAMES = ['staging', 'canary', 'production'];
const [OLD, NEW] = ['example.com/web:1', 'example.com/web:2'];
let clusters: ControlPlane[];
beforeAll(async () => void (clusters = await Promise.all(NAMES.map(() => ControlPlane.start()))));

/** One Deployment in each cluster, whose image is a variable. */
function fleet(name: string) {
  const project = new Project(clusters[0], { name }, { 'web.json': listOf(deployment(name), configMap(name)) });
  project.env.KUBECONFIG = clusters.map((one, index) => one.kubeconfigFor(NAMES[index], { token: 'admin-token' })).join(':');
  const container = { name: deployment(name).spec.template.spec.containers[0].name, image: { $var: 'image' } };
  const patches = [{ target: { kind: 'Deployment' }, patch: { spec: { template: { spec: { containers: [container] } } } } }];
  const declare = (...images: string[]) =>
    project.declare([{ use: 'manifests', with: { paths: ['web.json'] }, patches }], {
      clusters: NAMES.map((one, index) => ({ name: one, context: one, vars: { image: images[index] ?? images[0] } })),
    });
  const images = () =>
    Promise.all(clusters.map(async (one) => (await one.get('deployment', name))?.spec.template.spec.containers[0].image));
  declare(OLD);
  return { project, declare, images };
}

test('each cluster starts once the one before is ready, and after a failure the rest is untouched', async () => {
  const { project, declare, images } = fleet('shop');
  expect(await project.run('apply', '--yes')).toMatch(/staging +applied\ncanary +applied\nproduction +applied\n/);
  const times = clusters.map((one) => one.requests().map(({ requestReceivedTimestamp: time }) => time).sort());
  expect([times[0].at(-1) < times[1][0], times[1].at(-1) < times[2][0]]).toEqual([true, true]);

  declare(NEW, BROKEN_IMAGE, NEW);
  const asked = clusters[2].requests().length;
  const failed = await project.try('apply', '--yes', '--timeout', '2');
  expect(failed).toMatchObject({ status: 1, stderr: expect.stringMatching(/^error: canary: .*shop/ms) });
  expect(failed.stdout).toMatch(/staging +applied\ncanary +failed, and may be partly applied\nproduction +not started\n/);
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
