import { emptyCluster, Platform, synthYaml } from 'brownfield';
import { TestCluster } from 'brownfield/testing';
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import { clusterWithOurs, Objects, planObjects } from '../support/declare';
import { claim, configMap, namespace } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

const flux = { path: 'dist' };
const argocd = { repoURL: 'https://git.example.com/platform.git', path: 'dist' };

async function synth(objects: object[], delivery: object, cluster = emptyCluster()) {
  const [platform, outdir] = [new Platform('test'), scratch()];
  new Objects(platform, 'objects', { objects });
  await synthYaml(platform, { cluster, outdir, delivery });
  const documents = Object.values(readFiles(outdir)).flatMap((text): any[] => loadAll(text));
  return (name: string) => documents.find(({ metadata }) => metadata?.name === name);
}

test('Flux waits for no workload before the last stage, retries soon, and orphans', async () => {
  const named = await synth([configMap('a')], { flux });
  expect(['retained', 'addons', 'resources'].map((stage) => named(`test-${stage}`).spec)).toMatchObject(
    [true, false, true].map((wait) => ({ wait, retryInterval: '30s', deletionPolicy: 'Orphan' })),
  );
});

test('Argo CD syncs each stage by itself, and overlooks only what it may not prune', async () => {
  const option = 'argocd.argoproj.io/compare-options';
  const own = { annotations: { [option]: 'ServerSideDiff=true' } };
  const named = await synth([namespace('team'), claim('data', own), configMap('a')], { argocd });
  expect(named('test').spec.strategy).toBeUndefined();
  expect(named('test').spec.template.spec.syncPolicy).toMatchObject({ automated: { allowEmpty: true }, retry: {} });
  expect(['team', 'data', 'a'].map((name) => named(name).metadata.annotations[option])).toEqual([
    'IgnoreExtraneous',
    'ServerSideDiff=true,IgnoreExtraneous',
    undefined,
  ]);
});

test("an addon's files, and its waves, stay as they are when others come and go, and follow what it requires", () => {
  const NAMES = ['a', 'b', 'c', 'd'];
  const filesOf = async (names: string[]) => {
    const [platform, outdir] = [new Platform('test'), scratch()];
    for (const name of [...names, 'user', 'provider']) {
      const [requires, provides] = ['user', 'provider'].map((role) => (name === role ? ['thing'] : []));
      new Objects(platform, name, { objects: [configMap(name), namespace(name)], requires, provides });
    }
    await synthYaml(platform, { cluster: emptyCluster(), outdir, delivery: { flux, argocd } });
    return readFiles(outdir);
  };
  return fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(NAMES), async (names) => {
      const [some, all] = [await filesOf(names), await filesOf(NAMES)];
      const own = Object.entries(some).filter(([path]) => !/inventory|kustomization\.yaml/.test(path));
      expect(all).toMatchObject(Object.fromEntries(own));
      const waveOf = (name: string) => Number(/sync-wave: "(.*)"/.exec(some[`2-addons/${name}.k8s.yaml`])?.[1] ?? 0);
      expect(waveOf('user')).toBeGreaterThan(waveOf('provider'));
    }),
    { numRuns: 10 },
  );
});

test('a namespace that we created has no uid, and one that we adopted keeps it', async () => {
  const objects = [namespace('created'), namespace('adopted')];
  const { manifests } = await planObjects(objects, await clusterWithOurs(objects, [namespace('adopted')]));
  const uidOf = (name: string) => manifests.find(({ metadata }) => metadata.name === name)!.metadata.uid;
  expect([uidOf('created'), uidOf('adopted')]).toEqual([undefined, expect.any(String)]);
});

test.each([
  ['Argo CD application shop', 'team', { annotations: { 'argocd.argoproj.io/tracking-id': 'shop:/Namespace:/team' } }],
  ['Config Sync', 'default', { annotations: { 'configmanagement.gke.io/managed': 'enabled' } }],
])('a label for a namespace of %s is blocked only where a controller would deliver it', async (owner, name, marks) => {
  const cluster = new TestCluster([namespace(name, undefined, marks)]).snapshot();
  const objects = [namespace(name, { tenant: 'a' })];
  for (const delivery of [{ flux }, { argocd }])
    await expect(synth(objects, delivery, cluster)).rejects.toThrow(`is managed by ${owner}`);
  expect((await synth(objects, {}, cluster))(name).metadata.labels.tenant).toBe('a');
});

test('Terraform takes the provider at 2.38 and at 3', async () => {
  const files = (await planObjects([configMap('a')], [], { target: 'terraform' })).files();
  expect(JSON.parse(files['stacks/test-addons/cdk.tf.json']).terraform.required_providers.kubernetes.version).toBe(
    '>= 2.38, < 4',
  );
});
