import type { App, TerraformResource, TerraformStack } from 'cdktf';
import type { IConstruct } from 'constructs';
import { fillOutputsInStacks } from '../../constructs/outputs-outside';
import { withSecretsOf } from '../../constructs/platform-secrets';
import { describeKey, matchesKey } from '../../kubernetes/objects/identity';
import { type Stage, STAGES } from '../../kubernetes/objects/kinds';
import { emittedAs } from '../../model/plan';
import { isManagedStep, stageOfStep, type Step } from '../../model/step';
import { PlannedTree } from '../../outputs/cdk8s/planned-tree';
import type { Platform } from '../../outputs/cdk8s/platform';
import { writeOutput } from '../../outputs/files/output';
import { sideFiles, sideFolder } from '../../outputs/files/side-files';
import { LastOutput } from '../../outputs/yaml/last-output';
import { unlessBlocked } from '../../plan/blocked';
import { reportOf } from '../../plan/report';
import { planOnCluster } from '../../render/on-cluster';
import { tellWarnings, withWarningRules } from '../../render/warnings';
import { BrownfieldError } from '../../support/errors';
import { suggest } from '../../support/text';
import { MANIFEST, manifestName } from '../emit/address';
import type { Host } from '../emit/elements';
import { type MountedStack, mountStacks } from '../emit/host';
import { stackReader } from '../emit/read-back';
import { markStacks, OtherStacks } from './other-stacks';
import type { Mounted, MountOptions } from './types';

export function mountIn(
  host: Host,
  app: App,
  platform: Platform,
  options: MountOptions<TerraformStack>,
): Promise<Mounted<TerraformStack, TerraformResource>> {
  return withSecretsOf(platform, () => planAndMount(host, app, platform, options));
}

async function planAndMount(
  host: Host,
  app: App,
  platform: Platform,
  { portable = false, configure, ...options }: MountOptions<TerraformStack>,
): Promise<Mounted<TerraformStack, TerraformResource>> {
  const scanApp = (): OtherStacks => new OtherStacks(host, app, platform.name, portable);
  const others = scanApp();
  const mode = emittedAs('terraform', portable);
  const lastOutput = new LastOutput(platform.name, app.outdir, stackReader(platform.name, portable));
  const { plan: made, sources } = await planOnCluster(platform, options, mode, {
    lastOutput,
    createdElsewhere: others.objects(),
  });
  const plan = unlessBlocked(withWarningRules(others.explain(made), platform));
  others.checkForClashes(plan);

  fillOutputsInStacks(host.TerraformStack);
  const tree = new PlannedTree(platform, sources, 'mount');
  const stacks = mountStacks(host, app, plan, portable, () => {
    tree.checkUnchanged();
    const present = scanApp();
    present.checkForClashes(plan);
    present.addDependencies(plan, stacks);
  });
  const switchedOff = plan.steps.flatMap((step) => (isManagedStep(step) ? [] : (resourceIn(stacks, step) ?? [])));
  markStacks(platform.name, Object.values(stacks), switchedOff);
  others.addDependencies(plan, stacks);
  platform.markAsMounted(plan, tree);
  takePlaceOf(platform, stacks.retained, host);
  // An Aspect of a later stack may yet rename one of its resources.
  app.node.addValidation({ validate: () => (scanApp().checkForClashes(plan), []) });
  for (const stage of STAGES) configure?.(stacks[stage], stage);
  writeOutput(app.outdir, { platform: platform.name, files: sideFiles(plan), folders: [sideFolder(plan)] });
  lastOutput.remember(plan);

  let stepsByConstruct: ReadonlyMap<IConstruct, Step | undefined> | undefined;
  const stepOf = (object: IConstruct | string): Step | undefined => {
    if (typeof object === 'string') return plan.steps.find(({ key }) => matchesKey(object, key));
    if (!stepsByConstruct) {
      const steps = new Map(plan.steps.map((step) => [step.key, step]));
      stepsByConstruct = new Map(sources.map(({ construct, key }) => [construct, steps.get(key)]));
    }
    return stepsByConstruct.get(object);
  };
  const resourceOf = (object: IConstruct | string): TerraformResource => {
    const step = stepOf(object);
    if (!step) {
      const name = typeof object === 'string' ? object : object.node.path;
      const keys = plan.steps.slice(0, 1000).map(({ key }) => key);
      throw new BrownfieldError(`Platform ${platform.name} declares no ${name}.`, suggest(name, keys));
    }
    const resource = isManagedStep(step) ? resourceIn(stacks, step) : undefined;
    if (resource) return resource;
    throw new BrownfieldError(
      `${describeKey(step.key)} has no resource in Terraform: ${step.reason}.`,
      'Read it with a kubernetes_resource data source.',
    );
  };
  const report = reportOf(plan);
  tellWarnings(report, options.onProgress);
  return { plan: report, stacks, resourceOf };
}

function resourceIn(stacks: Readonly<Record<Stage, MountedStack>>, step: Step): TerraformResource | undefined {
  const standby = 'standby' in step ? step.standby : undefined;
  const write = isManagedStep(step) ? step.write : standby;
  return write && stacks[stageOfStep(step)].resources.get(`${MANIFEST}.${manifestName({ key: step.key, write })}`);
}

/** The stacks take on the platform's dependencies. It leaves the app, where cdktn may allow nothing but stacks. */
function takePlaceOf(platform: Platform, first: TerraformStack, host: Host): void {
  for (const planned of [platform, ...platform.managed]) {
    for (const { node } of planned.node.findAll().flatMap((construct) => construct.node.dependencies)) {
      const stack = node.scopes.findLast((scope) => host.TerraformStack.isStack(scope));
      if (stack && !planned.node.scopes.includes(stack)) first.addDependency(stack);
    }
    if (planned.node.scope === first.node.root) planned.node.scope.node.tryRemoveChild(planned.node.id);
  }
}
