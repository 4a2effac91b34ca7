import type { Construct } from 'constructs';
import { type Stage, STAGES } from '../../kubernetes/kinds';
import { type Fields, fieldsAt, isFields, isList } from '../../kubernetes/object';
import type { Plan } from '../../plan/plan';
import { buildStack } from '.';
import { stackName } from './address';

export interface HostStack extends Construct {
  toTerraform(): unknown;
  addDependency(other: this): void;
}

/** The classes of cdktf or of its fork cdktn. Their constructs do not mix, so ours are made from the host's own. */
export interface Host<TerraformStack extends HostStack> {
  readonly TerraformStack: new (scope: Construct, id: string) => TerraformStack;
  readonly TerraformLocal: new (
    scope: Construct,
    id: string,
    expression: unknown,
  ) => { readonly friendlyUniqueId: string };
}

/** Adds the three stacks to an app, each depending on the one before. */
export function mountStacks<TerraformStack extends HostStack>(
  host: Host<TerraformStack>,
  app: Construct,
  plan: Plan,
  portable: boolean,
): Record<Stage, TerraformStack> {
  let previous: TerraformStack | undefined;
  const mountStage = (stage: Stage): TerraformStack => {
    const stack = new host.TerraformStack(app, stackName(plan.platform.name, stage, portable));
    let references = 0;
    // The host resolves its own attributes, across stacks too, when they stand in one of its elements.
    const resolve = (expression: string): string =>
      expression.includes('{TfToken[')
        ? `local.${new host.TerraformLocal(stack, `brownfield_reference_${++references}`, expression).friendlyUniqueId}`
        : expression;
    const ours = buildStack(plan, stage, portable, resolve).toJson();
    // Our JSON joins after the host's token pass, which would drop empty maps and choke on text that looks like a token.
    const hostJson = stack.toTerraform.bind(stack);
    stack.toTerraform = (): unknown => merge(ours, fieldsAt(hostJson()), 0);
    if (previous) stack.addDependency(previous);
    return (previous = stack);
  };
  return Object.fromEntries(STAGES.map((stage) => [stage, mountStage(stage)])) as Record<Stage, TerraformStack>;
}

/** Merges blocks, never their contents. Where both have one, such as a provider's version, the user's wins. */
function merge(ours: Fields, theirs: Fields, depth: number): Fields {
  const merged: Record<string, unknown> = { ...ours, ...theirs };
  for (const [key, other] of Object.entries(theirs)) {
    const own = ours[key];
    if (isList(own) && isList(other)) merged[key] = [...own, ...other];
    else if (isFields(own) && isFields(other) && depth < 2) merged[key] = merge(own, other, depth + 1);
  }
  return merged;
}
