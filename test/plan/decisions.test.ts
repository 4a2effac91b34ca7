import { formatPlan, Platform } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { clusterWithOurs, Objects, planObjects } from '../support/declare';
import { managedByHelm } from '../support/managed-by-helm';
import { configMap, deployment, ingressClass, namespace, objectOf, widget, widgetCrd } from '../support/objects';

const helm = (...objects: any[]) => managedByHelm('theirs', 'default', objects);
const secret = (value: string) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'x', namespace: 'default' },
  stringData: { value },
});
const deleting = { deletionTimestamp: '2026-01-01T00:00:00Z' };
const actionOf = (plan, { kind, metadata }) => plan.object(kind, metadata.name)?.action;

describe('the decision table', () => {
  const other = configMap('x', { key: 'other' });
  test.each([
    // what is found, what is declared, then the action under auto, adopt, reuse and fail
    ['nothing', [], configMap('x'), 'create create create create'],
    ["nobody's namespace", [namespace('x')], namespace('x'), 'adopt adopt reuse blocked'],
    [
      "nobody's namespace, lacking our label",
      [namespace('x')],
      namespace('x', { a: 'b' }),
      'adopt adopt patch blocked',
    ],
    [
      "nobody's namespace, with another value",
      [namespace('x', { a: 'z' })],
      namespace('x', { a: 'b' }),
      'blocked adopt blocked blocked',
    ],
    ["Helm's namespace", helm(namespace('x')), namespace('x', { a: 'b' }), 'patch patch patch blocked'],
    ['default', [], namespace('default'), 'reuse reuse reuse blocked'],
    ['kube-system, lacking our label', [], namespace('kube-system', { a: 'b' }), 'patch patch patch blocked'],
    ["nobody's CRD", [widgetCrd()], widgetCrd(), 'adopt adopt reuse blocked'],
    ["Helm's CRD", helm(widgetCrd()), widgetCrd(), 'reuse reuse reuse blocked'],
    [
      "Helm's CRD in another version",
      helm(widgetCrd({ v2: objectOf({}) })),
      widgetCrd(),
      'blocked blocked blocked blocked',
    ],
    ["nobody's equal object", [configMap('x')], configMap('x'), 'reuse adopt reuse blocked'],
    ["nobody's different object", [other], configMap('x'), 'blocked adopt reuse blocked'],
    ["Helm's equal object", helm(configMap('x')), configMap('x'), 'reuse reuse reuse blocked'],
    ["Helm's different object", helm(other), configMap('x'), 'blocked blocked reuse blocked'],
    ['what a release that is gone left', helm(namespace('x')).slice(0, 1), namespace('x'), 'adopt adopt reuse blocked'],
    ["someone's Secret", [secret('same')], secret('same'), 'blocked blocked reuse blocked'],
    [
      'an object being deleted',
      [configMap('x', undefined, deleting)],
      configMap('x'),
      'blocked blocked blocked blocked',
    ],
  ])('%s', async (_, live, declared, expected) => {
    const plans = await Promise.all(
      (['auto', 'adopt', 'reuse', 'fail'] as const).map((onExisting) => planObjects([declared], live, { onExisting })),
    );
    expect(plans.map((plan) => actionOf(plan, declared)).join(' ')).toBe(expected);
    for (const plan of plans) expect(plan.blocked).toBe(actionOf(plan, declared) === 'blocked');
  });

  test('our own objects are updated or unchanged, whatever the policy', async () => {
    const cluster = await clusterWithOurs([configMap('x', { a: '1', b: '2' })]);
    const plan = (data: object) => planObjects([configMap('x', data)], cluster, { onExisting: 'fail' });
    expect((await plan({ a: '1', b: '2' })).object('ConfigMap', 'x')?.action).toBe('unchanged');
    expect((await plan({ a: '1' })).object('ConfigMap', 'x')?.action).toBe('update');
    expect((await plan({ a: '9', b: '2' })).object('ConfigMap', 'x')?.differences).toEqual([
      { path: 'data.a', from: '"1"', to: '"9"' },
    ]);
  });

  test("taking another owner's object needs adopt on that very object, and warns", async () => {
    const byRule = await planObjects([configMap('x')], helm(other), {
      objects: { 'ConfigMap/default/x': { onExisting: 'adopt' } },
    });
    const byAnnotation = await planObjects(
      [configMap('x', undefined, { annotations: { 'brownfield/on-existing': 'adopt' } })],
      helm(other),
    );
    for (const plan of [byRule, byAnnotation]) {
      expect(plan.object('ConfigMap', 'x')).toMatchObject({ action: 'adopt', owner: 'Helm release default/theirs' });
      expect(plan.problems).toMatchObject([
        { code: 'take-over', remedy: expect.stringContaining('resource-policy=keep') },
      ]);
      expect(JSON.stringify(plan.manifests)).not.toContain('on-existing');
    }
  });

  test("an export's marks do not make an adopted object look created", async () => {
    const exported = configMap('x', undefined, {
      labels: { 'brownfield/platform': 'old' },
      annotations: { 'brownfield/origin': 'created' },
    });
    const plan = await planObjects([exported], [configMap('x')], { onExisting: 'adopt' });
    expect(plan.manifest('ConfigMap', 'x')?.metadata).toMatchObject({
      labels: { 'brownfield/platform': 'test' },
      annotations: { 'brownfield/origin': 'adopted' },
    });
  });

  test("nobody's CRD gains a new field, but is left as it stands where the change only drops a check", async () => {
    const size = { type: 'integer' };
    const reasonFor = async (properties: object) => {
      const plan = await planObjects(
        [widgetCrd({ v1: objectOf(properties) })],
        [widgetCrd({ v1: objectOf({ size: { ...size, minimum: 1 } }) })],
      );
      return plan.object('CustomResourceDefinition', 'widgets.example.com')?.reason;
    };
    expect(await reasonFor({ size, weight: size })).toContain('its schema changes');
    expect(await reasonFor({ size })).toContain('with its current schema');
  });

  test('the nearest policy wins', async () => {
    const platform = new Platform('test', {
      onExisting: 'fail',
      objects: { 'ConfigMap/default/b': { onExisting: 'reuse' }, 'ConfigMap/b': {} },
    });
    new Objects(platform, 'objects', { objects: [configMap('a'), configMap('b')], onExisting: 'adopt' });
    const plan = await testPlan(platform, new TestCluster([configMap('a'), configMap('b')]));
    expect(['a', 'b'].map((name) => plan.object('ConfigMap', name)?.action)).toEqual(['adopt', 'reuse']);
    expect(plan.problems).toMatchObject([
      { code: 'unused-object-rule', remedy: 'Did you mean "ConfigMap/default/b"?' },
    ]);
  });

  test.each([
    ['Deployment/web', 'Deployment/default/web'],
    ['deployment.apps/other/web', 'deployment.apps/default/web'],
    ['Secret/web', 'ConfigMap/default/web'],
  ])('a rule for %s suggests %s', async (typed, meant) => {
    const platform = new Platform('test', { objects: { [typed]: {} } });
    new Objects(platform, 'objects', { objects: [configMap('web'), deployment('web')] });
    const { problems } = await testPlan(platform, new TestCluster([]));
    expect(problems).toMatchObject([{ code: 'unused-object-rule', remedy: `Did you mean "${meant}"?` }]);
  });

  test("another platform's object is reused, and is nobody's once that platform has released it", async () => {
    const cluster = await clusterWithOurs([namespace('x')], [], { name: 'first' });
    expect((await planObjects([namespace('x')], cluster)).object('Namespace', 'x')).toMatchObject({
      action: 'reuse',
      owner: 'brownfield platform first',
    });
    (await planObjects([], cluster, { name: 'first' })).apply();
    expect((await planObjects([namespace('x')], cluster)).object('Namespace', 'x')?.action).toBe('adopt');
  });
});

