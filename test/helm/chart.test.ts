import { join } from 'node:path';
import { Helm, Platform } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import fc from 'fast-check';
import { defineAddon } from '../../lib/addon';
import { apiVersionsWithoutUs } from '../../lib/helm/chart/api-versions';
import { options, releaseOf } from '../../lib/helm/chart/options';
import { readOutput } from '../../lib/helm/chart/output';
import { declareRelease } from '../../lib/helm/chart/release';
import { inheritedRevisions } from '../../lib/helm/records/history';
import { encodeRecord } from '../../lib/helm/records/read';
import { appliedAs } from '../../lib/model/plan';
import { planPlatform } from '../../lib/render/flow';
import { redactQuoted } from '../../lib/secrets/text/mask';
import { managedByHelm } from '../support/managed-by-helm';
import { configMap, deployment, namespace, widget, widgetCrd } from '../support/objects';
import { scratch } from '../support/scratch';

const PIN = { url: 'https://example.com/shop-1.2.3-rc.1.tgz?raw=1', sha256: 'a'.repeat(64) };
const planChart = (props: any, cluster?: TestCluster) =>
  testPlan((platform) => new Helm(platform, 'shop', props), cluster);

let counter = 0;
const random = () => `random-${++counter}`;
const printed = (objects: any[]) =>
  objects.map((one) => `---\n# Source: shop/templates/${one.kind}.yaml\n${JSON.stringify(one)}\n`).join('');

/** A chart that prints these objects. */
function printing(render: () => object[]) {
  return defineAddon({
    ...Helm.definition,
    render(context) {
      const outputs = () => [readOutput(printed(render())), readOutput(printed(render()))] as const;
      const renders = async () => ({ outputs: outputs(), lookedUp: [], sawPlaceholders: false });
      return declareRelease(context, { asIfNew: renders, asItIs: renders, userValues: async () => [] });
    },
  });
}

function planRendered(render: () => object[], cluster = new TestCluster()) {
  const Rendered = printing(render);
  return testPlan((platform) => new Rendered(platform, 'shop', { chart: './shop' }), cluster);
}

async function applyToFixedPoint(render: () => object[], cluster: TestCluster) {
  const plan = await planRendered(render, cluster);
  plan.apply();
  expect(await planRendered(render, cluster)).toMatchObject({ hasChanges: false });
  return plan;
}

const hookMarks = (events: string, weight = 0) => ({
  annotations: { 'helm.sh/hook': events, 'helm.sh/hook-weight': String(weight) },
});
const job = (name: string | undefined, metadata: object = {}, spec: object = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, ...metadata },
  spec: { ...spec, template: { spec: { restartPolicy: 'Never', containers: [{ name: 'run', image: 'run' }] } } },
});
const secret = (name: string, stringData: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});
const named = (plan, action: string) =>
  plan.objects
    .filter((one) => one.action === action && !one.name.startsWith('brownfield'))
    .map(({ name }) => name.replace(/-[0-9a-f]{8}$/, ''));
const message = (plan, code: string) => plan.problems.find((problem) => problem.code === code)?.message;

