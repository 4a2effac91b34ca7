import { type Applier, isLostUnlessRepeated } from '../../cluster/owners/shared-keys';
import { kindOf, NAMESPACE } from '../../kubernetes/objects/identity';
import {
  fieldsAt,
  filterEntries,
  type KubeObject,
  mapValues,
  omit,
  type StringMap,
  withMetadata,
} from '../../kubernetes/objects/object';
import {
  ARGO_COMPARE_OPTIONS,
  ARGO_SYNC_OPTIONS,
  FLUX_APPLY_POLICY,
  NO_PRUNE_ANNOTATIONS,
  TRACKING_KEYS,
} from '../../model/marks';
import type { LiveObject } from '../../model/snapshot';
import { isWritingStep, type Preserved, type Step, type WritingStep } from '../../model/step';
import { unique } from '../../support/collections';

/** A GitOps tool that the output is written for. */
export type Controller = 'flux' | 'argocd';

/** What kubectl, or else these controllers, should apply for a step; undefined if nothing. */
export function manifestToApply(step: Step, controllers: readonly Controller[] = []): KubeObject | undefined {
  if (!isWritingStep(step) || step.write.method === 'none') return undefined;
  const object = withWhatOthersSet(step, controllers);
  const forFlux = controllers.includes('flux') ? merging(object) : object;
  return controllers.includes('argocd') ? inSyncOnceReleased(forFlux) : forFlux;
}

export function applierOf(controller: Controller, object: KubeObject): Applier {
  return controller === 'flux' && kindOf(object) === NAMESPACE ? 'flux-merging' : controller;
}

function withWhatOthersSet(step: WritingStep, controllers: readonly Controller[]): KubeObject {
  const { body, preserved, precondition } = step.write;
  if (!step.live || !preserved || precondition.expects === 'absent') return body;
  // These tools prune whatever leaves their input, and a namespace that we only label has no marks to stop that.
  const object = step.action === 'patch' ? withMetadata(body, { annotations: NO_PRUNE_ANNOTATIONS }) : body;
  const isForced = controllers.length > 0 && kindOf(body) === NAMESPACE;
  const repeated = repeating(isForced ? onlyWhatWouldGo(preserved, step.live, controllers) : preserved, object);
  // The uid makes the server refuse another object of the same name. What we created must be possible to create again.
  const isCreated = step.action !== 'patch' && step.entry.origin === 'created';
  return isCreated ? repeated : withMetadata(repeated, { uid: precondition.uid });
}

/** A controller forces all that a manifest says, and so would undo the owner's later changes to what is repeated. */
function onlyWhatWouldGo(preserved: Preserved, live: LiveObject, controllers: readonly Controller[]): Preserved {
  const wouldGo = (map: 'labels' | 'annotations'): StringMap =>
    filterEntries(
      preserved[map],
      (key) =>
        !TRACKING_KEYS.includes(key) &&
        controllers.some((one) => isLostUnlessRepeated(live, ['metadata', map, key], applierOf(one, live))),
    );
  return { ...preserved, labels: wouldGo('labels'), annotations: wouldGo('annotations') };
}

/** kubectl takes over whatever a client-side apply once set, and strips what the manifest lacks. */
function repeating({ labels, annotations, maps }: Preserved, object: KubeObject): KubeObject {
  const syncOptions = [annotations, object.metadata.annotations].flatMap((one) => optionsIn(one, ARGO_SYNC_OPTIONS));
  return withMetadata(
    { ...object, ...mapValues(maps, (entries, map) => ({ ...entries, ...fieldsAt(object, map) })) },
    {
      labels: oursFirst(object.metadata.labels, labels),
      annotations: {
        ...oursFirst(object.metadata.annotations, annotations),
        [ARGO_SYNC_OPTIONS]: unique(syncOptions).join(','),
      },
    },
  );
}

/** In the order that they had before the object existed, so that applying a manifest does not change it. */
function oursFirst(ours: StringMap = {}, live: StringMap): StringMap {
  return { ...ours, ...omit(live, Object.keys(ours)) };
}

/** Flux otherwise takes over all that any kubectl command has set on a namespace, and strips it. */
function merging(object: KubeObject): KubeObject {
  const { annotations } = object.metadata;
  const isLeftAlone = /^(?:Ignore|IfNotPresent)$/i.test(annotations?.[FLUX_APPLY_POLICY] ?? '');
  if (kindOf(object) !== NAMESPACE || isLeftAlone) return object;
  return withMetadata(object, { annotations: { ...annotations, [FLUX_APPLY_POLICY]: 'Merge' } });
}

/** An object that has left Git and may not be pruned would keep its Application out of sync for good. */
function inSyncOnceReleased(object: KubeObject): KubeObject {
  const { annotations } = object.metadata;
  if (!optionsIn(annotations, ARGO_SYNC_OPTIONS).includes('Prune=false')) return object;
  const options = unique([...optionsIn(annotations, ARGO_COMPARE_OPTIONS), 'IgnoreExtraneous']);
  return withMetadata(object, { annotations: { ...annotations, [ARGO_COMPARE_OPTIONS]: options.join(',') } });
}

function optionsIn(annotations: StringMap | undefined, key: string): string[] {
  return annotations?.[key]?.split(',') ?? [];
}
