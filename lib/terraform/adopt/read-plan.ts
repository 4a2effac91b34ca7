import { at, type FieldPath, forEachChild, isList, mapValues } from '../../kubernetes/objects/object';
import { asList, asMap, asText, items } from '../../kubernetes/views/tolerant';
import { registerSecrets } from '../../secrets/text/known';
import { memoized } from '../../support/collections';
import { LABELS } from '../emit/address';
import type { ModuleConfiguration, TerraformExpression, TerraformPlan } from '../run/json';
import type { Fate } from './endangered';
import { GUARD_NAME } from './guard';
import { type Block, type Instance, type Provider, referencesIn, ROOT_FOLDER, withoutDependsOn } from './model';
import type { ModuleTree } from './module-files';
import { probedSettings, withSettings } from './provider-settings';
import { firstBlock, namespacePathOf, providerNameOf, writerOf } from './writers';

/** The instances that write to a cluster, from the JSON of a saved plan. */
export function instancesIn(plan: TerraformPlan, tree: ModuleTree): Instance[] {
  for (const [name, { sensitive }] of Object.entries(asMap(plan.configuration?.root_module?.variables)))
    registerSecrets(sensitiveIn(plan.variables?.[name]?.value, sensitive));
  const textOf = memoized((folder) => withoutDependsOn(tree.textOf(folder)));
  const providerOf = memoized((key) => providerIn(plan, key, tree));
  const blocks = new Map<string, Block>();

  return items(plan.resource_changes).flatMap((resource): Instance[] => {
    const { address = '', type = '', name = '', change } = resource;
    if (resource.mode !== 'managed' || !change?.after || !writerOf(type)) return [];
    registerSecrets(sensitiveIn(change.after, change.after_sensitive));
    const calls = callsIn(resource.module_address);
    const configured = items(moduleCalledBy(calls, plan)?.resources).find((one) => one.address === `${type}.${name}`);
    const folder = tree.folders.get(calls.join('.')) ?? ROOT_FOLDER;
    const id = `${folder} ${type}.${name}`;
    const block = blocks.get(id) ?? {
      folder,
      type,
      name,
      repetition: repetitionOf(resource.index),
      hasIgnoreChanges: mayIgnoreChanges(textOf(folder), type, name),
      references: referencesIn(textOf(folder), type, name),
    };
    blocks.set(id, block);
    return [
      {
        address,
        block,
        provider: providerOf(configured?.provider_config_key ?? providerNameOf(type)),
        values: change.after,
        unknown: change.after_unknown,
        hasEveryArgument: true,
        isComputed: isMarked(change.after_unknown, namespacePathOf(type)),
        isInState: asList(change.actions).join() !== 'create',
      },
    ];
  });
}

/** The guard's keys in the state. */
export function guardKeysIn(plan: TerraformPlan): string[] {
  return items(plan.prior_state?.values?.root_module?.resources)
    .filter(({ type, name }) => type === 'terraform_data' && name === GUARD_NAME)
    .flatMap(({ index }) => asText(index) ?? []);
}

/**
 * By address, and also by the address from which a resource moves.
 * @param refusal What Terraform said with the overrides. Without them, it may replace whatever differs from its resource.
 */
export function fatesIn(plan: TerraformPlan, refusal: string = ''): Map<string, Fate> {
  const changes = items(plan.resource_changes).filter(({ deposed }) => deposed === undefined);
  const moves = changes.flatMap(({ address, previous_address: from, type = '', change }): [string, Fate][] =>
    from === undefined ? [] : [[from, { type, before: change?.before, movedTo: address }]],
  );
  const fates = changes.map(({ address = '', type = '', change }): [string, Fate] => {
    const isReplaced =
      refusal.replace(/\s+/g, ' ').includes(` ${address} `) && asList(change?.actions).includes('delete');
    return [address, { type, before: change?.before ?? undefined, after: change?.after ?? undefined, isReplaced }];
  });
  return new Map([...fates, ...moves]);
}

/** The names of the state's `kubernetes_labels` resources, in any module. */
export function labelsIn(plan: TerraformPlan): string[] {
  return items(plan.resource_changes)
    .filter(({ type, change }) => type === LABELS && change?.before)
    .flatMap(({ name }) => name ?? []);
}

/** Whether the configuration has the block of a resource instance. */
export function isConfigured(address: string, plan: TerraformPlan): boolean {
  const steps = stepsOf(address);
  const module = moduleCalledBy(callsIn(steps.slice(0, -2).join('.')), plan);
  return items(module?.resources).some((one) => one.address === steps.slice(-2).join('.'));
}

export function moduleCalledBy(calls: readonly string[], plan: TerraformPlan): ModuleConfiguration | undefined {
  let module = plan.configuration?.root_module;
  for (const call of calls) module = module?.module_calls?.[call]?.module;
  return module;
}

/** A plan marks a value, or the whole of something that holds it. */
function isMarked(marks: unknown, path: FieldPath): boolean {
  return path.some((_, index) => at(marks, ...path.slice(0, index + 1)) === true);
}

function sensitiveIn(value: unknown, marks: unknown): string[] {
  if (typeof value === 'string') return marks === true ? [value] : [];
  const found: string[] = [];
  if (marks) forEachChild(value, (child, step) => found.push(...sensitiveIn(child, marks === true || at(marks, step))));
  return found;
}

function repetitionOf(index: unknown): Block['repetition'] {
  if (index === undefined) return undefined;
  return typeof index === 'number' ? 'count' : 'for_each';
}

/** The names of the calls in `module.a["key"].module.b`. */
function callsIn(address: string = ''): string[] {
  return stepsOf(address).filter((_, index) => index % 2 === 1);
}

function stepsOf(address: string): string[] {
  return address.replace(/\[("(\\.|[^"\\])*"|\d+)\]/g, '').split('.');
}

/** A plan does not show lifecycle blocks. Where the resource is not found in the text, any of the module's counts. */
function mayIgnoreChanges(text: string, type: string, name: string): boolean {
  const block = new RegExp(`resource\\s+"?${type}"?\\s+"?${name}"?\\s*\\{[^]*?(?=\\n\\s*resource\\s|$)`).exec(text);
  return (block?.[0] ?? text).includes('ignore_changes');
}

function providerIn(plan: TerraformPlan, key: string, tree: ModuleTree): Provider {
  const configured = plan.configuration?.provider_config?.[key];
  const calls = callsIn(configured?.module_address);
  const valueOf = (expression: TerraformExpression | undefined): unknown => {
    // A nested block, such as the helm provider's "kubernetes".
    if (isList(expression)) return mapValues(firstBlock(expression), (inner) => valueOf(inner as TerraformExpression));
    const variable = calls.length === 0 ? /^var\.([\w-]+)$/.exec(asList(expression?.references).join()) : null;
    return variable ? plan.variables?.[variable[1] ?? '']?.value : expression?.constant_value;
  };
  const reference = [configured?.name ?? key.replace(/.*:/, ''), configured?.alias].filter(Boolean).join('.');
  const probed = probedSettings(plan, tree.root, reference, configured?.module_address);
  return {
    reference,
    folder: tree.folders.get(calls.join('.')) ?? ROOT_FOLDER,
    settings: withSettings(mapValues(asMap(configured?.expressions), valueOf), probed),
  };
}