describe('what is no longer declared', () => {
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', namespace: 'default' },
    spec: { storageClassName: '' },
  };

  test('is deleted only if we created it and it holds no data', async () => {
    const declared = [
      configMap('created'),
      configMap('adopted'),
      configMap('replaced'),
      namespace('x'),
      widgetCrd(),
      claim,
    ];
    const cluster = await clusterWithOurs(declared, [configMap('adopted')], { onExisting: 'adopt' });
    cluster.delete(configMap('replaced')).put(configMap('replaced'));
    const plan = await planObjects([], cluster);
    expect(declared.map((object) => actionOf(plan, object))).toEqual([
      'delete',
      'release',
      'release',
      'release',
      'release',
      'release',
    ]);
  });

  test('is released if a Helm release has claimed it since', async () => {
    const cluster = await clusterWithOurs([configMap('x')]);
    cluster.put(...helm(cluster.get('ConfigMap', 'x')));
    expect((await planObjects([], cluster)).object('ConfigMap', 'x')?.action).toBe('release');
  });

  test('loses the labels that we added, and keeps one that it had with the same value', async () => {
    const cluster = await clusterWithOurs(
      [namespace('default', { had: 'it', added: 'it' })],
      [namespace('default', { had: 'it' })],
    );
    (await planObjects([], cluster)).apply();
    expect(cluster.get('Namespace', 'default')?.metadata.labels).toEqual({ had: 'it' });
  });
});

