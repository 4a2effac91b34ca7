import { TestCluster } from 'brownfield/testing';
import fc from 'fast-check';
import { checkResourcesAgain } from '../../lib/apply/crd-check';
import { appliedAs } from '../../lib/model/plan';
import { holdsByPresence } from '../../lib/plan/crd/cel';
import { planPlatform } from '../../lib/render/flow';
import { clusterWithOurs, planObjects, platformOf, writtenBy } from '../support/declare';
import { crdFor, helmMarks, helmRelease, objectOf, widget, widgetCrd } from '../support/objects';

const text = { type: 'string' };
const list = { type: 'array', items: text };
const cel = (rule: string) => ({ 'x-kubernetes-validations': [{ rule }] });
const crd = (properties: object, rest: object = {}, metadata: object = {}) =>
  widgetCrd({ v1: objectOf(properties, rest) }, metadata);
const stepOf = (plan) => plan.object('CustomResourceDefinition', 'widgets.example.com');
const upgrade = async (from: object, to: object, ...live: any[]) =>
  stepOf(await planObjects([to], (await clusterWithOurs([from])).put(...live)));

describe('a change that the schemas cannot prove harmless', () => {
  test.each([
    // the field before and after, a spec that fits, one that does not, and why
    [text, { ...text, maxLength: 5 }, { a: 'short' }, { a: 'a-password' }, 'breaks maxLength 5'],
    [text, { ...text, pattern: '^s' }, { a: 'short' }, { a: 'a-password' }, 'must match ^s'],
    [text, { ...text, pattern: '^[[:alpha:]]+$' }, {}, { a: 'a-password' }, 'has a new pattern'],
    [text, { ...text, format: 'uri' }, {}, { a: 'a-password' }, 'has a new format'],
    [{ type: 'integer' }, { type: 'integer', format: 'int32' }, { a: 1 }, { a: 2 ** 31 }, 'has a new format'],
    [text, { ...text, ...cel('self != ""') }, {}, { a: 'a-password' }, 'has a new CEL rule'],
    [{ ...text, default: 'x' }, { ...text, default: 'y' }, { a: 'z' }, { a: 'x' }, 'has the old default'],
    [{ ...text, nullable: true }, text, { a: 'x' }, { a: null }, 'would be pruned'],
    [list, { ...list, 'x-kubernetes-list-type': 'set' }, { a: ['x'] }, { a: ['x', 'x'] }, 'has duplicate items'],
  ])('%j to %j', async (before, after, fits, misfit, why) => {
    const [from, to] = [crd({ a: before }), crd({ a: after })];
    expect(await upgrade(from, to, widget('fits', fits))).toMatchObject({ action: 'update' });
    const { action, reason } = await upgrade(from, to, widget('fits', fits), widget('misfit', misfit));
    expect(action).toBe('blocked');
    expect(reason).toContain(`1 live resource: Widget default/misfit (spec.a ${why}`);
    expect(reason).not.toContain('a-password');
  });

  test('a newly required field may come from its default', async () => {
    const requiring = (b: object) => upgrade(crd({}), crd({ b }, { required: ['b'] }), widget('x', {}));
    expect((await requiring({ ...text, default: 'x' })).action).toBe('update');
    expect((await requiring(text)).reason).toContain('spec.b is required');
  });

  test('a new conversion is unproven only if something would be converted', async () => {
    const converted = (one: any) => ({ ...one, spec: { ...one.spec, conversion: { strategy: 'Webhook' } } });
    const [single, both] = [crd({}), widgetCrd({ v1beta1: objectOf({}), v1: objectOf({}) })];
    expect((await upgrade(single, converted(single), widget('x', {}))).action).toBe('update');
    expect((await upgrade(both, converted(both))).action).toBe('update');
    expect((await upgrade(both, converted(both), widget('x', {}))).action).toBe('blocked');
  });

  test('our own resource is excused only if the plan deletes it, or alone decides what it holds', async () => {
    const [from, to] = [crd({ a: text }), crd({ a: { ...text, maxLength: 2 } })];
    const [long, short] = [widget('x', { a: 'long' }), widget('x', { a: 'ok' })];
    const cluster = await clusterWithOurs([from, long]);
    const actionWith = async (...declared: object[]) => stepOf(await planObjects([to, ...declared], cluster)).action;
    expect([await actionWith(), await actionWith(short), await actionWith(long)]).toEqual([
      'update',
      'update',
      'blocked',
    ]);
    const live: any = cluster.get('Widget', 'x');
    cluster.put({ ...live, metadata: { ...live.metadata, ...writtenBy('kubectl-edit') } });
    expect(await actionWith(short)).toBe('blocked');
  });

  test("never removes what may be someone's addition to the schema, which an injected CA bundle is not", async () => {
    const cluster = await clusterWithOurs([crd({ a: text })]);
    const live: any = cluster.get('CustomResourceDefinition', 'widgets.example.com');
    const reasonIfTheyHold = async (theirs: string, ours: string) => {
      const managedFields = [
        { manager: 'brownfield-test', operation: 'Apply', fieldsV1: { 'f:spec': { [ours]: {} } } },
        { manager: 'other', operation: 'Update', fieldsV1: { 'f:spec': { [theirs]: {} } } },
      ];
      cluster.put({ ...live, metadata: { ...live.metadata, resourceVersion: '2', managedFields } });
      return stepOf(await planObjects([crd({ b: text })], cluster)).reason;
    };
    expect(await reasonIfTheyHold('f:conversion', 'f:versions')).toContain('its schema changes');
    expect(await reasonIfTheyHold('f:versions', 'f:names')).toContain('with its current schema');
  });

  test('is judged again before it is written', async () => {
    const cluster = new TestCluster([crd({ a: text })]);
    const platform = platformOf({ one: { objects: [crd({ a: { ...text, maxLength: 2 } })] } });
    const { plan } = await planPlatform(platform, cluster.source(), appliedAs('yaml'));
    const step = plan.steps.find(({ key }) => key.includes('widgets'))!;
    const finding = (a: string) => checkResourcesAgain(step, { list: async () => [widget('late', { a })] } as any);
    await expect(finding('ok')).resolves.toBeUndefined();
    await expect(finding('long')).rejects.toThrow('Widget default/late (spec.a breaks maxLength 2)');
  });
});

