import Ajv from 'ajv';
import fc from 'fast-check';
import { CUSTOM, faultsIn } from '../../lib/kubernetes/schemas/validate';
import { lossesIn } from '../../lib/plan/crd/change';
import { compareCrds } from '../../lib/plan/crd/compare';
import { faultsOf } from '../../lib/plan/crd/live-resources';
import { objectOf, widget, widgetCrd } from '../support/objects';

const text = { type: 'string' };
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const withField = (field: object) => widgetCrd({ v1: objectOf({ field }) });
const lostRules = (from, to) => lossesIn(compareCrds(from, to)).map(({ rule }) => rule);

describe('each rule names its loss', () => {
  test.each([
    ['removed', objectOf({ a: text, b: text }), objectOf({ a: text })],
    ['type', { type: 'number' }, { type: 'integer' }],
    ['required', objectOf({ a: text }), objectOf({ a: text }, { required: ['a'] })],
    ['enum', { ...text, enum: ['a', 'b'] }, { ...text, enum: ['a'] }],
    ['bounds', { type: 'integer', maximum: 9 }, { type: 'integer', maximum: 5 }],
    ['constraints', text, { ...text, pattern: '^a' }],
    ['cel', text, { ...text, 'x-kubernetes-validations': [{ rule: 'self != ""' }] }],
    ['nullable', { ...text, nullable: true }, text],
    ['unknown-fields', objectOf({}, OPEN), objectOf({})],
    ['removed', { type: 'array', items: objectOf({ a: text }) }, { type: 'array', items: objectOf({}) }],
  ])('%s, and its reverse loses nothing', (rule, from, to) => {
    expect(lostRules(withField(from), withField(to))).toEqual([rule]);
    expect(lostRules(withField(to), withField(from))).toEqual([]);
  });

  test.each([
    ['default', { ...text, default: 'a' }, { ...text, default: 'b' }],
    ['default', objectOf({}), objectOf({ a: { ...text, default: 'a' } })],
    ['merging', { type: 'array', items: text }, { type: 'array', items: text, 'x-kubernetes-list-type': 'set' }],
    ['unclassified', text, { ...text, 'x-from-the-future': true }],
  ])('%s', (rule, from, to) => expect(lostRules(withField(from), withField(to))).toEqual([rule]));

  test.each([
    ['scope', (crd) => (crd.spec.scope = 'Cluster')],
    ['served-versions', (crd) => (crd.spec.versions[0].served = false)],
    ['conversion', (crd) => (crd.spec.conversion = { strategy: 'Webhook' })],
    ['subresources', (crd) => (crd.spec.versions[0].subresources = { status: {} })],
    ['release', (crd) => (crd.metadata.labels['app.kubernetes.io/version'] = 'v1.9.0')],
  ])('%s', (rule, change) => {
    const [from, to] = [0, 1].map(() => widgetCrd(undefined, { labels: { 'app.kubernetes.io/version': 'v1.10.0' } }));
    change(to);
    expect(lostRules(from, to)).toEqual([rule]);
  });

  test('a new storage version must hold all that the old one did', () => {
    const both = widgetCrd({ v1: objectOf({ size: { type: 'integer' } }), v2: objectOf({}) });
    expect(lossesIn(compareCrds(widgetCrd(), both))).toMatchObject([
      { path: 'v1 stored as v2: spec.size', what: 'removed' },
    ]);
  });

  test("prose and the server's defaults are no change", () => {
    const stored = withField({ ...text, description: 'Old words.' });
    stored.spec.conversion = { strategy: 'None' };
    expect(compareCrds(stored, withField({ ...text, description: 'New words.' }))).toEqual([]);
  });
});

