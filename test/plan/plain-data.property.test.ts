import { join } from 'node:path';
import { CertManager, GatewayApi, MetalLb, MetricsServer, NodePackages, Platform, readSnapshot } from 'brownfield';
import { defineAddon, provisionBy, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import fc from 'fast-check';
import { dataPlatform } from '../../apps/k3s/platform';
import { snapshotSource } from '../../lib/cluster/snapshot/source';
import { loadConfig } from '../../lib/config/load-platform';
import { encodeRecord, HIDDEN_OWNER, TAKEN_OVER_BY } from '../../lib/helm/records/read';
import { appliedAs, emittedAs, isBlocked } from '../../lib/model/plan';
import { isWritingStep } from '../../lib/model/step';
import { sideFiles } from '../../lib/outputs/files/side-files';
import { yamlOutput } from '../../lib/outputs/yaml';
import { makePlan } from '../../lib/plan/planner';
import { reportOf } from '../../lib/plan/report';
import { planDesired, planPlatform } from '../../lib/render/flow';
import { observe } from '../../lib/render/observe';
import { nothingOf } from '../../lib/render/removals';
import { terraformOutput } from '../../lib/terraform/emit';
import { certManagerCrds } from '../support/charts';
import { platformOf } from '../support/declare';
import { longhornRelease } from '../support/longhorn';
import { managedByHelm } from '../support/managed-by-helm';
import * as make from '../support/objects';

const APPS = join(__dirname, '../../apps');
const MODES = [appliedAs('yaml'), emittedAs('yaml'), emittedAs('terraform'), appliedAs('terraform')];

const copyOf = (value) => JSON.parse(JSON.stringify(value));

/** A field that is undefined counts as absent. Whatever else JSON would alter stays, for strict equality to find. */
function withoutUndefined(value) {
  if (Array.isArray(value)) return Array.from(value, withoutUndefined);
  const isPlain = typeof value === 'object' && value !== null && (value.constructor?.name ?? 'Object') === 'Object';
  if (!isPlain) return value;
  const fields = Reflect.ownKeys(value).filter((key) => value[key] !== undefined);
  return Object.fromEntries(fields.map((key) => [key, withoutUndefined(value[key])]));
}

function expectSame(copy, original) {
  expect(withoutUndefined(copy)).toStrictEqual(withoutUndefined(original));
}

/** Plans a platform, and plans again from the JSON of each stage. */
async function checkStages(platform, sourceOf, mode) {
  const planned = await planPlatform(platform, sourceOf(), mode, { resolver: { file } });
  const { desired, observed, plan, knownAddons } = planned;
  for (const stage of [desired, observed, plan, mode]) expectSame(copyOf(stage), stage);

  expectSame((await planDesired(copyOf(desired), sourceOf(), copyOf(mode))).plan, plan);
  const { snapshot } = await observe(copyOf(desired), sourceOf(), mode.consumer);
  expectSame(snapshot, observed.snapshot);
  expectSame(makePlan({ ...copyOf({ desired, observed, mode }), knownAddons }), plan);
  expectSame(reportOf(copyOf(plan)), reportOf(plan));
  if (!isBlocked(plan)) {
    const emit = (one) => (mode.consumer.usesTerraform ? terraformOutput(one, false) : yamlOutput(one)).files;
    expect(emit(copyOf(plan))).toEqual(emit(plan));
  }
  return planned;
}

test.each([new Map(), new Set(), () => 1, new Date(0), /a/, NaN, [undefined], new (class Thing {})()])(
  'the comparison sees that JSON alters %p',
  (value) => expect(() => expectSame(copyOf({ value }), { value })).toThrow(),
);

const secret = (variant) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'login', namespace: 'default' },
  data: { password: btoa(`password-${variant}`) },
});
const MAKERS: ((variant: number) => any)[] = [
  (variant) => make.namespace('team', variant ? { tier: String(variant) } : undefined),
  (variant) => make.configMap('settings', variant ? { key: 'value', more: String(variant) } : { key: 'value' }),
  (variant) => make.deployment('web', { image: `example.com/app:${variant}` }),
  (variant) => make.service('web', {}, { ports: [{ port: 443 + variant }] }),
  (variant) => make.widgetCrd({ v1: make.objectOf({ size: { type: variant === 2 ? 'string' : 'integer' } }) }),
  (variant) => make.widget('one', { size: variant }),
  () => make.guardOn('web', '/configmaps'),
  () => make.batchJob('migrate'),
  secret,
];

const variant = fc.integer({ min: 0, max: 2 });
const placed = fc.option(fc.record({ variant, addon: fc.constantFrom('first', 'second') }), { freq: 3 });
const config = fc.record({
  objects: fc.tuple(...MAKERS.map(() => placed)),
  onExisting: fc.constantFrom('auto', 'adopt', 'reuse'),
  isDependent: fc.boolean(),
});
const theirs = fc.tuple(...MAKERS.map(() => fc.option(fc.record({ variant, byHelm: fc.boolean() }), { freq: 2 })));

