import type { ApiObject, ApiObjectMetadata } from 'cdk8s';
import type { Construct } from 'constructs';
import * as traefik from '../../../imports/traefik.io';
import { adaptWhenPlanned, withValueAt } from '../../addon';
import type { TraefikFacts } from './facts';

interface Named {
  /** @default the construct's id */
  readonly name?: string;
  /** @default the chart's, else "default" */
  readonly namespace?: string;
  /** Labels and annotations. */
  readonly metadata?: ApiObjectMetadata;
}

export interface Backend {
  /** The Service. */
  readonly name: string;
  /** Its port's number or name. */
  readonly port: number | string;
  /** Its share of the traffic, against the other backends. */
  readonly weight?: number;
}

export interface Rule {
  /** A rule in Traefik's syntax, such as ``Host(`example.com`)``. */
  readonly match: string;
  readonly services: readonly Backend[];
  /** A `Middleware`, or the name of one. */
  readonly middlewares?: readonly { readonly name: string; readonly namespace?: string }[];
  /** @default longer rules first */
  readonly priority?: number;
}

interface RouteProps<Tls> extends Named {
  /** @default Traefik's default ones: web and websecure, where we install it */
  readonly entryPoints?: readonly string[];
  readonly routes: readonly Rule[];
  readonly tls?: Tls;
}

export type HttpRouteProps = RouteProps<traefik.IngressRouteSpecTls>;
export type TcpRouteProps = RouteProps<traefik.IngressRouteTcpSpecTls>;
export type MiddlewareProps = Named & traefik.MiddlewareSpec;

/** An IngressRoute, in the API group that the running Traefik watches. */
export class HttpRoute extends traefik.IngressRoute {
  constructor(scope: Construct, id: string, props: HttpRouteProps) {
    const spec = specOf(props, traefik.IngressRouteSpecRoutesServicesPort);
    // Traefik v2 requires the kind.
    super(scope, id, {
      metadata: metadataOf(id, props),
      spec: { ...spec, routes: spec.routes.map((route) => ({ ...route, kind: 'Rule' })) },
    });
    followTraefik(this, true);
  }
}

/** An IngressRouteTCP, in the API group that the running Traefik watches. */
export class TcpRoute extends traefik.IngressRouteTcp {
  constructor(scope: Construct, id: string, props: TcpRouteProps) {
    super(scope, id, {
      metadata: metadataOf(id, props),
      spec: specOf(props, traefik.IngressRouteTcpSpecRoutesServicesPort),
    });
    followTraefik(this, true);
  }
}

/** An HTTP middleware, in the API group that the running Traefik watches. */
export class Middleware extends traefik.Middleware {
  /** Lets a route refer to the middleware itself. */
  readonly namespace?: string;

  constructor(scope: Construct, id: string, props: MiddlewareProps) {
    super(scope, id, { metadata: metadataOf(id, props), spec: props });
    this.namespace = this.metadata.namespace;
    followTraefik(this, false);
  }
}

function metadataOf(id: string, { name = id, namespace, metadata }: Named): ApiObjectMetadata {
  return { name, ...(namespace ? { namespace } : {}), ...metadata };
}

interface PortType<Port> {
  fromNumber(port: number): Port;
  fromString(name: string): Port;
}

interface RouteSpec<Tls, Port> {
  entryPoints?: string[];
  tls?: Tls;
  routes: {
    match: string;
    priority?: number;
    middlewares?: { name: string; namespace?: string }[];
    services: { name: string; port: Port; weight?: number }[];
  }[];
}

function specOf<Tls, Port>(
  { entryPoints, routes, tls }: RouteProps<Tls>,
  portType: PortType<Port>,
): RouteSpec<Tls, Port> {
  return {
    entryPoints: entryPoints && [...entryPoints],
    tls,
    routes: routes.map(({ match, priority, middlewares, services }) => ({
      match,
      priority,
      middlewares: middlewares?.map(({ name, namespace }) => ({ name, namespace })),
      services: services.map(({ name, port, weight }) => ({
        name,
        weight,
        port: typeof port === 'number' ? portType.fromNumber(port) : portType.fromString(port),
      })),
    })),
  };
}

function followTraefik(construct: ApiObject, isRoute: boolean): void {
  adaptWhenPlanned(construct, (object, capability) => {
    const { apiGroups: [group = 'traefik.io'] = [], routeClass } = (capability('traefik') ??
      {}) as Partial<TraefikFacts>;
    const regrouped = { ...object, apiVersion: `${group}/v1alpha1` };
    return isRoute && routeClass
      ? withValueAt(regrouped, ['metadata', 'annotations', 'kubernetes.io/ingress.class'], routeClass)
      : regrouped;
  });
}