describe('options', () => {
  test.each([
    [{ chart: 'shop', repo: 'https://example.com' }, /version: this is required/],
    [{ chart: 'oci://example.com/shop', version: '^1.2.0' }, /expected an exact version/],
    [{ chart: 'oci://example.com/shop:1.2.3', version: '1.2.3' }, /A tag goes under "version"/],
    [{ chart: './shop', version: '1.2.3' }, /only a repository or OCI chart/],
    [{ chart: '--untar', repo: 'https://example.com', version: '1.2.3' }, /expected a chart's name/],
    [{ chart: 'shop', repo: 'https://me:pw@example.com', version: '1.2.3' }, /without credentials/],
    [{ chart: './shop', release: '--debug' }, /release: expected at most 53/],
    [{ chart: './shop', apiVersions: ['a,b'] }, /expected group\/version/],
    [{ chart: './shop', plainHttp: true }, /only an OCI chart/],
    [{ chart: PIN.url }, /\{ url, sha256 \}/],
    [{ chart: '.' }, /release: this is required/],
  ])('refuses %j', (props, fault) => expect(planChart(props)).rejects.toThrow(fault));

  test.each([
    { chart: './charts/shop/' },
    { chart: 'shop-v1.2.3.tgz' },
    { chart: 'oci://example.com:5000/charts/shop', version: '1.2.3' },
    { chart: PIN },
  ])('the release of %j does not depend on the version', (props) => {
    expect(releaseOf(options.parse(props))).toBe('shop');
  });

  test('a missing chart or a file that holds no values is named', async () => {
    const folder = scratch({ 'list.yaml': '- a' });
    await expect(planChart({ chart: join(folder, 'shop') })).rejects.toThrow(/shop does not exist/);
    await expect(
      planChart({ chart: folder, release: 'shop', valueFiles: [join(folder, 'list.yaml')] }),
    ).rejects.toThrow(/list.yaml is not one map of values/);
  });
});

test('a live release is reused without a download', async () => {
  const cluster = new TestCluster(managedByHelm('shop', 'default', [deployment('web')]));
  const plan = await planChart({ chart: PIN, values: { replicas: 2 } }, cluster);
  expect(plan.addon('shop')).toMatchObject({ action: 'reuse', reason: expect.stringMatching(/managed by Helm/) });
  expect([plan.codes, named(plan, 'create')]).toEqual([['options-ignored'], []]);
});

describe('rollback hooks', () => {
  async function stored(render: () => object[], { isIncluded = false, ...common }: any = {}) {
    const Chart = printing(render);
    const Including = defineAddon({
      contract: 1,
      name: 'including',
      description: 'Includes a chart.',
      options: Helm.definition.options,
      render: (context) => context.include(Chart, { chart: './shop' }),
    });
    const platform = new Platform('test');
    new (isIncluded ? Including : Chart)(platform, 'shop', { chart: './shop', ...common });
    const { desired, plan } = await planPlatform(platform, new TestCluster().source(), appliedAs('yaml'));
    return { hooks: desired.addons[0].rollbackHooks as any[], problems: plan.problems };
  }

  test.each([false, true])("are stored in Helm's order and in their scope (included: %s)", async (isIncluded) => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
    const chart = () => [
      deployment('web'),
      job('late', hookMarks('post-rollback,pre-rollback', 3)),
      job('early', hookMarks('pre-upgrade,pre-rollback')),
      { ...role, metadata: { name: 'role', namespace: 'default', ...hookMarks('pre-rollback') } },
    ];
    const { hooks, problems } = await stored(chart, { isIncluded });
    expect(hooks.map(({ event, object: { metadata } }) => [event, metadata.namespace, metadata.name])).toEqual([
      ['pre-rollback', 'default', 'early'],
      ['pre-rollback', undefined, 'role'],
      ['pre-rollback', 'default', 'late'],
      ['post-rollback', 'default', 'late'],
    ]);
    expect(problems).toEqual([]);
  });

  test('take patches, and a patch or a hook that does not fit blocks no plan', async () => {
    const chart = () => [
      job('undo', hookMarks('pre-rollback')),
      job('odd', hookMarks('pre-rollback')),
      job(undefined, hookMarks('post-rollback')),
    ];
    const patches = [
      { target: { kind: 'Job', name: 'undo' }, patch: { spec: { backoffLimit: 1 } } },
      { target: { kind: 'Job', name: 'odd' }, patch: [{ op: 'add', path: '/spec/absent/field', value: 1 }] },
    ];
    const { hooks, problems } = await stored(() => [deployment('web'), ...chart()], { patches });
    expect(hooks.map(({ object }) => [object.metadata.name, object.spec.backoffLimit])).toEqual([['undo', 1]]);
    expect(problems.map(({ code }) => code)).toEqual(['hooks-not-run', 'hooks-not-run']);
  });
});

test("a take-over lists Helm's last ten revisions, with nothing that a record says in words", async () => {
  const records = Array.from({ length: 12 }, (_, index) => {
    const info = {
      description: 'Upgrade "shop" failed: bad hunter2',
      last_deployed: '2026-03-04T06:06:07.123456789+01:00',
    };
    const body = { info, chart: { metadata: { version: index === 11 ? '1.2.3' : 'hunter2 !' } } };
    const labels = { version: `${index + 1}`, status: 'superseded' };
    return configMap(
      `v${index + 1}`,
      { release: index === 2 ? 'damaged' : encodeRecord(body, 'ConfigMap') },
      { labels },
    );
  });
  const plan: any = { inheritances: [{ addon: 'shop', namespace: 'default', name: 'shop', records }] };
  const listed = await inheritedRevisions(plan, async ({ name }) => ({
    resources: records.filter(({ metadata }) => metadata.name === name),
  }));
  expect(listed.map(({ revision }) => revision)).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
  expect(listed.at(-1)).toEqual({
    addon: 'shop',
    release: 'default/shop',
    revision: 12,
    time: '2026-03-04T05:06:07Z',
    command: 'helm upgrade',
    result: 'failed',
    version: '1.2.3',
  });
  expect(JSON.stringify(listed)).not.toContain('hunter2');
});

