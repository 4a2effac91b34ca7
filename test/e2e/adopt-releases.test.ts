import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { load } from 'js-yaml';
import { configMap, namespace, service } from '../support/objects';
import { serve } from './support/chart-server';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const dataOf = async (name: string) => (await cluster.get('configmap', name, '-n', 'default')).data;
const chart = (name: string, templates: Record<string, unknown> = {}) => ({
  [`charts/${name}/Chart.yaml`]: { apiVersion: 'v2', name, version: '1.0.0' },
  [`charts/${name}/templates/map.yaml`]: configMap('{{ .Release.Name }}', { a: '{{ .Values.a }}' }),
  ...Object.fromEntries(Object.entries(templates).map(([path, content]) => [`charts/${name}/${path}`, content])),
});

async function rootModule(files: Record<string, unknown>, prepare?: (project: any) => Promise<void>) {
  const project = await helmProject(cluster, 3, {}, { 'provider.tf': 'provider "helm" {}', ...files });
  await prepare?.(project);
  const plugins = process.env.BROWNFIELD_PLUGIN_DIRS!.split(delimiter).map((folder) => `-plugin-dir=${folder}`);
  const tf = (command: string, ...args: string[]) => project.exec('terraform', [command, '-no-color', ...args]);
  await succeed(tf('init', ...plugins));
  const adopt = async (...flags: string[]) => {
    const { status, stdout, stderr } = await project.try('adopt', '.', '--json', ...flags);
    if (status === 1) throw new Error(stderr);
    const report = JSON.parse(stdout);
    const outcomes = Object.fromEntries(
      report.resources.map(({ address, action, treatment }) => [address, [action, treatment].join(' ').trim()]),
    );
    const said = report.problems.map(({ message, remedy }) => `${message} ${remedy}`).join('\n');
    return { status, outcomes, said, printed: stdout + stderr };
  };
  return { project, tf, adopt };
}

