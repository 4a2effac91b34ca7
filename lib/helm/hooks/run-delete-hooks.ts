import type { Lister } from '../../cluster/snapshot/source';
import { describeKey, kindOf, parseKey } from '../../kubernetes/objects/identity';
import { holdsData } from '../../kubernetes/objects/kinds';
import { type KubeObject, textAt, withMetadata } from '../../kubernetes/objects/object';
import type { Prerequisite, RunOnce } from '../../model/operation';
import { isDeleteStep, type Step } from '../../model/step';
import { BrownfieldError } from '../../support/errors';
import { resourcesIn } from '../records/read';
import { type DeleteHook, deleteHooksIn } from './delete-hooks-secret';
import type { DueDeleteHooks } from './plan-delete-hooks';

/** On each hook that we create: the UID of the Secret that it came from. */
const HOOK_OF_ANNOTATION = 'brownfield/delete-hook-of';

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
  const running = (event: DeleteHook['event']): RunOnce => ({
    kind: 'run',
    role: `the ${event} hook`,
    objects: hooks.filter((hook) => hook.event === event).map(({ object }) => marked(object, secret)),
    mark: HOOK_OF_ANNOTATION,
    remedyForNamesake:
      'Have its owner move it to another name, and run the command again. Or remove the addon with "deleteHooks: false".',
  });
  const ofAddon = steps.filter((one) => isDeleteStep(one) && one.addon === step.addon).map(({ key }) => key);
  return [
    ...(includesPreDelete ? [{ keys: ofAddon, operations: [running('pre-delete')] }] : []),
    { keys: [step.key], operations: [running('post-delete')] },
  ];
}

/** As the Secret's dependant, a hook that has failed counts as the addon's, and goes with it. */
function marked(object: KubeObject, secret: KubeObject): KubeObject {
  const { name, namespace } = secret.metadata;
  const uid = textAt(secret, 'metadata', 'uid') ?? '';
  const isOwned = object.metadata.namespace === namespace && kindOf(object) !== 'Secret';
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Secret', name, uid }];
  return withMetadata(object, {
    annotations: { ...object.metadata.annotations, [HOOK_OF_ANNOTATION]: uid },
    ...(isOwned && !holdsData(kindOf(object), object) ? { ownerReferences } : {}),
  });
}
