import { type TerraformExtras, terraformRef } from '../../addon';
import { CONTROLLER_ACCOUNT, NAMESPACE } from './names';
import { type EbsCsiOptions, roleNameOf } from './options';

const ROLE = 'aws_iam_role.ebs_csi';
const ATTACHMENT = 'aws_iam_role_policy_attachment.ebs_csi';
const KEY_POLICY = 'ebs-csi-kms';

/** Looked up by name, so that with the role's toggle off it is the role of that name that someone else made. */
export const MADE_ROLE_ARN: string = terraformRef('data.aws_iam_role.ebs_csi.arn');

/** The controller's IAM role, with its rights. */
export function roleExtras(options: EbsCsiOptions): TerraformExtras[] {
  const { role, kmsKeyArn, import: existing } = options;
  const name = roleNameOf(options);
  const partition = terraformRef('data.aws_partition.ebs_csi.partition');
  const policyArn = role?.policyArn ?? `arn:${partition}:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy`;
  const own: TerraformExtras = {
    data: {
      aws_partition: { ebs_csi: {} },
      aws_iam_role: { ebs_csi: { name, depends_on: [ROLE, ATTACHMENT] } },
    },
    resources: [
      {
        type: 'aws_iam_role',
        name: 'ebs_csi',
        arguments: {
          name,
          assume_role_policy: terraformRef('data.aws_iam_policy_document.ebs_csi_trust.json'),
          ...(role?.permissionsBoundary ? { permissions_boundary: role.permissionsBoundary } : {}),
        },
        importId: name,
        exists: existing?.role,
      },
      {
        type: 'aws_iam_role_policy_attachment',
        name: 'ebs_csi',
        arguments: { role: name, policy_arn: policyArn, depends_on: [ROLE] },
        importId: `${name}/${policyArn}`,
        exists: existing?.policyAttachment,
      },
    ],
  };
  const trust = options.identity === 'irsa' ? irsaTrust(options) : podIdentityTrust();
  return [trust, own, ...(kmsKeyArn ? [keyRights(name, kmsKeyArn)] : [])];
}

/** Looking the OIDC provider up stops Terraform early on a cluster that has none, where IRSA would fail silently. */
function irsaTrust({ oidcIssuer, clusterName }: EbsCsiOptions): TerraformExtras {
  const provider = 'data.aws_iam_openid_connect_provider.ebs_csi';
  const issuer = terraformRef(`trimprefix(${provider}.url, "https://")`);
  const claims = { aud: 'sts.amazonaws.com', sub: `system:serviceaccount:${NAMESPACE}:${CONTROLLER_ACCOUNT}` };
  const statement = {
    actions: ['sts:AssumeRoleWithWebIdentity'],
    principals: [{ type: 'Federated', identifiers: [terraformRef(`${provider}.arn`)] }],
    condition: Object.entries(claims).map(([claim, value]) => ({
      test: 'StringEquals',
      variable: `${issuer}:${claim}`,
      values: [value],
    })),
  };
  return {
    data: {
      ...(oidcIssuer ? {} : { aws_eks_cluster: { ebs_csi: { name: clusterName } } }),
      aws_iam_openid_connect_provider: {
        ebs_csi: { url: oidcIssuer ?? terraformRef('data.aws_eks_cluster.ebs_csi.identity[0].oidc[0].issuer') },
      },
      aws_iam_policy_document: { ebs_csi_trust: { statement: [statement] } },
    },
  };
}

function podIdentityTrust(): TerraformExtras {
  const statement = {
    actions: ['sts:AssumeRole', 'sts:TagSession'],
    principals: [{ type: 'Service', identifiers: ['pods.eks.amazonaws.com'] }],
  };
  return { data: { aws_iam_policy_document: { ebs_csi_trust: { statement: [statement] } } } };
}

/** The managed policy gives no right to a customer's key. */
function keyRights(role: string, keyArn: string): TerraformExtras {
  const statement = {
    actions: ['kms:CreateGrant', 'kms:Decrypt', 'kms:GenerateDataKeyWithoutPlaintext'],
    resources: [keyArn],
  };
  const policy = terraformRef('data.aws_iam_policy_document.ebs_csi_kms.json');
  return {
    data: { aws_iam_policy_document: { ebs_csi_kms: { statement: [statement] } } },
    resources: [
      {
        type: 'aws_iam_role_policy',
        name: 'ebs_csi_kms',
        arguments: { name: KEY_POLICY, role, policy, depends_on: [ROLE] },
        importId: `${role}:${KEY_POLICY}`,
      },
    ],
  };
}