test('a release is imported or reused as far as that changes nothing, and is never uninstalled', async () => {
  const password = ['hunter', 'two', 'three'].join('-');
  const hook = configMap('{{ .Release.Name }}-hook', {});
  const main = (a: string) => `
    resource "helm_release" "same" {
      for_each      = toset(["same", "fresh", "other"])
      name          = each.key
      chart         = "./charts/plain"
      values        = [yamlencode({ a = "first", b = { c = 1 } })]
      set           = [{ name = "a", value = "${a}" }, { name = "b.d[1].e\\\\.f", value = "true" }, { name = "n", value = "7", type = "string" }]
      set_list      = [{ name = "l", value = ["x", "2"] }]
    }
    resource "helm_release" "sensitive" {
      name          = "sensitive"
      chart         = "./charts/plain"
      set_sensitive = [{ name = "a", value = "${password}" }]
    }
    resource "helm_release" "hooked" {
      name  = "hooked"
      chart = "./charts/hooked"
    }
    resource "helm_release" "random" {
      name  = "random"
      chart = abspath("./charts/random")
    }
    resource "helm_release" "read" {
      name          = "read"
      chart         = "./charts/hooked"
      set           = [{ name = "a", value = "ours" }]
    }
    output "read" { value = helm_release.read.namespace }
    module "fetched" { source = "git::file://FOLDER/upstream" }`;
  const { project, tf, adopt } = await rootModule(
    {
      ...chart('plain', {
        'templates/secret.yaml': {
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { name: '{{ .Release.Name }}' },
          stringData: { a: 'b' },
        },
      }),
      ...chart('hooked', {
        'templates/hook.yaml': {
          ...hook,
          metadata: { ...hook.metadata, annotations: { 'helm.sh/hook': 'pre-upgrade' } },
        },
      }),
      ...chart('random', { 'templates/word.yaml': configMap('word', { a: 'x{{ randAlpha 9 }}' }) }),
      'upstream/main.tf': 'resource "helm_release" "this" {\n  name = "fetched"\n  chart = "./charts/plain"\n}',
    },
    async (project) => {
      project.write({ 'main.tf': main('ours').replace('FOLDER', project.folder) });
      const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
      for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Add']])
        await succeed(project.exec('git', args, 'upstream'));
    },
  );
  const install = (name: string, from: string, ...flags: string[]) =>
    helm(project, 'install', name, `./charts/${from}`, '-n', 'default', ...flags);
  await install('same', 'plain', `--set=a=ours,b.c=1,b.d[1].e\\.f=true,l={x,2}`, '--set-string=n=7');
  await install('sensitive', 'plain', `--set=a=${password}`);
  await install('other', 'plain');
  await install('hooked', 'hooked');
  await install('random', 'random');
  await install('read', 'hooked', '--set=a=their-own-value');
  await install('fetched', 'plain');

  const blocked = await adopt();
  expect(blocked.outcomes).toEqual({
    'helm_release.same["same"]': 'adopt applied',
    'helm_release.same["fresh"]': 'create',
    'helm_release.sensitive': 'reuse off',
    'helm_release.same["other"]': 'blocked',
    'helm_release.hooked': 'reuse off',
    'helm_release.random': 'reuse off',
    'helm_release.read': 'blocked',
    'module.fetched.helm_release.this': 'adopt applied',
  });
  expect(blocked.said).toContain('has other values at a.');
  expect(blocked.said).toContain("would run the chart's hooks (ConfigMap default/hooked-hook)");
  expect(blocked.said).toContain('would change ConfigMap default/word');
  expect(blocked.printed).not.toMatch(new RegExp(`${password}|their-own-value`));

  const maps = async () =>
    (await cluster.get('configmaps', '-n', 'default')).items.filter(({ metadata }) => metadata.name !== 'fresh');
  const before = await maps();
  const reuse = ['--reuse', 'HelmRelease/default/read', '--reuse', 'HelmRelease/default/other'];
  expect(await adopt(...reuse)).toMatchObject({ status: 0, outcomes: { 'helm_release.read': 'reuse frozen' } });
  expect(await succeed(tf('apply', '-auto-approve'))).not.toContain(password);
  expect(await maps()).toEqual(before);
  expect(await dataOf('fresh')).toEqual({ a: 'ours' });
  await succeed(tf('plan', '-detailed-exitcode'));

  project.write({ 'main.tf': main('edited').replace('FOLDER', project.folder) });
  expect((await adopt(...reuse)).status).toBe(0);
  await succeed(tf('apply', '-auto-approve'));
  expect(await Promise.all(['same', 'read'].map(dataOf))).toEqual([{ a: 'edited' }, { a: 'their-own-value' }]);
  expect(await dataOf('other')).toEqual({ a: '' });
  expect((await tf('destroy', '-auto-approve')).stderr).toContain('prevent_destroy');
});

test("a chart's objects that exist are named before the apply, and each remedy works", async () => {
  const main = (more: string) => `
    resource "helm_release" "operator" {
      name             = "operator"
      namespace        = "operator"
      create_namespace = true
      chart            = "./charts/operator"
      ${more}
    }`;
  const hook = { ...namespace('tenant'), metadata: { name: 'tenant', annotations: { 'helm.sh/hook': 'pre-install' } } };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'shards.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Shard', plural: 'shards' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  };
  const { project, tf, adopt } = await rootModule({
    'main.tf': main(''),
    ...chart('operator', {
      'values.yaml': { tenants: true },
      'crds/shards.yaml': crd,
      'templates/hook.yaml': `{{ if .Values.hook }}\n${JSON.stringify(hook)}\n{{ end }}`,
      'templates/tenant.yaml': `{{ if .Values.tenants }}\n${JSON.stringify(namespace('tenant'))}\n{{ end }}`,
    }),
  });
  await cluster.create(namespace('tenant'), namespace('operator'), crd);

  const blocked = await adopt();
  expect(blocked.status).toBe(2);
  expect(blocked.said).toContain(
    'already: Namespace tenant (no tool manages it). Helm would fail with "invalid ownership',
  );
  expect(blocked.said).toMatch(/shards.example.com .*Helm leaves them as they are/);
  expect((await tf('apply', '-auto-approve')).stderr.replace(/\s+/g, ' ')).toContain('invalid ownership metadata');

  project.write({ 'main.tf': main('skip_crds = true\nset = [{ name = "tenants", value = "false" }]') });
  expect(await adopt()).toMatchObject({ status: 0, said: '' });

  project.write({ 'main.tf': main('values = ["{ tenants: false, hook: true }"]') });
  expect(await adopt()).toMatchObject({ status: 2, said: expect.stringContaining('Helm would delete them') });

  project.write({ 'main.tf': main('take_ownership = true') });
  expect(await adopt()).toMatchObject({ status: 0, said: expect.stringContaining('Helm would take them over') });
  await succeed(tf('apply', '-auto-approve'));
  expect((await cluster.get('namespace', 'tenant')).metadata.annotations['meta.helm.sh/release-name']).toBe('operator');
  expect((await adopt()).status).toBe(0);
  await succeed(tf('plan', '-detailed-exitcode'));
  expect((await tf('destroy', '-auto-approve')).stderr).toContain('prevent_destroy');
});