describe('hooks', () => {
  const chart = (version: string) => () => [
    deployment('web', { image: `web:${version}` }),
    job('announce', hookMarks('post-install, post-upgrade')),
    job('migrate', hookMarks('pre-install,pre-upgrade', 10), { ttlSecondsAfterFinished: 0 }),
    job('seed', hookMarks('pre-install', 2)),
    job('backup', hookMarks('pre-upgrade,pre-rollback', -1)),
    configMap('script', {}, hookMarks('pre-install', 2)),
    ...['pre-delete', 'post-rollback', 'test'].map((event) => job(random(), hookMarks(event))),
  ];

  test('an install runs its own hooks in order, without the marks and the TTL', async () => {
    const plan = await applyToFixedPoint(chart('1'), new TestCluster());
    expect(named(plan, 'create')).toEqual(['script', 'seed', 'migrate', 'web', 'announce']);
    expect(JSON.stringify(plan.manifests)).not.toMatch(/helm.sh\/hook|ttlSeconds/);
    expect(plan.codes).toEqual(['hooks-not-run', 'hooks-not-run', 'hooks-differ']);
  });

  test('an upgrade, and going back, run the upgrade hooks and keep what install hooks made', async () => {
    const cluster = new TestCluster();
    await applyToFixedPoint(chart('1'), cluster);
    for (const version of ['2', '1']) {
      const plan = await applyToFixedPoint(chart(version), cluster);
      expect(named(plan, 'create')).toEqual(['backup', 'migrate', 'announce']);
      expect(named(plan, 'unchanged')).toEqual(['script']);
    }
  });

  test('hooks of one weight go by name, whatever their kind', async () => {
    const marks = hookMarks('pre-install');
    const render = () => [
      configMap('c', {}, marks),
      job('b', marks),
      configMap('a', {}, marks),
      job('z', hookMarks('pre-install', -1)),
    ];
    expect(named(await planRendered(render), 'create')).toEqual(['z', 'a', 'b', 'c']);
  });

  test('an install that stopped halfway is still an install once it is mended', async () => {
    const cluster = new TestCluster();
    const { manifests } = await planRendered(chart('broken'), cluster);
    cluster.put(...manifests.slice(0, -1));
    expect(named(await planRendered(chart('1'), cluster), 'create')).toEqual(['seed', 'migrate', 'announce']);
  });

  test('whatever fails, and whoever deletes what has finished, each hook of a revision succeeds exactly once', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.constantFrom('succeed', 'fail', 'upgrade', 'tidy'), { maxLength: 10 }),
        async (moves) => {
          const cluster = new TestCluster();
          const jobs = () => cluster.objects.filter(({ kind }) => kind === 'Job') as any[];
          const render = (version: number) => () => [
            configMap('app', { version: `${version}` }),
            job('migrate', hookMarks('pre-install,pre-upgrade')),
          ];
          const successes = [0];
          for (const move of [...moves, 'succeed', 'succeed']) {
            if (move === 'upgrade') successes.push(0);
            if (move === 'tidy')
              for (const done of jobs().filter(({ status }) => status.conditions[0].type === 'Complete'))
                cluster.delete(done);
            if (move !== 'succeed' && move !== 'fail') continue;
            const before = jobs();
            (await planRendered(render(successes.length), cluster)).apply();
            for (const one of jobs()) {
              const { status } = before.find(({ metadata }) => metadata.name === one.metadata.name) ?? {};
              if (!status && move === 'succeed') successes[successes.length - 1]++;
              cluster.put({
                ...one,
                status: status ?? { conditions: [{ type: move === 'fail' ? 'Failed' : 'Complete', status: 'True' }] },
              });
            }
          }
          expect(successes.at(-1)).toBe(1);
          expect(Math.max(...successes)).toBe(1);
        },
      ),
      { numRuns: 60 },
    ));

  test('a Job with a random, generated or long name gets a steady one', async () => {
    const marks = hookMarks('pre-install');
    const render = () => [
      job(random(), marks),
      job(undefined, { generateName: 'init-', ...marks }),
      job('x'.repeat(63), marks),
    ];
    const plan = await applyToFixedPoint(render, new TestCluster());
    expect(named(plan, 'create')).toEqual(['init', 'shop-hook', 'x'.repeat(54)]);
  });

  test('an object that is also a hook is declared once, early', async () => {
    const render = () => [
      configMap('script'),
      job('seed', hookMarks('pre-install')),
      configMap('script', {}, hookMarks('pre-install')),
    ];
    const plan = await applyToFixedPoint(render, new TestCluster());
    expect(named(plan, 'create')).toEqual(['script', 'seed']);
    expect(plan.manifest('ConfigMap', 'script')?.data).toEqual({ key: 'value' });
  });
});

