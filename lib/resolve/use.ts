import type { Need } from '../cluster/source';
import type { AddonDefinition } from '../constructs/contract';
import type { KindId } from '../kubernetes/identity';
import { compareVersions } from '../kubernetes/version';
import type { Witness } from '../plan/declaration';
import { error, type Problem, warning } from '../plan/problem';

export interface Capabilities {
  readonly provides: readonly string[];
  readonly requires: readonly string[];
}

/** One use of an addon, declared or included, with the parts of its definition that depend on its options worked out. */
export interface Use extends Capabilities {
  /** What messages call it. */
  readonly name: string;
  readonly definition: AddonDefinition;
  readonly options: unknown;
  /** Its name in the inventory, which does not depend on what the user calls it. */
  readonly group: string;
  readonly reads: readonly KindId[];
  readonly kubernetes: { readonly min?: string; readonly max?: string };
  readonly witness?: Witness;
}

export function describeUse(name: string, definition: AddonDefinition, options: unknown): Use {
  const valueOf = <Value>(field: Value | ((options: unknown) => Value)): Value =>
    typeof field === 'function' ? (field as (options: unknown) => Value)(options) : field;
  return {
    name,
    definition,
    options,
    group: definition.instance ? `${definition.name}:${definition.instance(options)}` : definition.name,
    provides: valueOf(definition.provides) ?? [],
    requires: valueOf(definition.requires) ?? [],
    reads: valueOf(definition.reads) ?? [],
    kubernetes: valueOf(definition.kubernetes) ?? {},
    witness: definition.witness?.(options),
  };
}

/** What must be inspected before it runs. */
export function needsOfUse({ reads, witness }: Use): Need[] {
  return [...reads.map((kind) => ({ kind })), ...(witness ? [witness] : [])];
}

export function versionProblems(
  { name, kubernetes: { min, max } }: Use,
  version: string | undefined,
  isInstalled: boolean,
): Problem[] {
  if (version === undefined) return [];
  const bound =
    min && compareVersions(version, min) < 0
      ? `${min} or later`
      : max && compareVersions(version, max) > 0
        ? `${max} or earlier`
        : undefined;
  // A cluster upgrade must not wedge what is running.
  const report = isInstalled && bound?.endsWith('earlier') ? warning : error;
  return bound
    ? [
        report(
          'kubernetes-version',
          `The addon ${name} requires Kubernetes ${bound}, and the cluster has ${version}.`,
          'Choose a version of the addon that fits, or upgrade the cluster.',
        ),
      ]
    : [];
}