function platformFrom({ objects, onExisting, isDependent }) {
  const of = (addon) => objects.flatMap((one, index) => (one?.addon === addon ? MAKERS[index](one.variant) : []));
  const platform = platformOf({ first: { objects: of('first') }, second: { objects: of('second') } }, { onExisting });
  if (isDependent) platform.node.findChild('second').node.addDependency(platform.node.findChild('first'));
  return platform;
}

test('each stage survives JSON, and gives the same plan from its copy', async () => {
  const actions = new Set<string>();
  const run = fc.record({ config, mode: fc.constantFrom(...MODES), addons: fc.constantFrom(undefined, ['first']) });
  await fc.assert(
    fc.asyncProperty(
      fc.option(theirs, { freq: 2 }),
      fc.array(run, { minLength: 2, maxLength: 3 }),
      async (live, runs) => {
        const cluster = new TestCluster();
        for (const [index, one] of (live ?? []).entries()) {
          const made = one ? [MAKERS[index](one.variant)] : [];
          if (one) cluster.put(...(one.byHelm ? managedByHelm('theirs', 'default', made) : made));
        }
        for (const { config, mode, addons } of runs) {
          const { plan } = await checkStages(platformFrom(config), () => cluster.source(), { ...mode, addons });
          for (const { action } of plan.steps) actions.add(action);
          const whole = await testPlan(platformFrom(config), cluster);
          if (!whole.blocked) whole.apply();
        }
        const nothing = nothingOf(new Platform('test'));
        const destroy = async (desired) => (await planDesired(desired, cluster.source(), appliedAs('yaml'))).plan;
        expectSame(copyOf(await destroy(copyOf(nothing))), await destroy(nothing));
      },
    ),
    { numRuns: 40 },
  );
  expect([...actions].sort()).toEqual('adopt blocked create delete patch release reuse unchanged update'.split(' '));
});

/** Stands in for each pinned file. */
const file = async ({ url, sha256 }) =>
  Buffer.from(url.includes('longhorn') ? longhornRelease() : JSON.stringify(make.configMap(`of-${sha256}`)));

const fromConfig = (path) => async () => (await loadConfig(join(APPS, path))).platform;

describe.each([
  ['k3s', fromConfig('k3s/brownfield.yaml'), 'k3s'],
  ['k3s in code', async () => dataPlatform(), 'k3s'],
  ['k3s on an empty cluster', fromConfig('k3s/brownfield.yaml'), undefined],
  ['eck-tenants', fromConfig('eck-tenants/brownfield.yaml'), 'eck-tenants'],
  ['eks-wordpress', fromConfig('eks-wordpress/brownfield.yaml'), 'eks-wordpress'],
  ['eks-wordpress with a role', fromConfig('eks-wordpress/with-role.yaml'), 'eks-wordpress'],
  ['longhorn', fromConfig('longhorn/brownfield.yaml'), undefined],
  ['longhorn with a playbook', fromConfig('longhorn/ansible.yaml'), undefined],
])('the story %s', (_, load, app) => {
  test.each(['yaml', 'terraform'] as const)('is plain data for %s', async (target) => {
    const snapshot = app ? readSnapshot(join(APPS, app, 'snapshot.json')) : new TestCluster().snapshot();
    const { plan } = await checkStages(await load(), () => snapshotSource(snapshot), emittedAs(target));
    expect(plan.steps.length + sideFiles(plan).length).toBeGreaterThan(1);
  });
});

test.each(MODES)('the other built-in addons are plain data, and name their pins (%#)', async (mode) => {
  const controller = make.deployment('cert-manager', { image: 'example.com/cert-manager-controller:v1.15.3' });
  const cluster = new TestCluster(managedByHelm('certs', 'default', [controller, ...certManagerCrds()]));
  const platform = new Platform('test');
  new CertManager(platform, 'cert-manager', { issuers: { bootstrap: { selfSigned: true } } });
  new GatewayApi(platform, 'gateway');
  new MetalLb(platform, 'metallb');
  new MetricsServer(platform, 'metrics');
  new NodePackages(platform, 'packages', { packages: ['jq'] });
  const { desired } = await checkStages(platform, () => cluster.source(), mode);
  expect(desired.addons.find(({ outcome }) => outcome.name === 'metallb')?.sources).toEqual([
    { type: 'download', url: expect.stringContaining('metallb'), sha256: expect.stringMatching(/^[0-9a-f]{64}$/) },
  ]);
});

