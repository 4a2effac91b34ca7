import { emptyCluster, Platform, type Snapshot } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import { App } from 'cdktf';
import { MUTATING_WEBHOOKS } from '../../lib/kubernetes/objects/kinds';
import { computedFields } from '../../lib/terraform/emit/computed-fields';
import { Objects } from '../support/declare';
import { configMap, deployment, guardOn } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

const POD = 'spec.template.spec';
const mutator = (resource: string) => ({
  ...guardOn('mutator', resource, { failurePolicy: 'Ignore', clientConfig: { url: 'https://webhook.example.com' } }),
  kind: 'MutatingWebhookConfiguration',
});
const clusterWith = (...objects: any[]): Snapshot => ({
  ...emptyCluster(),
  objects: [...emptyCluster().objects, ...objects],
});

/** The computed fields of the Deployment "web" and the ConfigMap "settings". */
async function computedOn(cluster: Snapshot, ...declared: object[]) {
  const platform = new Platform('test');
  new Objects(platform, 'objects', { objects: [deployment('web'), configMap('settings'), ...declared] });
  const app = new App({ outdir: scratch() });
  await mount(app, platform, { cluster });
  app.synth();
  const stack = JSON.parse(readFiles(app.outdir)['stacks/test-addons/cdk.tf.json']);
  const resources = Object.values<any>(stack.resource.kubernetes_manifest);
  return ['web', 'settings'].map(
    (name) => resources.find(({ manifest }) => manifest.metadata.name === name).computed_fields,
  );
}

test('only what a mutating webhook matches is computed', async () => {
  const [web, settings] = await computedOn(clusterWith(mutator('/configmaps')));
  expect([web.includes(POD), settings.includes('data')]).toEqual([false, true]);
  expect(await computedOn(clusterWith(mutator('/pods')))).toEqual(await computedOn(emptyCluster()));
});

test("the platform's own webhook counts before it exists", async () => {
  const first = await computedOn(emptyCluster(), mutator('apps/deployments'));
  expect(first[0]).toContain(POD);
  expect(first).toEqual(await computedOn(clusterWith(mutator('apps/deployments'))));
});

test('webhooks that could not be read block nothing, and make pod specs computed', async () => {
  const [web, settings] = await computedOn({ ...emptyCluster(), unread: { [MUTATING_WEBHOOKS]: 'forbidden' } });
  expect([web.includes(POD), settings.includes('data')]).toEqual([true, false]);
});

test("quantities, zeroes, controllers' fields and lists with others' items are computed", () => {
  const ours = deployment('web', { resources: { limits: { cpu: '1000m' } }, tty: false, env: [{ name: 'A' }] });
  const shared = deployment('web', { env: [{ name: 'A' }, { name: 'B' }] });
  shared.spec.template.spec.containers[0].args = ['undeclared'];
  expect(computedFields(ours, undefined, { shared, leftToControllers: [['spec', 'replicas']] }).slice(3)).toEqual([
    ...['resources.limits', 'tty', 'env'].map((field) => `${POD}.containers[0].${field}`),
    'spec.replicas',
  ]);
});
