import { join, relative } from 'node:path';
import { EbsCsi, emptyCluster, loadConfig, Platform, readSnapshot, terraformRef } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import { TestCluster, testPlan } from 'brownfield/testing';
import { App, TerraformResource, TerraformStack } from 'cdktf';
import { Objects, writtenBy } from '../support/declare';
import { managedByHelm } from '../support/managed-by-helm';
import { deployment } from '../support/objects';
import { readFiles, ROOT, scratch } from '../support/scratch';

const APP = join(ROOT, 'apps/eks-wordpress');
const ROLE = { roleArn: 'arn:aws:iam::111122223333:role/ebs' };
const KEY = 'arn:aws:kms:eu-west-1:111122223333:key/1234';
const EKS_ADDON = { driver: 'eks-addon', clusterName: 'blog', ...ROLE };
const DEFAULT = { 'storageclass.kubernetes.io/is-default-class': 'true' };
const AUTO = 'ebs.csi.eks.amazonaws.com';

const driver = (metadata = {}) => {
  const part = (name) =>
    deployment(name, { image: 'example.com/aws-ebs-csi-driver:v1.2.3' }, { namespace: 'kube-system', ...metadata });
  return [part('ebs-csi-controller'), { ...part('ebs-csi-node'), kind: 'DaemonSet' }];
};
const csiDriver = (name, spec = {}) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'CSIDriver',
  metadata: { name },
  spec,
});
const storageClass = (name, provisioner, annotations = {}) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name, annotations },
  provisioner,
});
const node = (name, labels = {}) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name, labels } });
const computeNode = (type) => node(`${type}-1`, { 'eks.amazonaws.com/compute-type': type });
const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: {} };

const STAND_INS = {
  'controller.yaml': driver()[0],
  'node.yaml': driver()[1],
  'csidriver.yaml': csiDriver('ebs.csi.aws.com', { attachRequired: true, nodeAllocatableUpdatePeriodSeconds: 5 }),
  'serviceaccount-csi-controller.yaml': {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'ebs-csi-controller-sa' },
  },
  'rolebinding-leases.yaml': {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata: { name: 'stand-in' },
    subjects: [{ kind: 'ServiceAccount', name: 'ebs-csi-controller-sa' }],
  },
};
const fetch = jest.fn(({ url }) => JSON.stringify(STAND_INS[url.split('/').at(-1)]) ?? '');
beforeEach(() => fetch.mockClear());

const eks = (...more: any[]) => new TestCluster([...readSnapshot(join(APP, 'snapshot.json')).objects, ...more]);
const plan = (props: object, cluster = eks(), target: any = 'yaml', workload: object[] = []) =>
  testPlan(
    (platform) => {
      new EbsCsi(platform, 'ebs', props);
      if (workload.length > 0) new Objects(platform, 'app', { objects: workload });
    },
    cluster,
    { target, fetch },
  );
const terraform = (props: object, cluster = eks()) => plan(props, cluster, 'terraform');
const classOf = (result): any => result.manifest('StorageClass', 'ebs-gp3');
const errorsOf = ({ problems }) => problems.filter(({ severity }) => severity === 'error').map(({ code }) => code);
const changesOf = ({ objects }) => objects.filter(({ action }) => !['unchanged', 'reuse'].includes(action));
const addonsStack = (files: Record<string, string>) =>
  JSON.parse(Object.entries(files).find(([path]) => path.endsWith('-addons/cdk.tf.json'))![1]);

function awsPart(result) {
  const { data, resource, variable, import: imports } = addonsStack(result.files());
  const aws = (blocks) =>
    Object.fromEntries(Object.entries(blocks).filter(([name]) => /^(enable_|import_)?aws_/.test(name)));
  return {
    data: aws(data),
    resource: aws(resource) as any,
    variable: aws(variable) as any,
    import: imports.filter(({ to }) => to.startsWith('aws_')),
  };
}

describe('the WordPress story', () => {
  const planApp = async (file, target: any = 'yaml') =>
    testPlan((await loadConfig(join(APP, file))).platform, eks(), { target, fetch });

  test('is blocked without the addon, which the remedy names', async () => {
    const result = await planApp('without-storage.yaml');
    expect(result.object('StatefulSet', 'database')?.action).toBe('blocked');
    expect(result.problems.map((one) => ({ ...one, place: relative(APP, one.place) }))).toMatchSnapshot();
  });

  test('passes with it', async () => {
    const result = await planApp('brownfield.yaml');
    expect(result.problems).toEqual([]);
    expect(result.objects.map(({ action, kind, name }) => `${action} ${kind} ${name}`)).toMatchSnapshot();
    expect(classOf(result)).toMatchSnapshot();
  });

  test('passes with a role and an EKS add-on that Terraform makes', async () => {
    const result = await planApp('with-role.yaml', 'terraform');
    expect(result.problems).toEqual([]);
    expect(fetch).not.toHaveBeenCalled();
    expect(awsPart(result)).toMatchSnapshot();
  });
});

