import { type Fields, isEmpty } from '../../kubernetes/objects/object';
import { asList, asMap, items } from '../../kubernetes/views/tolerant';
import type { Plan } from '../../model/plan';
import { BrownfieldError } from '../../support/errors';
import { LABELS, MANIFEST, resourceName } from '../emit/address';
import type { TerraformPlan } from './json';

/** A resource instance that a saved Terraform plan would delete or replace. */
export interface Removal {
  readonly address: string;
  readonly type: string;
  readonly name: string;
  readonly action: 'delete' | 'replace';
  /** It is in the root module and has a count, like every resource that we declare for an addon. */
  readonly isCounted: boolean;
  /** Its block is no longer in the configuration. */
  readonly isUndeclared: boolean;
  readonly provider: string;
  /** The planned attributes. They may hold secrets. */
  readonly after: Fields;
}

/** @param shown The output of `terraform show -json` for a saved plan. */
export function removalsIn(shown: TerraformPlan): Removal[] {
  return items(shown.resource_changes).flatMap((resource) => {
    const actions = asList(resource.change?.actions);
    if (!actions.includes('delete') || resource.mode === 'data') return [];
    return {
      address: resource.address ?? '',
      type: resource.type ?? '',
      name: resource.name ?? '',
      action: actions.includes('create') ? 'replace' : 'delete',
      isCounted: resource.index === 0 && resource.module_address === undefined,
      isUndeclared: resource.action_reason === 'delete_because_no_resource_config',
      provider: resource.provider_name ?? '',
      after: asMap(resource.change?.after),
    };
  });
}

/** Our own resources that stand for nothing but order and checks. */
const BOOKKEEPING = /^terraform_data\.(wave_\d+|labelled|cluster)$/;

/** What Terraform may remove while it applies our plan. Never an object: we prune those ourselves, by UID. */
export function isPlannedIn({ steps, inventory }: Plan): (removal: Removal) => boolean {
  const labelled = new Set(
    steps
      .filter((step) => step.action === 'patch' && !isEmpty(step.write.body.metadata.labels ?? {}))
      .map(({ key }) => resourceName(key)),
  );
  return ({ address, type, name, action, isCounted, isUndeclared }) => {
    if (BOOKKEEPING.test(address)) return true;
    if (action === 'replace' || !isCounted || !isUndeclared) return false;
    if (type === LABELS) return !labelled.has(name);
    return inventory.created[`${type}.${name}`] === 'deleted';
  };
}

export function refusalOf(removals: readonly Removal[], folder: string): BrownfieldError {
  const hasObjects = removals.some(({ type }) => type === MANIFEST || type === LABELS);
  return new BrownfieldError(
    [
      `Terraform would make changes that brownfield's plan did not show, so ${folder} was not applied:`,
      ...removals.map(({ action, address }) => `  ${action} ${address}`),
    ].join('\n'),
    'Run "terraform plan" in that folder to see why. ' +
      (hasObjects ? 'Look for TF_VAR_ and TF_CLI_ARGS variables, .tfvars files and .tf files of your own. ' : '') +
      'If it is what you want, run Terraform there yourself, and then this command again.',
  );
}
