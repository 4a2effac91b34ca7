import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as cdktn from 'cdktn';
import { adoptExisting } from '../../lib/cdktn';
import { configMap, crdFor, namespace, resourceOf, widgetCrd } from '../support/objects';
import { PORTABLE_MODULE } from '../support/portable-module';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true });
});

async function rootModule(program: string, files: Record<string, unknown>, ...initFlags: string[]) {
  const project = new Project(cluster, { name: 'unused' }, files);
  const tf = (command: string, ...args: string[]) => project.exec(program, [command, '-no-color', ...args]);
  await succeed(tf('init', ...initFlags));
  return {
    project,
    tf,
    state: () => succeed(project.exec(program, ['state', 'pull'])),
    adopt: () => project.run('adopt', '.', '--portable'),
    async applyAndSettle(...args: string[]) {
      const applied = tf('apply', '-auto-approve', ...args);
      await succeed(applied);
      await succeed(tf('plan', '-detailed-exitcode', ...args));
      return (await applied).stdout;
    },
    async refusal(command: string, ...args: string[]) {
      const { status, stderr } = await tf(command, '-auto-approve', ...args);
      expect(status).toBe(1);
      return stderr.replace(/\s+/g, ' ');
    },
  };
}

const pluginFlags = () => process.env.BROWNFIELD_PLUGIN_DIRS!.split(delimiter).map((folder) => `-plugin-dir=${folder}`);

const role = (name: string, inNamespace: string) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  metadata: { name, namespace: inNamespace },
  rules: [{ apiGroups: [''], resources: ['services'], verbs: ['list'] }],
});

