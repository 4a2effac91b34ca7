import { kindDefinedBy } from '../../cluster/snapshot/cluster';
import { CRD, type KindId, kindOf } from '../../kubernetes/objects/identity';
import { API_SERVICE, INGRESS_CLASS, STORAGE_CLASS, WEBHOOKS } from '../../kubernetes/objects/kinds';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import { webhooksOf } from '../../kubernetes/objects/webhooks';
import type { ApiService, ClientConfig, CustomResourceDefinition } from '../../kubernetes/views/extensions';
import { asText } from '../../kubernetes/views/tolerant';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';

/** How an object of some kind sends others' requests to a product. */
interface Route {
  readonly traffic: (object: KubeObject) => string;
  readonly backends: (object: KubeObject) => (string | undefined)[];
}

function classRoute(users: string, role: string, ...path: string[]): Route {
  return {
    traffic: ({ metadata }) => `${users} of the class ${metadata.name}`,
    backends: (object) => [textAt(object, ...path)].map((name) => name && `the ${role} ${name}`),
  };
}

const WEBHOOK_ROUTE: Route = {
  traffic: () => 'the admission requests of its webhooks',
  backends: (object) => webhooksOf(object).map((hook) => backendOf(hook.clientConfig)),
};

const ROUTES: ReadonlyMap<KindId, Route> = new Map<KindId, Route>([
  [
    API_SERVICE,
    {
      traffic: ({ metadata }) => `all requests for the API ${metadata.name}`,
      backends: ({ spec }: ApiService) => [backendOf(spec) ?? 'the API server itself'],
    },
  ],
  ...WEBHOOKS.map((kind) => [kind, WEBHOOK_ROUTE] as const),
  [
    CRD,
    {
      traffic: (crd) => `the conversion requests for ${kindDefinedBy(crd)}`,
      backends: ({ spec }: CustomResourceDefinition) => [backendOf(spec?.conversion?.webhook?.clientConfig)],
    },
  ],
  [INGRESS_CLASS, classRoute('the Ingresses', 'controller', 'spec', 'controller')],
  ['GatewayClass.gateway.networking.k8s.io', classRoute('the Gateways', 'controller', 'spec', 'controllerName')],
  [STORAGE_CLASS, classRoute('new claims', 'provisioner', 'provisioner')],
  ['VolumeAttributesClass.storage.k8s.io', classRoute('the claims', 'driver', 'driverName')],
  ['VolumeSnapshotClass.snapshot.storage.k8s.io', classRoute('new snapshots', 'driver', 'driver')],
  ['RuntimeClass.node.k8s.io', classRoute('new pods', 'handler', 'handler')],
]);

/** The Service or host that a client config calls. The rest of a URL may hold a token. */
export function backendOf(clientConfig: ClientConfig | undefined): string | undefined {
  const namespace = asText(clientConfig?.service?.namespace);
  const name = asText(clientConfig?.service?.name);
  if (name !== undefined) return `Service ${namespace === undefined ? '' : `${namespace}/`}${name}`;
  const url = asText(clientConfig?.url) ?? '';
  return URL.canParse(url) ? `the host ${new URL(url).host}` : undefined;
}

export interface TrafficMove {
  readonly traffic: string;
  readonly from: string;
  readonly to: string;
}

/** What would go to another product if the desired object replaced the live one. */
export function trafficMove(desired: KubeObject, live: KubeObject): TrafficMove | undefined {
  const route = ROUTES.get(kindOf(desired));
  if (!route) return undefined;
  const backendsOf = (object: KubeObject): string[] =>
    unique(route.backends(object).flatMap((one) => (one ? one : [])));
  const [before, after] = [backendsOf(live), backendsOf(desired)];
  const replacedBackends = before.filter((backend) => !after.includes(backend));
  if (replacedBackends.length === 0 || after.length === 0) return undefined;
  return { traffic: route.traffic(live), from: listOf(replacedBackends, 3), to: listOf(after, 3) };
}
