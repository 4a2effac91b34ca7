import { Namespaces, plan, Platform } from 'brownfield';
import { ApiObject, App, Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import fc from 'fast-check';
import { awkwardText } from '../support/awkward-text';
import { configMap, namespace, objectOf, widget, widgetCrd } from '../support/objects';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ standIn: false, controllers: true });
  await cluster.create(
    widgetCrd({ v1: objectOf({ map: { type: 'object', additionalProperties: { type: 'string' } } }) }),
  );
});

test('what app.synth() writes applies in file order, with a managed chart and awkward text, and settles', async () => {
  await cluster.create(namespace('theirs', { owner: 'them' }));
  // cdk8s itself cannot hold a key "constructor", and kubectl does not deliver these characters.
  const isWritable = (text: string) => !/[\u007F-\u009F]|^(constructor|__proto__)$/.test(text);
  const map = Object.fromEntries(
    fc.sample(fc.tuple(awkwardText, awkwardText), 600).filter((pair) => pair.every(isWritable)),
  );
  const app = new App({ outdir: scratch() });
  const chart = new Chart(app, 'app', { namespace: 'shop' });
  const web = new kplus.Deployment(chart, 'web', { containers: [{ image: 'example.com/web:1' }] });
  const platform = new Platform(app, 'shop');
  new Namespaces(platform, 'namespaces', { names: ['shop', 'theirs'] });
  new ApiObject(platform, 'text', widget('text', { map }));
  platform.manage(chart);

  await platform.resolve({ kubeconfig: cluster.kubeconfig });
  app.synth();
  await cluster.kubectl('apply', '--server-side', '-f', app.outdir);

  expect((await cluster.get('widget', 'text')).spec.map).toEqual(map);
  expect((await cluster.get('deployment', web.name, '-n', 'shop')).spec.selector.matchLabels).toEqual(web.matchLabels);
  expect((await cluster.get('namespace', 'theirs')).metadata.labels.owner).toBe('them');
  expect((await plan(platform, { kubeconfig: cluster.kubeconfig })).hasChanges).toBe(false);
});

test('apply waits along addDependency, against the order of kinds, and destroy goes backwards', async () => {
  const held = configMap('after', undefined, { finalizers: ['example.com/hold'] });
  const module = `
    import { ApiObject } from 'cdk8s';
    import { Platform } from 'brownfield';
    const platform = new Platform('ordered');
    const pod = { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/job:1' }] };
    const job = new ApiObject(platform, 'job', { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'first' }, spec: { template: { spec: pod } } });
    new ApiObject(platform, 'after', ${JSON.stringify(held)}).addDependency(job);
    export default platform;`;
  const project = new Project(cluster, { name: 'ordered' }, { 'platform.ts': module });
  project.env.NODE_PATH = `${process.cwd()}/node_modules`;
  const applying = project.run('apply', '--yes', '-f', 'platform.ts');
  await eventually(async () => expect(await cluster.get('job', 'first')).toBeDefined());
  expect(await cluster.get('configmap', 'after')).toBeUndefined();
  const time = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const status = { startTime: time, completionTime: time, succeeded: 1, conditions };
  await cluster.kubectl(
    'patch',
    'job',
    'first',
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  );
  await applying;

  const destroying = project.run('destroy', '--yes', '-f', 'platform.ts');
  await eventually(async () =>
    expect((await cluster.get('configmap', 'after')).metadata.deletionTimestamp).toBeDefined(),
  );
  expect(await cluster.get('job', 'first')).toBeDefined();
  await cluster.kubectl('patch', 'configmap', 'after', '--type=merge', '-p', '{"metadata": {"finalizers": null}}');
  await destroying;
  expect(await cluster.get('job', 'first')).toBeUndefined();
});
