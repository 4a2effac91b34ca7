import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { readFiles, writeFiles } from '../support/scratch';
import { ControlPlane, withCluster } from './support/control-plane';
import { succeed } from './support/exec';
import { helm } from './support/helm';
import { APP_CHART, editConfig, errorsOf, installedApp, liveApp, readYaml } from './support/imports';
import { APPLY, DESTROY, Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const [VALUES, PRIVATE] = ['imported/app/values.yaml', 'imported/app/secret-values.yaml'];
const withoutOrigin = (project: Project) => editConfig(project, ({ addons }) => delete addons[0].importedFrom);

async function staged(project: Project) {
  for (const args of ['init -q', 'add -A']) await succeed(project.exec('git', args.split(' ')));
  return succeed(project.exec('git', ['diff', '--cached', '--text']));
}

test.each([3, 4])('Helm %i: an upgrade after the import blocks, and importing again keeps own edits', async (major) => {
  const { project, source, withHelm, importIt, live } = await installedApp(cluster, `newer-${major}`, major);
  await importIt();
  project.write({ [VALUES]: '# ours\nlevel: debug\ntag: mine\n' });
  writeFiles(source, {
    'app/Chart.yaml': { ...APP_CHART['app/Chart.yaml'], version: '1.1.0' },
    'app/templates/more.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: more }\n',
  });
  rmSync(join(source, 'app/templates/seed.yaml'));
  await withHelm('upgrade', 'password=Second-pass-2,tag=v2');
  const upgraded = await live();

  const blocked = await project.try(...APPLY);
  expect(blocked).toMatchObject({ status: 2, output: expect.stringContaining('is at revision 2') });
  expect(await importIt()).toMatch(/kept: level\.[^]*gave way[^\n]*: tag\./);
  expect(readFiles(project.folder)['imported/app/set-aside/1/values.yaml']).toContain('# ours');
  expect(existsSync(join(project.folder, 'imported/app/chart/templates/seed.yaml'))).toBe(false);
  expect(await staged(project)).not.toMatch(/-pass-|set-aside/);
  expect(await importIt()).toContain('Nothing was written');

  await project.run(...APPLY);
  expect(await live()).toEqual({ ...upgraded, settings: { level: 'debug', theme: 'dark' } });
  expect((await project.expectSettled()).object('ConfigMap', 'more')).toBeDefined();
});

test('a rollback blocks unless it returns to what was imported, and so does a new install of the same revision', async () => {
  const { project, withHelm, importIt, live } = await installedApp(cluster, 'back');
  await withHelm('upgrade', 'password=Second-pass-2');
  await importIt();
  await helm(project, 'rollback', 'app', '1', '-n', 'back');
  expect(await errorsOf(project)).toMatchObject([{ code: 'import-outdated' }]);
  await helm(project, 'rollback', 'app', '2', '-n', 'back');
  expect((await project.plan()).status).toBe(0);

  await helm(project, 'uninstall', 'app', '-n', 'back');
  await withHelm('install', 'password=Third-pass-3', '--no-hooks');
  await withHelm('upgrade', 'password=Third-pass-3,replicas=3');
  expect(await errorsOf(project)).toMatchObject([{ message: expect.stringContaining('installed again') }]);
  const before = await live();
  await importIt();
  await project.run(...APPLY);
  expect(await live()).toEqual(before);
});

test('a record that a destroy deleted is still the imported one once it is restored', async () => {
  const { project, importIt, live } = await installedApp(cluster, 'restored');
  await importIt();
  await project.run(...APPLY);
  const { settings } = await live();
  await project.run(...DESTROY);
  const restore = ['restore', 'Secret/restored/sh.helm.release.v1.app.v1', '--yes'];
  await project.run(...restore);
  expect(await project.run(...restore)).toContain('already as it was');

  await project.run(...APPLY);
  expect(await live()).toMatchObject({ settings });
  await project.expectSettled();
});

test('an entry that does not say where it came from is blocked where it would undo a revision', async () => {
  const { project, withHelm, importIt, live } = await installedApp(cluster, 'plain');
  await importIt();
  withoutOrigin(project);
  await withHelm('upgrade', 'password=First-pass-1,replicas=4');
  const [{ message, remedy }] = await errorsOf(project);
  expect(message).toContain('renders revision 1');
  editConfig(project, ({ addons }) => Object.assign(addons[0], load(/"(importedFrom.*?)"/.exec(remedy)![1])));
  expect((await project.plan()).status).toBe(0);

  withoutOrigin(project);
  await importIt();
  await project.run(...APPLY);
  expect((await live()).replicas).toBe(4);
});

test("an import is blocked over another cluster's release and objects, and installs where there are none", async () => {
  const staging = await installedApp(cluster, 'shop', 3, 'password=Staging-pass-1');
  const loose = new Project(cluster, { name: 'loose', addons: [] });
  const createSettings = async (on: ControlPlane, stage: string) => {
    await on.kubectl('create', 'namespace', 'loose');
    await on.kubectl('create', 'configmap', 'settings', '-n', 'loose', `--from-literal=stage=${stage}`);
  };
  await createSettings(cluster, 'staging');
  await staging.importIt();
  await loose.run('import', 'namespace', 'loose');
  await staging.project.run(...APPLY);

  await withCluster({}, async (other) => {
    const production = await installedApp(other, 'shop', 3, 'password=Production-pass-1,replicas=5');
    await createSettings(other, 'production');
    const { project } = staging;
    project.cluster = loose.cluster = other;
    for (const one of [project, loose]) expect(await errorsOf(one)).toMatchObject([{ code: 'imported-elsewhere' }]);
    const files = readFiles(project.folder);
    expect((await project.try('import', 'helm', 'shop/app')).stderr).toContain('from another cluster');
    expect(readFiles(project.folder)).toEqual(files);
    withoutOrigin(project);
    expect(await errorsOf(project)).toMatchObject([{ message: expect.stringContaining('overwrite the Secret login') }]);

    project.write({ 'brownfield.yaml': files['brownfield.yaml'] });
    await helm(production.project, 'uninstall', 'app', '-n', 'shop');
    await other.kubectl('delete', 'configmap', 'settings', '-n', 'loose');
    for (const one of [project, loose]) await one.run(...APPLY);
    expect((await liveApp(other, 'shop')).password).toBe('Staging-pass-1');
    await loose.expectSettled();
  });
});

test("a namespace's object that changed after the import blocks, and importing again rewrites its file alone", async () => {
  const kubectl = (...args: string[]) => cluster.kubectl(...args, '-n', 'moving');
  await cluster.kubectl('create', 'namespace', 'moving');
  for (const name of ['theirs', 'mine']) await kubectl('create', 'configmap', name, '--from-literal=a=old');
  const project = new Project(cluster, { name: 'moving', addons: [] });
  await project.run('import', 'namespace', 'moving');
  const path = 'imported/moving/manifests/configmap-mine.yaml';
  project.write({ [path]: { ...readYaml(project, path), data: { a: 'edited' } } });
  await kubectl('patch', 'configmap', 'theirs', '-p', '{"data":{"a":"password = Later-pass-1"}}');

  expect(await errorsOf(project)).toMatchObject([
    { code: 'import-outdated', message: expect.stringMatching('theirs') },
  ]);
  await project.run('import', 'namespace', 'moving');
  expect(await staged(project)).not.toContain('Later-pass');
  await project.run(...APPLY);
  const { items } = await cluster.get('configmap/theirs', 'configmap/mine', '-n', 'moving');
  expect(items.map(({ data }) => data.a)).toEqual(['password = Later-pass-1', 'edited']);

  rmSync(join(project.folder, 'imported/moving/secret-manifests'), { recursive: true });
  await project.run('import', 'namespace', 'moving');
  await project.expectSettled();
});

test('a private file that is lost, blank or cut off is written again, before and after the take-over', async () => {
  const { project, importIt } = await installedApp(cluster, 'lost', 4);
  await importIt();
  const path = join(project.folder, PRIVATE);
  const whole = readFileSync(path, 'utf8');
  const expectRestored = async () => {
    expect(await importIt()).not.toContain('First-pass');
    expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual([whole, 0o600]);
  };
  rmSync(path);
  await expectRestored();
  project.write({ [VALUES]: { replicas: 2 } });
  await project.run(...APPLY);
  for (const remains of ['\n', 'password: ""\n', whole.slice(0, whole.indexOf('pass-1'))]) {
    project.write({ [PRIVATE]: remains });
    await expectRestored();
  }
  await project.expectSettled();
});

test('a password that changed after the take-over is never set back by a file that is written again', async () => {
  const { project, importIt, kubectl, live } = await installedApp(cluster, 'rotated');
  await importIt();
  await project.run(...APPLY);
  project.write({ [PRIVATE]: { password: 'Rotated pass: 2' } });
  await project.run(...APPLY);
  rmSync(join(project.folder, PRIVATE));
  expect(await importIt()).toContain('taken from the cluster: password');
  await project.expectSettled();
  expect((await live()).password).toBe('Rotated pass: 2');

  // Nothing tells which value this key came from.
  await kubectl('patch', 'secret', 'login', '-p', '{"stringData":{"added":"Another-pass-3"}}');
  rmSync(join(project.folder, PRIVATE));
  const { status, stderr } = await project.try('import', 'helm', 'rotated/app');
  expect([status, existsSync(join(project.folder, PRIVATE))]).toEqual([1, false]);
  expect(stderr).toMatch(/added of Secret rotated\/login[^]*imported\/app\/set-aside\/1/);
  expect(await staged(project)).not.toMatch(/-pass-|Rotated/);
});
