import { isWithin } from '../../kubernetes/objects/field-path';
import { parseKey } from '../../kubernetes/objects/identity';
import { CONTROLLERS } from '../../kubernetes/objects/kinds';
import { at } from '../../kubernetes/objects/object';
import { isManagedStep, type Step } from '../../model/step';
import { valueAfter } from './value-after';

/** What a changed pod template does to the pods that are running. */
export interface Rollout {
  readonly restarts: boolean;
  readonly reason: string;
}

/** Undefined unless the step changes the pod template of a Deployment, StatefulSet or DaemonSet. */
export function rolloutOf(step: Step): Rollout | undefined {
  if (!isManagedStep(step) || (step.action !== 'update' && step.action !== 'adopt')) return undefined;
  const { key, live, differences = [] } = step;
  if (!CONTROLLERS.includes(parseKey(key).kind)) return undefined;
  if (!differences.some(({ path }) => isWithin(path, 'spec.template'))) return undefined;

  const after = (...field: string[]): unknown => valueAfter(step, ['spec', ...field]);
  const stays = (reason: string): Rollout => ({ restarts: false, reason });
  const restarts = (reason: string): Rollout => ({ restarts: true, reason });

  const replicas = after('replicas') ?? 1;
  if (at(live, 'spec', 'replicas') === 0) return stays('it has no replicas now');
  if (replicas === 0) return stays('it is scaled to zero, so its pods stop');
  if (after('paused') === true) return stays('it is paused; its pods are replaced when it is resumed');
  if (after('updateStrategy', 'type') === 'OnDelete')
    return stays('its strategy is OnDelete; each pod changes when you delete it');
  const partition = after('updateStrategy', 'rollingUpdate', 'partition');
  if (typeof partition === 'number' && partition > 0) {
    return typeof replicas === 'number' && partition >= replicas
      ? stays(`its partition of ${partition} holds back every pod`)
      : restarts(`a rolling update, except for the first ${partition} of its pods`);
  }
  return restarts(
    after('strategy', 'type') === 'Recreate' ? 'all pods stop before new ones start' : 'a rolling update',
  );
}
