import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';

const moduleWith = (resource: string, mode: string = 'ours') => `
  variable "name" {}
  variable "enabled" { default = true }
  resource "kubernetes_config_map_v1" "${resource}" {
    count = var.enabled ? 1 : 0
    metadata { name = var.name }
    data = { mode = "${mode}", text = file("\${path.module}/../../files/text") }
  }`;

let cluster: ControlPlane;

beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const configMap = (name: string, mode: string = 'ours') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default', labels: { team: 'a' } },
  data: { mode, text: 'text' },
});

/** A root module in infra/, and a repository whose module renames its resource in v2 and changes a value in v3. */
async function project() {
  const made = new Project(
    cluster,
    {},
    { 'repository/files/text': 'text', 'repository/other/main.tf': '', private: '' },
  );
  made.env = { TF_DISABLE_PLUGIN_TLS: '1' };
  const git = (...args: string[]) =>
    succeed(made.exec('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], 'repository'));
  await git('init');
  symlinkSync(join(made.folder, 'private'), join(made.folder, 'repository/files/link'));
  const versions = { v1: moduleWith('it'), v2: moduleWith('renamed'), v3: moduleWith('it', 'newer') };
  for (const [tag, text] of Object.entries(versions)) {
    made.write({ 'repository/modules/app/main.tf': `${text}\n# ../../files` });
    for (const command of [
      ['add', '.'],
      ['commit', '-m', tag],
      ['tag', tag],
    ])
      await git(...command);
  }
  const tf = (command: string, ...args: string[]) => made.exec('terraform', [command, '-no-color', ...args], 'infra');
  const refusal = async (...args: string[]) => {
    const { status, output } = await tf('plan', ...args);
    expect(status).toBe(1);
    return output.replace(/\s+/g, ' ');
  };
  const source = (tag: string) => `git::file://${made.folder}/repository//modules/app?ref=${tag}`;
  return Object.assign(made, { tf, refusal, source });
}

test('Terraform alone stops before an input or a new version deletes an import in a Git module', async () => {
  await cluster.create(configMap('git'));
  const root = await project();
  const call = (tag: string, inputs: string = 'name = "git"') =>
    root.write({
      'infra/main.tf': `
        module "app" {
          source = "${root.source(tag)}"
          ${inputs}
        }
        module "twin" {
          source = "${root.source('v1')}"
          name   = "twin"
        }`,
    });
  call('v1');
  await succeed(root.tf('init'));
  await root.run('adopt', 'infra', '--on-existing', 'adopt');
  const copied = ['module.app/files/text', 'module.app/files/link', 'module.app/other', 'module.twin'];
  expect(copied.filter((path) => existsSync(join(root.folder, 'infra/brownfield_modules', path)))).toEqual([copied[0]]);
  expect(await succeed(root.tf('apply', '-auto-approve'))).toContain('1 imported');

  call('v1', 'name = "another"');
  expect(await root.refusal()).toContain('cannot be destroyed');
  call('v1', 'name = "git"\nenabled = false');
  expect(await root.refusal('-target=module.app')).toContain('cannot be destroyed');
  root.write({ 'infra/main.tf': '' });
  expect(await root.refusal('-target=module.app')).toContain('Missing module call to override');
  call('v2');
  await succeed(root.tf('init', '-upgrade'));
  expect(await root.refusal()).toContain('The source or version of module.app has changed');
  expect(await root.try('adopt', 'infra')).toMatchObject({
    status: 2,
    stdout: expect.stringContaining('no longer declared'),
  });

  call('v3');
  await root.run('adopt', 'infra');
  const filter = (path: string) => !path.endsWith('.terraform');
  cpSync(join(root.folder, 'infra'), join(root.folder, 'clone'), { recursive: true, filter });
  for (const command of [['init'], ['apply', '-auto-approve']]) await succeed(root.exec('terraform', command, 'clone'));
  expect(await cluster.get('configmap', 'git')).toMatchObject(configMap('git', 'newer'));
  expect(await root.run('adopt', 'clone', '--check')).toContain('up to date');
});

test('an object is reused in a registry module that a shared module calls', async () => {
  await cluster.create(configMap('registry', 'theirs'));
  const root = await project();
  const registry = createServer(({ url = '' }, response) => {
    const major = /(\d)\.0\.0\/download/.exec(url)?.[1];
    if (major) response.writeHead(204, { 'X-Terraform-Get': root.source(`v${major}`) }).end();
    else response.end(JSON.stringify({ modules: [{ versions: [{ version: '1.0.0' }, { version: '3.0.0' }] }] }));
  }).unref();
  await new Promise<void>((listening) => registry.listen(0, '127.0.0.1', listening));
  const host = `127.0.0.1:${(registry.address() as AddressInfo).port}`;
  const settings = await succeed(root.exec('sh', ['-c', 'cat "${TF_CLI_CONFIG_FILE:-/dev/null}"']));
  const call = (version: string) =>
    root.write({
      'shared/main.tf': `module "app" {\n source = "${host}/shop/app/kubernetes"\n version = "${version}"\n name = "registry"\n}`,
    });
  root.write({
    terraformrc: `${settings}\nhost "${host}" {\n services = { "modules.v1" = "http://${host}/" }\n}`,
    'infra/main.tf': 'module "shared" { source = "../shared" }',
  });
  root.env = { ...root.env, TF_CLI_CONFIG_FILE: join(root.folder, 'terraformrc') };
  call('~> 1.0');
  await succeed(root.tf('init'));
  await root.run('adopt', 'infra', '--reuse', 'ConfigMap/default/registry');
  expect(await succeed(root.tf('apply', '-auto-approve'))).toContain('0 added, 0 changed');

  call('3.0.0');
  expect(await root.refusal()).toContain('The source or version of module.app has changed');
  await root.run('adopt', 'infra');
  const copy = join(root.folder, 'infra/brownfield_modules/module.shared.app/modules/app/main.tf');
  expect(readFileSync(copy, 'utf8')).toContain('newer');
  expect(await succeed(root.tf('plan'))).toContain('No changes');
  registry.close();
});

test('a forgotten --var-file does not switch a reused resource on again', async () => {
  await cluster.create(configMap('optional'));
  const root = await project();
  root.write({
    'prod.tfvars': 'enabled = true',
    'infra/main.tf': `
      variable "enabled" { default = false }
      module "app" {
        source  = "${root.source('v1')}"
        name    = "optional"
        enabled = var.enabled
      }`,
  });
  await succeed(root.tf('init'));
  await root.run('adopt', 'infra', '--var-file', 'prod.tfvars');
  expect(await root.try('adopt', 'infra')).toMatchObject({ status: 2, stdout: expect.stringContaining('var.enabled') });
  expect(await succeed(root.tf('plan', '-var-file=../prod.tfvars'))).toContain('No changes');

  await root.run('adopt', 'infra', '--var', 'enabled=false');
  expect(existsSync(join(root.folder, 'infra/brownfield_modules'))).toBe(false);
  expect(await succeed(root.tf('plan'))).toContain('No changes');
});

test.each(['downloaded', 'shared'])('the block of a %s module can be moved, let go, and renamed', async (kind) => {
  await cluster.create(configMap(kind, 'newer'));
  const root = await project();
  const source = kind === 'shared' ? '../repository/modules/app' : root.source('v3');
  const call = (name: string, more: string = '') =>
    root.write({ 'infra/main.tf': `module "${name}" {\n source = "${source}"\n name = "${kind}"\n}\n${more}` });
  const followRemedy = async () => {
    const [{ remedy }] = JSON.parse((await root.try('adopt', 'infra', '--json')).stdout).problems;
    await succeed(root.exec('sh', ['-c', remedy.replace(/.*adopt again: /, '')]));
  };
  call('first');
  await succeed(root.tf('init'));
  await root.run('adopt', 'infra', '--on-existing', 'adopt');
  await succeed(root.tf('apply', '-auto-approve'));

  call('second', 'moved {\n from = module.first\n to = module.second\n}');
  await followRemedy();
  await root.run('adopt', 'infra');
  expect(await succeed(root.tf('apply', '-auto-approve'))).toContain('0 added, 0 changed, 0 destroyed');

  call('third');
  await followRemedy();
  await root.run('adopt', 'infra', '--on-existing', 'reuse');
  call('fourth');
  await root.run('adopt', 'infra');
  expect(await succeed(root.tf('plan'))).toContain('No changes');
  expect(await cluster.get('configmap', kind)).toMatchObject(configMap(kind, 'newer'));
});
