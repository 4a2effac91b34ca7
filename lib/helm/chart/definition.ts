import { HELM_RELEASE_NAME } from '../../cluster/owners/owner-marks';
import type { ClusterFacts } from '../../constructs/contract';
import { defineAddon } from '../../constructs/define-addon';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import type { HelmRelease } from '../../model/snapshot';
import type { Provision } from '../../plan/capabilities/provision';
import { emptyInChart } from '../../sources/empty-files';
import { remoteChartIn } from '../../sources/remote-chart';
import { warnOfNoRelease } from '../chart-addon/take-over';
import { warnOfIgnoredDocuments } from '../values/file';
import { requireValues } from '../values/lost-values';
import type { HelmContext } from './context';
import { type DeclaredRelease, standingFor } from './declared-release';
import { type HelmOptions, options, releaseOf } from './options';
import { requireWholeChart } from './private-files';
import { declareRelease } from './release';
import { rendererFor } from './renderer';

export const Helm = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'helm',
  description:
    'Any Helm chart, rendered by Helm and planned like any other addon. Reuses a live release of that name, or takes it over.',
  options,
  ...standingFor(releaseIn),
  instance: (given) => `${given.namespace}/${releaseOf(given)}`,
  outputs: {
    releaseName: {
      description: "The release's name.",
      value(context, equivalent) {
        if (!equivalent || equivalent.releaseOnRecord) return releaseOf(context.options);
        const name = equivalent.evidence?.metadata.annotations?.[HELM_RELEASE_NAME];
        return name ?? { missing: 'the installation that it reuses is no Helm release' };
      },
    },
    namespace: {
      description: "The release's namespace.",
      value: (context, equivalent) => textAt(equivalent?.facts, 'namespace') ?? context.options.namespace,
    },
  },
  recogniser: {
    signs: [],
    witness: () => undefined,
    detect: ({ cluster, options: given }) => findRelease(cluster, releaseIn(given as HelmOptions)),
  },
  async render(given) {
    const context = given as HelmContext;
    const { chart, valueFiles } = context.options;
    const resolve = (path: string): string => context.resolvePath(path);
    const local = typeof chart === 'string' && !remoteChartIn(context.options) ? resolve(chart) : undefined;
    if (local !== undefined) await requireWholeChart(context, local);
    context.noteEmptyFiles(emptyInChart(local, valueFiles.map(resolve)));
    await requireValues(context);
    await declareRelease(context, await rendererFor(context));
    await warnOfIgnoredDocuments(context, valueFiles.map(resolve));
  },
  reuse(context, found) {
    warnOfNoRelease(context, releaseIn(context.options), found);
    const { version = '', values, valueFiles } = context.options;
    context.warnOfIgnoredOptions(
      Object.entries({ version, values, valueFiles }).flatMap(([name, value]) =>
        Object.keys(value).length > 0 ? name : [],
      ),
      found.releaseOnRecord &&
        'Check them with "helm list" and "helm get values", and change them with whatever manages the release, or set "takeOver: true".',
    );
  },
});

function releaseIn(given: HelmOptions): DeclaredRelease {
  return { name: releaseOf(given), namespace: given.namespace, takeOver: given.takeOver, remote: remoteChartIn(given) };
}

function findRelease(cluster: ClusterFacts, { name, namespace, takeOver }: DeclaredRelease): Provision | undefined {
  if (takeOver || !cluster.hasHelmRelease(name, namespace)) return undefined;
  const release = { name, namespace };
  return {
    provider: `The release ${namespace}/${name}`,
    evidence: workloadOf(cluster, release),
    facts: {},
    releaseOnRecord: release,
  };
}

/** Its marks tell who is behind the release, such as Flux or k3s. */
function workloadOf(cluster: ClusterFacts, release: HelmRelease): KubeObject | undefined {
  return ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps']
    .flatMap((kind) => cluster.list(kind, release.namespace))
    .find(({ metadata }) => metadata.annotations?.[HELM_RELEASE_NAME] === release.name);
}
