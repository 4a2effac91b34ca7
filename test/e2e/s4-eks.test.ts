import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, scratch } from '../support/scratch';
import { type ControlPlane, withCluster } from './support/control-plane';
import { exec, succeed } from './support/exec';
import { BIN, Project } from './support/project';
import { describeWithShared, shared, upstreamMirror } from './support/shared';

const appFile = (name: string) => readFileSync(join(ROOT, 'apps/eks-wordpress', name), 'utf8');

function wordpress(cluster: ControlPlane, config = 'brownfield.yaml') {
  const files = { 'brownfield.yaml': appFile(config), 'wordpress.yaml': appFile('wordpress.yaml') };
  return new Project(cluster, { name: 'blog' }, files);
}

async function expectClass(cluster: ControlPlane, provisioner: string) {
  expect(await cluster.get('storageclass', 'ebs-gp3')).toMatchObject({
    metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner,
    parameters: { type: 'gp3', encrypted: 'true' },
  });
}

async function expectInstalled(cluster: ControlPlane) {
  await expectClass(cluster, 'ebs.csi.aws.com');
  const { metadata } = await cluster.get('serviceaccount', 'ebs-csi-controller-sa', '-n', 'kube-system');
  expect(metadata.annotations['eks.amazonaws.com/role-arn']).toBe('arn:aws:iam::111122223333:role/blog-ebs-csi');
  const asController = '--as=system:serviceaccount:kube-system:ebs-csi-controller-sa';
  for (const resource of ['persistentvolumes', 'leases'])
    expect(await cluster.kubectl('auth', 'can-i', 'create', resource, '-n', 'kube-system', asController)).toBe('yes\n');
}

describeWithShared('WordPress on EKS', () => {
  test('is blocked without ebs-csi, and reaches a fixed point with it by kubectl', () =>
    withCluster({ load: ['eks-1.31'] }, async (cluster) => {
      const blocked = await wordpress(cluster, 'without-storage.yaml').plan();
      expect([blocked.status, blocked.object('StatefulSet', 'database').action]).toEqual([2, 'blocked']);
      expect(blocked.problems[0]).toMatchObject({
        message: expect.stringMatching(/no default StorageClass.*gp2 .* has no driver/),
        remedy: expect.stringContaining('ebs-csi'),
      });

      const settled = await wordpress(cluster).deployToFixedPoint('yaml');
      expect(settled.problems).toMatchObject([{ severity: 'warning', message: expect.stringContaining('fargate-a') }]);
      await expectInstalled(cluster);
      // The server gives a claim the default class as it admits it.
      expect((await cluster.get('pvc', 'wordpress', '-n', 'blog')).spec.storageClassName).toBe('ebs-gp3');
    }));

  test('reaches a fixed point by Terraform', () =>
    withCluster({ load: ['eks-1.31'] }, async (cluster) => {
      await wordpress(cluster).deployToFixedPoint('terraform');
      await expectInstalled(cluster);
    }));

  test("reuses Auto Mode's driver or EKS's, downloads nothing, and destroys only its class", () =>
    withCluster({ load: ['eks-1.31'] }, async (cluster) => {
      const project = wordpress(cluster);
      project.env.BROWNFIELD_MIRROR = scratch();
      const expectOnlyClass = async (reason: string, provisioner: string) => {
        const { addon, objects } = await project.deployToFixedPoint('yaml');
        expect(addon('ebs-csi')).toMatchObject({ action: 'reuse', reason: expect.stringContaining(reason) });
        expect(objects.filter(({ name }) => name.startsWith('ebs'))).toMatchObject([{ kind: 'StorageClass' }]);
        await expectClass(cluster, provisioner);
        await project.run('destroy', '--yes');
        expect(await cluster.get('storageclass', 'ebs-gp3')).toBeUndefined();
      };
      project.declare([{ use: 'ebs-csi' }]);

      await cluster.kubectl('label', 'node', 'worker-b', 'eks.amazonaws.com/compute-type=auto');
      await expectOnlyClass('EKS Auto Mode', 'ebs.csi.eks.amazonaws.com');

      const files = ['controller', 'node'].map((name) => shared(`upstream/aws-ebs-csi-driver/v1.64.0/${name}.yaml`));
      for (const file of files) await cluster.applyFile(file, '--server-side', '--field-manager=eks', '-n=kube-system');
      const theirs = () => cluster.get('deployment,daemonset', '-n', 'kube-system');
      const before = await theirs();
      await expectOnlyClass('an EKS add-on', 'ebs.csi.aws.com');
      expect(await theirs()).toEqual(before);
    }));

  // Only init and validate, which need no account: nothing here may reach AWS.
  test.each([
    {
      identity: 'pod-identity',
      kmsKeyArn: 'arn:aws:kms:eu-west-1:111122223333:key/1',
      import: { associationId: 'a-1' },
    },
    { identity: 'irsa', driver: 'eks-addon', import: { role: true, eksAddon: true } },
    {
      identity: 'pod-identity',
      driver: 'eks-addon',
      addonVersion: 'v1.63.1-eksbuild.1',
      role: { permissionsBoundary: 'arn:aws:iam::111122223333:policy/boundary' },
    },
  ])('the AWS provider validates the output for a new cluster, with %j', async (options) => {
    const addons = [{ use: 'ebs-csi', with: { clusterName: 'blog', ...options } }];
    const folder = scratch({ 'brownfield.yaml': { name: 'blog', addons } });
    const synth = ['synth', '--target', 'terraform', '--assume-empty', '--distribution', 'eks'];
    await succeed(exec('node', [BIN, ...synth], { cwd: folder, env: { BROWNFIELD_MIRROR: upstreamMirror() } }));
    const cwd = join(folder, 'cdktf.out/stacks/blog-addons');
    expect(await succeed(exec('terraform', ['init', '-no-color'], { cwd }))).toContain('hashicorp/aws');
    const { diagnostics } = JSON.parse((await exec('terraform', ['validate', '-json'], { cwd })).stdout);
    expect(diagnostics).toEqual([]);
  });
});