describe('the pinned driver', () => {
  test("with no options, relies on the node's role and says so", async () => {
    const result = await plan({}, eks(), 'yaml', [claim]);
    expect(result.problems).toMatchObject([{ severity: 'warning', code: 'node-role' }]);
    expect(result.manifest('RoleBinding', 'stand-in', 'kube-system')?.subjects).toMatchObject([
      { namespace: 'kube-system' },
    ]);
    expect(result.manifest('CSIDriver', 'ebs.csi.aws.com')?.spec).toEqual({ attachRequired: true });
  });

  test('an existing role annotates the service account, rolls the pods, and needs no AWS provider', async () => {
    const result = await terraform(ROLE);
    expect(result.manifest('ServiceAccount', 'ebs-csi-controller-sa')?.metadata.annotations).toMatchObject({
      'eks.amazonaws.com/role-arn': ROLE.roleArn,
    });
    expect(result.manifest('Deployment', 'ebs-csi-controller')).toMatchObject({
      spec: { template: { metadata: { annotations: { 'brownfield/credentials': ROLE.roleArn } } } },
    });
    expect(Object.keys(addonsStack(result.files()).terraform.required_providers)).toEqual(['kubernetes']);
  });

  test('stays installed, and the default, when Auto Mode and another default class turn up', async () => {
    const cluster = eks();
    (await plan(ROLE, cluster)).apply();
    cluster.put(computeNode('auto'), storageClass('auto', AUTO, DEFAULT));
    const again = await plan(ROLE, cluster);
    expect([again.addon('ebs')?.action, changesOf(again), errorsOf(again)]).toEqual(['install', [], []]);
  });

  test.each([EKS_ADDON, { driver: 'auto-mode' }])('is not swapped for $driver', async (props) => {
    const cluster = eks();
    (await terraform(ROLE, cluster)).apply();
    const swapped = await terraform(props, cluster);
    expect(errorsOf(swapped)).toEqual(['driver-changed']);
    expect(swapped.objects.filter(({ action }) => action === 'delete')).toEqual([]);
  });
});

describe('the class', () => {
  test('takes its options', async () => {
    const result = await plan({ ...ROLE, className: 'safe', reclaimPolicy: 'Retain', kmsKeyArn: KEY });
    expect(result.manifest('StorageClass', 'safe')).toMatchObject({
      reclaimPolicy: 'Retain',
      parameters: { type: 'gp3', encrypted: 'true', kmsKeyId: KEY },
    });
  });

  test('leaves gp2 the default on an upgraded cluster, where the driver brings it to life', async () => {
    const result = await plan(ROLE, eks(storageClass('gp2', 'kubernetes.io/aws-ebs', DEFAULT)), 'yaml', [claim]);
    expect(result.problems).toEqual([]);
    expect(classOf(result).metadata.annotations).not.toMatchObject(DEFAULT);
  });

  test('with defaultClass: false, promises no default storage', async () => {
    const result = await plan({ ...ROLE, defaultClass: false }, eks(), 'yaml', [claim]);
    expect(result.codes).toEqual(['claim-would-not-bind']);
  });

  test("never overwrites someone else's of the same name", async () => {
    const result = await plan(ROLE, eks(storageClass('ebs-gp3', 'ebs.csi.aws.com')));
    expect(result.codes).toEqual(['exists-and-differs']);
  });
});

describe("someone else's driver", () => {
  test.each([
    ['Helm release kube-system/ebs', managedByHelm('ebs', 'kube-system', driver())],
    ['an EKS add-on', driver(writtenBy('eks'))],
  ])('from %s is reused with no download, and gains only the class', async (owner, objects) => {
    const cluster = eks(...objects);
    const props = { driver: 'eks-addon', identity: 'irsa', clusterName: 'blog' };
    const result = await plan(props, cluster, 'terraform', [claim]);
    expect(result.addon('ebs')).toMatchObject({ action: 'reuse', reason: expect.stringContaining(owner) });
    expect(result.codes).toEqual(['options-ignored']);
    expect(classOf(result).metadata.annotations).toMatchObject(DEFAULT);
    expect(awsPart(result).resource).toEqual({});
    expect(fetch).not.toHaveBeenCalled();

    result.apply();
    const again = await plan(props, cluster, 'terraform', [claim]);
    expect([again.addon('ebs')?.action, changesOf(again)]).toEqual(['reuse', []]);
  });

  test('is doubted when half of it runs', async () => {
    expect((await plan({}, eks(driver()[1]))).codes).toEqual(['uncertain-equivalent']);
  });

  test('is more than a leftover CSIDriver', async () => {
    const result = await plan(ROLE, eks(csiDriver('ebs.csi.aws.com', { attachRequired: true })));
    expect(result.addon('ebs')?.action).toBe('install');
  });
});

