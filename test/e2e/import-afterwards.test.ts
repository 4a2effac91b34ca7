import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { editConfig, errorsOf, installedApp, readYaml } from './support/imports';
import { APPLY, Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const remove = (project: Project, path: string) => rmSync(join(project.folder, path), { recursive: true });
const dropRule = (project: Project, file: string, rule: string) =>
  project.write({ [file]: readFileSync(join(project.folder, file), 'utf8').replace(`${rule}\n`, '') });

test('a clone needs only the private files that are rendered, and each remedy works in one go', async () => {
  const metadata = { apiVersion: 'v2', name: 'shop', version: '1.0.0' };
  const login = 'apiVersion: v1\nkind: Secret\nmetadata: { name: login }\n';
  const source = scratch({
    'Chart.yaml': metadata,
    'README.md': 'Ours is Written-out-7.',
    'templates/a.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n',
    'templates/login.yaml': `${login}stringData: { password: Written-out-7 }\n`,
  });
  const project = await helmProject(cluster, 3, { name: 'clone', addons: [] }, {});
  const git = (...args: string[]) => succeed(project.exec('git', args));
  await git('init', '-q');
  await helm(project, 'install', 'shop', source, '-n', 'clone', '--create-namespace');
  await project.run('import', 'helm', 'clone/shop');
  const [readme, template] = ['README.md', 'templates/login.yaml'].map((file) => `./imported/shop/chart/${file}`);
  expect(readYaml(project).addons[0].with.privateFiles).toEqual([template]);
  expect(await git('ls-files', '--others', '--exclude-standard')).not.toMatch(/README|login/);
  await project.run(...APPLY);

  remove(project, readme);
  editConfig(project, ({ addons }) => addons[0].with.privateFiles.push(readme));
  await project.expectSettled();

  remove(project, template);
  const { stderr } = await project.try('plan');
  expect(stderr).toMatch(/login\.yaml does not exist[^]*brownfield import helm clone\/shop/);
  expect(stderr).not.toMatch(/README|delete|replaced/);

  project.write({ 'imported/shop/chart/Chart.yaml': { ...metadata, version: '1.1.0' } });
  expect((await project.try('plan')).stderr).toMatch(/replaced the chart.*"privateFiles".*\.gitignore/);
  expect((await project.try('import', 'helm', 'clone/shop')).stderr).toMatch(
    /from 1\.0\.0 to 1\.1\.0[^]*1\. Replace .*login\.yaml there with the same from version 1\.1\.0/,
  );
  editConfig(project, ({ addons }) => (addons[0].with.privateFiles = []));
  expect((await project.plan()).status).toBe(0);

  // A later chart has a file of that name again, and the ignore rule is still there.
  project.write({ [template]: login });
  expect((await project.try('plan')).stderr).toMatch(/Git ignores .*login\.yaml[^]*"git add -f imported\/shop\/chart/);
  dropRule(project, 'imported/shop/.gitignore', '/chart/templates/login.yaml');
  await git('add', '-f', template);
  expect((await project.plan()).status).toBe(0);
});

test('an entry that misnames its release is blocked until that is uninstalled', async () => {
  const { project, importIt } = await installedApp(cluster, 'two');
  await importIt();
  for (const [namespace, release] of [
    ['twoo', 'app'],
    ['two', 'ap'],
    ['twoo', 'ap'],
  ]) {
    editConfig(project, ({ addons }) => Object.assign(addons[0].with, { namespace, release }));
    expect(await errorsOf(project)).toMatchObject([
      { code: 'cannot-take-over', remedy: expect.stringContaining('"release: app" and "namespace: two"') },
    ]);
  }
  editConfig(project, ({ addons }) => (addons[0].with.release = 'app'));
  // As when Helm has dropped the imported record.
  const { record } = readYaml(project).addons[0].importedFrom;
  editConfig(project, ({ addons }) => (addons[0].importedFrom.record = 'gone'));
  expect((await project.plan()).problems).toContainEqual(expect.objectContaining({ code: 'import-not-found' }));
  editConfig(project, ({ addons }) => (addons[0].importedFrom.record = record));

  await helm(project, 'uninstall', 'app', '-n', 'two', '--keep-history');
  expect((await project.plan()).status).toBe(0);
});

test.each([
  ['client', ['apply']],
  ['server', ['apply', '--server-side']],
])('a default that was applied on the %s side stays declared, but not under an autoscaler', async (where, verb) => {
  const container = {
    name: 'a',
    image: 'example.com/a:1',
    imagePullPolicy: 'IfNotPresent',
    ports: [{ containerPort: 1, protocol: 'TCP' }, { containerPort: 2 }],
  };
  const deployment = (name: string, more: object) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: where },
    spec: {
      ...more,
      selector: { matchLabels: { name } },
      template: { metadata: { labels: { name } }, spec: { containers: [container] } },
    },
  });
  await cluster.kubectl('create', 'namespace', where);
  await cluster.kubectl('create', 'configmap', 'login', '-n', where, '--from-literal=password=Axolotl-3');
  for (const name of ['fixed', 'scaled']) await cluster.send(verb, deployment(name, { replicas: 1 }));
  await cluster.kubectl('autoscale', 'deployment/scaled', '--max=3', '-n', where);
  const project = new Project(cluster, { name: where, addons: [] });
  await project.run('import', 'namespace', where);
  const written = (name: string) => readYaml(project, `imported/${where}/manifests/deployment-${name}.yaml`);
  expect([written('fixed'), written('scaled')]).toEqual([
    deployment('fixed', { replicas: 1 }),
    deployment('scaled', {}),
  ]);
  await project.run(...APPLY);
  await cluster.kubectl('scale', 'deployment/fixed', '--replicas=3', '-n', where);
  expect((await project.try('plan')).output).toContain('spec.replicas');

  remove(project, `imported/${where}/secret-manifests`);
  expect((await project.try('plan')).stderr).toMatch(/take .*secret-manifests out of "paths"/);
  editConfig(project, ({ addons }) => addons[0].with.paths.pop());
  expect((await project.plan()).object('ConfigMap', 'login').action).toBe('release');
});