describe.each(['terraform', 'tofu'])('%s', (program) => {
  /** Each test has a namespace and a CRD of its own. */
  function moduleFor(team: string) {
    const crd = JSON.parse(JSON.stringify(widgetCrd()).replaceAll('example.com', `${team}.example.com`));
    return { crd, files: { ...PORTABLE_MODULE, 'base/crd.yaml': crd, 'terraform.tfvars': `team = "${team}"` } };
  }

  test('creates everything on an empty cluster, and destroys it', async () => {
    const team = `empty-${program}`;
    const { crd, files } = moduleFor(team);
    const { tf, adopt, applyAndSettle } = await rootModule(program, files);
    await adopt();
    await applyAndSettle();
    expect((await cluster.get('configmap', `${team}-app-b-x`, '-n', team)).data).toEqual({ key: '1' });
    expect((await cluster.get('namespace', team)).metadata.labels.ours).toBe('yes');
    await succeed(tf('destroy', '-auto-approve'));
    expect((await cluster.get('crd')).items.map(({ metadata }) => metadata.name)).not.toContain(crd.metadata.name);
  });

  test('changes no object of an older state, not even one that was imported by hand', async () => {
    const team = `older-${program}`;
    const { files } = moduleFor(team);
    const { project, tf, adopt, applyAndSettle } = await rootModule(program, files);
    await cluster.create(namespace(team, { ours: 'yes' }));
    await succeed(tf('import', 'module.base.kubernetes_namespace_v1.main', team));
    await succeed(tf('apply', '-auto-approve'));
    const moved = 'moved {\n from = kubernetes_manifest.crd\n to = kubernetes_manifest.renamed\n}';
    project.write({ 'base/main.tf': files['base/main.tf'].replace(/(manifest\W+)crd/g, '$1renamed') + moved });
    await adopt();
    expect(await applyAndSettle()).toMatch(/ added, 0 changed, 0 destroyed/);
  });

  test("imports or switches off what is someone else's, and never changes or destroys it", async () => {
    const team = `theirs-${program}`;
    const { crd, files } = moduleFor(team);
    const { project, tf, adopt, applyAndSettle, refusal } = await rootModule(program, files);
    await cluster.create(namespace(team, { tenant: 'a', 'pod-security.kubernetes.io/warn': 'baseline' }));
    const theirs: any[] = [
      crd,
      configMap(`${team}-app-a-x`, { key: 'theirs' }, { namespace: team }),
      configMap(`${team}-app-b-0`, { other: 'theirs' }, { namespace: team, labels: { tenant: 'a' } }),
      role(`${team}-app-a`, team),
    ];
    await cluster.create(...theirs);
    await cluster.established();
    const live = () =>
      Promise.all(
        [namespace(team), ...theirs].map(({ kind, metadata }) => cluster.get(kind, metadata.name, '-n', team)),
      );
    const before = await live();
    await adopt();

    const id = `Role/${team}/${team}-app-a`;
    expect(await refusal('apply')).toContain(`cannot tell whether this state holds ${id}`);
    project.write({ 'reuse.auto.tfvars': `brownfield_reuse = ["${id}"]` });
    expect(await applyAndSettle()).toMatch(/2 imported, \d+ added, 0 changed, 0 destroyed/);
    expect(await refusal('destroy')).toContain('prevent_destroy');
    expect(await refusal('apply', '-var=team=renamed')).toContain('prevent_destroy');
    expect(await live()).toEqual(before);

    await succeed(project.exec('kubectl', ['delete', 'configmap', `${team}-app-a-x`, '-n', team]));
    await applyAndSettle();
    expect((await cluster.get('configmap', `${team}-app-a-x`, '-n', team)).data).toEqual({ key: '1' });

    project.write({ 'base/crd.yaml': { ...crd, metadata: { ...crd.metadata, labels: { edited: 'yes' } } } });
    expect(await succeed(tf('plan'))).toMatch(/edits\s+have\s+no\s+effect:\s+module.base.kubernetes_manifest.crd/);
    project.write({ 'base/crd.yaml': JSON.stringify(crd).replace('"name":"v1"', '"name":"v2"') });
    expect(await refusal('apply')).toContain('does not serve v2');
    project.write({ 'base/crd.yaml': crd, 'app/main.tf': files['app/main.tf'].replace('"ours"', '"edited"') });
    expect((await tf('plan')).stderr).toContain('Changed since the generated files were written');
  });

  test('guards an import against -target and -replace, and keeps the labels of an adopted object', async () => {
    const name = `aimed-${program}`;
    const call = 'variable "n" { default = 1 }\nmodule "app" {\n source = "./app"\n count = var.n\n}';
    const { project, tf, adopt, applyAndSettle, refusal } = await rootModule(program, {
      'main.tf': call,
      'app/main.tf': `
        resource "kubernetes_service_account_v1" "theirs" {
          metadata {
            name   = "${name}"
            labels = { ours = "yes" }
          }
        }
        resource "kubernetes_config_map_v1" "own" {
          metadata { name = "${name}" }
        }
        output "uid" { value = kubernetes_service_account_v1.theirs.metadata[0].uid }`,
    });
    const metadata = { name, namespace: 'default', labels: { theirs: 'yes' }, annotations: { note: 'theirs' } };
    await cluster.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata });
    await adopt();
    const id = `ServiceAccount/${name}`;
    const address = 'module.app[0].kubernetes_service_account_v1.theirs';
    expect(await refusal('apply', `-var=brownfield_reuse=["${id}"]`)).toContain('an expression in output.uid reads it');
    project.write({ 'terraform.tfvars': `brownfield_adopt = ["${id}"]` });
    await applyAndSettle();
    expect((await cluster.get('serviceaccount', name, '-n', 'default')).metadata).toMatchObject({
      labels: { theirs: 'yes', ours: 'yes' },
      annotations: { note: 'theirs' },
    });

    expect(await refusal('destroy', '-target=module.app')).toContain('prevent_destroy');
    expect(await refusal('destroy', `-target=${address}`)).toContain('prevent_destroy');
    expect(await refusal('apply', `-replace=${address}`)).toContain('an import must not be replaced');
    expect(await refusal('apply', '-var=n=0')).toContain('prevent_destroy');
    await succeed(tf('destroy', '-auto-approve', '-target=module.app[0].kubernetes_config_map_v1.own'));
    project.write({ 'main.tf': 'module "none" {\n source = "./app"\n count = 0\n}' });
    await adopt();
    await succeed(tf('init'));
    expect(await refusal('apply')).toContain('prevent_destroy');
  });
});

