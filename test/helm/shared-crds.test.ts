import fc from 'fast-check';
import { compareCrds } from '../../lib/plan/crd/compare';
import { withSharedCrds } from '../../lib/plan/crd/shared';

const text = { type: 'string' };
const version = (name: string, properties: object, storage = true) => ({
  name,
  served: true,
  storage,
  schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } },
});
const crd = (versions: object[], spec = {}) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: { group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions, ...spec },
});
const withFields = (names: string[]) => crd([version('v1', Object.fromEntries(names.map((name) => [name, text])))]);
const declared = (object: object, isBundledCrd = true): any => ({ object, handling: { isBundledCrd } });
const shared = (...objects: object[]) =>
  withSharedCrds(objects.map((one) => declared(one))).map(({ object }) => object);

test('the CRD that has all fields is used as it is, in either order', () => {
  const [earlier, later] = [withFields(['a']), withFields(['a', 'b'])];
  expect(shared(earlier, later)).toEqual([later, later]);
  expect(shared(later, earlier)).toEqual([later, later]);
});

test('whatever fields the releases have, they get one CRD with just those', () => {
  const releases = fc.array(fc.subarray(['a', 'b', 'c', 'd'], { minLength: 1 }), { minLength: 2, maxLength: 4 });
  const property = fc.property(releases, (all) => {
    const whole = withFields(all.flat());
    expect(shared(...all.map(withFields))).toEqual(all.map(() => whole));
  });
  fc.assert(property, { seed: 1 });
});

test('a version that the later release has dropped stays served, unless a webhook would have to convert it', () => {
  const [earlier, later] = [crd([version('v1beta1', { a: text })]), crd([version('v1', { a: text })])];
  const both = crd([version('v1', { a: text }), version('v1beta1', { a: text }, false)]);
  expect(shared(earlier, later)).toEqual([both, both]);
  expect(compareCrds(earlier, both).filter(({ effect }) => effect !== 'adds')).toEqual([]);
  const converted = crd([version('v1', { a: text })], { conversion: { strategy: 'Webhook' } });
  expect(shared(earlier, converted)).toEqual([earlier, converted]);
});

test.each([
  ['type', crd([version('v1', { a: { type: 'integer' } })])],
  ['scope', crd([version('v1', { a: text })], { scope: 'Cluster' })],
])('no CRD serves releases that differ in a %s', (_, other) => {
  expect(shared(withFields(['a']), other)).toEqual([withFields(['a']), other]);
});

test('a CRD that is declared outside crds/ is never changed, and is used if it serves', () => {
  const beside = (bundled: object, own: object) =>
    withSharedCrds([declared(bundled), declared(own, false)]).map(({ object }) => object);
  const [earlier, later] = [withFields(['a']), withFields(['a', 'b'])];
  expect(beside(earlier, later)).toEqual([later, later]);
  expect(beside(later, earlier)).toEqual([later, earlier]);
});
