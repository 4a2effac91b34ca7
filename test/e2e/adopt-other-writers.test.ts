import { existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { configMap, namespace } from '../support/objects';
import { readFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const dataOf = async (name: string) => (await cluster.get('configmap', name, '-n', 'default')).data;

async function rootModules(files: Record<string, unknown>, ...roots: string[]) {
  const project = await helmProject(cluster, 3, {}, files);
  const plugins = process.env.BROWNFIELD_PLUGIN_DIRS!.split(delimiter).map((folder) => `-plugin-dir=${folder}`);
  const tf = (root: string, command: string, ...args: string[]) =>
    project.exec('terraform', [command, '-no-color', ...args], root);
  for (const root of roots) await succeed(tf(root, 'init', ...plugins));
  const adopt = async (root: string, ...flags: string[]) => {
    const { status, stdout, stderr } = await project.try('adopt', root, '--json', ...flags);
    if (status === 1) throw new Error(stderr);
    const report = JSON.parse(stdout);
    const actions = Object.fromEntries(report.resources.map(({ address, action }) => [address, action]));
    return { ...report, status, actions };
  };
  const applyAndSettle = async (root: string) => {
    await succeed(tf(root, 'apply', '-auto-approve'));
    await succeed(tf(root, 'plan', '-detailed-exitcode'));
  };
  return { project, tf, adopt, applyAndSettle };
}

test('kubectl_manifest, helm_release and kubernetes_labels overwrite nothing unless they are told to', async () => {
  const manifest = (name: string) => `
    resource "kubectl_manifest" "${name}" { yaml_body = ${JSON.stringify(JSON.stringify(configMap(name, { a: 'ours' })))} }`;
  const release = (name: string) => `
    resource "helm_release" "${name}" {
      name  = "${name}"
      chart = "./chart"
      set   = [{ name = "a", value = "ours" }]
    }`;
  const labels = (name: string, key: string) => `
    resource "kubernetes_labels" "${name}" {
      api_version   = "v1"
      kind          = "Namespace"
      metadata { name = "${name}" }
      labels        = { ${key} = "ours" }
    }`;
  const { project, tf, adopt, applyAndSettle } = await rootModules(
    {
      'main.tf': [
        'provider "kubectl" {}\nprovider "helm" {}\nprovider "kubernetes" {}',
        ...['new', 'same', 'reused', 'taken', 'read'].map(manifest),
        'output "read" { value = kubectl_manifest.read.name }',
        ...['new-chart', 'reused-chart', 'taken-chart'].map(release),
        labels('added', 'other'),
        labels('kept', 'team'),
        labels('relabelled', 'team'),
      ].join('\n'),
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
      'chart/templates/map.yaml': configMap('{{ .Release.Name }}', { a: '{{ .Values.a }}' }),
    },
    '.',
  );
  await cluster.create(
    configMap('same', { a: 'ours' }),
    ...['reused', 'taken', 'read'].map((name) => configMap(name, { a: 'theirs', b: 'theirs' })),
    ...['added', 'kept', 'relabelled'].map((name) => ({
      ...namespace(name),
      metadata: { name, labels: { team: 'theirs' } },
    })),
  );
  for (const name of ['reused-chart', 'taken-chart'])
    await helm(project, 'install', name, './chart', '-n', 'default', '--set', 'a=theirs');

  const blocked = await adopt('.');
  expect(blocked).toMatchObject({ status: 2, written: [] });
  expect(blocked.actions).toEqual({
    'kubectl_manifest.new': 'create',
    'kubectl_manifest.same': 'reuse',
    'kubectl_manifest.reused': 'blocked',
    'kubectl_manifest.taken': 'blocked',
    'kubectl_manifest.read': 'blocked',
    'helm_release.new-chart': 'create',
    'helm_release.reused-chart': 'blocked',
    'helm_release.taken-chart': 'blocked',
    'kubernetes_labels.added': 'patch',
    'kubernetes_labels.kept': 'blocked',
    'kubernetes_labels.relabelled': 'blocked',
  });
  const reused = [
    'ConfigMap/default/reused',
    'ConfigMap/default/read',
    'HelmRelease/default/reused-chart',
    'Namespace/kept',
  ];
  const taken = ['ConfigMap/default/taken', 'HelmRelease/default/taken-chart', 'Namespace/relabelled'];
  const flags = [...reused.map((one) => `--reuse ${one}`), ...taken.map((one) => `--adopt ${one}`)];
  for (const flag of flags.filter((one) => !one.startsWith('--reuse ConfigMap')))
    expect(JSON.stringify(blocked.problems)).toContain(flag);

  expect((await adopt('.', ...flags.join(' ').split(' '))).status).toBe(0);
  await applyAndSettle('.');
  for (const name of ['reused', 'read']) expect(await dataOf(name)).toEqual({ a: 'theirs', b: 'theirs' });
  expect(await dataOf('taken')).toEqual({ a: 'ours', b: 'theirs' });
  expect(await Promise.all(['new', 'new-chart', 'reused-chart', 'taken-chart'].map(dataOf))).toEqual(
    ['ours', 'ours', 'theirs', 'ours'].map((a) => ({ a })),
  );
  const teamOf = async (name: string) => (await cluster.get('namespace', name)).metadata.labels.team;
  expect(await Promise.all(['added', 'kept', 'relabelled'].map(teamOf))).toEqual(['theirs', 'theirs', 'ours']);

  // What the state has needs no flag.
  const off = flags.filter((flag) => /--reuse.*(reused|kept)/.test(flag));
  expect((await adopt('.', ...off.join(' ').split(' '))).status).toBe(0);
  await succeed(tf('.', 'plan', '-detailed-exitcode'));
  expect((await tf('.', 'destroy', '-auto-approve')).stderr).toContain('prevent_destroy');
});

test.each([
  ['outside it', 'envs/a', '../../modules/base'],
  ['within it', '.', './modules/base'],
])('a root module leaves the other callers of a module %s as they were', async (_, root, source) => {
  const team = root === '.' ? 'inner' : 'outer';
  const calling = (path: string, name: string) => `
    provider "kubernetes" {}
    module "base" {
      source = "${path}"
      team   = "${name}"
    }`;
  const { project, tf, adopt, applyAndSettle } = await rootModules(
    {
      [`${root}/main.tf`]: calling(source, team),
      'envs/b/main.tf': calling('../../modules/base', `${team}-b`),
      'modules/base/main.tf': `
        variable "team" {}
        resource "kubernetes_namespace" "main" {
          metadata { name = var.team }
        }
        module "maps" {
          source = "../maps"
          team   = var.team
        }`,
      'modules/maps/main.tf': `
        variable "team" {}
        resource "kubernetes_config_map" "found" {
          metadata { name = "\${var.team}-found" }
          data = { a = "1" }
        }
        resource "kubernetes_config_map" "files" {
          for_each = fileset("\${path.module}/../files", "*.txt")
          metadata { name = "\${var.team}-\${each.key}" }
          data = { a = file("\${path.module}/../files/\${each.key}") }
        }`,
      'modules/files/one.txt': 'first',
    },
    root,
    'envs/b',
  );
  await succeed(project.exec('git', ['init', '-q']));
  await cluster.create(namespace(team), configMap(`${team}-found`, { a: '1' }));
  const modules = () => readFiles(join(project.folder, 'modules'));
  const before = modules();

  const first = await adopt(root);
  expect(first).toMatchObject({ status: 0, problems: [] });
  expect(modules()).toEqual(before);
  expect(await succeed(tf('envs/b', 'plan'))).toContain('3 to add');
  // Each Terraform run is slow, so what follows a first adoption is tried with the outside module alone.
  if (root === '.') return;

  await applyAndSettle(root);
  expect(await dataOf(`${team}-one.txt`)).toEqual({ a: 'first' });

  // An edit arrives through the links. A new file, or another source, stops the plan until adopt has run.
  project.write({ 'modules/files/one.txt': 'second' });
  expect(await succeed(tf(root, 'plan'))).toContain('1 to change');
  project.write({ 'modules/maps/more.tf': 'resource "terraform_data" "more" {}' });
  expect((await tf(root, 'plan')).stderr).toContain('has a new file');
  expect((await adopt(root)).written).toEqual(first.written);
  expect(await succeed(tf(root, 'plan'))).toContain('1 to add, 1 to change, 0 to destroy');

  const main = readFileSync(join(project.folder, root, 'main.tf'), 'utf8');
  project.write({ [`${root}/main.tf`]: main.replace('modules/base', 'modules/elsewhere') });
  expect((await tf(root, 'plan')).stderr).toContain('is no longer');

  // With nothing to adopt, the links go.
  project.write({ [`${root}/main.tf`]: calling(source, `${team}-c`) });
  rmSync(join(project.folder, root, 'terraform.tfstate'));
  expect((await adopt(root)).written).toEqual([]);
  expect(existsSync(join(project.folder, root, 'brownfield_modules'))).toBe(false);
  expect(await succeed(tf(root, 'plan'))).toContain('4 to add');
});
