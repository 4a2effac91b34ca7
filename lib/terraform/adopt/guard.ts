// Users' state holds these names and keys, so they never change.

export const GUARD_NAME = 'brownfield_guard';

/**
 * What was decided about someone else's object.
 * - `write`: import it, and let the resource change it.
 * - `keep`: import it, and change nothing.
 * - `reuse`: change nothing, and import it only if the resource cannot be switched off.
 */
export const INTENTS = ['write', 'keep', 'reuse'] as const;
export type Intent = (typeof INTENTS)[number];

/** The guard has an instance for each import. By its key a later run tells an import from what Terraform created. */
export function guardKey(intent: Intent, address: string, clusterId: string | undefined): string {
  return `v1 ${intent} ${address} in ${clusterId ?? 'any cluster'}`;
}
