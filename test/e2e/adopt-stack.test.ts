import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { configMap, namespace } from '../support/objects';
import { ROOT } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';
import { cdktf, cdktfAppFor, synthApp } from './support/s1';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

const states = new Map<string, string>();
const backend = createServer(async (request, response) => {
  const { pathname } = new URL(request.url!, 'http://127.0.0.1');
  if (request.method === 'POST') states.set(pathname, await text(request));
  response.writeHead(states.has(pathname) ? 200 : 404).end(request.method === 'GET' ? states.get(pathname) : '');
});
beforeAll(() => new Promise<void>((done) => backend.listen(0, '127.0.0.1', done)));
afterAll(async () => {
  backend.close();
  await cluster?.stop();
});
const remote = (name: string) =>
  `new HttpBackend(stack, { address: 'http://127.0.0.1:${(backend.address() as AddressInfo).port}/${name}' });`;

const FOLDER = 'cdktf.out/stacks/shop';

function stackProject(files: Record<string, unknown> = {}) {
  const project = cdktfAppFor(new Project(cluster, {}, files));
  const config = { language: 'typescript', app: 'node app.js', projectId: 'test', sendCrashReports: 'false' };
  project.write({ 'cdktf.json': { ...config, terraformModules: [{ name: 'local', source: './local' }] } });
  project.env.TF_DISABLE_PLUGIN_TLS = '1';
  const declare = (body: string, options: object = {}) =>
    project.write({
      'app.js': `
        const { App, DataResource, HttpBackend, TerraformHclModule, TerraformStack } = require('cdktf');
        const of = (name) => require('@cdktf/provider-kubernetes/lib/' + name);
        const { adoptExisting } = require(${JSON.stringify(join(ROOT, 'build/lib/cdktf.js'))});
        const app = new App({ context: { cdktfRelativeModules: ['./local'] } });
        const stack = new TerraformStack(app, 'shop');
        new (of('provider').KubernetesProvider)(stack, 'kubernetes');
        ${body}
        adoptExisting(stack, ${JSON.stringify(options)}).then((report) => {
          app.synth();
          console.log(JSON.stringify(report));
        });`,
    });
  const synth = async () => JSON.parse(await synthApp(project));
  const tf = (command: string, ...args: string[]) => project.exec('terraform', [command, '-no-color', ...args], FOLDER);
  return { project, declare, synth, tf };
}

const mapIn = (resource: string, name: string, value: string) => `
  resource "kubernetes_config_map_v1" "${resource}" {
    metadata { name = "${name}" }
    data = { a = "${value}" }
  }`;
const live = (name: string) => cluster.get('configmap', name, '-n', 'default');
const outcomesOf = ({ resources }) =>
  Object.fromEntries(resources.map(({ address, action }) => [address.replace(/kubernetes_\w+\./, ''), action]));

