import { delimiter, join } from 'node:path';
import { App, TerraformStack } from 'cdktf';
import fc from 'fast-check';
import { adoptExisting } from '../../lib/cdktf';
import { formatPath } from '../../lib/kubernetes/objects/field-path';
import { keyOf, kindOf } from '../../lib/kubernetes/objects/identity';
import { isBuiltInNamespaced } from '../../lib/kubernetes/objects/kinds';
import { at, type FieldPath, withValueAt } from '../../lib/kubernetes/objects/object';
import { withEncodedData } from '../../lib/kubernetes/objects/secret';
import { mismatches } from '../../lib/plan/diff/compare';
import { typedObjectOf } from '../../lib/terraform/adopt/typed-object';
import { writerOf } from '../../lib/terraform/adopt/writers';
import { objectCreatedBy } from '../../lib/terraform/emit/resource-kinds';
import { namespace } from '../support/objects';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { Project } from './support/project';
import { DECLARATIONS, MADE_WITH_KUBECTL } from './support/typed-resources';

// The real provider creates each declaration, and brownfield must then find that the object is what was declared.
// KUBERNETES_PROVIDER=3 runs it with the provider's other major version.

interface Case {
  type: string;
  name: string;
  address: string;
  body: any;
  bare: any;
}

let cluster: ControlPlane;
let project: Project;
let types: string[];
let cases: Case[];

const terraform = (folder: string, ...args: string[]) => succeed(project.exec('terraform', args, folder));
const declarationsOf = (type: string) => {
  const short = type.replace('kubernetes_', '').replace('daemonset', 'daemon_set');
  return DECLARATIONS[short] ?? DECLARATIONS[short.replace(/_v1$/, '')];
};

function casesOf(type: string): Case[] {
  const { apiVersion, kind } = objectCreatedBy(type, {}) as any;
  return (declarationsOf(type) ?? []).map((given, index) => {
    const name = `${type.replace('kubernetes_', '').replaceAll('_', '-')}-${index}`;
    const group = `${name}.example.com`;
    const metadata = {
      name: kind === 'APIService' ? `v1.${group}` : name,
      // Limits would change the pods of other cases.
      ...(isBuiltInNamespaced(kindOf({ apiVersion, kind })) && {
        namespace: /LimitRange|Quota/.test(kind) ? 'limited' : 'default',
      }),
    };
    const marks = index > 0 && { labels: { cost_centre: '7' }, annotations: { 'example.com/note': 'kept' } };
    const body = {
      ...given,
      ...(kind === 'APIService' && { spec: { ...given.spec, group } }),
      metadata: { ...given.metadata, ...marks, ...metadata },
    };
    return { type, name, address: `${type}.${name}`, body, bare: { apiVersion, kind, metadata } };
  });
}

function configurationOf(all: Case[]) {
  const resource: any = {};
  for (const { type, name, body } of all) (resource[type] ??= {})[name] = body;
  return { provider: { kubernetes: [{}] }, resource };
}

beforeAll(async () => {
  cluster = await ControlPlane.start({
    controllers: true,
    extraControllers: ['resourcequota', 'persistentvolume-binder'],
    standIn: false,
  });
  await cluster.create(namespace('limited'));
  const empty = configurationOf([]).provider;
  project = new Project(
    cluster,
    {},
    { 'made/main.tf.json': { provider: empty }, 'fresh/main.tf.json': { provider: empty } },
  );
  project.env = { TF_DISABLE_PLUGIN_TLS: '1' };
  if (process.env.KUBERNETES_PROVIDER === '3')
    project.env.TF_CLI_CONFIG_FILE = process.env.BROWNFIELD_PROVIDER_3_CONFIG;
  for (const folder of ['made', 'fresh']) await terraform(folder, 'init');
  const { provider_schemas } = JSON.parse(await terraform('made', 'providers', 'schema', '-json'));
  types = Object.keys((Object.values(provider_schemas)[0] as any).resource_schemas);
  const served = (await cluster.kubectl('api-versions')).split('\n');
  cases = types.filter((type) => served.includes(objectCreatedBy(type, {})?.apiVersion ?? 'none')).flatMap(casesOf);
  project.write({ 'made/main.tf.json': configurationOf(cases) });
  await terraform('made', 'apply', '-auto-approve', '-no-color', '-parallelism=30');
}, 400_000);