describe('nodes', () => {
  test('Auto Mode gets a class and no driver, and keeps it when it scales to zero', async () => {
    const cluster = new TestCluster([computeNode('auto')]);
    const result = await plan({}, cluster, 'yaml', [claim]);
    expect(result.problems).toEqual([]);
    expect(result.manifests.map(({ kind }) => kind)).toEqual(['ConfigMap', 'StorageClass', 'PersistentVolumeClaim']);
    expect(classOf(result)).toMatchObject({ provisioner: AUTO, metadata: { annotations: DEFAULT } });
    expect(fetch).not.toHaveBeenCalled();

    result.apply();
    const again = await plan({}, cluster.delete(computeNode('auto')), 'yaml', [claim]);
    expect([again.problems, changesOf(again)]).toEqual([[], []]);
  });

  test('Auto Mode is known by its CSIDriver before it has a node, or by the option before it has a cluster', async () => {
    expect(classOf(await plan({}, new TestCluster([csiDriver(AUTO)]))).provisioner).toBe(AUTO);
    const unborn = await plan({ driver: 'auto-mode' }, new TestCluster([], { distribution: 'eks' }), 'yaml', [claim]);
    expect([classOf(unborn).provisioner, unborn.problems]).toEqual([AUTO, []]);
  });

  test('Auto Mode is blocked by a default gp2, which it does not serve', async () => {
    const cluster = new TestCluster([computeNode('auto'), storageClass('gp2', 'kubernetes.io/aws-ebs', DEFAULT)]);
    expect(errorsOf(await plan({}, cluster))).toEqual(['default-class-without-driver']);
  });

  test('beside node groups, Auto Mode yields to a running driver or to the option', async () => {
    const mixed = (...more) => eks(computeNode('auto'), ...more);
    const results = [await plan({}, mixed()), await plan({}, mixed(...driver()))];
    results.push(await plan({ ...ROLE, driver: 'manifests' }, mixed()));
    expect(results.map((result) => classOf(result).provisioner)).toEqual([AUTO, 'ebs.csi.aws.com', 'ebs.csi.aws.com']);
    expect(results.flatMap(({ codes }) => codes)).toEqual(Array(3).fill('nodes-without-ebs'));
  });

  test('Fargate alone blocks, unless EC2 nodes are said to come', async () => {
    const fargate = new TestCluster([computeNode('fargate')]);
    expect(errorsOf(await plan(ROLE, fargate))).toEqual(['no-ebs-nodes']);
    expect(errorsOf(await plan({ ...ROLE, driver: 'manifests' }, fargate))).toEqual([]);
  });

  test.each([
    ['nodes-without-ebs', eks(computeNode('fargate'))],
    ['windows-nodes', eks(node('win', { 'kubernetes.io/os': 'windows' }))],
    ['not-on-aws', new TestCluster([node('metal')])],
  ])('warns of %s', async (code, cluster) => {
    expect((await plan(ROLE, cluster)).problems).toMatchObject([{ severity: 'warning', code }]);
  });
});