describe('a chart that renders differently each time', () => {
  const login = (user = 'admin') => secret('login', { user, password: random() });

  test('a Secret whose values cannot be seen is not written, and the plan names the keys that this freezes', async () => {
    const cluster = new TestCluster();
    await applyToFixedPoint(() => [login()], cluster);
    const plan = await planRendered(() => [login('root')], cluster);
    expect(plan.manifest('Secret', 'login')).toBeUndefined();
    expect(message(plan, 'generated-secret')).toMatch(/generates data.password .* changes to data.user/);
    expect(JSON.stringify(plan.problems)).not.toContain('random-');
  });

  test("no Secret's value goes into the revision", async () => {
    const record = async (password: string) =>
      (await planRendered(() => [secret('login', { password })])).manifest('ConfigMap', 'brownfield.helm.shop')?.data;
    expect(await record('one')).toEqual({ ...((await record('two')) as object), event: 'install' });
  });

  test('other fields keep their live values, also when an upgrade moves them', async () => {
    const cluster = new TestCluster();
    const chart = (added: string[]) => () => [
      deployment('web', {
        args: [...added, `--seed=${random()}`],
        env: [...added.map((name) => ({ name, value: 'new' })), { name: 'SEED', value: random() }],
      }),
    ];
    const container = () => (cluster.get('Deployment', 'web') as any).spec.template.spec.containers[0];
    expect((await applyToFixedPoint(chart([]), cluster)).codes).toEqual(['generated-field']);
    const { args, env } = container();
    await applyToFixedPoint(chart(['first']), cluster);
    expect(container()).toMatchObject({ args: ['first', ...args], env: [{ name: 'first', value: 'new' }, ...env] });
  });

  test.each([
    ['checksum/secret', () => String(++counter).padStart(64, 'a'), true],
    ['rollme', () => `x${++counter}`.padEnd(8, 'y'), true],
    ['vault.hashicorp.com/token', random, false],
  ])('the pod annotation %s follows a ConfigMap only if it is there to restart pods', async (key, draw, follows) => {
    const cluster = new TestCluster();
    const after = async (level: string, unused: string) => {
      await applyToFixedPoint(() => {
        const web = deployment('web', { envFrom: [{ configMapRef: { name: 'settings' } }] });
        web.spec.template.metadata.annotations = { [key]: draw() };
        return [web, configMap('settings', { level }), configMap('unused', { unused })];
      }, cluster);
      return (cluster.get('Deployment', 'web') as any).spec.template.metadata.annotations[key];
    };
    await after('info', 'installed');
    const first = await after('info', 'a');
    expect(await after('info', 'b')).toBe(first);
    expect((await after('debug', 'b')) !== first).toBe(follows);
  });

  test('a new Secret that shares a value which cannot be seen is blocked, and one with its own is not', async () => {
    const cluster = new TestCluster();
    const chart = (isShared: boolean) => () => {
      const first = login();
      return [first, secret('copy', { password: isShared ? (first.stringData as any).password : random() })];
    };
    await applyToFixedPoint(() => [login()], cluster);
    expect(message(await planRendered(chart(true), cluster), 'unknown')).toMatch(/of Secret copy .* of Secret login/);
    expect((await planRendered(chart(false), cluster)).blocked).toBe(false);
  });

  test('an ordinary object with a random name blocks the plan', async () => {
    const plan = await planRendered(() => [configMap(random())]);
    expect([plan.addon('shop')?.action, plan.codes]).toEqual(['blocked', ['chart-names-vary']]);
  });
});

