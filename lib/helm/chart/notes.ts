// What the plan says wherever a chart is not treated as Helm would treat it.

import type { AddonContext } from '../../constructs/contract';
import { describeObject } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { listOf } from '../../support/text';
import { isRun } from '../hooks/schedule';
import type { HelmContext } from './context';
import type { Item } from './items';
import type { ChartObject, ChartOutput, HelmEvent } from './output';

type Context = AddonContext<unknown>;

const MOST_NAMED = 5;

function names(objects: readonly KubeObject[]): string {
  return listOf(objects.map(describeObject), MOST_NAMED);
}

export function refuseUnstable(context: Context, unstable: readonly ChartObject[]): void {
  if (unstable.length === 0) return;
  const places = listOf([...new Set(unstable.map(({ place }) => place))], MOST_NAMED);
  context.block(
    'chart-names-vary',
    `The chart of ${context.name} gives these objects new names each time it is rendered, so every apply would replace them: ${places}.`,
    "Give them fixed names in the chart's values, or turn them off there.",
  );
}

export function noteHooks(
  context: HelmContext,
  hooks: readonly KubeObject[],
  event: HelmEvent,
  { ignored, neverRun }: ChartOutput,
): void {
  const { name, target, cluster } = context;
  // Whatever applies the emitted files stores no revision to go back to.
  const [kinds, templates] = context.releases.isEmitted ? ['rollback and test', ignored] : ['test', neverRun];
  if (templates.length > 0) {
    context.warn(
      'hooks-not-run',
      `The ${kinds} hooks of ${name} are never run: ${listOf(templates, MOST_NAMED)}.`,
      'If you need one, render it with "helm template" and apply it yourself.',
    );
  }
  if (hooks.length === 0 || context.isApplied) return;
  const sentences = [
    `The ${event} hooks of ${name} are ordinary objects, which stay after they have run: ${names(hooks)}.`,
    target === 'yaml'
      ? 'Flux and Argo CD keep their order if "delivery" names them. kubectl starts them together with the other objects.'
      : 'Terraform creates them in order, but waits for no Job.',
    ...(cluster.assumed && hooks.some(isRun)
      ? ['Without a cluster to read, the install hooks are used even for an upgrade.']
      : []),
  ];
  context.warn(
    'hooks-differ',
    sentences.join(' '),
    'If their order matters, or a pod waits for a Job by its name, deploy with "brownfield apply".',
  );
}

export function refusePlaceholders(context: Context, items: readonly Item[]): void {
  if (items.length === 0) return;
  context.block(
    'unknown',
    `The chart of ${context.name} may compute ${names(items.map(({ object }) => object))} from values that it looks up in the cluster, which a snapshot does not contain.`,
    'Plan against the live cluster: leave out --cluster.',
  );
}
