import { keyOf } from '../../kubernetes/objects/identity';
import { listAt, sameJson } from '../../kubernetes/objects/object';
import { asMap } from '../../kubernetes/views/tolerant';
import { error, type Problem } from '../../model/problem';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import type { TerraformPlan } from '../run/json';
import type { Carried } from './additions';

// No state knows of a resource that is switched off. A run that lacks a --var-file may not see it, and would drop its
// override, so that the next apply writes to someone else's object.

/** The local value in which the root module's file remembers them. */
export const SWITCHED_OFF = 'brownfield_switched_off';

export interface SwitchedOff {
  readonly objects: readonly string[];
  /** The names of the root module's variables that did not have their default. */
  readonly variables: readonly string[];
}

/** Undefined if there is nothing to remember. */
export function switchedOffIn(carried: readonly Carried[], plan: TerraformPlan): SwitchedOff | undefined {
  const objects = objectsOf(carried.filter(({ treatment }) => treatment === 'off'));
  const variables = Object.entries(asMap(plan.configuration?.root_module?.variables))
    .filter(([name]) => !hasDefault(name, plan))
    .map(([name]) => name);
  return objects.length > 0 && variables.length > 0 ? { objects, variables: variables.sort() } : undefined;
}

/**
 * An error if an object that was switched off is no longer seen, and a variable has gone back to its default.
 * @param given `name=value`, which shows that a default is meant.
 */
export function forgottenVariables(
  earlier: unknown,
  carried: readonly Carried[],
  plan: TerraformPlan,
  given: readonly string[],
): Problem[] {
  const seen = objectsOf(carried.filter(({ action }) => action !== 'create'));
  const unseen = listAt(earlier, 'objects')
    .map(String)
    .filter((key) => !seen.includes(key));
  const forgotten = listAt(earlier, 'variables')
    .map(String)
    .filter((name) => hasDefault(name, plan) && !given.some((one) => one.startsWith(`${name}=`)));
  if (unseen.length === 0 || forgotten.length === 0) return [];
  const message = `The last run set ${listOf(
    forgotten.map((name) => `var.${name}`),
    5,
  )}, and this one does not. It would switch the resource of ${listOf(unseen, 3)} on again.`;
  const remedy = `Give adopt the --var and --var-file that you apply with. If you mean the defaults, give each once with --var NAME=VALUE, or delete ${SWITCHED_OFF} from brownfield.tf.json.`;
  return [error('variable-forgotten', message, remedy)];
}

function hasDefault(name: string, plan: TerraformPlan): boolean {
  const variable = plan.configuration?.root_module?.variables?.[name];
  const value = plan.variables?.[name]?.value ?? null;
  return variable !== undefined && sameJson(value, variable.default ?? null);
}

function objectsOf(carried: readonly Carried[]): string[] {
  return unique(carried.flatMap(({ object }) => (object ? keyOf(object) : []))).sort();
}
