import { schemas, z } from '../../addon';
import { ECK_VERSION } from './release';

const address = z
  .string()
  .refine(
    (text) => z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]).safeParse(text).success,
    'expected an IP address or a CIDR range.',
  );

export const options = z
  .strictObject({
    namespace: schemas.dnsLabel.default('elastic-system').describe('Where to install the operator.'),
    managedNamespaces: z
      .array(schemas.dnsLabel)
      .default([])
      .describe('The namespaces that the operator serves. Empty means all.'),
    softMultiTenancy: z
      .boolean()
      .default(false)
      .describe("Make each managed namespace a tenant, whose Elastic pods other tenants' pods cannot reach."),
    rbac: z
      .enum(['cluster', 'namespaces'])
      .default('cluster')
      .describe(
        'Where the operator may touch Secrets and workloads: everywhere, or in its own and the managed namespaces.',
      ),
    apiServer: z
      .strictObject({
        addresses: z.array(address).min(1, 'give at least one address.').describe('IP addresses or CIDR ranges.'),
        port: schemas.port.default(443).describe('The port at those addresses.'),
      })
      .optional()
      .describe("For the operator's network policy: addresses and port. Default: read from the cluster."),
    webhook: z.boolean().default(true).describe('Validate Elastic resources when they are written.'),
    image: z.string().min(1).optional().describe(`A copy of docker.elastic.co/eck/eck-operator:${ECK_VERSION}.`),
    resources: schemas.resources.optional().describe('Requests and limits. Default: 100m and 150Mi, up to 1Gi.'),
  })
  .superRefine(({ namespace, managedNamespaces, softMultiTenancy, rbac }, context) => {
    const fault = (message: string): void => {
      context.addIssue({ code: 'custom', message, path: ['managedNamespaces'] });
    };
    if (managedNamespaces.length === 0 && softMultiTenancy) fault('softMultiTenancy needs at least one.');
    if (managedNamespaces.length === 0 && rbac === 'namespaces') fault('"rbac: namespaces" needs at least one.');
    if (softMultiTenancy && managedNamespaces.includes(namespace))
      fault(`${namespace} holds the operator, so it cannot be a tenant.`);
  });

export type EckOptions = z.output<typeof options>;

/** Sorted, so that reordering the list does not restart the operator. */
export function managedBy({ managedNamespaces }: EckOptions): string[] {
  return [...new Set(managedNamespaces)].sort();
}