test.each([2, 3])('provider %i takes releases of a repository and a registry, through an alias', async (major) => {
  const block = (name: string, body: string, isList = false) =>
    major === 2 ? `${name} {\n${body}\n}` : `${name} = ${isList ? `[{\n${body}\n}]` : `{\n${body}\n}`}`;
  const space = `major-${major}`;
  await cluster.create(namespace(space));
  const kubeconfig = load(readFileSync(cluster.kubeconfig, 'utf8')) as any;
  const files = {
    ...chart('facts'),
    'charts/facts/Chart.yaml': { apiVersion: 'v2', name: 'facts', version: '1.2.3' },
    'charts/facts/templates/map.yaml':
      '{ apiVersion: v1, kind: ConfigMap, metadata: { name: {{ .Release.Name }} }, data: { a: {{ .Values.a }} } }',
    // Only the alias's own settings lead to the cluster.
    kubeconfig: { ...kubeconfig, 'current-context': '' },
    'provider.tf': `
      terraform {
        required_providers { helm = { source = "hashicorp/helm", version = "~> ${major}.0" } }
      }
      provider "helm" {
        alias = "edge"
        ${block('kubernetes', `config_path = "kubeconfig"\nconfig_context = "${kubeconfig['current-context']}"`)}
      }`,
  };
  const { project, tf, adopt } = await rootModule(files);
  await helm(project, 'package', 'charts/facts');
  const tls = {
    cert: readFileSync(cluster.certificate),
    key: readFileSync(cluster.certificate.replace(/crt$/, 'key')),
  };
  const { host } = await serve(readFileSync(join(project.folder, 'facts-1.2.3.tgz')), undefined, tls);
  const schemes = { listed: 'https', pushed: 'oci', differs: 'https', read: 'oci', fresh: 'oci' };
  const main = (value: string) =>
    Object.entries(schemes)
      .map(
        ([name, scheme]) => `
        resource "helm_release" "${name}" {
          provider   = helm.edge
          name       = "${name}"
          namespace  = "${space}"
          repository = "${scheme}://${host}"
          chart      = "facts"
          version    = "1.2.3"
          ${block('set', `name = "a"\nvalue = "${value}"`, true)}
        }`,
      )
      .join('') + '\noutput "read" { value = helm_release.read.namespace }';
  for (const [name, a] of Object.entries({ listed: 'ours', pushed: 'ours', differs: 'theirs', read: 'theirs' }))
    await helm(project, 'install', name, './facts-1.2.3.tgz', '-n', space, `--set=a=${a}`);
  Object.assign(project.env, { SSL_CERT_FILE: cluster.certificate, KUBECONFIG: 'kubeconfig', KUBE_CONFIG_PATH: '' });
  project.write({ 'main.tf': main('ours') });
  const values = () =>
    Promise.all(Object.keys(schemes).map(async (name) => (await cluster.get('configmap', name, '-n', space)).data.a));

  const reuse = ['differs', 'read'].flatMap((name) => ['--reuse', `HelmRelease/${space}/${name}`]);
  const { outcomes, said } = await adopt(...reuse);
  expect(said).not.toMatch(/cannot be checked|was not checked/);
  expect(outcomes).toEqual({
    'helm_release.listed': 'adopt applied',
    'helm_release.pushed': 'adopt applied',
    'helm_release.differs': 'reuse off',
    'helm_release.read': 'reuse frozen',
    'helm_release.fresh': 'create',
  });
  await succeed(tf('apply', '-auto-approve'));
  expect(await values()).toEqual(['ours', 'ours', 'theirs', 'theirs', 'ours']);
  await succeed(tf('plan', '-detailed-exitcode'));

  project.write({ 'main.tf': main('edited') });
  expect((await adopt()).status).toBe(0);
  await succeed(tf('apply', '-auto-approve'));
  expect(await values()).toEqual(['edited', 'edited', 'theirs', 'theirs', 'edited']);
  expect((await tf('destroy', '-auto-approve')).stderr).toContain('prevent_destroy');
});

