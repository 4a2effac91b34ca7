import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';

const PASSWORD = 'hunter2-of-the-shop';

let cluster: ControlPlane;

beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const object = (kind: string, name: string, rest: object = {}, metadata: object = {}) => ({
  apiVersion: kind === 'Deployment' ? 'apps/v1' : 'v1',
  kind,
  metadata: { name, ...(kind !== 'Namespace' && { namespace: 'default' }), ...metadata },
  ...rest,
});

function rootModule(files: Record<string, unknown>) {
  const made = new Project(cluster, {}, files);
  made.env = { TF_DISABLE_PLUGIN_TLS: '1' };
  const tf = (command: string, ...args: string[]) => made.exec('terraform', [command, '-no-color', ...args]);
  const apply = (...args: string[]) => succeed(tf('apply', '-auto-approve', ...args));
  const text = (name: string) => readFileSync(join(made.folder, name), 'utf8');
  const edit = (from: string, to: string) => made.write({ 'main.tf': text('main.tf').replace(from, to) });
  return Object.assign(made, { tf, apply, text, edit });
}

test('an adopted Deployment and Service take later changes, and keep what others have set', async () => {
  const labels = { app: 'web' };
  const container = { name: 'web', image: 'web:1', env: [{ name: 'INJECTED', value: '1' }] };
  const template = {
    metadata: { labels, annotations: { 'example.com/mesh': 'on' } },
    spec: { containers: [container], tolerations: [{ key: 'spot', operator: 'Exists' }] },
  };
  const theirs = { labels: { team: 'a' }, annotations: { own: 'theirs' } };
  await cluster.create(
    object('Deployment', 'web', { spec: { replicas: 5, selector: { matchLabels: labels }, template } }, theirs),
    object('Service', 'web', { spec: { selector: labels, ports: [{ port: 80 }] } }, theirs),
    {
      ...object('HorizontalPodAutoscaler', 'web'),
      apiVersion: 'autoscaling/v2',
      spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    },
  );
  const root = rootModule({
    'main.tf': `
      resource "kubernetes_deployment_v1" "web" {
        wait_for_rollout = false
        metadata {
          name        = "web"
          labels      = { tier = "one" }
          annotations = { own = "ours" }
        }
        spec {
          replicas = 2
          selector { match_labels = { app = "web" } }
          template {
            metadata { labels = { app = "web" } }
            spec {
              container {
                name  = "web"
                image = "web:2"
              }
            }
          }
        }
        lifecycle { ignore_changes = [metadata[0].annotations["own"]] }
      }
      resource "kubernetes_service_v1" "web" {
        metadata { name = "web" }
        spec {
          selector = { app = "web" }
          port { port = 80 }
        }
      }
      output "service" { value = kubernetes_service_v1.web.id }`,
  });
  await succeed(root.tf('init'));
  expect(await root.try('adopt', '.', '--check', '--adopt', 'Deployment/default/web')).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('Out of date: brownfield_override.tf.json'),
  });
  await root.run('adopt', '.', '--adopt', 'Deployment/default/web');
  expect(await root.apply()).toContain('2 imported');

  root.edit('web:2', 'web:3');
  root.edit('"one"', '"two"');
  root.edit('port = 80', 'port = 8080');
  await root.apply();
  expect(await cluster.get('deployment', 'web')).toMatchObject({
    metadata: { labels: { team: 'a', tier: 'two' }, annotations: { own: 'theirs' } },
    spec: {
      replicas: 5,
      template: { ...template, spec: { ...template.spec, containers: [{ ...container, image: 'web:3' }] } },
    },
  });
  expect(await cluster.get('service', 'web')).toMatchObject({ metadata: theirs, spec: { ports: [{ port: 8080 }] } });
  root.edit('{ tier = "two" }', '{}');
  expect(await root.run('adopt', '.', '--check')).toContain('up to date');
});

