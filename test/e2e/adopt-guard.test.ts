import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';

const MODULE = `
  variable "names" {}
  resource "kubernetes_config_map_v1" "each" {
    for_each = var.names
    metadata { name = each.value }
    data = { mode = "ours" }
  }
  resource "terraform_data" "own" {}`;

let cluster: ControlPlane;

beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const configMap = (name: string, data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default' },
  data,
});

function rootModule() {
  const made = new Project(cluster, {}, { 'app/main.tf': MODULE });
  made.env = { TF_DISABLE_PLUGIN_TLS: '1' };
  const tf = (command: string, ...args: string[]) => made.exec('terraform', [command, '-no-color', ...args]);
  const text = (name: string) => readFileSync(join(made.folder, name), 'utf8');
  const blocked = async (...args: string[]) => {
    const { status, stdout } = await made.try('adopt', '.', '--json', ...args);
    expect(status).toBe(2);
    return JSON.parse(stdout).problems as { message: string; remedy: string }[];
  };
  const follow = ({ remedy }: { remedy: string }) =>
    succeed(made.exec('sh', ['-c', remedy.replace(/.*adopt again: /, '')]));
  return Object.assign(made, { tf, text, blocked, follow });
}

test('adopt is blocked by an import that is renamed or dropped, and its command lets that go', async () => {
  const theirs = { mode: 'ours', extra: 'theirs' };
  await cluster.create(configMap('one', theirs), configMap('two', theirs));
  const root = rootModule();
  const call = (names: string) =>
    root.write({
      'main.tf': `module "app" {\n source = "./app"\n names = ${names}\n}\nvariable "a" { default = "one" }`,
    });
  call('{ a = var.a, b = "two" }');
  await succeed(root.tf('init'));
  await root.run('adopt', '.', '--on-existing', 'adopt');
  await succeed(root.tf('apply', '-auto-approve'));
  await succeed(root.tf('plan', '-destroy', '-target=module.app.terraform_data.own'));
  const overrides = root.text('app/brownfield_override.tf.json');

  root.write({ 'main.tf': '' });
  expect((await root.tf('plan')).status).toBe(1);
  expect(await root.blocked('--check')).toHaveLength(2);

  call('{ a = var.a }\n');
  const problems = await root.blocked('--var', 'a=other');
  expect(problems.map(({ message }) => message)).toEqual([
    expect.stringMatching(/each\["a"\] \(ConfigMap default\/one\).* now names ConfigMap default\/other/),
    expect.stringMatching(/each\["b"\] \(ConfigMap default\/two\).* no longer declared/),
  ]);
  expect(root.text('app/brownfield_override.tf.json')).toBe(overrides);

  await root.follow(problems[0]!);
  await root.run('adopt', '.', '--var', 'a=other');
  expect(await succeed(root.tf('apply', '-auto-approve', '-var=a=other'))).toContain('1 added, 0 changed, 0 destroyed');
  for (const name of ['one', 'two']) expect((await cluster.get('configmap', name)).data).toEqual(theirs);
});

test("a downloaded module's imports survive a targeted destroy, a replacement and a move", async () => {
  await cluster.create(configMap('fetched', { mode: 'ours' }));
  const root = rootModule();
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const command of [['init'], ['add', '.'], ['commit', '-m', 'Add the module']])
    await succeed(root.exec('git', [...identity, ...command], 'app'));
  const call = (key: string, more = '') =>
    root.write({
      'main.tf': `module "app" {\n source = "git::file://${root.folder}/app"\n names = { ${key} = "fetched" }\n}\n${more}`,
    });
  const each = 'module.app.kubernetes_config_map_v1.each';
  call('a');
  await succeed(root.tf('init'));
  await root.run('adopt', '.', '--on-existing', 'adopt');
  await succeed(root.tf('apply', '-auto-approve'));
  expect((await root.tf('destroy', '-auto-approve', '-target=module.app')).output).toContain('cannot be destroyed');

  await succeed(root.tf('taint', `${each}["a"]`));
  expect((await root.blocked())[0]?.message).toContain('to replace it');
  await succeed(root.tf('untaint', `${each}["a"]`));

  call('b', `moved {\n from = ${each}["a"]\n to = ${each}["b"]\n}`);
  await root.follow((await root.blocked())[0]!);
  await root.run('adopt', '.');
  expect(root.text('brownfield.tf.json')).toContain('each[\\"b\\"] in ');
  expect(await succeed(root.tf('apply', '-auto-approve'))).toContain('0 added, 0 changed, 0 destroyed');
});

test('path.cwd is read as with -chdir, and each message suits a user of flags', async () => {
  const stringData = { token: 'the-same-value', extra: 'only-theirs' };
  await cluster.create({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login', namespace: 'default' },
    stringData,
  });
  const root = rootModule();
  root.write({
    token: stringData.token,
    'infra/main.tf': `
      resource "kubernetes_secret_v1" "login" {
        metadata { name = "login" }
        data = { token = file("\${path.cwd}/token") }
      }`,
  });
  await succeed(root.exec('terraform', ['init'], 'infra'));
  const { stdout } = await root.try('adopt', 'infra', '--reuse', 'Secret/default/mistyped');
  expect(stdout).toContain('keys that are not declared: extra');
  expect(stdout).toContain('--reuse names Secret/default/mistyped');
  const adopted = await root.run('adopt', 'infra', '--adopt', 'Secret/default/login');
  expect(stdout + adopted).not.toMatch(/onExisting|"objects"|this platform|only-theirs/);
  await succeed(root.exec('terraform', ['-chdir=infra', 'apply', '-auto-approve']));
  expect((await cluster.get('secret', 'login')).data.extra).toBe(btoa(stringData.extra));
});

test('the files are still up to date after the apply that imports', async () => {
  await cluster.create(configMap('reused', { mode: 'theirs' }));
  const root = rootModule();
  root.write({
    'main.tf': `
      variable "labels" { default = {} }
      resource "kubernetes_config_map_v1" "it" {
        metadata {
          name   = "reused"
          labels = var.labels
        }
      }
      output "id" { value = kubernetes_config_map_v1.it.id }`,
  });
  await succeed(root.tf('init'));
  await root.run('adopt', '.', '--on-existing', 'reuse');
  expect(await succeed(root.tf('apply', '-auto-approve'))).toContain('1 imported');
  expect(await root.run('adopt', '.', '--check')).toContain('up to date');
});