test("cdktf deploys a stack whose own resources and modules' resources exist", async () => {
  const { project, declare, synth, tf } = stackProject({
    'local/main.tf': `variable "value" {}
      ${mapIn('same', 'same', 'x')} ${mapIn('other', 'other', '${var.value}')} ${mapIn('fresh', 'fresh', 'x')}`,
    'upstream/main.tf': mapIn('this', 'fetched', 'x'),
  });
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Add']])
    await succeed(project.exec('git', args, 'upstream'));
  await cluster.create(namespace('team'), ...['same', 'other', 'fetched'].map((name) => configMap(name, { a: 'x' })));
  const before = await Promise.all(['same', 'other', 'fetched'].map(live));
  const body = (value: string) => `
    new (of('namespace').Namespace)(stack, 'team', { metadata: { name: 'team', labels: { app: 'shop' } } });
    new TerraformHclModule(stack, 'local', { source: './local', variables: { value: '${value}' } });
    new TerraformHclModule(stack, 'fetched', { source: 'git::file://${project.folder}/upstream' });`;
  const options = { objects: { 'ConfigMap/default/other': { onExisting: 'adopt' } } };

  declare(body('ours'), options);
  expect(outcomesOf(await synth())).toEqual({
    team: 'adopt',
    'module.local.same': 'reuse',
    'module.local.other': 'adopt',
    'module.local.fresh': 'create',
    'module.fetched.this': expect.stringMatching(/reuse|adopt/),
  });

  // The choice is the program's: the folder does not remember it.
  declare(body('ours'));
  expect((await project.exec('node', ['app.js'])).stderr).toContain('objects: { "ConfigMap/default/other"');
  expect((await tf('plan')).stderr).toContain('adoptExisting could not check this stack');

  declare(body('ours'), options);
  await succeed(cdktf(project, 'deploy'));
  const after = await Promise.all(['same', 'other', 'fetched'].map(live));
  expect(after.map(({ metadata }) => metadata.uid)).toEqual(before.map(({ metadata }) => metadata.uid));
  expect(after.map(({ data }) => data.a)).toEqual(['x', 'ours', 'x']);
  expect((await live('fresh')).data).toEqual({ a: 'x' });
  await synth();
  await succeed(tf('plan', '-detailed-exitcode'));
  expect((await tf('destroy', '-auto-approve')).stderr).toContain('prevent_destroy');

  declare('');
  expect((await project.exec('node', ['app.js'])).stderr).toContain(
    'module.local.kubernetes_config_map_v1.other (ConfigMap default/other) was adopted, and it is no longer declared',
  );
});

test('a stack that cannot be planned yet stops itself, and not the stack that it waits for', async () => {
  const { project, declare, synth, tf } = stackProject({
    'local/main.tf': `variable "value" {}\n${mapIn('this', 'waiting', '${var.value}')}`,
  });
  declare(`${remote('waiting')}
    const first = new DataResource(new TerraformStack(app, 'first'), 'first', {});
    new TerraformHclModule(stack, 'local', { source: './local', variables: { value: first.id } });`);
  expect((await synth()).problems).toMatchObject([{ code: 'module-not-read' }]);
  for (const args of [['init'], ['apply', '-auto-approve']])
    await succeed(project.exec('terraform', args, 'cdktf.out/stacks/first'));
  expect((await tf('plan')).stderr).toContain('adoptExisting could not check this stack');

  expect(outcomesOf(await synth())).toEqual({ 'module.local.this': 'create' });
  await succeed(tf('plan'));
});

test('a module that writes to no cluster costs no plan', async () => {
  const { project, declare, synth } = stackProject({
    'local/main.tf': 'variable "kubernetes_version" { default = "1" }',
  });
  declare(`new TerraformHclModule(stack, 'local', { source: './local' });`);
  expect(await synth()).toMatchObject({ resources: [], problems: [] });
  expect(existsSync(join(project.folder, FOLDER, '.terraform/providers'))).toBe(false);
});

test('with a remote state, Terraform refuses to delete an import that is renamed or removed', async () => {
  const { declare, synth, tf } = stackProject();
  await cluster.create(namespace('tenant'), configMap('remote', { a: 'theirs' }));
  const tenant = `const tenant = new (of('namespace').Namespace)(stack, 'tenant', { metadata: { name: 'tenant', labels: { a: 'b' } } });`;
  const map = (id: string, name: string) =>
    `new (of('config-map').ConfigMap)(stack, '${id}', { metadata: { name: '${name}' }, data: { a: 'ours' } });`;
  const synthWith = (body: string) => {
    declare(remote('shop') + body, { objects: { 'ConfigMap/default/remote': { onExisting: 'adopt' } } });
    return synth();
  };
  await synthWith(tenant + map('map', 'remote'));
  await succeed(tf('init'));
  await succeed(tf('apply', '-auto-approve'));
  expect((await live('remote')).data).toEqual({ a: 'ours' });
  await synthWith(tenant + map('map', 'remote'));
  await succeed(tf('plan', '-detailed-exitcode'));

  for (const body of [tenant + map('renamed', 'remote'), tenant + map('map', 'renamed'), map('map', 'remote'), '']) {
    await synthWith(body);
    expect((await tf('plan')).stderr).toContain('Instance cannot be destroyed');
  }
});