describe('rule 2, against an independent validator and pruner', () => {
  const KEYS = ['a', 'b', 'c'];
  const some = (keywords: object) => fc.record(keywords as any, { requiredKeys: [], noNullPrototype: true });
  const typed = (type: string, keywords: object) => some(keywords).map((rest: any) => ({ type, ...rest }));
  const small = fc.nat(3);
  const { schema } = fc.letrec<{ schema: any }>((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      typed('string', {
        enum: fc.subarray(['', 'a', 'bb'], { minLength: 1 }),
        maxLength: small,
        pattern: fc.constantFrom('^a', 'b'),
      }),
      typed('integer', { minimum: small, maximum: small }),
      typed('number', { maximum: small }),
      fc.constant(OPEN),
      fc.tuple(typed('array', { maxItems: small }), tie('schema')).map(([list, items]) => ({ ...list, items })),
      tie('schema').map((values) => ({ type: 'object', additionalProperties: values })),
      fc
        .tuple(
          typed('object', {
            required: fc.subarray(KEYS, { maxLength: 1 }),
            'x-kubernetes-preserve-unknown-fields': fc.constant(true),
          }),
          some(Object.fromEntries(KEYS.map((key) => [key, tie('schema')]))),
        )
        .map(([object, properties]) => ({ ...object, properties })),
    ),
  }));
  const { value } = fc.letrec<{ value: any }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('', 'a', 'bb', 0, 1, 3, 1.5),
      fc.array(tie('value'), { maxLength: 3 }),
      some(Object.fromEntries(KEYS.map((key) => [key, tie('value')]))),
    ),
  }));
  const values = fc.sample(value, { numRuns: 400, seed: 1 });

  /** A small edit of a schema, which is lossless far more often than another random one. */
  const edited = (from: any, donor: any, choices: number[]): any => {
    const keys = [...new Set([...Object.keys(from), ...Object.keys(donor)])].filter((key) => key !== 'type');
    const [choice = 0, ...rest] = choices;
    const key = keys[choice % keys.length];
    const child = KEYS[choice % 3];
    if (from.properties && choice % 2)
      return {
        ...from,
        properties: {
          ...from.properties,
          [child]: from.properties[child] ? edited(from.properties[child], donor, rest) : donor,
        },
      };
    if (from.items && choice % 2) return { ...from, items: edited(from.items, donor, rest) };
    if (key === undefined || (key in donor && from.type !== donor.type)) return donor;
    return key === 'items' && !donor.items ? from : { ...from, [key]: donor[key] };
  };
  const prune = (item: any, by: any): any => {
    if (Array.isArray(item)) return by.items ? item.map((inner) => prune(inner, by.items)) : item;
    if (typeof item !== 'object') return item;
    const kept = Object.entries(item).flatMap(([key, inner]) => {
      const rule = by.properties?.[key] ?? by.additionalProperties;
      return rule ? [[key, prune(inner, rule)]] : by['x-kubernetes-preserve-unknown-fields'] ? [[key, inner]] : [];
    });
    return Object.fromEntries(kept);
  };
  const ajv = new Ajv({ strict: false });
  const storedUnder = (by: any) => {
    const isValid = ajv.compile(by);
    return (item: any) => isValid(item) && JSON.stringify(prune(item, by)) === JSON.stringify(item);
  };

  test('if a change is called lossless, objects valid under the old schema stay valid and unpruned', () => {
    let witnessed = 0;
    fc.assert(
      fc.property(schema, schema, fc.array(fc.nat(11), { minLength: 3 }), (from, donor, choices) => {
        const to = JSON.parse(JSON.stringify(edited(from, donor, choices)));
        const changes = compareCrds(withField(from), withField(to));
        if (changes.length === 0 || lossesIn(changes).length > 0) return;
        const stored = values.filter(storedUnder(from));
        expect(stored.filter(storedUnder(to))).toEqual(stored);
        witnessed += Number(stored.length > 0);
      }),
      { numRuns: 1500 },
    );
    expect(witnessed).toBeGreaterThan(200);
  });

  test('a stored resource is called unharmed exactly when it stays valid and unpruned', () => {
    const seen = { harmed: 0, unharmed: 0 };
    fc.assert(
      fc.property(schema, schema, fc.array(fc.nat(11), { minLength: 3 }), (from, donor, choices) => {
        const to = JSON.parse(JSON.stringify(edited(from, donor, choices)));
        const replacement = { from: withField(from), to: withField(to) };
        if (lossesIn(compareCrds(replacement.from, replacement.to)).length === 0) return;
        const stored = values.filter(storedUnder(from));
        const unharmed = stored.filter((field) => faultsOf(widget('x', { field }), replacement).length === 0);
        expect(unharmed).toEqual(stored.filter(storedUnder(to)));
        seen.harmed += Number(unharmed.length < stored.length);
        seen.unharmed += Number(unharmed.length > 0);
      }),
      { numRuns: 300 },
    );
    expect(Math.min(seen.harmed, seen.unharmed)).toBeGreaterThan(15);
  });

  test('our own check of custom resources agrees with them', () => {
    fc.assert(
      fc.property(schema, (field) => {
        const root = withField(field).spec.versions[0].schema.openAPIV3Schema;
        expect(values.filter((item) => faultsIn(widget('x', { field: item }), root, CUSTOM).length === 0)).toEqual(
          values.filter(storedUnder(field)),
        );
      }),
    );
  });
});
