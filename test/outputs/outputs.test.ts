import { join } from 'node:path';
import { emptyCluster, Platform, readSnapshot, synthYaml, terraformRef } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import { TestCluster } from 'brownfield/testing';
import { ApiObject, Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import { App, DataResource, S3Backend, TerraformStack } from 'cdktf';
import { dataPlatform } from '../../apps/k3s/platform';
import { resourceName } from '../../lib/terraform/emit/address';
import { toTerraformValue } from '../../lib/terraform/emit/expression';
import { Objects, planObjects } from '../support/declare';
import { configMap, namespace } from '../support/objects';
import { readFiles, ROOT, scratch } from '../support/scratch';

const k3s = readSnapshot(join(ROOT, 'apps/k3s/snapshot.json'));
const stackIn = (outdir: string, name: string) => JSON.parse(readFiles(outdir)[`stacks/${name}/cdk.tf.json`]);

describe.each([
  ['k3s', k3s],
  ['an empty cluster', emptyCluster()],
])('the example on %s', (_, cluster) => {
  test('as YAML', async () => {
    const outdir = scratch();
    await synthYaml(dataPlatform(), { cluster, outdir });
    expect(
      Object.entries(readFiles(outdir))
        .map(([path, text]) => `### ${path}\n${text}`)
        .join(''),
    ).toMatchSnapshot();
  });
});

test('the example on k3s, as Terraform', async () => {
  const app = new App({ outdir: scratch() });
  await mount(app, dataPlatform(), { cluster: k3s });
  app.synth();
  for (const stage of ['retained', 'addons', 'resources']) {
    const { terraform, resource, ...blocks } = stackIn(app.outdir, `nebari-${stage}`);
    expect(terraform.required_version).toBe('>= 1.7');
    // Switched-off resources repeat the manifests of the YAML snapshot, so only their toggles are pinned.
    const isOn = ([name]: [string, unknown]) => blocks.variable[`enable_${name}`].default;
    expect({
      ...blocks,
      '//': undefined,
      resource: {
        ...resource,
        kubernetes_manifest: Object.fromEntries(Object.entries(resource.kubernetes_manifest).filter(isOn)),
      },
    }).toMatchSnapshot(stage);
  }
});

test("addresses come from an object's identity, and never change", () => {
  expect(resourceName('Deployment.apps/kube-system/a.b')).toMatchInlineSnapshot(
    `"deployment_kube_system_a_b_b85d9189"`,
  );
  expect(resourceName('Deployment.apps/kube-system/a-b')).not.toBe(resourceName('Deployment.apps/kube-system/a.b'));
});

test('any cdk8s construct under a platform is planned, and a cluster-scoped one loses its chart namespace', async () => {
  const platform = new Platform('test');
  const chart = new Chart(platform, 'shop', { namespace: 'default' });
  new kplus.Deployment(chart, 'web', { metadata: { name: 'web' }, containers: [{ image: 'example.com/web' }] });
  new ApiObject(chart, 'team', namespace('team'));
  const { objects } = await synthYaml(platform, { cluster: emptyCluster(), outdir: scratch() });
  expect(objects.map(({ kind, namespace, name }) => [kind, namespace, name]).slice(1)).toEqual([
    ['Namespace', undefined, 'team'],
    ['Deployment', 'default', 'web'],
  ]);
});

test('a namespace that exists repeats its labels and carries its uid; a patch has no mark of ours', async () => {
  const cluster = new TestCluster([namespace('team', { theirs: 'x' }), namespace('default', { theirs: 'x' })]);
  const plan = await planObjects([namespace('team', { ours: 'y' }), namespace('default', { ours: 'y' })], cluster);
  expect(plan.manifest('Namespace', 'team')?.metadata).toMatchObject({
    uid: cluster.get('Namespace', 'team')?.metadata.uid,
    labels: { theirs: 'x', ours: 'y' },
  });
  expect(plan.manifest('Namespace', 'default')?.metadata.labels).toEqual({ theirs: 'x', ours: 'y' });
  expect(JSON.stringify(plan.manifest('Namespace', 'default'))).toMatch(/^(?!.*brownfield).*Prune=false/);
});

describe('references', () => {
  test('a leading byte order mark is kept', () => {
    expect(toTerraformValue('\uFEFFa', String)).toBe('${"\\uFEFF"}a');
  });

  test('are unescaped, beside text that is escaped', () => {
    const value = { '${key}': `\${a} %{b} $${terraformRef('var.x')}` };
    expect(toTerraformValue(value, (expression) => expression)).toEqual({ '$${key}': '$${a} %%{b} ${"$"}${var.x}' });
  });

  test("reach into the user's other stacks, and providers and backends are the user's", async () => {
    const app = new App({ outdir: scratch() });
    const role = new DataResource(new TerraformStack(app, 'cloud'), 'role', {});
    const platform = new Platform('test');
    new Objects(platform, 'objects', { objects: [configMap('x', { role: terraformRef(role.id) })] });
    await mount(app, platform, {
      cluster: emptyCluster(),
      configure: (stack, stage) => new S3Backend(stack, { bucket: 'b', key: stage }),
    });
    app.synth();

    const stack = stackIn(app.outdir, 'test-addons');
    expect(stack.resource.kubernetes_manifest[resourceName('ConfigMap/default/x')].manifest.data.role).toBe(
      '${local.brownfield_reference_1}',
    );
    expect(stack.locals.brownfield_reference_1).toContain('terraform_remote_state');
    expect(stack.terraform.backend).toEqual({ s3: { bucket: 'b', key: 'addons' } });
    expect(JSON.parse(readFiles(app.outdir)['manifest.json']).stacks['test-addons'].dependencies.sort()).toEqual([
      'cloud',
      'test-retained',
    ]);
  });

  test('are an error in YAML, as text that Terraform would rewrite is in Terraform', async () => {
    expect((await planObjects([configMap('x', { role: terraformRef('var.x') })])).codes).toEqual([
      'terraform-reference',
    ]);
    expect((await planObjects([configMap('x', { name: 'e\u0301' })], [], { target: 'terraform' })).codes).toEqual([
      'terraform-would-normalize',
    ]);
  });
});