test.each([
  ['Namespaced', undefined, 'Widget.example.com/default/one'],
  ['Cluster', 'default', 'Widget.example.com/one'],
  ['Namespaced', 'default', 'Widget.example.com/default/one'],
])(
  'an object of a kind that turns out to be %s, in %s, is planned as if rendered again',
  async (scope, namespace, key) => {
    const declare = () => {
      const widget = { ...make.widget('one'), metadata: { name: 'one', namespace } };
      const operator = { objects: [make.deployment('operator')], provides: ['api:Widget.example.com'] };
      const platform = platformOf(
        { operator, user: { objects: [widget] } },
        { objects: { [key]: { ignore: ['spec.size'] } } },
      );
      platform.node.findChild('user').node.addDependency(platform.node.findChild('operator'));
      return platform;
    };
    const [cluster, mode] = [new TestCluster(), appliedAs('yaml')];
    const { desired, plan } = await planPlatform(declare(), cluster.source(), mode);
    expect(plan.lateKinds).toEqual(['Widget.example.com']);

    const crd = make.widgetCrd();
    cluster.put({ ...crd, spec: { ...crd.spec, scope } });
    const later = (await planDesired(copyOf(desired), cluster.source(), mode)).plan;
    const rendered = (await planPlatform(declare(), cluster.source(), mode)).plan;
    expect(later.steps.find((step) => step.key === key)).toMatchObject({ declaration: { ignore: ['spec.size'] } });
    expectSame([later.steps, later.schedule], [rendered.steps, rendered.schedule]);
  },
);

describe('with no config, an addon from another package', () => {
  const Gate = defineAddon({
    contract: 1,
    name: 'gate',
    description: 'For tests.',
    options: z.object({}),
    knowledge: {
      ingressControllers: { 'example.com/gate': /GATE$/i },
      finds: { gate: (cluster) => cluster.running(/gate$/).map((one) => provisionBy('Gate', one))[0] },
    },
    render: () => undefined,
  });
  const gateClass = make.ingressClass('gate', 'example.com/gate', true);
  const gate = make.deployment('gate', { image: 'example.com/gate:1' });

  async function codesLater(requires: string, ...live: any[]) {
    const platform = platformOf({ app: { objects: [make.configMap('app')], requires: [requires] } });
    new Gate(platform, 'gate', { enabled: false });
    const mode = appliedAs('yaml');
    const { desired, plan } = await planPlatform(platform, new TestCluster([gateClass, gate]).source(), mode);
    expectSame(copyOf(desired), desired);
    expect(plan.problems).toEqual([]);
    const later = await planDesired(copyOf(desired), new TestCluster(live).source(), mode);
    return later.plan.problems.map(({ severity, code }) => `${severity} ${code}`);
  }

  test('still knows the image that serves its class', async () => {
    expect(await codesLater('ingress', gateClass, gate)).toEqual([]);
    expect(await codesLater('ingress', gateClass)).toEqual(['error missing-capability']);
  });

  test('does not call missing what only its code can find', async () => {
    expect(await codesLater('gate', gate)).toEqual(['warning uncertain-capability']);
  });
});

test('a stored take-over is planned as far as it is still to do', async () => {
  const objects = [make.configMap('settings')];
  const Heir = defineAddon({
    contract: 1,
    name: 'heir',
    description: 'For tests.',
    options: z.object({}),
    async render(context) {
      await context.takeOverRelease('shop', 'default');
      context.add([...objects, make.configMap('brownfield.helm.shop')]);
    },
  });
  const platform = new Platform('test');
  new Heir(platform, 'shop');
  const released = [...objects, make.configMap('dropped')];
  const manifest = released
    .map(
      (one) => `---
# Source: shop/one.yaml
${JSON.stringify(one)}
`,
    )
    .join('');
  const body = { name: 'shop', namespace: 'default', version: 1, info: { status: 'deployed' }, manifest };
  const cluster = new TestCluster(managedByHelm('shop', 'default', released));
  const label = (labels) => {
    const record: any = cluster.get('Secret', 'sh.helm.release.v1.shop.v1');
    const metadata = { ...record.metadata, labels: { ...record.metadata.labels, ...labels } };
    cluster.put({ ...record, metadata, data: { release: encodeRecord(body, 'Secret') } });
  };
  label({ version: '1' });

  const mode = appliedAs('yaml');
  const { desired, plan } = await checkStages(platform, () => cluster.source(), mode);
  expect(plan.inheritances).toMatchObject([{ name: 'shop', records: [{ kind: 'Secret' }] }]);
  expect(plan.steps.find(({ key }) => key.endsWith('/dropped'))?.action).toBe('delete');
  const restNow = async () => {
    const later = (await planDesired(copyOf(desired), cluster.source(), mode)).plan;
    const rendered = (await planPlatform(platform, cluster.source(), mode)).plan;
    expectSame([later.inheritances, later.steps], [rendered.inheritances, rendered.steps]);
    return later.inheritances.map(({ records, manifests }) => [records.length, Object.keys(manifests).length]);
  };

  label({ owner: HIDDEN_OWNER, [TAKEN_OVER_BY]: 'test' });
  expect(await restNow()).toEqual([[0, 2]]);
  for (const { write } of plan.steps.filter(isWritingStep))
    cluster.apply('brownfield-test', write.body, { force: true });
  expect(await restNow()).toEqual([[0, 0]]);
});