test('what is reused is remembered, and neither an edit nor another name passes in silence', async () => {
  await cluster.create(
    object('Namespace', 'first'),
    object('ConfigMap', 'settings', { data: { mode: 'theirs' } }),
    object('ConfigMap', 'each-a'),
    object('ConfigMap', 'sized', { data: { size: '1', text: '<a & b>' } }),
    object('Secret', 'login', { stringData: { password: PASSWORD } }),
  );
  const root = rootModule({
    'main.tf': `
      variable "team" { default = "first" }
      variable "keys" { default = "a" }
      variable "data" { default = { size = 1, text = "<a & b>" } }
      resource "kubernetes_config_map_v1" "sized" {
        metadata { name = "sized" }
        data = var.data
      }
      variable "password" { default = "${PASSWORD}" }
      resource "kubernetes_namespace_v1" "team" {
        metadata { name = var.team }
      }
      resource "kubernetes_config_map_v1" "settings" {
        metadata { name = "settings" }
        data = { mode = "ours" }
      }
      resource "kubernetes_manifest" "each" {
        for_each = toset(split(",", var.keys))
        manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "each-\${each.key}", namespace = "default" } }
      }
      resource "kubernetes_secret_v1" "login" {
        metadata { name = "login" }
        data = { password = var.password }
      }`,
  });
  await succeed(root.tf('init'));
  const shown = await root.run('adopt', '.', '--reuse', 'ConfigMap/default/settings');
  expect(shown).toMatch(/^reuse +kubernetes_secret_v1.login .*exactly the declared values/m);
  for (const secret of [PASSWORD, btoa(PASSWORD)])
    expect(shown + root.text('brownfield.tf.json')).not.toContain(secret);
  expect(await root.apply()).not.toContain('Warning');
  await root.run('adopt', '.', '--check');

  root.edit('"ours"', '"edited"');
  expect((await root.tf('plan')).output).toContain('kubernetes_config_map_v1.settings was edited');
  root.edit('"edited"', '"ours"');
  root.edit('size = 1', 'size = 2');
  expect((await root.tf('plan')).output).toContain('kubernetes_config_map_v1.sized was edited');
  const stopped = await root.tf('plan', '-var=team=second', '-var=keys=a,b');
  const said = stopped.output.replace(/\s+/g, ' ');
  expect(stopped.status).toBe(1);
  expect(said).toContain('kubernetes_namespace_v1.team was adopted with the name first');
  expect(said).toContain('kubernetes_manifest.each was adopted with the name each-a');
  expect((await cluster.get('configmap', 'settings')).data).toEqual({ mode: 'theirs' });
});

test("a downloaded module's resources are imported and guarded, and keep what others have set", async () => {
  await cluster.create(
    object('ConfigMap', 'fetched-a', { data: { mode: 'one' } }, { labels: { team: 'a' } }),
    object('ServiceAccount', 'fetched'),
  );
  const root = rootModule({
    'repository/main.tf': `
      variable "mode" {}
      resource "kubernetes_config_map_v1" "each" {
        for_each = toset(["a", "b"])
        metadata { name = "fetched-\${each.key}" }
        data = { mode = var.mode }
      }
      resource "kubernetes_service_account_v1" "counted" {
        count = 1
        metadata { name = "fetched" }
      }`,
  });
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const command of [['init'], ['add', '.'], ['commit', '-m', 'Add the module']])
    await succeed(root.exec('git', [...identity, ...command], 'repository'));
  root.write({
    'main.tf': `
      provider "kubernetes" { alias = "other" }
      module "fetched" {
        source    = "git::file://${root.folder}/repository"
        providers = { kubernetes = kubernetes.other }
        mode      = "one"
      }`,
  });
  await succeed(root.tf('init'));
  await root.run('adopt', '.', '--adopt', 'ServiceAccount/default/fetched');
  root.edit('"one"', '"two"');
  expect(await root.apply()).toContain('2 imported');
  expect(await cluster.get('configmap', 'fetched-a')).toMatchObject({
    data: { mode: 'two' },
    metadata: { labels: { team: 'a' } },
  });
  expect((await root.tf('destroy', '-auto-approve')).output).toContain('cannot be destroyed');
});
