import type { KubeObject } from '../../addon';
import { type EckOptions, managedBy } from './options';
import { OPERATOR, OPERATOR_LABELS } from './release';
import { WEBHOOK_PORT } from './webhook';

export const TENANT_LABEL = 'eck.k8s.elastic.co/tenant';
const TYPE_LABEL = 'common.k8s.elastic.co/type';

const PORTS = { elasticsearch: 9200, kibana: 5601, 'apm-server': 8200, 'enterprise-search': 3002 };
const TRANSPORT_PORT = 9300;
const DNS = { ports: ['UDP', 'TCP'].map((protocol) => ({ port: 53, protocol })) };

/** Where an operator's pods are. */
export interface OperatorPods {
  readonly namespace: string;
  readonly selector: unknown;
}

export function tcp(port: number): object[] {
  return [{ port, protocol: 'TCP' }];
}

function podsOf(type: string): object {
  return { matchLabels: { [TYPE_LABEL]: type } };
}

function policy(
  name: string,
  namespace: string,
  podSelector: object,
  ingress: object[],
  egress: readonly unknown[],
): KubeObject {
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name, namespace, labels: OPERATOR_LABELS },
    spec: {
      podSelector,
      policyTypes: ['Ingress', 'Egress'],
      ingress: ingress.length > 0 ? ingress : undefined,
      egress: [DNS, ...egress],
    },
  };
}

/** Each selects one type of Elastic pod, so no other pod in the namespace becomes isolated. */
export function tenantPolicies(tenant: string, operator: OperatorPods): KubeObject[] {
  const namespaceSelector = { matchLabels: { [TENANT_LABEL]: tenant } };
  const peers = (type: string): object[] => [{ namespaceSelector, podSelector: podsOf(type) }];
  const calls = (type: keyof typeof PORTS): object => ({ to: peers(type), ports: tcp(PORTS[type]) });
  const serves = (type: keyof typeof PORTS, ...others: object[]): object => ({
    from: [{ namespaceSelector }, ...others],
    ports: tcp(PORTS[type]),
  });
  const guard = (type: string, ingress: object[], egress: object[]): KubeObject =>
    policy(`eck-${type}`, tenant, podsOf(type), ingress, egress);

  const operatorPods = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': operator.namespace } },
    podSelector: operator.selector,
  };
  const [nodes, ports] = [peers('elasticsearch'), tcp(TRANSPORT_PORT)];
  return [
    guard('elasticsearch', [serves('elasticsearch', operatorPods), { from: nodes, ports }], [{ to: nodes, ports }]),
    guard('kibana', [serves('kibana')], [calls('elasticsearch')]),
    guard('apm-server', [serves('apm-server')], [calls('elasticsearch'), calls('kibana')]),
    guard('enterprise-search', [serves('enterprise-search')], [calls('elasticsearch')]),
    guard('beat', [], [calls('elasticsearch'), calls('kibana')]),
  ];
}

export function operatorPolicy(options: EckOptions, toApiServer: readonly unknown[]): KubeObject {
  const namespaceSelector = { matchExpressions: [{ key: TENANT_LABEL, operator: 'In', values: managedBy(options) }] };
  const toElasticsearch = {
    to: [{ namespaceSelector, podSelector: podsOf('elasticsearch') }],
    ports: tcp(PORTS.elasticsearch),
  };
  // From anywhere: the API server's calls often arrive through a tunnel or an overlay, from another address.
  const ingress = options.webhook ? [{ ports: tcp(WEBHOOK_PORT) }] : [];
  return policy(OPERATOR, options.namespace, { matchLabels: OPERATOR_LABELS }, ingress, [
    toElasticsearch,
    ...toApiServer,
  ]);
}