async function adopt(all: Case[]) {
  project.write({ 'fresh/main.tf.json': configurationOf(all) });
  const { status, stdout, stderr } = await project.try('adopt', 'fresh', '--json');
  if (status === 1) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Namespaces and Secrets are decided by rules of their own, whatever they hold. */
const isDecidedByFields = ({ bare }: Case) => !['Namespace', 'Secret'].includes(bare.kind);

function expectAllToMatch({ resources, problems }: any, all: Case[]) {
  const reasons = Object.fromEntries(resources.map(({ address, reason }) => [address, reason]));
  const others = all.filter(({ address }) => reasons[address] !== 'it already exists, and matches your config');
  expect(others.map(({ address }) => `${address}: ${reasons[address]}`)).toEqual([]);
  expect(problems.filter(({ code }) => code === 'exists-and-differs')).toEqual([]);
}

/** The provider drops a pod's Ceph volume, a validation's reason, and the protocol of an EndpointSlice's port. */
const NOT_SENT = /\.volume\.\d+\.ceph_fs|validations\.\d+\.reason|^port\.\d+\.protocol/;

function leavesOf(value: unknown, path: FieldPath = []): FieldPath[] {
  if (NOT_SENT.test(path.join('.')) || /^(wait_|target_state|metadata\.name)/.test(path.join('.'))) return [];
  if (typeof value !== 'object') return [path];
  return Object.entries(value as object).flatMap(([key, child]) =>
    leavesOf(child, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

function mutated({ body }: Case, path: FieldPath) {
  const value = at(body, ...path) as boolean | number | string;
  if (typeof value !== 'string') return withValueAt(body, path, typeof value === 'number' ? value + 1 : !value);
  const other = value.replace(/\d(?=\D*$)/, (digit) => (digit === '1' ? '2' : '1'));
  return withValueAt(body, path, other === value ? value.replace(/.?$/, (last) => (last === 'x' ? 'y' : 'x')) : other);
}

test('every type of the provider has cases, unless it creates no object or Kubernetes no longer serves it', () => {
  const without = types.filter((type) => !cases.some((one) => one.type === type));
  expect(without.filter((type) => writerOf(type) === 'unknown')).toEqual([
    'kubernetes_certificate_signing_request',
    'kubernetes_certificate_signing_request_v1',
  ]);
  const creating = without.filter((type) => writerOf(type) === 'object');
  expect(creating.filter((type) => !objectCreatedBy(type, {})?.apiVersion?.includes('beta'))).toEqual([
    'kubernetes_manifest',
  ]);
});

test("adopt finds that each object matches the resource that created it, or one that adds only the provider's defaults", async () => {
  await cluster.create(...MADE_WITH_KUBECTL.map(({ object }) => object));
  const twins = MADE_WITH_KUBECTL.map(({ type, body, object }) => {
    const { name } = object.metadata;
    return { type, name, address: `${type}.${name}`, body: { ...body, metadata: { name } }, bare: object };
  });
  const all = [...cases.filter(isDecidedByFields), ...twins];
  expectAllToMatch(await adopt(all), all);
}, 300_000);

test('so does adoptExisting, where single blocks have no list and no default is filled in', async () => {
  const all = cases.filter(isDecidedByFields);
  const stack = new TerraformStack(new App({ outdir: scratch() }), 'typed');
  for (const { address, body } of all) stack.addOverride(`resource.${address}`, body);
  expectAllToMatch(await adoptExisting(stack, { kubeconfig: cluster.kubeconfig }), all);
});

test('adopt finds one changed field in each resource', async () => {
  const all = cases.filter(isDecidedByFields).map((one) => {
    // The provider refuses a word that is not one of its choices.
    const isFree = (path: FieldPath) =>
      /^(true|false|[^A-Z]*\d.*)$/.test(String(at(one.body, ...path))) ||
      /^(name|key|path|handler|controller|storage_provisioner|app|resources)$/.test(
        String(path.findLast((step) => typeof step === 'string')),
      );
    const paths = leavesOf(one.body).filter(
      (path) => isFree(path) && !/os\.name|^role_ref|version/.test(path.join('.')),
    );
    const path = fc.sample(fc.constantFrom(...paths), one.address.length).at(-1)!;
    return { ...one, body: mutated(one, path), changed: formatPath(path) };
  });
  const { resources } = await adopt(all);
  const reasons = Object.fromEntries(resources.map(({ address, reason }) => [address, reason]));
  const missed = all.filter(({ address }) => !reasons[address].includes('it differs in '));
  expect(missed.map(({ address, changed }) => `${address} ${changed}`)).toEqual([]);
}, 300_000);

test('a change to any one argument is one difference', async () => {
  const kinds = new Set(cases.map(({ bare }) => kindOf(bare)));
  const { items } = await cluster.get([...kinds].join(), '--all-namespaces');
  // A type and its _v1 share their arguments, which the tests above show.
  const faults = cases
    .filter(({ type }) => !types.includes(`${type}_v1`))
    .flatMap((one) => {
      const live = items.find((item) => keyOf(item) === keyOf(one.bare));
      const differences = (body: any) =>
        mismatches(withEncodedData(typedObjectOf(one.type, body, one.bare, live) as any), live);
      return [
        ...differences(one.body).map(({ keyedPath }) => `${one.address} differs in ${keyedPath}`),
        ...leavesOf(one.body)
          .filter((path) => differences(mutated(one, path)).length === 0)
          .map((path) => `${one.address} hides ${formatPath(path)}`),
      ];
    });
  expect(faults).toEqual([]);
});

describe("the cluster that a provider's kubeconfigs name", () => {
  const mapOf = (name: string, provider: string) => `
    resource "kubernetes_config_map" "${name}" {
      provider = ${provider}
      metadata { name = "config-map-0" }
      data = { key = "value" }
    }`;

  /** Only the context "real", or "closed" with both overrides, reaches the cluster, and only with both files. */
  function kubeconfigs() {
    const context = (name: string, cluster: string, user: string) => ({ name, context: { cluster, user } });
    return {
      'home/first': {
        'current-context': 'closed',
        clusters: [{ name: 'closed', cluster: { server: 'https://127.0.0.1:1' } }],
        users: [
          { name: 'nobody', user: { token: 'unknown' } },
          { name: 'admin', user: { token: 'admin-token' } },
        ],
        contexts: [context('closed', 'closed', 'nobody')],
      },
      second: {
        clusters: [{ name: 'open', cluster: { server: cluster.server, 'certificate-authority': cluster.certificate } }],
        contexts: [context('real', 'open', 'admin')],
      },
    };
  }

  async function adoptWith(files: Record<string, string>, env: Record<string, string> = {}) {
    const own = new Project(cluster, {}, { ...kubeconfigs(), ...files });
    const home = join(own.folder, 'home');
    own.env = { ...project.env, HOME: home, KUBECONFIG: join(home, 'first'), KUBE_CONFIG_PATH: undefined, ...env };
    await succeed(own.exec('terraform', ['init']));
    return JSON.parse(await own.run('adopt', '.', '--json')).resources.map(({ action }) => action);
  }

  test('is read from merged files, with computed settings, aliases, and in a module', async () => {
    const actions = await adoptWith({
      'main.tf': `
        variable "stem" { default = "re" }
        locals { files = [pathexpand("~/first"), abspath("\${path.module}/second")] }
        provider "kubernetes" {
          config_paths   = local.files
          config_context = "\${var.stem}al"
        }
        provider "kubernetes" {
          alias                    = "mixed"
          config_paths             = ["~/first", "absent", "second"]
          config_context_cluster   = "open"
          config_context_auth_info = "admin"
        }
        module "own" {
          source  = "./own"
          context = "real"
        }
        ${mapOf('plain', 'kubernetes')}
        ${mapOf('mixed', 'kubernetes.mixed')}`,
      'own/main.tf': `
        variable "context" {}
        provider "kubernetes" {
          config_paths   = ["~/first", "\${path.module}/../second"]
          config_context = var.context
        }
        ${mapOf('inner', 'kubernetes')}`,
    });
    expect(actions).toEqual(['reuse', 'reuse', 'reuse']);
  });

  test('is read from the variables of the environment', async () => {
    const env = { KUBE_CONFIG_PATHS: ['home/first', 'second'].join(delimiter), KUBE_CTX: 'real' };
    expect(await adoptWith({ 'main.tf': mapOf('plain', 'kubernetes') }, env)).toEqual(['reuse']);
  });
});
