import { CertManager, type Platform, Traefik } from 'brownfield';
import { defineAddon, defineChartAddon, z } from 'brownfield/addon';
import { TestCluster, testPlan } from 'brownfield/testing';
import * as schemas from '../../lib/constructs/definition-schema';
import * as expectations from '../../lib/constructs/expectations';
import { recogniserOf } from '../../lib/constructs/recogniser';
import { findBy } from '../../lib/plan/capabilities/signs';
import { stateOf } from '../../lib/plan/planned-cluster';
import { deployment, widgetCrd } from '../support/objects';

// Each schema is made of these, so their calls show whether one was built.
jest.mock('../../lib/constructs/expectations', () => {
  const actual = jest.requireActual('../../lib/constructs/expectations');
  return { ...actual, aText: jest.fn(actual.aText), faultsOfResult: jest.fn(actual.faultsOfResult) };
});

const clusterWith = (objects: any[]) =>
  stateOf((kind) => objects.filter((one) => kind.split('.')[0] === one.kind), new Map());
const controller = (extra = {}) => deployment('queue', { image: 'example.com/team/queue:v2.1', ...extra });
const base = { contract: 1, name: 'queue', description: 'A queue.' };

test('the built-in addons load and plan with no schema for definitions, and an outside one builds them', async () => {
  const theirs = deployment('theirs', { image: 'quay.io/jetstack/cert-manager-controller:v1.16.0' });
  const crd = { ...widgetCrd(), metadata: { name: 'certificates.cert-manager.io' } };
  const declare = (platform: Platform) => [new Traefik(platform, 'traefik'), new CertManager(platform, 'certificates')];
  expect((await testPlan(declare, new TestCluster([theirs, crd]))).addon('certificates')?.action).toBe('reuse');
  expect(expectations.aText).not.toHaveBeenCalled();
  expect(expectations.faultsOfResult).not.toHaveBeenCalled();

  const Mine = defineAddon({ ...base, options: z.strictObject({}), render() {} });
  await testPlan((platform) => new Mine(platform, 'mine'));
  expect(expectations.aText).toHaveBeenCalled();
  expect(schemas.definitionFields()).toBe(schemas.definitionFields());
});

describe('a sign', () => {
  const crd = widgetCrd();
  const sign = { product: 'Queue', image: /\/queue$/, crds: [crd.metadata.name] };

  test.each([
    ['its workload and its CRDs', [controller(), crd], 'Queue 2.1 in default'],
    ['CRDs that were left behind', [crd], undefined],
    ['a workload without the CRDs', [controller()], undefined],
    [
      'a workload that is scaled to zero',
      [{ ...controller(), spec: { ...controller().spec, replicas: 0 } }, crd],
      undefined,
    ],
  ])('among %s', (_, objects, provider) => {
    expect(findBy(sign, clusterWith(objects))?.provider).toBe(provider);
  });

  test('with no image needs every CRD, and takes its version from the facts', () => {
    const api = { product: 'Widgets', crds: sign.crds, factsOf: () => ({ version: 'v1.2' }) };
    expect(findBy(api, clusterWith([crd]))).toEqual({
      provider: 'Widgets v1.2',
      evidence: crd,
      facts: { version: 'v1.2' },
    });
    expect(findBy({ ...api, crds: [...api.crds, 'others.example.com'] }, clusterWith([crd]))).toBeUndefined();
    expect(findBy({ product: 'Nothing' }, clusterWith([crd, controller()]))).toBeUndefined();
  });
});

test('every documented way to describe a product ends up in one recogniser', async () => {
  const witness = { kind: 'Service', name: 'queue' };
  const { definition } = defineChartAddon({
    ...base,
    chart: { source: './absent' },
    provides: ['queue', 'topics'],
    image: /\/queue$/,
    witness: () => witness,
    knowledge: {
      finds: { topics: () => undefined },
      ingressControllers: { 'example.com/edge': /\/edge$/ },
      storageDrivers: { 'disk.example.com': /\/disk$/ },
    },
  });
  const recogniser = recogniserOf(definition);
  expect(recogniser.signs).toEqual([
    { product: 'queue', provides: ['queue'], image: /\/queue$/ },
    { product: 'queue', provides: ['topics'], find: expect.any(Function) },
    { product: 'queue', ingressController: 'example.com/edge', image: /\/edge$/ },
    { product: 'queue', storageDriver: 'disk.example.com', image: /\/disk$/ },
  ]);
  expect(recogniser.witness({})).toBe(witness);
  expect((await recogniser.detect!({ cluster: clusterWith([controller()]) } as any))?.provider).toBe(
    'queue 2.1 in default',
  );
});
