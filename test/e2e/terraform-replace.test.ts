import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { resourceName } from '../../lib/terraform/emit/address';
import { configMap } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { APPLY, DESTROY, manifestProject, type Project, redeclare } from './support/project';

const TERRAFORM = ['--target', 'terraform'];
const scaler = (version: string) => ({
  apiVersion: `autoscaling/${version}`,
  kind: 'HorizontalPodAutoscaler',
  metadata: { name: 'web', namespace: 'default' },
  spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
});
const blob = (spec: object) => ({
  apiVersion: 'example.com/v1',
  kind: 'Blob',
  metadata: { name: 'data', namespace: 'default' },
  spec,
});
const BLOBS = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'blobs.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Blob', plural: 'blobs' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};
const KEPT = resourceName('ConfigMap/default/kept');
const CHANGED = { size: 2, on: true, tags: ['a', '${b}'] };

let cluster: ControlPlane;
let project: Project;
let first: string[];
const uids = async () =>
  (await cluster.get('hpa/web', 'blob/data', 'configmap/kept')).items.map(({ metadata }) => metadata.uid);

beforeAll(async () => {
  cluster = await ControlPlane.start();
  await cluster.create(BLOBS);
  project = manifestProject(cluster, [scaler('v1'), blob({ size: 1 }), configMap('kept')]);
  // Nothing listens on port 1.
  project.env = { KUBE_HOST: 'https://127.0.0.1:1', KUBE_TOKEN: 'wrong', KUBE_CTX_CLUSTER: 'other' };
  await project.run(...APPLY, ...TERRAFORM);
  first = await uids();
});
beforeEach(() => void (project.env = {}));

test('a new apiVersion, a taint and a change without a schema all keep the object, and leave the state right', async () => {
  await succeed(project.terraform('addons', 'taint', `kubernetes_manifest.${KEPT}[0]`));
  redeclare(project, scaler('v2'), blob(CHANGED), configMap('kept'));
  const said = await project.run(...APPLY, ...TERRAFORM);
  expect(said).toContain('if you run Terraform or cdktf yourself');
  expect(await uids()).toEqual(first);
  expect((await cluster.get('blob', 'data')).spec).toEqual(CHANGED);
  await project.expectEmptyTerraformPlans(['addons', 'resources']);
});

test('bare Terraform keeps an object whose apiVersion changes', async () => {
  redeclare(project, scaler('v1'), blob(CHANGED), configMap('kept'));
  await project.run('inspect', '-o', 'snapshot.json');
  await project.synthTerraform('--cluster', 'snapshot.json');
  expect(await project.applyTerraform(['addons'])).toContain('1 imported');
  expect(await uids()).toEqual(first);
  await project.synthTerraform();
  await project.expectEmptyTerraformPlans(['addons']);
  expect(Object.keys(project.stack('addons').resource.kubernetes_manifest)).toContain(KEPT);
});

test('a deletion that our plan lacks is refused, and no saved plan is left', async () => {
  project.env[`TF_VAR_enable_${KEPT}`] = 'false';
  const { status, stderr } = await project.try(...APPLY, ...TERRAFORM);
  expect(stderr).toContain(`  delete kubernetes_manifest.${KEPT}[0]\n`);
  expect(stderr).toContain('retained: No changes.');
  expect(status).toBe(1);
  expect(await uids()).toEqual(first);
  expect(readdirSync(join(project.folder, project.stackFolder('addons'), '.terraform')).join()).not.toContain('plan');
});

test('a lost state is recovered without replacing what has no schema', async () => {
  await project.exec('rm', ['terraform.tfstate'], project.stackFolder('resources'));
  await project.run(...APPLY, ...TERRAFORM);
  expect(await uids()).toEqual(first);
  await project.expectEmptyTerraformPlans(['resources']);
  await project.run(...DESTROY, ...TERRAFORM);
  expect(await cluster.get('blob', 'data')).toBeUndefined();
});
