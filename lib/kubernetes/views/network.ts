import type { StringMap } from '../objects/object';
import type { NameReference, ObjectView, Status } from './common';

export interface Service extends ObjectView {
  readonly spec?: {
    readonly type?: string;
    readonly selector?: StringMap;
    readonly ports?: readonly ServicePort[];
    readonly clusterIP?: string;
    readonly clusterIPs?: readonly string[];
    readonly healthCheckNodePort?: number;
    readonly loadBalancerClass?: string;
  };
  readonly status?: Status & { readonly loadBalancer?: { readonly ingress?: readonly object[] } };
}

export interface ServicePort {
  readonly protocol?: string;
  readonly port?: number;
  readonly targetPort?: number | string;
  readonly nodePort?: number;
}

export interface EndpointSlice extends ObjectView {
  readonly endpoints?: readonly { readonly addresses?: readonly string[] }[];
  readonly ports?: readonly { readonly port?: number }[];
}

export interface Ingress extends ObjectView {
  readonly spec?: {
    readonly ingressClassName?: string;
    readonly defaultBackend?: IngressBackend;
    readonly rules?: readonly {
      readonly http?: { readonly paths?: readonly { readonly backend?: IngressBackend }[] };
    }[];
    readonly tls?: readonly { readonly secretName?: string }[];
  };
}

interface IngressBackend {
  readonly service?: NameReference;
}

export interface IngressClass extends ObjectView {
  readonly spec?: { readonly controller?: string };
}

export interface Gateway extends ObjectView {
  readonly spec?: {
    readonly listeners?: readonly { readonly allowedRoutes?: { readonly namespaces?: { readonly from?: string } } }[];
  };
}

/** An HTTPRoute, or a route of another protocol. */
export interface Route extends ObjectView {
  readonly spec?: {
    readonly parentRefs?: readonly {
      readonly group?: string;
      readonly kind?: string;
      readonly name?: string;
      readonly namespace?: string;
    }[];
  };
}

export interface NetworkPolicy extends ObjectView {
  readonly spec?: {
    readonly ingress?: readonly { readonly ports?: readonly object[] }[];
    readonly egress?: readonly { readonly to?: readonly { readonly ipBlock?: object }[] }[];
  };
}