test('kubectl_manifest overwrites nothing, keeps what an older state has, and may come before its CRD', async () => {
  const body = (name: string) => `<<-YAML
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: ${name}
        namespace: default
      data: { key: ours }
    YAML`;
  const older = `provider "kubectl" {}\nresource "kubectl_manifest" "older" {\n  yaml_body = ${body('older')}\n}\n`;
  const files = { 'main.tf': `provider "kubernetes" {}\n${older}` };
  const { project, tf, adopt, applyAndSettle } = await rootModule('terraform', files, ...pluginFlags());
  await succeed(tf('apply', '-auto-approve'));
  await cluster.create(configMap('taken', { key: 'theirs' }));
  project.write({
    'more.tf': `
      resource "kubectl_manifest" "maps" {
        for_each  = toset(["taken", "free"])
        yaml_body = ${body('${each.key}')}
      }
      resource "kubectl_manifest" "secret" { yaml_body = file("secret.yaml") }
      resource "kubectl_manifest" "crd" { yaml_body = file("crd.yaml") }
      resource "kubectl_manifest" "gadget" {
        yaml_body  = file("gadget.yaml")
        depends_on = [kubectl_manifest.crd]
      }`,
    'secret.yaml': { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'token', namespace: 'default' } },
    'crd.yaml': crdFor('Gadget'),
    'gadget.yaml': resourceOf('Gadget', 'one'),
  });
  await adopt();
  const applied = await applyAndSettle();
  expect(applied).toContain('0 changed, 0 destroyed');
  expect((await cluster.get('secret', 'token', '-n', 'default')).type).toBe('Opaque');
  expect((await cluster.get('configmap', 'free', '-n', 'default')).data).toEqual({ key: 'ours' });
  await succeed(tf('destroy', '-auto-approve'));
  expect((await cluster.get('configmap', 'taken', '-n', 'default')).data).toEqual({ key: 'theirs' });
});

test("someone else's Secret is neither overwritten unasked nor stored", async () => {
  const secret = (name: string, key: string) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace: 'default' },
    stringData: { key },
  });
  const valueOf = async (name: string) => atob((await cluster.get('secret', name, '-n', 'default')).data.key);
  const names = (...more: string[]) => `-var=names=${JSON.stringify(['s-older', ...more])}`;
  const { project, tf, state, adopt, applyAndSettle, refusal } = await rootModule(
    'terraform',
    {
      'main.tf': 'variable "names" {\n type = set(string)\n}\nmodule "app" {\n source = "./app"\n names = var.names\n}',
      'app/main.tf': `
        variable "names" {}
        resource "kubectl_manifest" "it" {
          for_each  = var.names
          yaml_body = replace(file("\${path.module}/secret.yaml"), "NAME", each.key)
        }`,
      'app/secret.yaml': secret('NAME', 'ours'),
      'kubernetes.tf': 'provider "kubernetes" {}',
    },
    ...pluginFlags(),
  );
  await succeed(tf('apply', '-auto-approve', names()));
  await cluster.create(secret('s-reused', 'private'), secret('s-adopted', 'private'));
  project.write({
    'other.yaml': secret('s-other', 'private'),
    'typed.tf': 'resource "kubernetes_secret_v1" "it" {\n metadata { name = "s-reused" }\n}',
    'terraform.tfvars': 'brownfield_reuse = ["Secret/s-reused", "Secret/default/s-reused"]',
  });
  await succeed(project.exec('kubectl', ['create', '--field-manager=HashiCorp', '-f', 'other.yaml']));
  await adopt();

  const all = names('s-reused', 's-adopted', 's-free');
  for (const flags of [[], ['-refresh-only'], ['-target=module.app']])
    expect(await refusal('apply', all, ...flags)).toContain("someone else's: Secret/default/s-adopted");
  expect(await refusal('apply', names('s-other'))).toContain('Secret/default/s-other exists outside this state');
  await tf('apply', '-auto-approve', '-refresh-only', names('s-other'));
  expect(await state()).not.toContain(btoa('private'));

  const applied = await applyAndSettle(all, '-var=brownfield_adopt=["Secret/default/s-adopted"]');
  expect(applied).toContain('0 changed, 0 destroyed');
  expect(applied + (await state())).not.toContain(btoa('private'));
  const values = await Promise.all(['s-reused', 's-other', 's-adopted', 's-free'].map(valueOf));
  expect(values).toEqual(['private', 'private', 'ours', 'ours']);
  const flags = [all, '-var=brownfield_adopt=["Secret/default/s-adopted"]'];
  await succeed(tf('plan', ...flags, '-replace=module.app.kubectl_manifest.it["s-older"]'));
  expect(await refusal('destroy', ...flags)).toContain('prevent_destroy');
  project.write({ 'extra.tf': 'resource "terraform_data" "extra" {}' });
  await succeed(tf('import', ...flags, 'terraform_data.extra', 'by-hand'));

  const more = [names('s-adopted', 's-other'), flags[1]];
  await succeed(
    tf('apply', '-auto-approve', ...more, '-var=brownfield_reuse=["Secret/s-reused","Secret/default/s-other"]'),
  );
  expect(await refusal('apply', ...more)).toContain('Secret/default/s-other exists outside this state');
});

