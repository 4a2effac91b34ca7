import { parseKey } from '../../kubernetes/objects/identity';
import { type KubeObject, textAt } from '../../kubernetes/objects/object';
import type { HelmRelease } from '../../model/snapshot';
import { deleteHooksKey } from '../records/own-objects';

// An addon's config is gone by the time that it is uninstalled, so its delete hooks wait in a Secret.

export const DELETE_EVENTS = ['pre-delete', 'post-delete'] as const;

export interface DeleteHook {
  readonly event: (typeof DELETE_EVENTS)[number];
  readonly object: KubeObject;
}

/** The key says the format's version. */
const HOOKS_KEY = 'hooks.v1.json';
/** Planning reads no Secret's values, so the names stand outside too. */
export const HOOK_NAMES_ANNOTATION = 'brownfield/delete-hooks';
export const RUN_HOOKS_LABEL = 'brownfield/run-delete-hooks';

/** @param hooks In the order in which they run. */
export function deleteHooksSecret(release: HelmRelease, hooks: readonly DeleteHook[], isAllowed: boolean): KubeObject {
  const names = hooks.map(({ event, object }) => `${event} ${object.kind} ${object.metadata.name}`);
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      name: parseKey(deleteHooksKey(release)).name,
      namespace: release.namespace,
      labels: { [RUN_HOOKS_LABEL]: String(isAllowed) },
      annotations: { [HOOK_NAMES_ANNOTATION]: names.join(', ') },
    },
    data: { [HOOKS_KEY]: Buffer.from(JSON.stringify(hooks)).toString('base64') },
  };
}

/** Undefined if the Secret's value is withheld, or is not ours. */
export function deleteHooksIn(secret: KubeObject | undefined): DeleteHook[] | undefined {
  try {
    return JSON.parse(Buffer.from(textAt(secret, 'data', HOOKS_KEY) ?? '', 'base64').toString()) as DeleteHook[];
  } catch {
    return undefined;
  }
}
