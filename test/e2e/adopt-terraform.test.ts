import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually, succeed } from './support/exec';
import { Project } from './support/project';
import { start } from './support/running';
import { describeWithShared } from './support/shared';
import { witness } from './support/witness';

const SECRET = 'hunter2-of-the-module';

/** Much less than k3s has, so that applying it would prune the tenants' routes. */
const crd = (kind: string) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.traefik.containo.us` },
  spec: {
    group: 'traefik.containo.us',
    names: { kind, plural: `${kind.toLowerCase()}s`, singular: kind.toLowerCase() },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1alpha1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object' } } } },
      },
    ],
  },
});

const MODULES = {
  'main.tf': `
    provider "kubernetes" {}
    variable "team" {}
    variable "password" { sensitive = true }
    module "base" {
      source = "./modules/base"
      team   = var.team
    }
    resource "kubernetes_config_map" "settings" {
      metadata {
        name      = "from-modules"
        namespace = module.base.namespace
      }
      data       = { kind = module.base.kind, colour = kubernetes_manifest.palette.object.data.colour }
      depends_on = [module.base]
    }
    resource "kubernetes_manifest" "palette" {
      manifest = {
        apiVersion = "v1", kind = "ConfigMap", data = { colour = "red" }
        metadata   = { name = "palette", namespace = "default" }
      }
    }
    resource "kubernetes_config_map_v1" "each" {
      for_each = toset(["shared", "fresh"])
      metadata { name = each.key }
      data = { ours = "1" }
    }
    resource "kubernetes_secret" "generated" {
      metadata { generate_name = "token-" }
      data = { password = var.password }
    }`,
  'modules/base/main.tf': `
    variable "team" {}
    resource "kubernetes_namespace" "main" {
      metadata {
        name   = var.team
        labels = { stack = "modules" }
      }
    }
    module "crds" { source = "../crds" }
    output "namespace" { value = kubernetes_namespace.main.metadata[0].name }
    output "kind" { value = module.crds.kind }`,
  'modules/crds/main.tf': `
    resource "kubernetes_manifest" "route" { manifest = jsondecode(file("\${path.module}/route.json")) }
    resource "kubernetes_manifest" "middleware" {
      manifest   = jsondecode(file("\${path.module}/middleware.json"))
      depends_on = [kubernetes_manifest.route]
    }
    output "kind" { value = kubernetes_manifest.middleware.manifest.spec.names.kind }`,
  'modules/crds/route.json': crd('IngressRoute'),
  'modules/crds/middleware.json': crd('Middleware'),
  'secret.auto.tfvars': `password = "${SECRET}"`,
};

const APP = `
  const { App, TerraformStack } = require('cdktf');
  const of = (name) => require('@cdktf/provider-kubernetes/lib/' + name);
  const { adoptExisting } = require(${JSON.stringify(join(ROOT, 'build/lib/cdktf.js'))});
  const app = new App({ outdir: 'cdktf.out' });
  const stack = new TerraformStack(app, 'shop');
  new (of('provider').KubernetesProvider)(stack, 'kubernetes');
  const team = new (of('namespace').Namespace)(stack, 'team', { metadata: { name: 'team-1', labels: { app: 'cdktf' } } });
  const crds = ${JSON.stringify([crd('TLSOption'), crd('TLSStore')])}.map(
    (manifest) => new (of('manifest').Manifest)(stack, manifest.spec.names.plural, { manifest }));
  new (of('config-map').ConfigMap)(stack, 'settings', {
    metadata: { name: 'from-cdktf', namespace: team.metadata.name }, data: { a: 'b' }, dependsOn: crds });
  adoptExisting(stack).then(() => app.synth());`;

const configMap = (name: string, data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default' },
  data,
});

function project(cluster: ControlPlane, files: Record<string, unknown>, program = 'terraform', folder = '.') {
  const made = new Project(cluster, {}, files);
  made.env = { TF_VAR_team: 'team-1', TERRAFORM_BINARY_NAME: undefined };
  const terraform = (command: string, ...args: string[]) => made.exec(program, [command, '-no-color', ...args], folder);
  const added = () =>
    Object.fromEntries(
      (readdirSync(made.folder, { recursive: true }) as string[])
        .filter((path) => /brownfield.*\.tf\.json$/.test(path))
        .map((path) => [path, readFileSync(join(made.folder, path), 'utf8')]),
    );
  const applyAndSettle = async () => {
    const output = await succeed(terraform('apply', '-auto-approve'));
    await succeed(terraform('plan', '-detailed-exitcode'));
    return output;
  };
  return Object.assign(made, { tf: terraform, added, applyAndSettle });
}

function cdktfProject(cluster: ControlPlane) {
  const made = project(cluster, { 'main.js': APP }, 'terraform', 'cdktf.out/stacks/shop');
  symlinkSync(join(ROOT, 'node_modules'), join(made.folder, 'node_modules'));
  const synth = async () => {
    await succeed(made.exec('node', ['main.js']));
    return readFileSync(join(made.folder, 'cdktf.out/stacks/shop/cdk.tf.json'), 'utf8');
  };
  return Object.assign(made, { synth });
}

describeWithShared("adopting the user's own Terraform", () => {
  let k3s: ControlPlane;
  let empty: ControlPlane;
  let expectIntact: () => Promise<void>;

  beforeAll(async () => {
    [k3s, empty] = await Promise.all([ControlPlane.start(), ControlPlane.start()]);
    await k3s.load('k3s-1.29', 'tenants');
    await k3s.create(
      configMap('palette', { colour: 'red', theirs: '1' }),
      configMap('shared', { ours: '1', theirs: '2' }),
    );
    expectIntact = await witness(k3s, ['crd'], ['namespace', 'team-1'], ['configmap', 'palette', 'shared']);
  });

  test('a module tree applies at the first try, harms nothing, and then works on an empty cluster', async () => {
    const tree = project(k3s, MODULES);
    expect(await tree.try('adopt', '.')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('not initialised'),
    });
    await succeed(tree.tf('init'));
    const elsewhere = await tree.try('adopt', '.', '--kubeconfig', empty.kubeconfig);
    expect(elsewhere).toMatchObject({ status: 1, stderr: expect.stringContaining('points at a different cluster') });
    expect(tree.added()).toEqual({});

    const shown = await tree.run('adopt', '.');
    expect(shown).toMatch(/^adopt +module.base.kubernetes_namespace.main .*imported/m);
    expect(shown).toMatch(/^reuse +module.base.module.crds.kubernetes_manifest.route .*k3s.*switched off/m);
    expect(shown).toMatch(/^manual +kubernetes_secret.generated/m);
    const files = tree.added();
    expect(shown + JSON.stringify(files)).not.toContain(SECRET);

    expect(await tree.applyAndSettle()).toContain('4 imported');
    expect((await k3s.get('configmap', 'from-modules', '-n', 'team-1')).data).toEqual({
      kind: 'Middleware',
      colour: 'red',
    });
    expect((await k3s.get('namespace', 'team-1')).metadata.labels.stack).toBe('modules');
    await tree.run('adopt', '.');
    expect(tree.added()).toEqual(files);
    expect((await tree.tf('destroy', '-auto-approve')).output).toContain('cannot be destroyed');
    await expectIntact();

    const copy = project(empty, { ...MODULES, ...files }, 'tofu');
    await succeed(copy.tf('init'));
    await copy.run('adopt', '.');
    expect(copy.added()).toEqual({});
    expect(await copy.applyAndSettle()).toContain('8 added');
  });

  test('OpenTofu is stopped by a ConfigMap that differs, and told to adopt it, keeps the other keys', async () => {
    await k3s.create(configMap('typed', { mode: 'old', theirs: '1' }), configMap('raw', { mode: 'old', theirs: '1' }));
    const main = `
      variable "mode" {}
      resource "kubernetes_config_map" "typed" {
        metadata { name = "typed" }
        data = { mode = var.mode }
      }
      resource "kubernetes_manifest" "raw" {
        manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "raw", namespace = "default" }, data = { mode = var.mode } }
      }`;
    const tree = project(k3s, { 'main.tf': main }, 'tofu');
    await succeed(tree.tf('init'));
    const blocked = await tree.try('adopt', '.', '--var', 'mode=new');
    expect(blocked).toMatchObject({ status: 2, stdout: expect.stringContaining('--adopt ConfigMap/default/typed') });
    expect(tree.added()).toEqual({});

    tree.write({ 'terraform.tfvars': 'mode = "new"' });
    await tree.run('adopt', '.', '--on-existing', 'adopt');
    await tree.applyAndSettle();
    for (const name of ['typed', 'raw'])
      expect((await k3s.get('configmap', name)).data).toEqual({ mode: 'new', theirs: '1' });
  });

  test('a module and a for_each gain new namespaces beside adopted ones, which keep every label', async () => {
    const namespace = (name: string) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels: { theirs: '1' } },
    });
    await k3s.create(namespace('old-called'), namespace('old-each'));
    const crlf = (text: string) => text.replaceAll('\n', '\r\n');
    const root = `
      provider "kubernetes" { alias = "other" }
      variable "names" { type = set(string) }
      resource "kubernetes_namespace_v1" "each" {
        provider = kubernetes.other
        for_each = var.names
        metadata {
          name   = each.key
          labels = { ours = "1" }
        }
      }`;
    const call = (name: string) => `
      module "${name}" {
        source = "./one team"
        name   = "${name}"
      }`;
    const team = `
      variable "name" {}
      resource "kubernetes_namespace" "this" {
        metadata {
          name   = var.name
          labels = { ours = "1" }
        }
      }`;
    const files = { 'my infra/one team/main.tf': crlf(team) };
    const tree = project(k3s, files, 'terraform', 'my infra');
    const deploy = async (...ages: string[]) => {
      tree.write({
        'my infra/main.tf': crlf([root, ...ages.map((age) => call(`${age}-called`))].join('')),
        'prod.tfvars': `names = ${JSON.stringify(ages.map((age) => `${age}-each`))}`,
      });
      await succeed(tree.tf('init'));
      const shown = await tree.run('adopt', 'my infra', '--var-file', 'prod.tfvars');
      await succeed(tree.tf('apply', '-auto-approve', '-var-file=../prod.tfvars'));
      return shown;
    };

    await deploy('old');
    expect(await deploy('old', 'new')).toContain('kubernetes_namespace.this in one team: prevent_destroy covers');
    await succeed(tree.tf('plan', '-detailed-exitcode', '-var-file=../prod.tfvars'));
    expect((await tree.tf('destroy', '-auto-approve', '-var-file=../prod.tfvars')).output).toContain(
      'cannot be destroyed',
    );
    for (const name of ['old-called', 'old-each'])
      expect((await k3s.get('namespace', name)).metadata.labels).toMatchObject({ ours: '1', theirs: '1' });
    for (const name of ['new-called', 'new-each'])
      expect((await k3s.get('namespace', name)).metadata.labels.ours).toBe('1');
  });

  test('a signal stops Terraform, and leaves neither files nor the plan with its secrets', async () => {
    const slow = new Project(empty, { name: 'unused' }, { 'infra/main.tf': '', 'infra/.terraform/environment': '' });
    slow.env.TMPDIR = scratch();
    slow.terraformProgram = join(slow.folder, 'slow-terraform');
    writeFileSync(slow.terraformProgram, `#!/bin/sh\ntouch "${slow.folder}/started"; exec sleep 60`, { mode: 0o700 });
    const run = start(slow, 'adopt', 'infra');
    await eventually(() => expect(existsSync(join(slow.folder, 'started'))).toBe(true));
    expect(readdirSync(slow.env.TMPDIR)).toHaveLength(1);
    process.kill(run.pid, 'SIGTERM');
    const { status, said } = await run.ended;
    expect([status, said.slice(said.indexOf('error'))]).toEqual([1, 'error: Interrupted.\nNothing was written.\n']);
    expect([readdirSync(slow.env.TMPDIR), readdirSync(join(slow.folder, 'infra'))]).toEqual([
      [],
      ['.terraform', 'main.tf'],
    ]);
  });

  test('a cdktf stack applies at the first try, and harms nothing', async () => {
    const stack = cdktfProject(k3s);
    const json = await stack.synth();
    await succeed(stack.tf('init'));
    expect(await stack.applyAndSettle()).toContain('1 imported');
    expect(await k3s.get('configmap', 'from-cdktf', '-n', 'team-1')).toBeDefined();
    expect(await stack.synth()).toBe(json);
    expect((await stack.tf('destroy', '-auto-approve')).output).toContain('cannot be destroyed');
    await expectIntact();
  });

  test('on a cluster that lacks them, the stack creates its objects, which stay its own', async () => {
    const stack = cdktfProject(empty);
    stack.write({ 'main.js': APP.replace("'team-1'", "'team-9'") });
    const json = await stack.synth();
    await succeed(stack.tf('init'));
    expect(await stack.applyAndSettle()).toContain('4 added');
    expect(await stack.synth()).toBe(json);
  });
});
