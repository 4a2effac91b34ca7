import { join } from 'node:path';
import {
  CertManager,
  GatewayApi,
  loadConfig,
  MetalLb,
  MetricsServer,
  Namespaces,
  NodePackages,
  Platform,
  readSnapshot,
} from 'brownfield';
import { mount as mountInCdktf } from 'brownfield/cdktf';
import { mount as mountInCdktn } from 'brownfield/cdktn';
import { TestCluster, testPlan } from 'brownfield/testing';
import * as cdktf from 'cdktf';
import * as cdktn from 'cdktn';
import fc from 'fast-check';
import { dataPlatform } from '../../apps/k3s/platform';
import { snapshotSource } from '../../lib/cluster/snapshot/source';
import { emittedAs } from '../../lib/model/plan';
import { planPlatform } from '../../lib/render/flow';
import { terraformOutput } from '../../lib/terraform/emit';
import { resourceName } from '../../lib/terraform/emit/address';
import { unescapeText } from '../../lib/terraform/emit/expression';
import { listJoinedIn, Locals } from '../../lib/terraform/emit/locals';
import { stackReader } from '../../lib/terraform/emit/read-back';
import { certManagerCrds } from '../support/charts';
import { Objects, writtenBy } from '../support/declare';
import { longhornRelease } from '../support/longhorn';
import { managedByHelm } from '../support/managed-by-helm';
import * as make from '../support/objects';
import { readFiles, ROOT, scratch } from '../support/scratch';

const snapshotOf = (app: string) => readSnapshot(join(ROOT, 'apps', app, 'snapshot.json'));

/** Stands in for each pinned file. */
const file = async ({ url, sha256 }) =>
  Buffer.from(url.includes('longhorn') ? longhornRelease() : JSON.stringify(make.configMap(`of-${sha256}`)));

async function stacksOf(platform: Platform, source, portable = false) {
  const { plan } = await planPlatform(platform, source, emittedAs('terraform', portable), { resolver: { file } });
  const files = terraformOutput(plan, portable).files.filter(({ path }) => path.endsWith('cdk.tf.json'));
  return Object.fromEntries(files.map(({ path, content }) => [path, String(content)]));
}

/** @param isUsers Whether a line holds a value of the user's, and nothing of ours. */
function expectReadable(files: Record<string, string>, isUsers: (line: string) => boolean = () => false) {
  expect(Object.keys(files)).toHaveLength(3);
  for (const text of Object.values(files)) {
    expect(text.split('\n').filter((line) => line.length > 200 && !isUsers(line))).toEqual([]);
    const { variable = {}, locals, data } = JSON.parse(text);
    for (const { description } of Object.values<any>(variable)) expect(description).toMatch(/^[A-Z].* .*\.$/);
    const declared = { var: variable, local: locals, 'data.kubernetes_resources': data.kubernetes_resources };
    const references = [...text.matchAll(/\b(var|local|data\.kubernetes_resources)\.(\w+)/g)];
    expect(references.filter(([, source, name]) => !(name in declared[source])).map(([found]) => found)).toEqual([]);
  }
}

describe('no line that we compose is longer than 200 characters, and each variable has a description', () => {
  test.each([
    ['k3s/brownfield.yaml', 'k3s', false],
    ['k3s/brownfield.yaml', undefined, false],
    ['k3s/brownfield.yaml', undefined, true],
    ['eck-tenants/brownfield.yaml', 'eck-tenants', false],
    ['eck-tenants/brownfield.yaml', undefined, true],
    ['eks-wordpress/brownfield.yaml', 'eks-wordpress', false],
    ['eks-wordpress/with-role.yaml', 'eks-wordpress', false],
    ['eks-wordpress/with-role.yaml', undefined, true],
    ['longhorn/brownfield.yaml', undefined, false],
    ['longhorn/brownfield.yaml', undefined, true],
    ['longhorn/ansible.yaml', undefined, false],
  ])('in %s on %s (portable: %s)', async (config, app, portable) => {
    const { platform } = await loadConfig(join(ROOT, 'apps', config));
    const source = app ? snapshotSource(snapshotOf(app)) : new TestCluster().source();
    expectReadable(await stacksOf(platform, source, portable));
  });

  test.each([false, true])('with the other built-in addons (portable: %s)', async (portable) => {
    const controller = make.deployment('cert-manager', { image: 'example.com/cert-manager-controller:v1.15.3' });
    const certs = managedByHelm('certs', 'default', [controller, ...certManagerCrds()]);
    const platform = new Platform('test');
    if (!portable) new CertManager(platform, 'cert-manager', { issuers: { bootstrap: { selfSigned: true } } });
    new GatewayApi(platform, 'gateway');
    new MetalLb(platform, 'metallb');
    new MetricsServer(platform, 'metrics');
    new NodePackages(platform, 'packages', { packages: ['jq'] });
    new Namespaces(platform, 'teams', {
      names: ['team'],
      quota: { pods: 50 },
      networkIsolation: { allowFrom: ['default'] },
    });
    expectReadable(await stacksOf(platform, new TestCluster(portable ? [] : certs).source(), portable));
  });

  test('however long the names, and however many objects and writers there are', async () => {
    const upTo = (most: number, letter: string) =>
      fc.oneof(fc.constant(most), fc.integer({ min: 1, max: most })).map((length) => letter.repeat(length));
    const world = fc.record({
      platform: upTo(40, 'p'),
      id: upTo(63, 'i'),
      addon: upTo(63, 'a'),
      namespace: upTo(63, 's'),
      name: upTo(250, 'n'),
      kind: upTo(55, 'k'),
      label: fc.tuple(upTo(253, 'd'), upTo(63, 'l')).map((parts) => parts.join('/')),
      writers: fc.array(upTo(128, 'w'), { maxLength: 12 }),
      count: fc.integer({ min: 1, max: 30 }),
      state: fc.constantFrom('empty', 'portable', 'adopt', 'reuse', 'applied', 'dropped'),
    });
    await fc.assert(
      fc.asyncProperty(world, async ({ namespace, name, label, count, state, ...rest }) => {
        const objects = (value: string, metadata = {}) => [
          make.namespace(namespace, { [label]: 'x' }, metadata),
          make.crdFor(`K${rest.kind}`),
          make.resourceOf(`K${rest.kind}`, name, { namespace, ...metadata }),
          make.secret(name, { password: 'correct-horse' }, { namespace, ...metadata }),
          { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace } },
          ...Array.from({ length: count }, (_, n) => make.configMap(name + n, { value }, { namespace, ...metadata })),
        ];
        const isTheirs = state === 'adopt' || state === 'reuse';
        const declare = (declared: object[]) => {
          const platform = new Platform(rest.platform, { id: rest.id, onExisting: isTheirs ? state : undefined });
          new Objects(platform, rest.addon, { objects: declared });
          return platform;
        };
        const cluster = new TestCluster(isTheirs ? objects('theirs', writtenBy(...rest.writers)) : []);
        if (state === 'applied' || state === 'dropped') (await testPlan(declare(objects('old')), cluster)).apply();
        const platform = declare(objects('new').slice(0, state === 'dropped' ? 2 : undefined));
        const files = await stacksOf(platform, cluster.source(), state === 'portable');
        expectReadable(files, (line) => /^ {10,}"name": "n+\d*",?$/.test(line) || line.trim().startsWith(`"${label}"`));
      }),
      { numRuns: 60 },
    );
  });
});

