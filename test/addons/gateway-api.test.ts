import { GatewayApi } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { writtenBy } from '../support/declare';
import { managedByHelm } from '../support/managed-by-helm';
import { objectOf } from '../support/objects';

const GROUP = 'gateway.networking.k8s.io';
const CORE = ['gatewayclasses', 'gateways', 'httproutes'];
const POLICY = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingAdmissionPolicy',
  metadata: { name: `safe-upgrades.${GROUP}` },
};

/** Each release after v1.2.1 has one more field. */
function crd(plural: string, bundle: string): any {
  const spec = objectOf(bundle === 'v1.2.1' ? {} : { added: { type: 'string' } });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, annotations: { [`${GROUP}/bundle-version`]: bundle } },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind: plural.toUpperCase(), plural },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: objectOf({ spec }) } }],
    },
  };
}

const fetch = jest.fn(({ url }) => {
  const [, version, file] = /\/(v[\d.]+)\/.*?\.io_(\w+)\.yaml$/.exec(url)!;
  return JSON.stringify(file === 'vap_safeupgrades' ? POLICY : crd(file, version));
});
const plan = (props: object = {}, cluster?: TestCluster) =>
  testPlan((platform) => new GatewayApi(platform, 'gateway', props), cluster, { fetch });
const policyIn = (result) => result.object(POLICY.kind, POLICY.metadata.name)?.action;

async function clusterWith(props: object, objects: any[] = []) {
  const cluster = new TestCluster(objects);
  (await plan(props, cluster)).apply();
  return cluster;
}

beforeEach(() => fetch.mockClear());

describe('installing', () => {
  test.each(['v1.6.1', 'v1.2.1'])('what %s declares, and that it settles', async (version) => {
    const result = await plan({ version }, await clusterWith({ version }));
    expect(result.objects.map(({ action, kind, name }) => `${action} ${kind} ${name}`)).toMatchSnapshot();
    expect([result.addon('gateway')?.action, result.hasChanges, result.problems]).toEqual(['install', false, []]);
  });

  test('before Kubernetes 1.31, only v1.2.1 fits', async () => {
    const cluster = new TestCluster([], { version: 'v1.30.4' });
    expect((await plan({}, cluster)).codes).toEqual(['kubernetes-version']);
    expect((await plan({ version: 'v1.2.1' }, cluster)).codes).toEqual([]);
  });

  test('the CRDs that we left behind are no equivalent', async () => {
    const cluster = await clusterWith({});
    (await testPlan(() => undefined, cluster)).apply();
    const result = await plan({}, cluster);
    expect([result.addon('gateway')?.action, policyIn(result)]).toEqual(['install', 'create']);
  });
});

describe('the safe-upgrades policy', () => {
  test('can be turned off', async () => {
    expect(policyIn(await plan({ safeUpgrades: false }))).toBeUndefined();
    expect(policyIn(await plan({ safeUpgrades: false }, await clusterWith({})))).toBe('delete');
  });

  test.each([
    ["a mesh's", managedByHelm('mesh', 'default', [crd('httproutes', 'v1.2.1')])],
    ["nobody's", [crd('httproutes', 'v1.2.1')]],
  ])('never goes over %s CRD, on the first plan or the next', async (_, objects) => {
    const result = await plan({}, await clusterWith({}, objects));
    expect([policyIn(result), result.codes, result.hasChanges]).toEqual([undefined, ['safe-upgrades-left-out'], false]);
  });

  test.each(['k3s', 'rke2', 'openshift', 'gke'] as const)(
    'is left out on %s, which brings its own CRDs',
    async (distribution) => {
      const result = await plan({}, new TestCluster([], { distribution }));
      expect([policyIn(result), result.problems]).toMatchObject([
        undefined,
        [{ code: 'safe-upgrades-left-out', message: expect.stringContaining('upgrade of the cluster') }],
      ]);
    },
  );

  test('is removed from k3s, if an earlier apply installed it', async () => {
    const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'a' }, spec: { providerID: 'k3s://a' } };
    expect(policyIn(await plan({}, (await clusterWith({})).put(node)))).toBe('delete');
  });

  test('comes with an upgrade of our own CRDs', async () => {
    const result = await plan({}, await clusterWith({ version: 'v1.2.1' }));
    expect([result.object('CustomResourceDefinition', `gateways.${GROUP}`)?.action, policyIn(result)]).toEqual([
      'update',
      'create',
    ]);
  });

  test('never goes over a CRD of ours that would stay at an older release', async () => {
    const cluster = await clusterWith({ version: 'v1.2.1' });
    const edited: any = structuredClone(cluster.get('CustomResourceDefinition', `gateways.${GROUP}`));
    edited.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties = { theirs: { type: 'string' } };
    cluster.put({ ...edited, metadata: { ...edited.metadata, ...writtenBy('kubectl-edit') } });
    expect((await plan({}, cluster)).codes).toEqual(['crd-does-not-serve']);

    edited.metadata.annotations[`${GROUP}/bundle-version`] = 'v1.4.0';
    expect(policyIn(await plan({}, cluster.put(edited)))).toBeUndefined();
  });

  test("stays when someone else's CRD turns up", async () => {
    const cluster = (await clusterWith({})).put(crd('laterroutes', 'v1.7.0'));
    expect(await plan({}, cluster)).toMatchObject({ hasChanges: false, problems: [] });
  });

  test("someone else's is left alone, and blocks a release that it would refuse", async () => {
    expect(policyIn(await plan({}, new TestCluster([POLICY])))).toBeUndefined();
    expect((await plan({ version: 'v1.2.1' }, new TestCluster([POLICY]))).codes).toEqual(['safe-upgrades-refuses']);
  });
});

describe("with someone else's CRDs", () => {
  const crds = CORE.map((plural) => crd(plural, 'v1.3.0'));

  test.each([
    ["a release's", managedByHelm('crds', 'default', crds)],
    ["nobody's", crds],
  ])('%s are reused, with no download, on any Kubernetes', async (_, objects) => {
    const result = await plan({}, new TestCluster(objects, { version: 'v1.29.0' }));
    expect([result.addon('gateway')?.action, policyIn(result), result.problems]).toEqual(['reuse', undefined, []]);
    expect(fetch).not.toHaveBeenCalled();
  });

  test('the plan warns if they are older than the version that was asked for', async () => {
    expect((await plan({ version: 'v1.6.1' }, new TestCluster(crds))).codes).toEqual(['options-ignored']);
    expect((await plan({ version: 'v1.2.1' }, new TestCluster(crds))).codes).toEqual([]);
  });
});