describe('a downgrade', () => {
  const tight = { a: { ...text, maxLength: 5 } };
  const marked = (key: string, value: string, properties: object) => crd(properties, {}, { labels: { [key]: value } });

  test.each([
    ['helm.sh/chart', 'shop-1.9.0', 'shop-1.10.0'],
    ['example.com/version', 'v1.9.0', 'v1.10.0'],
    ['controller-gen.kubebuilder.io/version', 'v0.9.0', 'v0.10.0'],
  ])('shows in %s', async (key, older, newer) => {
    for (const [before, after] of [
      [{ a: text }, tight],
      [tight, { a: text }],
    ]) {
      expect((await upgrade(marked(key, older, before), marked(key, newer, after))).action).toBe('update');
      expect((await upgrade(marked(key, newer, before), marked(key, older, after))).reason).toContain('downgrade');
    }
  });

  test('shows in a change that only removes, or that drops the newest version', async () => {
    expect((await upgrade(crd({ a: text, b: text }), crd({ a: text }))).reason).toContain('downgrade');
    expect((await upgrade(widgetCrd({ v2: objectOf({}), v1: objectOf({}) }), crd({}))).reason).toContain('downgrade');
  });

  test('is all that keeps an adopted CRD from losing a check, and may show in another CRD of the addon', async () => {
    const gadget = crdFor('Gadget');
    const newerGadget = {
      ...gadget,
      spec: { ...gadget.spec, versions: crd({ size: { type: 'integer' }, a: text, b: text }).spec.versions },
    };
    const reasonBeside = async (other: object) =>
      stepOf(await planObjects([crd({ a: text }), gadget], [crd(tight), other], { onExisting: 'adopt' })).reason;
    expect(await reasonBeside(gadget)).toContain('its schema changes');
    expect(await reasonBeside(newerGadget)).toContain('with its current schema');
  });
});

test('a CEL rule that is said to hold by presence is true whatever its other terms are', () => {
  type Term = [string, (self: object, opaque: boolean) => boolean];
  const { term } = fc.letrec<{ term: Term }>((tie) => ({
    term: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom<Term>(
        ['has(self.a)', (self) => 'a' in self],
        ['!has(self.b)', (self) => !('b' in self)],
        ['self.c == ") || true ? ("', (_, opaque) => opaque],
      ),
      tie('term').map(([rule, run]): Term => [`!(${rule})`, (...input) => !run(...input)]),
      fc
        .tuple(tie('term'), tie('term'), tie('term'))
        .chain(([[a, x], [b, y], [c, z]]) =>
          fc.constantFrom<Term>(
            [`(${a} || ${b} && ${c})`, (...input) => x(...input) || (y(...input) && z(...input))],
            [`(${a} && ${b} || ${c})`, (...input) => (x(...input) && y(...input)) || z(...input)],
            [`(${a} ? ${b} : ${c})`, (...input) => (x(...input) ? y(...input) : z(...input))],
          ),
        ),
    ),
  }));
  fc.assert(
    fc.property(term, fc.constantFrom({}, { a: 1 }, { b: 1 }, { a: 1, b: 1 }), ([rule, run], self) => {
      const isAlwaysTrue = run(self, true) && run(self, false);
      if (!isAlwaysTrue || !rule.includes('self.c')) expect(holdsByPresence(rule, self)).toBe(isAlwaysTrue);
    }),
    { numRuns: 500 },
  );
});

test("a resource in a version that another owner's CRD does not serve is blocked", async () => {
  const theirs = [helmRelease(), widgetCrd({ v1beta1: objectOf({}) }, helmMarks())];
  const plan = await planObjects([widget('new', {}, 'v1beta2')], theirs);
  expect([plan.blocked, plan.object('Widget', 'new').action]).toEqual([true, 'blocked']);
  expect(plan.problems[0].message).toMatch(/v1beta2.*v1beta1.*Helm release default\/theirs/);
});

test('the plan names a new field that a CRD kept as it stands will prune', async () => {
  const cluster = await clusterWithOurs([crd({ name: text })], [crd({ name: text, theirs: text })]);
  expect(await planObjects([crd({ name: text, colour: text })], cluster)).toMatchObject({
    blocked: false,
    hasChanges: false,
    problems: [{ code: 'crd-field-pruned', message: expect.stringMatching(/will be pruned.*spec.colour/) }],
  });
});
