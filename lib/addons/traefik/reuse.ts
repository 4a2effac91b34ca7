import {
  type AddonContext,
  at,
  compareVersions,
  type Fields,
  fieldsAt,
  type KubeObject,
  listOf,
  parseYaml,
  type Provision,
  textAt,
  toYaml,
} from '../../addon';
import type { TraefikFacts } from './facts';
import { defaultsToMark } from './default-entry-points';
import { checkHostPorts, hasServiceLb, isLoadBalancer } from './host-ports';
import { podPortFor, type TraefikOptions } from './options';
import { containerPortsOf, selectsPodsOf } from './pods';

export const HELM_CHART_CONFIG = 'HelmChartConfig.helm.cattle.io';

type Context = AddonContext<TraefikOptions>;
type Ports = Record<string, { readonly port: number; readonly exposedPort: number }>;

/** Checks that someone else's Traefik has our entry points, and adds the missing ones where k3s offers a way. */
export function reuse(context: Context, { evidence, facts: found }: Provision): void {
  const { cluster } = context;
  const facts = found as TraefikFacts;
  const applying = ['namespace', 'entryPoints', 'allowHostPorts', 'crds'];
  context.warnOfIgnoredOptions(Object.keys(context.options).filter((name) => !applying.includes(name)));

  const chart = evidence && k3sChartOf(context, evidence);
  const config = chart && cluster.get(HELM_CHART_CONFIG, chart.metadata.name, chart.metadata.namespace);
  const isConfigOurs = config !== undefined && cluster.isOurs(config);
  // Decide as if our own ports were absent, or the next plan would see nothing missing and delete what adds them.
  const ourPorts = isConfigOurs ? portsIn(config) : {};
  const namesWith = (field: string): string[] => Object.keys(ourPorts).filter((name) => at(ourPorts, name, field));
  const addedByUs = namesWith('port');
  if (isConfigOurs && addedByUs.length === 0) {
    const message =
      "The snapshot does not contain the values of this platform's HelmChartConfig, so the entry points that it added are unknown.";
    context.block('unknown', message, 'Plan against the live cluster: leave out --cluster.');
    return;
  }
  const theirs = Object.fromEntries(Object.entries(facts.entryPoints).filter(([name]) => !addedByUs.includes(name)));
  const ports = missingPorts(context, theirs);
  context.provide('traefik', { ...facts, entryPoints: { ...theirs, ...ports } });
  const names = listOf(Object.keys(ports));
  if (!names) {
    if (addedByUs.length > 0) warnOfRestart(context, [], addedByUs);
    return;
  }

  const chartVersion = chartVersionOf(chart, evidence);
  const hasHostPorts = containerPortsOf(evidence).some(
    (port) => port.hostPort && !addedByUs.includes(textAt(port, 'name') ?? ''),
  );
  const loadBalancers = loadBalancersOf(context, evidence);
  if (hasHostPorts || (loadBalancers.length > 0 && hasServiceLb(context))) {
    checkHostPorts(context, {
      ports: Object.fromEntries(Object.entries(ports).map(([name, { exposedPort }]) => [name, exposedPort])),
      alreadyOpen: addedByUs.map((name) => Number(at(ourPorts, name, hasHostPorts ? 'hostPort' : 'exposedPort'))),
      own: [...loadBalancers, ...(evidence ? [evidence] : [])],
      openedBy: hasHostPorts ? 'Traefik' : "k3s's ServiceLB",
    });
  }
  const defaults = defaultsToMark({
    workload: evidence,
    version: facts.version,
    entryPoints: Object.keys(theirs),
    markedByUs: namesWith('asDefault'),
  });
  const values = valuesFor(ports, { chartVersion, hasHostPorts, defaults: 'names' in defaults ? defaults.names : [] });
  const add = `Add these Helm values to it, or the same entry points by other means:\n${values.trimEnd()}`;
  if (!chart || !chartVersion) {
    context.block(
      'entry-points-missing',
      `The existing Traefik lacks the entry points ${names}, and this platform does not manage it.`,
      add,
    );
  } else if (config && !isConfigOurs) {
    const where = `HelmChartConfig ${config.metadata.namespace ?? ''}/${config.metadata.name}`;
    context.block(
      'entry-points-missing',
      `Traefik lacks the entry points ${names}, and someone else wrote ${where}, which is never overwritten.`,
      add,
    );
  } else {
    const { name, namespace } = chart.metadata;
    // Left out, it defaults to "reinstall" and overrides the HelmChart's.
    const failurePolicy = textAt(chart, 'spec', 'failurePolicy');
    const object = {
      apiVersion: 'helm.cattle.io/v1',
      kind: 'HelmChartConfig',
      metadata: { name, namespace },
      spec: { valuesContent: values, ...(failurePolicy ? { failurePolicy } : {}) },
    };
    context.add([object], { yieldToEdits: true });
    if (textAt(config, 'spec', 'valuesContent') !== values) warnOfRestart(context, Object.keys(ports), addedByUs);
    else warnIfNotServed(context, Object.keys(ports), facts, chart);
    if ('obstacle' in defaults) {
      context.warn(
        'routes-on-extra-ports',
        `Every route that names no entry point is also served on ${names}, in plain HTTP: ${defaults.obstacle}.`,
        'Give each IngressRoute its entryPoints, and each Ingress the annotation traefik.ingress.kubernetes.io/router.entrypoints.',
      );
    }
  }
}

