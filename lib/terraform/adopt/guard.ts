import { escapeText } from '../emit/expression';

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

/** Undefined for a key of another format. */
export function parseGuardKey(key: string): { intent: Intent; address: string; clusterId: string } | undefined {
  const [, written, address, clusterId] = /^v1 (\w+) (.+) in (.+)$/s.exec(key) ?? [];
  const intent = INTENTS.find((one) => one === written);
  return intent && address && clusterId ? { intent, address, clusterId } : undefined;
}

/** As Terraform's command line takes it. */
export function guardAddress(key: string): string {
  return `terraform_data.${GUARD_NAME}[${JSON.stringify(escapeText(key))}]`;
}
