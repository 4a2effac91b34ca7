import {
  type ClusterView,
  compareVersions,
  type Container,
  type IngressClass,
  isDefaultClass,
  items,
  type KubeObject,
  listAt,
  parseVersion,
  type Provision,
  provisionBy,
  type Running,
  type Service,
  textAt,
} from '../../addon';
import type { TraefikFacts } from './facts';
import { selectsPodsOf } from './pods';

const INGRESS_CLASS = 'IngressClass.networking.k8s.io';
export const TRAEFIK_CONTROLLER = 'traefik.io/ingress-controller';

/** Neither API versions nor CRDs tell which Traefik runs, so this reads its image and its arguments. */
export function findTraefik(cluster: ClusterView): Provision | undefined {
  const found = cluster.running(['traefik']).flatMap((running) => describe(running, cluster) ?? []);
  const rank = ({ doubt, evidence }: Provision): number =>
    (doubt ? 2 : 0) + (evidence?.metadata.namespace === 'kube-system' ? 0 : 1);
  return found.sort((left, right) => rank(left) - rank(right))[0];
}

function describe(running: Running, cluster: ClusterView): Provision | undefined {
  const { workload } = running;
  const container: Container = running.container;
  const flags = listAt(container.args).flatMap((argument) => {
    const [, name, value = 'true'] = /^--([^=]+)(?:=(.*))?$/.exec(String(argument)) ?? [];
    return name ? { name, lowered: name.toLowerCase(), value } : [];
  });
  const flag = (name: string): string | undefined => flags.find(({ lowered }) => lowered === name)?.value;
  const uses = (provider: string): boolean =>
    flags.some(({ lowered }) => lowered.startsWith(provider)) && flag(provider) !== 'false';
  const isConfiguredElsewhere = !uses('providers.');
  // A Traefik that reads no Kubernetes objects is some application's own proxy.
  if (!isConfiguredElsewhere && !uses('providers.kubernetes')) return undefined;

  const version = [running.version, workload.metadata.labels?.['app.kubernetes.io/version']]
    .find(parseVersion)
    ?.replace(/^v/, '');
  const classes = cluster
    .list(INGRESS_CLASS)
    .filter(({ spec }: IngressClass) => spec?.controller === TRAEFIK_CONTROLLER);
  if (isConfiguredElsewhere && classes.length === 0) return undefined;

  const namedPorts = items(container.ports).map(
    (port) => [textAt(port, 'name') ?? '', Number(port.containerPort)] as const,
  );
  const listening = flags.flatMap(({ name, value }) => {
    const [entryPoint, port] = [/^entrypoints\.([^.]+)\.address$/i.exec(name)?.[1], /:(\d+)/.exec(value)?.[1]];
    if (!entryPoint) return [];
    // The address may come from a variable, or be withheld. The entry point is there all the same.
    const named = namedPorts.find(([portName]) => portName === entryPoint)?.[1];
    return [[entryPoint, port ? Number(port) : (named ?? 0)] as const];
  });
  const exposed = exposedPorts(workload, new Map(namedPorts), cluster);
  const facts: TraefikFacts = {
    version,
    apiGroups: isConfiguredElsewhere || uses('providers.kubernetescrd') ? apiGroupsOf(version) : [],
    className:
      flag('providers.kubernetesingress.ingressclass') ?? (classes.find(isDefaultClass) ?? classes[0])?.metadata.name,
    routeClass: flag('providers.kubernetescrd.ingressclass'),
    watchedNamespaces: flag('providers.kubernetescrd.namespaces')?.split(',') ?? [],
    entryPoints: Object.fromEntries(
      (listening.length > 0 ? listening : namedPorts).map(([name, port]) => [
        name,
        { port, exposedPort: exposed.get(port) },
      ]),
    ),
  };
  let doubt: string | undefined;
  if (isConfiguredElsewhere) doubt = 'it is configured by a file, so its entry points are read from its port names';
  else if (!version) doubt = 'its image has no version tag, so version 3 is assumed';
  return { ...provisionBy('Traefik', { ...running, version }, facts), doubt };
}

function apiGroupsOf(version: string = '3'): string[] {
  if (compareVersions(version, '3') >= 0) return ['traefik.io'];
  if (compareVersions(version, '2.10') >= 0) return ['traefik.io', 'traefik.containo.us'];
  return compareVersions(version, '2') >= 0 ? ['traefik.containo.us'] : [];
}

/** From each container port to the Service port that leads to it. */
function exposedPorts(
  workload: KubeObject,
  namedPorts: ReadonlyMap<unknown, number>,
  cluster: ClusterView,
): Map<number, number> {
  const ports = cluster
    .list('Service')
    .filter((service) => service.metadata.namespace === workload.metadata.namespace && selectsPodsOf(service, workload))
    .flatMap(({ spec }: Service) => items(spec?.ports));
  return new Map(
    ports.map(({ port, targetPort }) => [namedPorts.get(targetPort) ?? Number(targetPort ?? port), Number(port)]),
  );
}