test('a kubectl_manifest that cannot be looked up is created only on request', async () => {
  const main = `
    resource "terraform_data" "name" { input = "computed" }
    resource "kubectl_manifest" "it" {
      yaml_body = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = terraform_data.name.output } })
    }`;
  const files = { 'main.tf': 'module "app" {\n source = "./app"\n count = 1\n}', 'app/main.tf': main };
  const { tf, adopt, refusal } = await rootModule('terraform', files, ...pluginFlags());
  await adopt();
  expect(await refusal('apply')).toContain('module.app.kubectl_manifest.it may overwrite what exists');
  await succeed(tf('apply', '-auto-approve', '-var=brownfield_overwrite=["module.app.kubectl_manifest.it"]'));
  await succeed(tf('plan', '-detailed-exitcode'));
  await succeed(tf('destroy', '-auto-approve'));
});

test("someone else's release is reused or imported on request, and never upgraded unasked or uninstalled", async () => {
  const names = (...more: string[]) => `-var=names=${JSON.stringify(['r-older', ...more])}`;
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: '{{ .Release.Name }}' } };
  const { project, tf, state, adopt, applyAndSettle, refusal } = await rootModule(
    'terraform',
    {
      'main.tf': `
        provider "kubernetes" {}
        variable "names" { type = set(string) }
        resource "helm_release" "it" {
          for_each        = var.names
          name            = each.key
          chart           = "./chart"
          upgrade_install = true
          lifecycle { ignore_changes = [description] }
        }`,
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
      'chart/templates/account.yaml': `{{ if not .Values.bare }}\n${JSON.stringify(account)}\n{{ end }}`,
    },
    ...pluginFlags(),
  );
  const helm = async (...args: string[]) => succeed(project.exec('helm', args));
  await succeed(tf('apply', '-auto-approve', names()));
  for (const name of ['r-reused', 'r-adopted']) await helm('install', name, './chart');
  await helm('install', 'r-bare', './chart', '--set=bare=true');
  await adopt();
  expect(await refusal('apply', names('r-reused'))).toContain('this state holds HelmRelease/default/r-reused');
  expect(await refusal('apply', names('r-bare'))).toMatch(/cannot re-?use a name/);

  project.write({ 'terraform.tfvars': 'brownfield_reuse = ["HelmRelease/default/r-reused"]' });
  expect(await applyAndSettle(names('r-reused', 'r-free'))).toContain('0 changed');
  expect(await state()).not.toContain('sh.helm.release');
  await succeed(tf('destroy', '-auto-approve', names('r-reused', 'r-free')));
  const adopting = [names('r-adopted'), '-var=brownfield_adopt=["HelmRelease/default/r-adopted"]'];
  expect(await applyAndSettle(...adopting)).toContain('1 imported');
  expect(await refusal('destroy', ...adopting)).toContain('prevent_destroy');
  const { items } = await cluster.get('secrets', '-n', 'default', '-l', 'owner=helm,status=deployed');
  expect(items.map(({ metadata }) => metadata.name.replace('sh.helm.release.v1.', ''))).toEqual([
    'r-adopted.v2',
    'r-bare.v1',
    'r-older.v1',
    'r-reused.v1',
  ]);
});

test('the oldest Terraform, which imports during a destroy, deletes no import that was let go', async () => {
  const oldest = join(process.env.BROWNFIELD_OLDEST_BIN!, 'terraform');
  const { project, adopt, applyAndSettle, refusal } = await rootModule(oldest, {
    'main.tf': 'resource "kubernetes_config_map_v1" "it" {\n metadata { name = "let-go" }\n}',
  });
  await cluster.create(configMap('let-go', { key: 'theirs' }));
  await adopt();
  await applyAndSettle();
  const guards = ['terraform_data.brownfield_imported', 'terraform_data.brownfield_kubernetes_config_map_v1-it'];
  await succeed(project.exec(oldest, ['state', 'rm', 'kubernetes_config_map_v1.it', ...guards]));
  expect(await refusal('destroy')).toContain('prevent_destroy');
  expect((await cluster.get('configmap', 'let-go', '-n', 'default')).data).toEqual({ key: 'theirs' });
});