describe('in AWS', () => {
  const POD_IDENTITY = { identity: 'pod-identity', clusterName: 'blog' };

  test('Pod Identity gets a role with rights to the key, and an association that the pods wait for', async () => {
    const result = await terraform({ ...POD_IDENTITY, kmsKeyArn: KEY });
    expect(result.codes).toEqual(['no-pod-identity-agent']);
    expect(awsPart(result)).toMatchSnapshot();
    const manifests = JSON.stringify(addonsStack(result.files()).resource.kubernetes_manifest);
    expect(manifests).toContain('aws_eks_pod_identity_association.ebs_csi[*]');
    expect(manifests).not.toContain('role-arn');

    const agent = { ...deployment('eks-pod-identity-agent'), kind: 'DaemonSet' };
    expect((await terraform(POD_IDENTITY, eks(agent))).codes).toEqual([]);
  });

  test('the role keeps the policy that covers untagged volumes, unless another is named', async () => {
    const policyOf = async (props: object) =>
      awsPart(await terraform({ ...POD_IDENTITY, ...props })).resource.aws_iam_role_policy_attachment.ebs_csi
        .policy_arn;
    const policyArn = 'arn:aws:iam::aws:policy/AmazonEBSCSIDriverPolicyV2';
    expect(await policyOf({})).toMatch(/\/AmazonEBSCSIDriverPolicy$/);
    expect(await policyOf({ role: { policyArn } })).toBe(policyArn);
  });

  test('YAML refuses what only Terraform can make', async () => {
    expect((await plan(EKS_ADDON)).codes).toEqual(['needs-terraform']);
    expect((await plan({ identity: 'irsa', clusterName: 'blog' })).codes).toEqual(['needs-terraform']);
    expect((await plan({ ...POD_IDENTITY, ...ROLE })).codes).toContain('association-not-made');
  });

  test("our EKS add-on is not taken for someone else's, even if the class is", async () => {
    const cluster = eks(storageClass('ebs-gp3', 'ebs.csi.aws.com', DEFAULT));
    const props = { ...EKS_ADDON, onExisting: 'reuse' };
    const first = await terraform(props, cluster);
    first.apply();
    const again = await terraform(props, cluster.put(...driver(writtenBy('eks'))));
    expect([again.addon('ebs')?.action, changesOf(again)]).toEqual(['install', []]);
    expect(awsPart(again)).toEqual(awsPart(first));
    expect(Object.keys(awsPart(again).resource)).toEqual(['aws_eks_addon']);
  });

  test.each([
    [{ driver: 'eks-addon' }, { eksAddon: true }, 'blog:aws-ebs-csi-driver', driver(writtenBy('eks'))],
    [{}, { associationId: 'a-1b2c' }, 'blog,a-1b2c', []],
  ])('with %j, what exists is imported and never destroyed', async (props, existing, id, live) => {
    const all = { role: true, policyAttachment: true, ...existing };
    const result = await terraform({ ...POD_IDENTITY, ...props, import: all }, eks(...live));
    const { resource, variable, import: imports } = awsPart(result);
    expect(result.codes).toContain('import-overwrites');
    expect(imports.map((block) => block.id)).toEqual([
      'blog-ebs-csi',
      expect.stringMatching(/^blog-ebs-csi\/arn:/),
      id,
    ]);
    expect(Object.values(variable)).toEqual(
      Array(6).fill({ description: expect.any(String), type: 'bool', default: true }),
    );
    for (const { ebs_csi } of Object.values<any>(resource))
      expect(ebs_csi.lifecycle).toEqual({ prevent_destroy: true });
  });

  test('a cluster from an earlier stack of the same app gives its name and issuer', async () => {
    const app = new App({ outdir: scratch(), skipValidation: true });
    const clusterStack = new TerraformStack(app, 'cluster');
    const cluster = new TerraformResource(clusterStack, 'main', { terraformResourceType: 'aws_eks_cluster' });
    const platform = new Platform('blog');
    new EbsCsi(platform, 'ebs', {
      driver: 'eks-addon',
      identity: 'irsa',
      clusterName: terraformRef(cluster.getStringAttribute('name')),
      oidcIssuer: terraformRef(cluster.getStringAttribute('identity[0].oidc[0].issuer')),
    });
    new Objects(platform, 'app', { objects: [claim] });
    const { plan, stacks } = await mount(app, platform, { cluster: emptyCluster({ distribution: 'eks' }) });
    stacks.retained.addDependency(clusterStack);
    app.synth();

    expect(plan.problems).toEqual([]);
    const { resource, data, locals } = addonsStack(readFiles(app.outdir));
    const valueOf = (text) => locals[/^\$\{local\.(\w+)\}/.exec(text)![1]];
    expect(valueOf(resource.aws_eks_addon.ebs_csi.cluster_name)).toMatch(/terraform_remote_state.*name/);
    expect(valueOf(data.aws_iam_openid_connect_provider.ebs_csi.url)).toMatch(/terraform_remote_state.*issuer/);
  });
});

test.each([
  [{ roleArn: 'ebs' }, 'roleArn: expected the ARN of an IAM role'],
  [{ clusterName: '${var.name}' }, 'clusterName: expected the name of an EKS cluster'],
  [{ driver: 'eks-addon' }, 'clusterName: the EKS add-on requires this'],
  [{ identity: 'pod-identity', ...ROLE }, 'clusterName: Pod Identity requires this'],
  [{ identity: 'irsa' }, 'clusterName: making a role requires this'],
  [{ identity: 'irsa', clusterName: 'c'.repeat(60) }, 'role.name: this is required'],
  [{ role: { name: 'ebs' }, ...ROLE }, 'role: this applies only with identity and no roleArn'],
  [{ import: { eksAddon: true } }, 'import.eksAddon: this applies only with "driver: eks-addon"'],
])('refuses %j', (props: any, message) => {
  expect(() => new EbsCsi(new Platform('test'), 'ebs', props)).toThrow(message);
});