describe('faults', () => {
  test('one object declared twice is fine if the same, and otherwise names both places', async () => {
    expect((await planObjects([configMap('x'), configMap('x')])).problems).toEqual([]);
    expect((await planObjects([configMap('x'), configMap('x', {})])).problems).toMatchObject([
      { code: 'declared-twice', message: expect.stringMatching(/at .* and at /) },
    ]);
  });

  test('a second default class is blocked, unless ours was the default first', async () => {
    const [ours, theirs] = [ingressClass('ours', 'a.example/b', true), ingressClass('theirs', 'c.example/d', true)];
    expect((await planObjects([ours], [theirs])).problems).toMatchObject([
      { code: 'second-default-class', severity: 'error' },
    ]);
    expect((await planObjects([ours], (await clusterWithOurs([ours])).put(theirs))).problems).toMatchObject([
      { severity: 'warning' },
    ]);
  });

  test('singletons that another product holds are blocked', async () => {
    const hooks = (name: string) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name },
      webhooks: [{ name: 'hook.example.com' }],
    });
    const api = (name: string) => ({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.example.com' },
      spec: { service: { name } },
    });
    const plan = await planObjects(
      [hooks('ours'), api('ours'), ingressClass('x', 'a.example/b')],
      helm(hooks('theirs'), api('theirs'), ingressClass('x', 'c.example/d')),
    );
    expect([...plan.codes].sort()).toEqual(['owned-by-another', 'owned-by-another', 'singleton-held']);
  });

  test('a custom resource is checked against the schema that will be in force', async () => {
    const wider = widgetCrd({ v1: objectOf({ size: { type: 'integer' }, colour: { type: 'string' } }) });
    const red = widget('red', { colour: 'red' });
    expect((await planObjects([wider, red], [widgetCrd()])).blocked).toBe(false);
    expect((await planObjects([red], [widgetCrd()])).problems[0].message).toContain(
      'spec.colour is not in the schema, and would be dropped',
    );
    expect((await planObjects([wider, red], helm(widgetCrd()))).codes).toEqual([
      'crd-does-not-serve',
      'schema-mismatch',
    ]);
    expect((await planObjects([widgetCrd(), widget('big', { size: 'XL' })])).problems[0].message).toContain(
      'spec.size must be of type integer',
    );
  });

  test('what the server rewrites is no difference, and credentials in a difference are masked', async () => {
    const app = (cpu: string, password: string) =>
      deployment('app', { resources: { limits: { cpu } }, env: [{ name: 'DB_PASSWORD', value: password }] });
    const declared = app('1000m', 'hunter2');
    Object.assign(declared.spec.template.spec, { hostNetwork: false, tolerations: [] });
    expect((await planObjects([declared], [app('1', 'hunter2')])).object('Deployment', 'app')?.action).toBe('reuse');
    const plan = await planObjects([declared], [app('1', 'swordfish')], { onExisting: 'adopt' });
    expect(plan.object('Deployment', 'app')?.differences).toEqual([
      {
        path: 'spec.template.spec.containers[0].env[0].value',
        keyedPath: 'spec.template.spec.containers[name=main].env[name=DB_PASSWORD].value',
        from: '(masked)',
        to: '(masked)',
      },
    ]);
  });

  test('who loses a role is shown, and a Secret is said to be written again', async () => {
    const binding = (...names: string[]) => ({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleBinding',
      metadata: { name: 'x' },
      subjects: names.map((name) => ({ name, apiGroup: 'rbac.authorization.k8s.io' })),
    });
    expect(
      formatPlan(await planObjects([binding('alice')], [binding('bob', 'alice')], { onExisting: 'adopt' })),
    ).toContain('bob');
    const plan = await planObjects([secret('new')], await clusterWithOurs([secret('old')]));
    expect(formatPlan(plan)).toContain('cannot tell whether 1 Secret changed');
    expect(plan.object('Secret', 'x')?.reason).toContain('its values could not be compared, so it is written anyway');
  });

  test("no mark depends on a Secret's value", async () => {
    const [one, two] = await Promise.all(['one', 'two'].map((value) => planObjects([secret(value)])));
    expect(one.manifest('Secret', 'x')?.metadata).toEqual(two.manifest('Secret', 'x')?.metadata);
  });
});

test('a Secret with an annotation settles, though snapshots withhold it', async () => {
  const metadata = { name: 'keys', annotations: { 'example.com/note': 'a' } };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata };
  expect((await planObjects([secret], await clusterWithOurs([secret]))).hasChanges).toBe(false);
});

test('"ignore" leaves a label of a namespace as it is, and a path that names nothing is a warning', async () => {
  const objects = {
    'Namespace/x': { ignore: ['metadata.labels.tier'] },
    'ConfigMap/default/x': { ignore: ['data.kye'] },
  };
  const cluster = await clusterWithOurs([namespace('x', { tier: 'a' }), configMap('x')], [], { objects });
  const plan = await planObjects([namespace('x', { tier: 'b' }), configMap('x')], cluster, { objects });
  expect(plan).toMatchObject({ hasChanges: false, codes: ['unused-object-rule'] });
  expect(plan.manifest('Namespace', 'x')?.metadata.labels?.tier).toBe('a');
});
