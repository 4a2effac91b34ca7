import { type ClusterFacts, compareVersions, defineChartAddon, listOf, schemas, z } from '../../addon';
import { declareIssuers, issuerSchema, kindOfIssuer, needsIngress } from './issuers';
import { CAPABILITY, knowledge } from './knowledge';

const CHART = 'oci://quay.io/jetstack/charts/cert-manager';
const VERSION = 'v1.21.2';
const NO_ISSUER = { missing: 'its option "issuers" is empty' };

/** The oldest Kubernetes that each line of cert-manager supports, newest first. */
const OLDEST_KUBERNETES = [
  ['1.21', '1.33'],
  ['1.20', '1.32'],
  ['1.19', '1.31'],
  ['1.17', '1.29'],
  ['1.15', '1.25'],
] as const;

export const CertManager = defineChartAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'cert-manager',
  description: 'cert-manager and its issuers: installs its chart, or reuses the one that runs.',
  chart: { source: CHART, version: VERSION, minVersion: 'v1.15.0' },
  options: {
    issuers: z
      .record(schemas.dnsLabel, issuerSchema)
      .default({})
      .describe('Issuers by name. They are created even when cert-manager is reused.'),
  },
  values: ({ namespace }, cluster) => ({
    crds: { enabled: true },
    // The chart elects its leaders in kube-system, where Autopilot allows no writes.
    global: isAutopilot(cluster) ? { leaderElection: { namespace } } : undefined,
  }),
  provides: [CAPABILITY],
  knowledge,
  requires: ({ issuers }) => (needsIngress(issuers) ? ['ingress'] : []),
  kubernetes: ({ chart, version = VERSION }) => {
    const isPulled = typeof chart === 'string' && chart.startsWith('oci://');
    return { min: isPulled ? OLDEST_KUBERNETES.find(([line]) => compareVersions(version, line) >= 0)?.[1] : undefined };
  },
  witness: ({ issuers }) => {
    const names = listOf(Object.keys(issuers));
    return {
      kind: 'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
      name: 'cert-manager-webhook',
      uncheckedNeed: names ? `that it has the issuers ${names}` : undefined,
    };
  },
  outputs: {
    issuerName: {
      description: 'The name of the first of `issuers`.',
      value: (context) => Object.keys(context.options.issuers)[0] ?? NO_ISSUER,
    },
    issuerKind: {
      description: 'The kind of that issuer: ClusterIssuer or Issuer.',
      value(context) {
        const [issuer] = Object.values(context.options.issuers);
        return issuer ? kindOfIssuer(issuer) : NO_ISSUER;
      },
    },
  },
  detect: ({ cluster }) => cluster.find(CAPABILITY),
  addObjects: declareIssuers,
});

function isAutopilot(cluster: ClusterFacts): boolean {
  return (
    cluster.distribution === 'gke' && cluster.list('Node').some(({ metadata }) => metadata.name.startsWith('gk3-'))
  );
}
