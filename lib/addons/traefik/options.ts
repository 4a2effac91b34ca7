import { schemas, z } from '../../addon';

export const TRAEFIK_VERSION = '3.7.13';

/** An entry point's name is also its port's name in the pod and the Service. */
const entryPointName = z
  .string()
  .regex(
    /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/,
    'an entry point name has at most 15 lowercase letters, digits and "-".',
  )
  .refine((name) => name !== 'traefik', 'the entry point "traefik" is for health checks.');

export const options = z.strictObject({
  namespace: schemas.dnsLabel.default('traefik').describe('Where to install it.'),
  entryPoints: z
    .record(entryPointName, schemas.port)
    .refine(
      (ports) => new Set(Object.values(ports)).size === Object.keys(ports).length,
      'two entry points have the same port.',
    )
    .default({})
    .describe('TCP ports to expose beside web (80) and websecure (443), by name.'),
  allowHostPorts: z
    .array(schemas.port)
    .optional()
    .describe('Ports to open on the nodes although they seem to be in use there, such as 22 where SSH has moved.'),
  replicas: schemas.copiedInt.min(0).optional().describe('Pods to run. Default: 2.'),
  resources: schemas.resources.optional().describe('Requests and limits. Default: requests of 100m and 128Mi.'),
  image: z.string().min(1).optional().describe(`A Traefik v3 image. Default: traefik:v${TRAEFIK_VERSION}.`),
  serviceType: z
    .enum(['LoadBalancer', 'NodePort', 'ClusterIP'])
    .optional()
    .describe('The type of its Service. Default: LoadBalancer.'),
  serviceAnnotations: schemas.annotations
    .optional()
    .describe('Annotations for the Service, which a cloud load balancer may need.'),
  httpsRedirect: z.boolean().optional().describe('Redirect web to websecure. Default: false.'),
  watchedNamespaces: z
    .array(schemas.dnsLabel)
    .optional()
    .describe('The only namespaces in which Traefik reads routes and has permissions. Default: all.'),
  crds: z
    .enum(['built-in', 'official'])
    .default('built-in')
    .describe("The built-in CRDs, which need no download, or Traefik's official ones, which validate more."),
  defaultClass: z
    .boolean()
    .optional()
    .describe('Mark the IngressClass as the default. Default: only if there is none.'),
});

export type TraefikOptions = z.output<typeof options>;

/** Traefik runs unprivileged, so inside the pod a low port moves up: 80 to 8000, 443 to 8443, 22 to 8022. */
export function podPortFor(exposedPort: number, taken: ReadonlySet<number>): number {
  let port = exposedPort;
  if (exposedPort === 80) port = 8000;
  else if (exposedPort < 1024) port += 8000;
  while (taken.has(port)) port++;
  return port;
}
