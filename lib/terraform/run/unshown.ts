import { at, sameJson } from '../../kubernetes/objects/object';
import { asList, items } from '../../kubernetes/views/tolerant';
import type { OutsideAction, OutsideStep } from '../../model/outside';
import { unique } from '../../support/collections';
import { listOf } from '../../support/text';
import { LABELS, MANIFEST } from '../emit/address';
import type { ResourceChange, TerraformPlan } from './json';

/** Whether a resource is neither an object of ours nor our bookkeeping: an addon's, or one in the user's own files. */
export function isOutside(address: string, shown: readonly OutsideStep[]): boolean {
  const isOurs = [MANIFEST, LABELS, 'terraform_data', 'data'].some((type) => address.startsWith(`${type}.`));
  return !isOurs || stepAt(address, shown) !== undefined;
}

/** An addon's resource has a count, and goes by its address without the index. */
function stepAt(address: string, shown: readonly OutsideStep[]): OutsideStep | undefined {
  return shown.find((step) => step.address === address || `${step.address}[0]` === address);
}

/**
 * What Terraform would do outside the cluster, beyond what our plan has shown. It names arguments and never their
 * values, which may be secrets.
 */
export function unshownIn(planned: TerraformPlan, shown: readonly OutsideStep[], platform: string): OutsideStep[] {
  return items(planned.resource_changes).flatMap((resource): OutsideStep[] => {
    const { address = '', mode } = resource;
    const action = actionOf(resource);
    if (!action || mode === 'data' || !isOutside(address, shown)) return [];
    const step = stepAt(address, shown);
    const subject = { address: step?.address ?? address, addon: step?.addon ?? platform, action };
    if (action !== 'update')
      return step?.action === action ? [] : [{ ...subject, reason: "found by Terraform's plan" }];
    if (step?.action === 'import') return [];

    const drift = items(planned.resource_drift).find((one) => one.address === address);
    const changed = changedIn(resource);
    const drifted = changedIn(drift).filter((name) => changed.includes(name));
    // A provider derives some arguments from others, as tags_all from tags.
    const unshown = step?.action === 'update' ? drifted.filter((name) => !step.arguments?.includes(name)) : changed;
    if (step?.action === 'update' && unshown.length === 0) return [];
    const names = unique([...(step?.arguments ?? []), ...unshown]);
    const where = names.length > 0 ? `differs in ${listOf(names)}` : 'may change';
    const cause = drifted.length > 0 ? `; ${listOf(drifted)} changed outside Terraform` : '';
    const reason = `found by Terraform's plan: ${where}${cause}`;
    return [{ ...subject, reason, arguments: names, differences: step?.differences }];
  });
}

/** The steps, with those that were found in place of their namesakes. */
export function withUnshown(shown: readonly OutsideStep[], found: readonly OutsideStep[]): OutsideStep[] {
  return [...new Map([...shown, ...found].map((step) => [step.address, step])).values()];
}

function actionOf({ change }: ResourceChange): OutsideAction | undefined {
  const actions = asList(change?.actions);
  if (actions.includes('delete')) return 'destroy';
  return (['create', 'update'] as const).find((action) => actions.includes(action));
}

function changedIn(resource: ResourceChange | undefined): string[] {
  const { before, after, after_unknown: unknown } = resource?.change ?? {};
  return Object.keys({ ...before, ...after }).filter(
    (name) => at(unknown, name) !== true && !sameJson(at(before, name), at(after, name)),
  );
}
