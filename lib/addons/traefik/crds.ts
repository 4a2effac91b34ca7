import type { KubeObject } from '../../addon';

// Written from Traefik's documented fields. They type what our constructs set, and keep everything else.

/** Marks our CRDs, which replace only earlier ones of ours. */
export const BUILT_IN_ANNOTATION = 'brownfield/built-in';

type Schema = Readonly<Record<string, unknown>>;

const text: Schema = { type: 'string' };
const flag: Schema = { type: 'boolean' };
const integer: Schema = { type: 'integer' };
const numberOrText: Schema = { anyOf: [integer, text], 'x-kubernetes-int-or-string': true };
const textMap: Schema = { type: 'object', additionalProperties: text };
const list = (items: Schema): Schema => ({ type: 'array', items });
const doc = (description: string, schema: Schema): Schema => ({ description, ...schema });

function open(properties?: Record<string, Schema>, required?: string[]): Schema {
  return { type: 'object', 'x-kubernetes-preserve-unknown-fields': true, properties, required };
}

const reference = open({ name: text, namespace: text }, ['name']);
const entryPoints = doc('The entry points to listen on. All of them, if left out.', list(text));
const service = {
  name: doc('A Service.', text),
  namespace: text,
  port: doc("The Service port's number or name.", numberOrText),
  weight: integer,
};
const tls = { secretName: doc('The Secret that holds the certificate.', text), certResolver: text, options: reference };

function routes(match: string, fields: Record<string, Schema>): Schema {
  return list(open({ match: doc(match, text), priority: integer, middlewares: list(reference), ...fields }, ['match']));
}

const SPECS = {
  IngressRoute: open(
    {
      entryPoints,
      routes: routes('A rule, such as Host(`example.com`).', {
        kind: text,
        services: list(open({ ...service, kind: text, scheme: text }, ['name'])),
      }),
      tls: open(tls),
    },
    ['routes'],
  ),
  IngressRouteTCP: open(
    {
      entryPoints,
      routes: routes('A rule, such as HostSNI(`*`).', { services: list(open(service, ['name', 'port'])) }),
      tls: open({ ...tls, passthrough: flag }),
    },
    ['routes'],
  ),
  Middleware: open({
    addPrefix: open({ prefix: text }),
    basicAuth: open({ secret: doc('The Secret that holds the users.', text), realm: text, removeHeader: flag }),
    chain: open({ middlewares: list(reference) }),
    compress: open({ minResponseBodyBytes: integer }),
    forwardAuth: open({
      address: text,
      trustForwardHeader: flag,
      authRequestHeaders: list(text),
      authResponseHeaders: list(text),
    }),
    headers: open({ customRequestHeaders: textMap, customResponseHeaders: textMap, stsSeconds: integer }),
    ipAllowList: open({ sourceRange: list(text) }),
    rateLimit: open({ average: integer, burst: integer, period: numberOrText }),
    redirectRegex: open({ regex: text, replacement: text, permanent: flag }),
    redirectScheme: open({ scheme: text, port: text, permanent: flag }),
    stripPrefix: open({ prefixes: list(text) }),
  }),
  IngressRouteUDP: open(),
  MiddlewareTCP: open(),
  ServersTransport: open(),
  ServersTransportTCP: open(),
  TLSOption: open(),
  TLSStore: open(),
  TraefikService: open(),
};

/** Traefik v3 waits until it has listed all ten kinds, so one missing CRD stalls every route. */
export const KINDS: readonly string[] = Object.keys(SPECS);

export function pluralOf(kind: string): string {
  return `${kind.toLowerCase()}s`;
}

export function builtInCrds(): KubeObject[] {
  return Object.entries(SPECS).map(([kind, spec]) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${pluralOf(kind)}.traefik.io`, annotations: { [BUILT_IN_ANNOTATION]: 'traefik' } },
    spec: {
      group: 'traefik.io',
      scope: 'Namespaced',
      names: { kind, listKind: `${kind}List`, plural: pluralOf(kind), singular: kind.toLowerCase() },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          schema: {
            openAPIV3Schema: {
              type: 'object',
              properties: { apiVersion: text, kind: text, metadata: { type: 'object' }, spec },
              required: ['metadata', 'spec'],
            },
          },
        },
      ],
    },
  }));
}
