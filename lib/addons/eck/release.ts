import type { Pin } from '../../addon';

export const ECK_VERSION = '3.5.0';

/** The Kubernetes versions that Elastic supports this release on. */
export const SUPPORTED = { min: '1.32', max: '1.36' };

export const CRDS: Pin = {
  url: `https://raw.githubusercontent.com/elastic/cloud-on-k8s/v${ECK_VERSION}/config/crds/v1/all-crds.yaml`,
  sha256: '3f65a218451a97f126ebd8531205bd5e7dacbe05c10d90344f976f00fdcdbc3d',
};

/** The name that Elastic's own installations use, so that each notices the other. */
export const OPERATOR = 'elastic-operator';
export const OPERATOR_LABELS = { 'app.kubernetes.io/name': OPERATOR };

export interface ElasticKind {
  readonly group: string;
  readonly plural: string;
  /** The one that the operator works with comes first. */
  readonly versions: readonly string[];
  /** Where the operator validates a version of it. */
  readonly webhookPath: (version: string) => string;
}

/** @param path What the webhook's path calls the group and the kind. */
function kind(area: string, plural: string, versions: string[], path: { area?: string; kind: string }): ElasticKind {
  return {
    group: `${area}.k8s.elastic.co`,
    plural,
    versions,
    webhookPath: (version) => `/validate-${path.area ?? area}-k8s-elastic-co-${version}-${path.kind}`,
  };
}

export const KINDS: readonly ElasticKind[] = [
  kind('agent', 'agents', ['v1alpha1'], { kind: 'agent' }),
  kind('apm', 'apmservers', ['v1', 'v1beta1'], { kind: 'apmserver' }),
  kind('autoops', 'autoopsagentpolicies', ['v1alpha1'], { kind: 'autoopsagentpolicies' }),
  kind('autoscaling', 'elasticsearchautoscalers', ['v1alpha1'], { kind: 'elasticsearchautoscaler' }),
  kind('beat', 'beats', ['v1beta1'], { kind: 'beat' }),
  kind('elasticsearch', 'elasticsearches', ['v1', 'v1beta1'], { kind: 'elasticsearch' }),
  kind('enterprisesearch', 'enterprisesearches', ['v1', 'v1beta1'], { kind: 'enterprisesearch' }),
  kind('kibana', 'kibanas', ['v1', 'v1beta1'], { kind: 'kibana' }),
  kind('logstash', 'logstashes', ['v1alpha1'], { kind: 'logstash' }),
  kind('maps', 'elasticmapsservers', ['v1alpha1'], { area: 'ems', kind: 'mapsservers' }),
  kind('packageregistry', 'packageregistries', ['v1alpha1'], { area: 'epr', kind: 'packageregistry' }),
  kind('stackconfigpolicy', 'stackconfigpolicies', ['v1alpha1'], { area: 'scp', kind: 'stackconfigpolicies' }),
];