test('a text that is cut into pieces is the same text', () => {
  const unit = fc.constantFrom('a', ' ', '\n', '"', '\\', '$', '%', '{', '${', '$${', '😀', 'x'.repeat(57));
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 200, size: 'max' }), (text) => {
      const locals = new Locals();
      const value = locals.text(text, 60);
      const list = listJoinedIn(value);
      const pieces = list === undefined ? [value] : (locals.values[list] as string[]);
      expect(pieces.map(unescapeText).join('')).toBe(text);
      expect(pieces.filter((piece) => JSON.stringify(piece).length > 120 || /\p{Cs}/u.test(piece))).toEqual([]);
    }),
  );
});

test('two values that ask for one name are kept apart', () => {
  const locals = new Locals();
  expect(['a', 'b', 'a'].map((one) => locals.name('same', one))).toEqual(['local.same', 'local.same_2', 'local.same']);
});

test('a text that is stored line by line is read back whole', async () => {
  const source = snapshotSource(snapshotOf('k3s'));
  const key = 'HelmChartConfig.helm.cattle.io/kube-system/traefik';
  const files = await stacksOf(dataPlatform(), source);
  const plan = await testPlan(dataPlatform(), new TestCluster(snapshotOf('k3s').objects));
  const { spec } = plan.manifest('HelmChartConfig', 'traefik') as any;
  expect(Object.values(files).join('')).toMatch(/"valuesContent": "\$\{join\(/);
  expect(stackReader('nebari', false)(scratch(files), key)?.spec).toEqual(spec);
});

describe('what is live comes first, then what is switched off, then the checks', () => {
  function expectOrdered(files: Record<string, string>) {
    const text = files['stacks/nebari-retained/cdk.tf.json'];
    const live = resourceName('Namespace/team-1');
    const marks = [
      '\n  "import": [',
      `"${live}": {`,
      'SWITCHED OFF: ',
      'CHECKS AND',
      '\n  "data": {',
      '\n  "variable": {',
    ];
    const places = marks.map((mark) => text.indexOf(mark));
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted((left, right) => left - right));

    for (const stage of ['retained', 'addons', 'resources']) {
      const { resource, variable } = JSON.parse(files[`stacks/nebari-${stage}/cdk.tf.json`]);
      const kinds = Object.entries<any>(resource.kubernetes_manifest).map(([name, body]) => {
        const isOn = variable[`enable_${name}`].default;
        expect(JSON.stringify(body['//'] ?? '').includes('SWITCHED OFF')).toBe(!isOn);
        return isOn ? 'on ' : 'off ';
      });
      expect(kinds.join('')).toMatch(/^(on )*(off )*$/);
    }
    expectReadable(Object.fromEntries(Object.entries(files).filter(([path]) => path.endsWith('cdk.tf.json'))));
  }

  test('from the command line', async () =>
    expectOrdered(await stacksOf(dataPlatform(), snapshotSource(snapshotOf('k3s')))));

  describe.each([
    ['cdktf', cdktf, mountInCdktf],
    ['cdktn', cdktn as unknown as typeof cdktf, mountInCdktn as unknown as typeof mountInCdktf],
  ])('in %s', (_, host, mount) => {
    test.each([
      [false, false],
      [true, false],
      [false, true],
    ])('with HCL output: %s, and an Aspect that changes each resource: %s', async (hclOutput, isChanged) => {
      const app = new host.App({ outdir: scratch(), hclOutput });
      const visit = (node) => host.TerraformResource.isTerraformResource(node) && node.addOverride('depends_on', []);
      const configure = (stack) => isChanged && host.Aspects.of(stack).add({ visit });
      await mount(app, dataPlatform(), { cluster: snapshotOf('k3s'), configure });
      app.synth();
      expectOrdered(readFiles(app.outdir));
    });
  });
});