test('does not take a manifest without fields for foreign when kubectl has applied to its object', async () => {
  const objects = [
    namespace('bare'),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'bare', namespace: 'default' } },
  ];
  const resources = Object.fromEntries(objects.map((manifest) => [manifest.kind, { count: 1, manifest }]));
  const { project, tf, adopt, refusal } = await rootModule('terraform', {
    'main.tf.json': JSON.stringify({
      resource: { kubernetes_manifest: resources },
      output: { name: { value: '${kubernetes_manifest.Namespace[0].manifest.metadata.name}' } },
    }),
  });
  await succeed(tf('apply', '-auto-approve'));
  for (const object of objects) {
    project.write({ 'theirs.yaml': { ...object, metadata: { ...object.metadata, labels: { theirs: 'yes' } } } });
    await succeed(project.exec('kubectl', ['apply', '--server-side', '--field-manager=flux', '-f', 'theirs.yaml']));
  }
  await adopt();
  expect(await refusal('apply')).toMatch(/this state holds Namespace\/bare .* ServiceAccount\/default\/bare/);
});

test('asks about a manifest whose fields another tool has all taken over, and still destroys it', async () => {
  const { project, tf, adopt, refusal } = await rootModule('terraform', {
    'main.tf.json': JSON.stringify({
      resource: { kubernetes_manifest: { it: { manifest: configMap('overrun', { key: 'ours' }) } } },
    }),
    'theirs.yaml': configMap('overrun', { key: 'theirs' }),
  });
  await succeed(tf('apply', '-auto-approve'));
  await adopt();
  // Field managers' times are in seconds.
  await setTimeout(1000);
  const flags = ['--server-side', '--force-conflicts', '--field-manager=flux'];
  await succeed(project.exec('kubectl', ['apply', ...flags, '-f', 'theirs.yaml']));
  expect(await refusal('apply')).toContain('this state holds ConfigMap/default/overrun');
  await succeed(tf('destroy', '-auto-approve'));
});

test('a portable cdktn stack reuses an object, and imports one that its user adopts', async () => {
  const app = new cdktn.App({ outdir: scratch() });
  const stack = new cdktn.TerraformStack(app, 'shop');
  stack.addOverride('provider.kubernetes', [{}]);
  for (const name of ['reused', 'adopted'])
    stack.addOverride(`resource.kubernetes_manifest.${name}`, { manifest: configMap(name, { ours: 'yes' }) });
  stack.addOverride('resource.kubernetes_manifest.adopted.computed_fields', [
    'data',
    'metadata.labels',
    'metadata.annotations',
  ]);
  new cdktn.TerraformOutput(stack, 'name', { value: '${kubernetes_manifest.reused.manifest.metadata.name}' });
  await adoptExisting(stack, { portable: true });
  app.synth();
  await cluster.create(configMap('reused', { theirs: 'yes' }), configMap('adopted', { theirs: 'yes' }));
  const json = JSON.parse(readFileSync(join(app.outdir, 'stacks/shop/cdk.tf.json'), 'utf8'));
  delete json.terraform.backend;
  const { applyAndSettle, refusal } = await rootModule('terraform', {
    'cdk.tf.json': JSON.stringify(json),
    'terraform.tfvars': 'brownfield_adopt = ["ConfigMap/default/adopted"]',
  });
  expect(await applyAndSettle()).toContain('name = "reused"');
  expect((await cluster.get('configmap', 'reused', '-n', 'default')).data).toEqual({ theirs: 'yes' });
  expect((await cluster.get('configmap', 'adopted', '-n', 'default')).data).toEqual({ theirs: 'yes', ours: 'yes' });
  expect(await refusal('destroy')).toContain('prevent_destroy');
  expect(await refusal('apply', '-replace=kubernetes_manifest.adopted[0]')).toContain('must not be replaced');
});
