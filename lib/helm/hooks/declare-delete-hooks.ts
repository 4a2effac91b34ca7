import { type KubeObject, withValueAt } from '../../kubernetes/objects/object';
import { listOf } from '../../support/text';
import type { HelmContext } from '../chart/context';
import { namespaceOf } from '../chart/items';
import { releaseOf } from '../chart/options';
import type { ChartOutput } from '../chart/output';
import { hasRecord } from '../chart/record';
import type { Release } from '../chart/revision';
import type { Holder } from '../generated/kept-values';
import { DELETE_EVENTS, deleteHooksIn, deleteHooksSecret } from './delete-hooks-secret';
import { hooksOn, type LaterHook, withKeptValues } from './later-hooks';

type DeleteHook = Parameters<typeof deleteHooksSecret>[1][number];

/**
 * Stores the chart's delete hooks for the day that the addon is removed.
 * @param order Before all else of the addon, so that it is deleted last.
 */
export async function declareDeleteHooks(
  context: HelmContext,
  release: Release,
  holders: readonly Holder[],
  order: number,
): Promise<void> {
  const { outputs } = release.renders;
  const renders = outputs.map((output) => hooksOf(context, output));
  const [hooks = []] = renders;
  if (hooks.length === 0) return;
  const { namespace, deleteHooks } = context.options;
  if (!context.isApplied || !deleteHooks) warnNotRun(context, outputs[0]);
  if (!context.isApplied) return;

  const secretOf = (all: readonly DeleteHook[]): KubeObject =>
    deleteHooksSecret(
      { name: releaseOf(context.options), namespace },
      all.map(({ event, object }) => ({ event, object })),
      deleteHooks,
    );
  const { name } = secretOf(hooks).metadata;
  const [live] = await context.lookUp({ apiVersion: 'v1', kind: 'Secret', namespace, name });
  // Upgrading brownfield alone is no change, so a chart that it installed earlier gets the Secret with its next revision.
  if (!live && !deleteHooks && release.isApplied && hasRecord(context)) return;
  const stored = live?.isOurs ? deleteHooksIn(live.object) : undefined;
  // What the chart makes up anew at each render stays as it was stored, or every plan would show a change.
  const { hooks: kept, isGenerated } = await withKeptValues(
    renders,
    release,
    holders,
    stored?.length === hooks.length ? stored : [],
  );
  const writeOnce = live?.isWithheld === true && isGenerated;
  context.add([secretOf(kept)], { order, writeOnce });
}

function hooksOf(context: HelmContext, { deleteHooks }: ChartOutput): LaterHook<DeleteHook['event']>[] {
  const resources = deleteHooks.length > 0 ? context.cluster.apiResources() : [];
  const inScope = (object: KubeObject): KubeObject => {
    const resource = resources.find(({ apiVersion, kind }) => apiVersion === object.apiVersion && kind === object.kind);
    const namespace = resource?.namespaced === false ? undefined : namespaceOf(context, object);
    return withValueAt(object, ['metadata', 'namespace'], namespace);
  };
  return hooksOn(DELETE_EVENTS, deleteHooks).map((hook) => ({ ...hook, object: inScope(hook.object) }));
}

function warnNotRun(context: HelmContext, { deleteHooks }: ChartOutput): void {
  const templates = new Set(deleteHooks.map(({ template }) => template));
  context.warn(
    'hooks-not-run',
    `The delete hooks of ${context.name} will not run when it is removed: ${listOf([...templates], 5)}.`,
    'If the chart needs them to clean up, set "deleteHooks: true", and deploy with "brownfield apply", without Terraform.',
  );
}