test("on k3s, adopt and plan say that a LoadBalancer's port is held by Traefik", async () => {
  const balanced = (name: string, where: string) =>
    service(name, { namespace: where }, { type: 'LoadBalancer', ports: [{ port: 443 }] });
  const status = { nodeInfo: { kubeletVersion: 'v1.33.1+k3s1' } };
  await cluster.send(['create', '--validate=false'], {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: 'a' },
    status,
  });
  const labels = { app: 'svclb-traefik' };
  const containers = [{ name: 'lb', image: 'rancher/klipper-lb:v0.4.13' }];
  await cluster.create(balanced('traefik', 'kube-system'), {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: labels.app, namespace: 'kube-system' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  });
  const { project, adopt } = await rootModule({
    'main.tf': `
      resource "helm_release" "ingress" {
        name  = "ingress"
        chart = "./charts/ingress"
      }
      resource "kubernetes_manifest" "web" { manifest = jsondecode(file("web.json")) }`,
    'web.json': balanced('web', 'default'),
    ...chart('ingress', { 'templates/service.yaml': balanced('ingress', 'default') }),
  });
  const { said } = await adopt();
  for (const name of ['ingress', 'web']) expect(said).toMatch(new RegExp(`Service default/${name}.*443.*traefik`));
  project.declare([{ use: 'manifests', with: { paths: ['web.json'] } }], { name: 'ports' });
  expect((await project.plan()).problems).toMatchObject([{ code: 'host-port-taken' }]);
});

test('a release that differs is reused if it is the last of its count, which then may not grow', async () => {
  const { project, tf, adopt } = await rootModule({
    ...chart('plain'),
    'main.tf': `
      variable "names" { type = list(string) }
      resource "helm_release" "counted" {
        count = length(var.names)
        name  = var.names[count.index]
        chart = "./charts/plain"
        set   = [{ name = "a", value = "ours" }]
      }`,
  });
  await helm(project, 'install', 'taken', './charts/plain', '-n', 'default', '--set=a=theirs');
  const reuseAmong = (...names: string[]) => {
    project.env.TF_VAR_names = JSON.stringify(names);
    return adopt('--reuse', 'HelmRelease/default/taken');
  };
  expect(await reuseAmong('taken', 'new')).toMatchObject({ status: 2, said: expect.stringContaining('a for_each') });
  expect((await reuseAmong('new', 'taken')).outcomes).toEqual({
    'helm_release.counted[0]': 'create',
    'helm_release.counted[1]': 'reuse off',
  });
  await succeed(tf('apply', '-auto-approve'));
  expect(await Promise.all(['new', 'taken'].map(dataOf))).toEqual([{ a: 'ours' }, { a: 'theirs' }]);
  expect((await adopt('--check')).status).toBe(0);
  const grown = await tf('plan', '-var=names=["new","taken","third"]');
  expect(grown.stderr.replace(/\s+/g, ' ')).toContain('cannot convert "The count has grown');
});