function warnOfRestart(context: Context, wanted: readonly string[], addedByUs: readonly string[]): void {
  const removed = addedByUs.filter((name) => !wanted.includes(name));
  const message =
    removed.length > 0
      ? `Removing the entry points ${listOf(removed)} restarts the shared Traefik.`
      : `Setting the entry points ${listOf(wanted)} restarts the shared Traefik. So does removing them later.`;
  context.warn('restarts-traefik', message, 'Apply at a time when a rolling restart is acceptable to its other users.');
}

function warnIfNotServed(context: Context, wanted: readonly string[], facts: TraefikFacts, chart: KubeObject): void {
  const lacking = wanted.filter((name) => !Object.hasOwn(facts.entryPoints, name));
  if (lacking.length === 0) return;
  const { name, namespace = '' } = chart.metadata;
  context.warn(
    'entry-points-pending',
    `The HelmChartConfig asks for the entry points ${listOf(lacking)}, and Traefik does not have them yet.`,
    `The cluster's own Helm controller adds them. If this lasts, see why: kubectl logs --namespace ${namespace} job/helm-install-${name}`,
  );
}

function missingPorts(context: Context, theirs: TraefikFacts['entryPoints']): Ports {
  const taken = new Set(Object.values(theirs).map(({ port }) => port));
  const missing: Ports = {};
  for (const [name, wanted] of Object.entries(context.options.entryPoints)) {
    const sameName = Object.hasOwn(theirs, name) ? theirs[name] : undefined;
    const [holder] =
      Object.entries(theirs).find(([other, { exposedPort }]) => other !== name && exposedPort === wanted) ?? [];
    if (sameName?.port === 0) {
      const message = `Traefik has the entry point ${name}, but its port cannot be read from its arguments.`;
      context.block(
        'unknown',
        message,
        `If it serves port ${wanted}, take it out of entryPoints. Or give its container port the same name.`,
      );
    } else if (sameName && (sameName.exposedPort ?? sameName.port) !== wanted) {
      const message = `Traefik's entry point ${name} is on port ${sameName.exposedPort ?? sameName.port}, not ${wanted}.`;
      context.block('entry-point-conflict', message, 'Use that port, or give your entry point another name.');
    } else if (sameName && sameName.exposedPort === undefined) {
      context.warn(
        'entry-point-not-exposed',
        `Traefik has the entry point ${name}, but no Service exposes it.`,
        `Ask its owner to expose port ${wanted}.`,
      );
    } else if (holder !== undefined) {
      context.block(
        'entry-point-conflict',
        `Traefik's entry point ${holder} already has port ${wanted}.`,
        `Use ${holder} instead of ${name}, or choose another port.`,
      );
    } else if (!sameName) {
      const port = podPortFor(wanted, taken);
      taken.add(port);
      missing[name] = { port, exposedPort: wanted };
    }
  }
  return missing;
}

function loadBalancersOf({ cluster }: Context, workload: KubeObject | undefined): KubeObject[] {
  return cluster
    .list('Service', workload?.metadata.namespace)
    .filter((service) => isLoadBalancer(service) && selectsPodsOf(service, workload));
}

function k3sChartOf({ cluster }: Context, workload: KubeObject): KubeObject | undefined {
  const release = workload.metadata.annotations?.['meta.helm.sh/release-name'];
  if (cluster.ownerOf(workload)?.tool !== 'k3s') return undefined;
  return cluster.list('HelmChart.helm.cattle.io').find(({ metadata }) => metadata.name === release);
}

/** The HelmChart comes first: during an upgrade of k3s it already names the chart that must render our values. */
function chartVersionOf(chart: KubeObject | undefined, workload: KubeObject | undefined): string | undefined {
  const names = [textAt(chart, 'spec', 'chart'), workload?.metadata.labels?.['helm.sh/chart']];
  return names.map((name) => /traefik-v?(\d+\.\d+\.\d+)/.exec(name ?? '')?.[1]).find(Boolean);
}

interface ChartSettings {
  readonly chartVersion?: string;
  /** It is reached on the nodes, as RKE2's is, and not through its Service. */
  readonly hasHostPorts: boolean;
  /** Its own entry points to mark `asDefault`. */
  readonly defaults: readonly string[];
}

function valuesFor(ports: Ports, { chartVersion = '27', hasHostPorts, defaults }: ChartSettings): string {
  // Chart 27 changed how a port is exposed, and each form fails to render in the other's charts.
  const expose = compareVersions(chartVersion, '27') < 0 ? true : { default: true };
  const added = Object.entries(ports).map(([name, port]): [string, object] => [
    name,
    { ...port, ...(hasHostPorts ? { hostPort: port.exposedPort } : {}), expose, protocol: 'TCP' },
  ]);
  const marked = defaults.map((name): [string, object] => [name, { asDefault: true }]);
  return toYaml({ ports: Object.fromEntries([...added, ...marked]) });
}

function portsIn(config: KubeObject): Fields {
  const [values] = parseYaml(textAt(config, 'spec', 'valuesContent') ?? '', 'HelmChartConfig');
  return fieldsAt(values?.value, 'ports');
}
