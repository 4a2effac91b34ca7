import type { AddonContext } from '../../constructs/contract';
import { defineAddon } from '../../constructs/define-addon';
import type { KubeObject } from '../../kubernetes/objects/object';
import { requirePrivateFiles } from '../../secrets/inputs/private-files';
import { emptyInChart } from '../../sources/empty-files';
import { requireValues } from '../values/required-values';
import { type HelmOptions, options, releaseOf } from './options';
import { declareRelease } from './release';
import { rendererFor } from './renderer';

type Context = AddonContext<HelmOptions>;

export const Helm = defineAddon({
  contract: 1,
  isBuiltIn: true,
  name: 'helm',
  description:
    'Any Helm chart, rendered by Helm and planned like any other addon. Reuses a live release of that name, or takes it over.',
  options,
  instance: (given) => `${given.namespace}/${releaseOf(given)}`,
  outputs: {
    releaseName: { description: "The release's name.", value: (context) => releaseOf(context.options) },
    namespace: { description: "The release's namespace.", value: (context) => context.options.namespace },
  },
  detect(context) {
    const [release, namespace] = [releaseOf(context.options), context.options.namespace];
    if (context.options.takeOver || !context.cluster.hasHelmRelease(release, namespace)) return undefined;
    return {
      provider: `The release ${namespace}/${release}`,
      evidence: workloadOf(context, release),
      facts: {},
      releaseOnRecord: { name: release, namespace },
    };
  },
  async render(context) {
    const { chart, version, privateFiles, valueFiles } = context.options;
    const resolve = (path: string): string => context.resolvePath(path);
    const local = typeof chart === 'string' && version === undefined ? resolve(chart) : undefined;
    requirePrivateFiles(privateFiles?.map(resolve), local === undefined ? [] : [local]);
    context.noteEmptyFiles(emptyInChart(local, valueFiles.map(resolve)));
    await requireValues(context);
    await declareRelease(context, await rendererFor(context));
  },
  reuse(context) {
    const { version = '', values, valueFiles } = context.options;
    context.warnOfIgnoredOptions(
      Object.entries({ version, values, valueFiles }).flatMap(([name, value]) =>
        Object.keys(value).length > 0 ? name : [],
      ),
      'Check them with "helm list" and "helm get values", and change them with whatever manages the release, or set "takeOver: true".',
    );
  },
});

/** Its marks tell who is behind the release, such as Flux or k3s. */
function workloadOf({ cluster, options: { namespace } }: Context, release: string): KubeObject | undefined {
  return ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps']
    .flatMap((kind) => cluster.list(kind, namespace))
    .find(({ metadata }) => metadata.annotations?.['meta.helm.sh/release-name'] === release);
}
