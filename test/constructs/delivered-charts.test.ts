import { Platform } from 'brownfield';
import { TestCluster } from 'brownfield/testing';
import { ApiObject, App, Chart } from 'cdk8s';
import { parseManifests } from '../../lib/kubernetes/yaml/manifest';
import { configMap, namespace } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

const FLUX = { labels: { 'kustomize.toolkit.fluxcd.io/name': 'web', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' } };
const OBJECTS = [namespace('web'), configMap('settings', { size: 'small' })];

function managing(marks: object, props: object = {}, live: any[] = OBJECTS) {
  const app = new App({ outdir: scratch() });
  const platform = new Platform(app, 'shop', props);
  const chart = new Chart(app, 'web');
  for (const object of OBJECTS) new ApiObject(chart, object.kind, object);
  const before = OBJECTS;
  platform.manage(chart);
  const cluster = new TestCluster(live.map((one) => ({ ...one, metadata: { ...one.metadata, ...marks } }))).snapshot();
  const synth = async () => {
    await platform.resolve({ cluster });
    app.synth();
    const [path, text] = Object.entries(readFiles(app.outdir)).find(([name]) => name.endsWith('web.k8s.yaml'))!;
    return parseManifests(text, path).map(({ object }) => object);
  };
  return { before, synth };
}

test.each([
  ['Flux', FLUX],
  ['Argo CD', { annotations: { 'argocd.argoproj.io/tracking-id': 'web:/ConfigMap:default/settings' } }],
  ['kapp', { labels: { 'kapp.k14s.io/app': '1' } }],
  ['kubectl --prune', { labels: { 'applyset.kubernetes.io/part-of': 'applyset-web-v1' } }],
])("what %s delivers stays in its chart's file, as it was", async (_, marks) => {
  const { before, synth } = managing(marks, { onExisting: 'reuse' });
  expect(await synth()).toEqual(before);
});

test('that needs no setting', async () => {
  const { before, synth } = managing(FLUX);
  expect(await synth()).toEqual(before);
});

test('a reused object that differs is neither overwritten nor left to be pruned, and the remedy works', async () => {
  const live = [namespace('web'), configMap('settings', { size: 'large' })];
  const failure = await managing(FLUX, { onExisting: 'reuse' }, live).synth().catch(String);
  expect(failure).toMatch(/ConfigMap default\/settings is delivered by .*Flux.*data.size/);
  const [, key] = /objects: \{ "(.*?)"/.exec(String(failure))!;
  const adopted = managing(FLUX, { onExisting: 'reuse', objects: { [key]: { onExisting: 'adopt' } } }, live);
  expect(await adopted.synth()).toMatchObject([{ kind: 'Namespace' }, { data: { size: 'small' } }]);
});

test('what no such tool delivers is left out', async () => {
  expect(await managing({}, { onExisting: 'reuse' }).synth()).toEqual([]);
});