test('a Namespace template merges with the namespace that is there', async () => {
  const cluster = new TestCluster([namespace('tenant', { team: 'a' })]);
  const plan = await applyToFixedPoint(
    () => ['tenant', 'default'].map((name) => namespace(name, { shop: 'yes' })),
    cluster,
  );
  expect([named(plan, 'adopt'), named(plan, 'patch')]).toEqual([['tenant'], ['default']]);
  expect(cluster.get('Namespace', 'tenant')?.metadata.labels).toMatchObject({ team: 'a', shop: 'yes' });
});

test('what the chart tells Helm to keep is never deleted', async () => {
  const cluster = new TestCluster();
  const keep = { annotations: { 'helm.sh/resource-policy': 'keep' } };
  await applyToFixedPoint(() => [configMap('kept', {}, keep), configMap('plain')], cluster);
  const plan = await planRendered(() => [], cluster);
  expect([named(plan, 'release'), named(plan, 'delete')]).toEqual([['kept'], ['plain']]);
});

test('a hook with data stays, also one that an earlier brownfield did not retain, and an account goes', async () => {
  const cluster = new TestCluster();
  const account = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'runner', ...hookMarks('pre-install') },
  };
  const chart = () => [configMap('seed', {}, hookMarks('pre-install')), account, configMap('plain')];
  await applyToFixedPoint(chart, cluster);
  const inventory: any = cluster.objects.find(({ metadata }) => metadata.labels?.['brownfield/inventory']);
  cluster.put({
    ...inventory,
    data: { ...inventory.data, objects: inventory.data.objects.replace(/ retained(?= order)/, '') },
  });
  const seed: any = cluster.get('ConfigMap', 'seed');
  const annotations = Object.fromEntries(
    Object.entries(seed.metadata.annotations).filter(([key]) => key.startsWith('brownfield/')),
  );
  cluster.put({ ...seed, metadata: { ...seed.metadata, annotations } });

  expect(await planRendered(chart, cluster)).toMatchObject({ hasChanges: false });
  const plan = await planRendered(() => [configMap('plain')], cluster);
  expect([named(plan, 'release'), named(plan, 'delete')]).toEqual([['seed'], ['runner']]);
  expect(plan.object('ConfigMap', 'seed')?.reason).toContain("it is a chart's hook");
});

test('a custom resource that stays as a hook does not keep its operator from going', async () => {
  const cluster = new TestCluster();
  const hook = widget('first');
  const chart = () => [
    widgetCrd(),
    deployment('operator'),
    { ...hook, metadata: { ...hook.metadata, ...hookMarks('post-install') } },
  ];
  await applyToFixedPoint(chart, cluster);
  const plan = await planRendered(() => [configMap('plain')], cluster);
  expect([plan.blocked, plan.object('Widget', 'first')?.action, named(plan, 'delete')]).toEqual([
    false,
    'release',
    ['operator'],
  ]);
});

test('an ordinary Job loses its TTL, and the plan says so', async () => {
  const plan = await planRendered(() => [job('once', {}, { ttlSecondsAfterFinished: 60 })]);
  expect(plan.manifest('Job', 'once')?.spec).not.toHaveProperty('ttlSecondsAfterFinished');
  expect(plan.codes).toEqual(['job-kept']);
});

test('a chart does not see the APIs of CRDs that we created, and still sees those that we adopted', () => {
  const { group } = widgetCrd().spec;
  const served = ['v1', 'v1/Pod', `${group}/v1`, `${group}/v1/Widget`];
  const seen = (origin: string) => {
    const crd = { ...widgetCrd(), metadata: { annotations: { 'brownfield/origin': origin } } };
    const list = (kind: string) => (kind.startsWith('Custom') ? [crd] : []);
    return apiVersionsWithoutUs({ apiVersions: () => served, list, isOurs: () => true } as any);
  };
  expect([seen('created'), seen('adopted')]).toEqual([['v1', 'v1/Pod'], served]);
});

test("Helm's complaints lose the values, also quoted or encoded", () => {
  const values = ['hunter"2', '123456', 'line one\nline two', '3'];
  const complaint = `web.yaml:3: hunter"2 "hunter\\"2" ${btoa('hunter"2')} 123456 line two`;
  expect(redactQuoted(complaint, values)).toBe('web.yaml:3: *** "***" *** *** ***');
});
