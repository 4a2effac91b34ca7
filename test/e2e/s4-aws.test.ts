import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { ROOT } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { Moto } from './support/moto';
import { APPLY, DESTROY, Project } from './support/project';
import { describeWithShared } from './support/shared';

const TERRAFORM = ['--target', 'terraform'];
const ACCOUNT = 'arn:aws:iam::123456789012';
const [ONE, TWO] = ['oidc.example.com/id/ONE', 'oidc.example.com/id/TWO'];
const ROLE = 'aws_iam_role.ebs_csi';
const ATTACHMENT = 'aws_iam_role_policy_attachment.ebs_csi';
const OPEN_TO_EC2 = JSON.stringify({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'ec2.amazonaws.com' } }],
});

const appFile = (name: string) => readFileSync(join(ROOT, 'apps/eks-wordpress', name), 'utf8');
const actionsOf = ({ outside }) => outside.map(({ action, address }) => `${action} ${address}`);

describeWithShared('WordPress on EKS, with the real AWS provider against moto', () => {
  let [cluster, moto, project]: [ControlPlane, Moto, Project] = [] as any;

  beforeAll(async () => {
    await Promise.all([
      ControlPlane.start({ load: ['eks-1.31'] }).then((started) => (cluster = started)),
      Moto.start().then((started) => (moto = started)),
    ]);
    for (const issuer of [ONE, TWO]) {
      const provider = { 'ClientIDList.member.1': 'sts.amazonaws.com', 'ThumbprintList.member.1': '0'.repeat(40) };
      await moto.iam('CreateOpenIDConnectProvider', { Url: `https://${issuer}`, ...provider });
    }
    project = new Project(cluster, { name: 'blog' }, { 'wordpress.yaml': appFile('wordpress.yaml') });
    project.env = { ...moto.env, TF_DISABLE_PLUGIN_TLS: '1' };
  });
  afterAll(() => Promise.all([moto?.stop(), cluster?.stop()]));

  function declare(issuer: string, options: object = {}) {
    const { addons } = load(appFile('with-role.yaml')) as any;
    addons[0].with = { identity: 'irsa', clusterName: 'blog', oidcIssuer: `https://${issuer}`, ...options };
    const aws = { skip_metadata_api_check: true, endpoints: [{ iam: moto.url, sts: moto.url }] };
    project.declare(addons, { terraform: { providers: { aws } } });
  }

  async function expectTrusted(role: string, issuer: string) {
    const account = 'system:serviceaccount:kube-system:ebs-csi-controller-sa';
    expect((await moto.trustPolicyOf(role)).Statement).toEqual([
      {
        Effect: 'Allow',
        Action: 'sts:AssumeRoleWithWebIdentity',
        Principal: { Federated: `${ACCOUNT}:oidc-provider/${issuer}` },
        Condition: { StringEquals: { [`${issuer}:aud`]: 'sts.amazonaws.com', [`${issuer}:sub`]: account } },
      },
    ]);
    const { metadata } = await cluster.get('serviceaccount', 'ebs-csi-controller-sa', '-n', 'kube-system');
    expect(metadata.annotations['eks.amazonaws.com/role-arn']).toBe(`${ACCOUNT}:role/${role}`);
  }

  // Each test goes on from the one before.
  test('apply creates the role, and both plans are then empty', async () => {
    declare(ONE);
    const applied = JSON.parse(await project.run(...APPLY, ...TERRAFORM, '--json'));
    expect(actionsOf(applied)).toEqual([`create ${ROLE}`, `create ${ATTACHMENT}`]);
    await expectTrusted('blog-ebs-csi', ONE);
    const attached = await moto.iam('ListAttachedRolePolicies', { RoleName: 'blog-ebs-csi' });
    expect(attached).toContain('policy/service-role/AmazonEBSCSIDriverPolicy');
    expect(actionsOf(await project.expectSettled(...TERRAFORM))).toEqual([
      `unchanged ${ROLE}`,
      `unchanged ${ATTACHMENT}`,
    ]);
    // Without --yes: there is nothing to ask about.
    expect(JSON.parse(await project.run('apply', '--no-wait', '--json', ...TERRAFORM)).result).toBe('nothing-to-do');
  });

  test('a change of issuer is shown, and applied as reviewed', async () => {
    declare(TWO);
    const { status, stdout } = await project.try('plan', '--json', '--detailed-exitcode', ...TERRAFORM);
    expect(status).toBe(3);
    expect(JSON.parse(stdout).outside).toMatchObject([
      { action: 'update', arguments: ['assume_role_policy'], differences: [{ to: `"https://${TWO}"` }] },
      { action: 'unchanged' },
    ]);
    project.write({ 'plan.json': stdout });
    await project.run(...APPLY, ...TERRAFORM, '--expect', 'plan.json');
    await expectTrusted('blog-ebs-csi', TWO);
  });

  test('rollback goes back to the first issuer, and shows an edit made in AWS before it undoes that too', async () => {
    await moto.iam('UpdateRole', { RoleName: 'blog-ebs-csi', Description: 'by hand' });
    const printed = await project.run('rollback', '--yes', '--no-wait', ...TERRAFORM);
    expect(printed).toMatch(/~ update +aws_iam_role.ebs_csi: .*description changed outside Terraform/);
    await expectTrusted('blog-ebs-csi', ONE);
  });

  test('destroy removes the role that was created', async () => {
    expect(await project.run(...DESTROY, ...TERRAFORM)).toMatch(/- destroy +aws_iam_role.ebs_csi/);
    expect(await moto.roleNames()).toEqual([]);
  });

  test('a role that exists is imported by bare Terraform, and outlasts destroy', async () => {
    await moto.iam('CreateRole', { RoleName: 'theirs', AssumeRolePolicyDocument: OPEN_TO_EC2 });
    declare(ONE, { role: { name: 'theirs' }, import: { role: true } });
    expect(actionsOf(await project.plan(...TERRAFORM))).toEqual([`import ${ROLE}`, `create ${ATTACHMENT}`]);
    await project.deployTerraform();
    await project.expectSettled(...TERRAFORM);
    await expectTrusted('theirs', ONE);

    await project.run(...DESTROY, ...TERRAFORM);
    expect(await moto.roleNames()).toEqual(['theirs']);
    expect(await moto.iam('ListAttachedRolePolicies', { RoleName: 'theirs' })).not.toContain('AmazonEBSCSI');
  });
});
