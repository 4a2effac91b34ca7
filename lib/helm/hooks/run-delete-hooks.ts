import type { Lister } from '../../cluster/snapshot/source';
import { describeKey, kindOf, parseKey } from '../../kubernetes/objects/identity';
import { holdsData } from '../../kubernetes/objects/kinds';
import { type KubeObject, textAt, withMetadata } from '../../kubernetes/objects/object';
import { keysOf, type ObjectOperation, type Prerequisite, type RunOnce } from '../../model/operation';
import { isDeleteStep, type Step } from '../../model/step';
import { BrownfieldError } from '../../support/errors';
import { releaseWithHooksIn } from '../records/own-objects';
import { resourcesIn } from '../records/read';
import { type DeleteHook, deleteHooksIn } from './delete-hooks-secret';
import { DELETE_HOOK_ANNOTATION } from './marks';
import { makingWay } from './namesakes';
import type { DueDeleteHooks } from './plan-delete-hooks';
import { isRun } from './schedule';

/** Pre-delete hooks come before any deletion in their addon, and post-delete hooks before the last. */
export async function runningDeleteHooks(
  { secret: step, includesPreDelete }: DueDeleteHooks,
  steps: readonly Step[],
  list: Lister,
): Promise<Prerequisite[]> {
  const [secret] = resourcesIn(await list(parseKey(step.key)), describeKey(step.key));
  const hooks = secret?.metadata.uid === step.live.metadata.uid ? deleteHooksIn(secret) : undefined;
  if (!secret || !hooks) {
    throw new BrownfieldError(
      `Cannot run the delete hooks of ${step.addon}, because ${describeKey(step.key)} no longer holds them.`,
      'Enable the addon and apply, which stores them again. Or remove it with "deleteHooks: false".',
    );
  }
  const ofAddon = steps.filter((one) => isDeleteStep(one) && one.addon === step.addon);
  const release = releaseWithHooksIn(step.key);
  const running = async (event: DeleteHook['event']): Promise<ObjectOperation[]> => {
    const ways = await Promise.all(
      hooks
        .filter((hook) => hook.event === event)
        .map(({ object }) => marked(object, secret))
        .map(async (object) => (isRun(object) ? makingWay(object, release, ofAddon, list) : { object, deletions: [] })),
    );
    const run: RunOnce = {
      kind: 'run',
      role: `the ${event} hook`,
      objects: ways.map(({ object }) => object),
      mark: DELETE_HOOK_ANNOTATION,
      remedyForNamesake:
        'Have its owner move it to another name, and run the command again. Or remove the addon with "deleteHooks: false".',
    };
    return [...ways.flatMap(({ deletions }) => deletions), run];
  };
  return [
    ...(includesPreDelete ? [{ keys: keysOf(ofAddon), operations: await running('pre-delete') }] : []),
    { keys: [step.key], operations: await running('post-delete') },
  ];
}

/** As the Secret's dependant, a hook that has failed counts as the addon's, and goes with it. */
function marked(object: KubeObject, secret: KubeObject): KubeObject {
  const { name, namespace } = secret.metadata;
  const uid = textAt(secret, 'metadata', 'uid') ?? '';
  const isOwned = object.metadata.namespace === namespace && kindOf(object) !== 'Secret';
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Secret', name, uid }];
  return withMetadata(object, {
    annotations: { ...object.metadata.annotations, [DELETE_HOOK_ANNOTATION]: uid },
    ...(isOwned && !holdsData(kindOf(object), object) ? { ownerReferences } : {}),
  });
}
