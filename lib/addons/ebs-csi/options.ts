import { type AddonContext, hasReference, schemas, z } from '../../addon';

const ROLE_NAME = /^[\w+=,.@-]{1,64}$/;

/** Text of this form, or a value that only Terraform knows. */
function textOrReference(pattern: RegExp, expected: string): z.ZodString {
  return z.string().refine((text) => pattern.test(text) || hasReference(text), `expected ${expected}.`);
}

const policyArn = textOrReference(/^arn:aws[a-z-]*:iam::(aws|\d{12}):policy\/\S+$/, 'the ARN of an IAM policy');

const fields = z.strictObject({
  driver: z
    .enum(['manifests', 'eks-addon', 'auto-mode'])
    .optional()
    .describe(
      "The pinned manifests, an aws_eks_addon, or Auto Mode's own. Default: Auto Mode if seen, else manifests.",
    ),
  addonVersion: textOrReference(/^v\d+\.\d+\.\d+-eksbuild\.\d+$/, 'a version such as v1.63.1-eksbuild.1')
    .optional()
    .describe('The version of the EKS add-on. Default: the one that EKS chooses.'),
  clusterName: textOrReference(/^[0-9A-Za-z][\w-]{0,99}$/, 'the name of an EKS cluster')
    .optional()
    .describe('The EKS cluster, for the resources that Terraform makes in AWS.'),
  identity: z
    .enum(['irsa', 'pod-identity'])
    .optional()
    .describe(
      'How the controller gets its role, which Terraform makes unless roleArn is set. Default: irsa with roleArn.',
    ),
  roleArn: textOrReference(/^arn:aws[a-z-]*:iam::\d{12}:role\/\S+$/, 'the ARN of an IAM role')
    .optional()
    .describe('An IAM role that exists already, and is left as it is.'),
  role: z
    .strictObject({
      name: textOrReference(ROLE_NAME, 'at most 64 letters, digits and "_+=,.@-"')
        .optional()
        .describe('Default: <clusterName>-ebs-csi.'),
      policyArn: policyArn.optional().describe('The policy to attach. Default: AmazonEBSCSIDriverPolicy.'),
      permissionsBoundary: policyArn.optional().describe('The ARN of a permissions boundary.'),
    })
    .optional()
    .describe('The IAM role that Terraform makes.'),
  oidcIssuer: textOrReference(/^https:\/\/\S+$/, 'a URL that starts with https://')
    .optional()
    .describe("The issuer that an IRSA role trusts. Default: clusterName's."),
  import: z
    .strictObject({
      role: z.boolean().optional().describe('The IAM role exists.'),
      policyAttachment: z.boolean().optional().describe('The policy is attached to the role.'),
      eksAddon: z.boolean().optional().describe('The EKS add-on exists.'),
      associationId: textOrReference(/^a-[0-9a-z]+$/, 'an id such as a-0123456789abcdefg')
        .optional()
        .describe('The Pod Identity association that exists.'),
    })
    .optional()
    .describe('What exists in AWS already. Terraform imports it, and never destroys it.'),
  className: schemas.objectName.default('ebs-gp3').describe('The name of the encrypted gp3 StorageClass.'),
  defaultClass: z.boolean().optional().describe('Mark the class as the default. Default: only if there is none.'),
  reclaimPolicy: z
    .enum(['Delete', 'Retain'])
    .default('Delete')
    .describe('What becomes of a volume when its claim is deleted.'),
  kmsKeyArn: textOrReference(/^arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key\/\S+$/, 'the ARN of a KMS key, not of an alias')
    .optional()
    .describe("The key that encrypts volumes. Default: the account's default key for EBS."),
});

export type EbsCsiOptions = z.output<typeof fields>;
export type Context = AddonContext<EbsCsiOptions>;

export function makesRole({ identity, roleArn }: EbsCsiOptions): boolean {
  return identity !== undefined && roleArn === undefined;
}

/** The EKS add-on makes its own association. */
export function makesAssociation({ identity, driver }: EbsCsiOptions): boolean {
  return identity === 'pod-identity' && driver !== 'eks-addon';
}

export function roleNameOf({ role, clusterName = '' }: EbsCsiOptions): string {
  return role?.name ?? `${clusterName}-ebs-csi`;
}

export const options = fields.superRefine((given, context) => {
  const fault = (path: string, message: string): void => {
    context.addIssue({ code: 'custom', path: path.split('.'), message });
  };
  const onlyWith = (holds: boolean, condition: string, values: Record<string, unknown>): void => {
    for (const [path, value] of Object.entries(values)) {
      if (value && !holds) fault(path, `this applies only with ${condition}.`);
    }
  };
  const { driver, clusterName, identity, role, oidcIssuer, addonVersion, import: existing } = given;
  const isRoleMade = makesRole(given);

  onlyWith(driver === 'eks-addon', '"driver: eks-addon"', { addonVersion, 'import.eksAddon': existing?.eksAddon });
  onlyWith(isRoleMade, 'identity and no roleArn', {
    role,
    'import.role': existing?.role,
    'import.policyAttachment': existing?.policyAttachment,
  });
  onlyWith(isRoleMade && identity === 'irsa', '"identity: irsa" and no roleArn', { oidcIssuer });
  onlyWith(makesAssociation(given), '"identity: pod-identity" and the pinned manifests', {
    'import.associationId': existing?.associationId,
  });

  const roleName = roleNameOf(given);
  if (clusterName === undefined) {
    if (driver === 'eks-addon') fault('clusterName', 'the EKS add-on requires this.');
    else if (identity === 'pod-identity') fault('clusterName', 'Pod Identity requires this.');
    else if (isRoleMade && !(oidcIssuer && role?.name))
      fault('clusterName', 'making a role requires this, or else both oidcIssuer and role.name.');
  } else if (isRoleMade && !role?.name && !hasReference(roleName) && !ROLE_NAME.test(roleName)) {
    fault('role.name', 'this is required, since a name made from clusterName would pass 64 characters.');
  }
});
