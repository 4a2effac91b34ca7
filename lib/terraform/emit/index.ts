import { isAbsolute, join, resolve as resolvePath } from 'node:path';
import { type Stage, STAGES } from '../../kubernetes/objects/kinds';
import type { Fields } from '../../kubernetes/objects/object';
import type { Plan } from '../../model/plan';
import type { TerraformSettings } from '../../model/terraform-settings';
import { type Output, signatureOf } from '../../outputs/files/output';
import { sideFiles, sideFolder } from '../../outputs/files/side-files';
import { holdsSecretInput, refuseMissingInputs } from '../../secrets/inputs/stand-ins';
import { BrownfieldError } from '../../support/errors';
import { stackName } from './address';
import type { ResolveReference } from './expression';
import { fillPlannedStack } from './planned-stack';
import { PortableStack } from './portable-stack';
import { backendFor } from './settings';
import { Stack } from './stack';
import { closeStackFolder, closeState, localStateOf, ruleForStack, ruleForState, secrecyOf } from './state-files';

export function buildStack(plan: Plan, stage: Stage, portable: boolean, resolve: ResolveReference): Stack {
  const stack = new Stack(stackName(plan.platform.name, stage, portable), resolve);
  if (portable) new PortableStack(stack, plan).fill(stage);
  else fillPlannedStack(stack, plan, stage);
  return stack;
}

export function stackFolder(name: string): string {
  return `stacks/${name}`;
}

/** Three stacks, laid out as cdktf would, that run under plain Terraform. */
export function terraformOutput(plan: Plan, portable: boolean, settings: TerraformSettings = {}): Output {
  const platform = plan.platform.name;
  refuseMissingInputs(settings);
  const stacks = STAGES.map((stage) => {
    const stack = buildStack(plan, stage, portable, plainReference);
    const { terraform, ...blocks } = stack.toJson();
    const json = {
      '//': signatureOf(platform),
      terraform: { ...(terraform as Fields), backend: backendFor(stack.name, settings) },
      provider: stack.value({ kubernetes: {}, ...settings.providers }),
      ...blocks,
    };
    return {
      folder: stackFolder(stack.name),
      content: stack.print(json),
      state: localStateOf(json),
    };
  });
  const secrecy = secrecyOf(
    plan,
    holdsSecretInput(settings) || plan.addons.some(({ terraform }) => holdsSecretInput(terraform)),
  );
  const states = stacks.flatMap(({ folder, state }) =>
    secrecy.isInState && state !== undefined ? (isAbsolute(state) ? state : join(folder, state)) : [],
  );
  return {
    platform,
    files: [
      ...stacks.map(({ folder, content }) => ({
        path: `${folder}/cdk.tf.json`,
        content,
        holdsSecrets: secrecy.isInStacks,
      })),
      ...sideFiles(plan),
    ],
    folders: [sideFolder(plan)],
    ignored: [
      ...stacks.map(({ folder }) => ruleForStack(folder, secrecy)),
      ...states.map((state) => ruleForState(state, secrecy)),
    ],
    finish(outdir) {
      if (secrecy.isInState) for (const { folder } of stacks) closeStackFolder(join(outdir, folder));
      for (const state of states) closeState(resolvePath(outdir, state));
    },
  };
}

function plainReference(expression: string): string {
  if (!expression.includes('{TfToken[')) return expression;
  throw new BrownfieldError(
    'A terraformRef() holds a cdktf attribute, which only its own app can resolve.',
    'Mount the platform in that app, or give the expression as text.',
  );
}
