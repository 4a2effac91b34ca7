import { placeOf } from '../../constructs/addon-source';
import { checkDefinition, checkResults, SEE_WRITING_AN_ADDON } from '../../constructs/check-definition';
import type { AddonDefinition, Recogniser } from '../../constructs/contract';
import { recogniserOf } from '../../constructs/recogniser';
import type { KindId } from '../../kubernetes/objects/identity';
import { compareVersions } from '../../kubernetes/objects/version';
import type { Witness } from '../../model/declaration';
import { error, type Problem, warning } from '../../model/problem';
import type { Need } from '../../model/snapshot';

export interface Capabilities {
  readonly provides: readonly string[];
  readonly requires: readonly string[];
}

/** One use of an addon, declared or included, with the parts of its definition that depend on its options worked out. */
export interface AddonUse extends Capabilities {
  /** What messages call it. */
  readonly name: string;
  readonly definition: AddonDefinition;
  readonly options: unknown;
  /** The names of the options that were set. */
  readonly givenOptions: readonly string[];
  /** Its name in the inventory, which does not depend on what the user calls it. */
  readonly addonId: string;
  readonly reads: readonly KindId[];
  readonly kubernetes: { readonly min?: string; readonly max?: string };
  readonly detect?: Recogniser['detect'];
  readonly knowsProduct?: boolean;
  readonly witness?: Witness;
}

export function describeUse(
  name: string,
  definition: AddonDefinition,
  options: unknown,
  givenOptions: readonly string[],
): AddonUse {
  const valueOf = <Value>(field: Value | ((options: unknown) => Value)): Value =>
    typeof field === 'function' ? (field as (options: unknown) => Value)(options) : field;
  const results = {
    provides: valueOf(definition.provides) ?? [],
    requires: valueOf(definition.requires) ?? [],
    reads: valueOf(definition.reads) ?? [],
    kubernetes: valueOf(definition.kubernetes) ?? {},
  };
  checkResults(definition, results);
  const { detect, knowsProduct, witness } = recogniserOf(definition);
  return {
    name,
    definition,
    options,
    givenOptions,
    addonId: definition.instance ? `${definition.name}:${definition.instance(options)}` : definition.name,
    ...results,
    detect,
    knowsProduct,
    witness: witness(options),
  };
}

/** What must be inspected before it runs. */
export function needsOfUse({ reads, witness }: AddonUse): Need[] {
  return [...reads.map((kind) => ({ kind })), ...(witness ? [witness] : [])];
}

export function definitionWarnings({ name, definition }: AddonUse): Problem[] {
  return checkDefinition(definition).map((mistake) => {
    const source = placeOf(definition);
    const subject = `The addon ${name}${source === undefined ? '' : ` (${source})`}`;
    return warning('addon-definition', `${subject}: ${mistake}`, SEE_WRITING_AN_ADDON);
  });
}

export function versionProblems(
  { name, kubernetes: { min, max } }: AddonUse,
  version: string | undefined,
  isInstalled: boolean,
): Problem[] {
  if (version === undefined) return [];
  const needs = (versions: string): string =>
    `The addon ${name} requires Kubernetes ${versions}, and the cluster has ${version}.`;
  const remedy = 'Choose a version of the addon that fits, or upgrade the cluster.';
  if (min && compareVersions(version, min) < 0) return [error('kubernetes-version', needs(`${min} or later`), remedy)];
  if (!max || compareVersions(version, max) <= 0) return [];
  // Upgrading the cluster must not block a platform that is already running.
  const report = isInstalled ? warning : error;
  return [report('kubernetes-version', needs(`${max} or earlier`), remedy)];
}
