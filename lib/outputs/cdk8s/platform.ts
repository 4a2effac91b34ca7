import { App, Chart } from 'cdk8s';
import type { Construct, IConstruct } from 'constructs';
import {
  checkedName,
  checkedSettings,
  isPlatform,
  type PlatformProps,
  type PlatformRoot,
} from '../../constructs/platform-root';
import { parseOptions } from '../../constructs/options';
import { PLATFORM } from '../../constructs/platform-scope';
import { withSecretsOf } from '../../constructs/platform-secrets';
import { isFields } from '../../kubernetes/objects/object';
import { emittedAs, type Plan } from '../../model/plan';
import { unlessBlocked } from '../../plan/blocked';
import { type PlanReport, reportOf } from '../../plan/report';
import { type ClusterOptions, planOnCluster } from '../../render/on-cluster';
import { tellWarnings, withWarningRules } from '../../render/warnings';
import { BrownfieldError } from '../../support/errors';
import { controllersOf, type Delivery } from '../gitops/delivery';
import { deliverySchema } from '../gitops/delivery-schema';
import { LastOutput } from '../yaml/last-output';
import { type Synthesis, yamlSynthesis } from '../yaml/synthesis';
import { refuseSecondDelivery } from './app-output';
import { PlannedCharts } from './planned-charts';
import { changedTooLate, type PlannedTree } from './planned-tree';

export interface ResolveOptions extends ClusterOptions {
  /**
   * With `flux`, `argocd` or sops, `app.synth()` writes the platform as `brownfield synth` does, in a folder for each
   * stage. `{ secrets: 'plain' }` alone lets Git have cdk8s's own files.
   * @default Git ignores the app's manifests if one holds a secret
   */
  readonly delivery?: Delivery;
}

/** What one cluster should have. Place addons, and any cdk8s construct, under it. Nothing in it is written unplanned. */
export class Platform extends Chart implements PlatformRoot {
  /** @internal */
  readonly [PLATFORM] = true;
  /** Permanent: it marks objects, and names the inventory and the stacks. */
  readonly name: string;
  /** Where addons' relative paths start. */
  readonly directory: string;
  /** @internal */
  readonly settings: PlatformRoot['settings'];
  /** @internal */
  readonly managed: IConstruct[] = [];
  private state: 'declaring' | 'resolving' | 'mounted' | PlannedCharts = 'declaring';
  private planned?: { readonly plan: Plan; readonly tree: Pick<PlannedTree, 'checkUnchanged'> };

  /** A platform in your cdk8s or cdktf app. */
  constructor(scope: Construct, name: string, props?: PlatformProps);
  /** A platform with a cdk8s app of its own. */
  constructor(name: string, props?: PlatformProps);
  constructor(...given: [Construct, string, PlatformProps?] | [string, PlatformProps?]) {
    const [scope, name, props = {}] = (typeof given[0] === 'string' ? [new App(), ...given] : given) as [
      Construct,
      string,
      PlatformProps?,
    ];
    super(checkedScope(scope, name), checkedName(name));
    this.name = name;
    this.directory = props.directory ?? '.';
    this.settings = checkedSettings(name, props);

    // cdktf skips the validations of whatever is not a stack, so this one stands on the app.
    const { root } = this.node;
    root.node.addValidation({ validate: () => this.faults() });
    // cdk8s asks the app for these, and a cdktf app has none.
    if (!('resolvers' in root)) Object.assign(root, { resolvers: new App().resolvers });
  }

  /** Plans a chart of yours with the platform, where it stands: its names and selectors stay as they are. */
  manage(chart: Chart): void {
    if (this.state !== 'declaring')
      throw changedTooLate(
        `${chart.node.path} was given to manage()`,
        this.name,
        this.state === 'mounted' ? 'mount' : 'resolve',
      );
    if (!Chart.isChart(chart))
      throw new BrownfieldError('manage() takes a cdk8s Chart.', 'Place any other construct under the platform.');
    if (this.managed.includes(chart)) return;
    const overlap = [...chart.node.scopes, ...chart.node.findAll()].find((one) => isPlatform(one) || managerOf(one));
    if (overlap) {
      throw new BrownfieldError(
        `${chart.node.path} cannot be managed by ${this.name}, because ${overlap.node.path} is planned already.`,
        'Give manage() each chart once, and none that is in a platform or holds one.',
      );
    }
    Object.defineProperty(chart, MANAGER, { value: this });
    this.managed.push(chart);
  }

  /**
   * Plans against a cluster, and puts the result in the app for `app.synth()`. Call it once, after the last change.
   * @throws BlockedError
   */
  async resolve(options: ResolveOptions = {}): Promise<PlanReport> {
    if (!isCdk8sApp(this.node.root))
      throw new BrownfieldError(
        `Platform ${this.name} is not in a cdk8s app.`,
        'In a cdktf app, call: await mount(app, platform)',
      );
    if (this.state !== 'declaring')
      throw new BrownfieldError(
        `Platform ${this.name} is resolved already.`,
        'Call resolve() once, after the last change.',
      );
    const delivery = parseOptions(deliverySchema.optional(), options.delivery, 'delivery', 'Correct the option.');
    this.state = 'resolving';
    try {
      const report = reportOf(await withSecretsOf(this, () => this.planIntoApp(options, delivery)));
      tellWarnings(report, options.onProgress);
      return report;
    } catch (cause) {
      this.state = 'declaring';
      throw cause;
    }
  }

  /** What the platform writes, stage by stage, as `Testing.synth(platform)` returns it. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as cdk8s declares it
  override toJson(): any[] {
    const [fault] = this.faults();
    if (typeof this.state === 'string')
      throw new Error(fault ?? `Platform ${this.name} is mounted in Terraform stacks.`);
    if (fault !== undefined) throw new Error(fault);
    return this.state.objects();
  }

  /**
   * For `mount`, which has put the plan in stacks.
   * @internal
   */
  markAsMounted(plan: Plan, tree: PlannedTree): void {
    this.planned = { plan, tree };
    if (!isCdk8sApp(this.node.root)) this.state = 'mounted';
  }

  /**
   * What `resolve` or `mount` planned, if it still holds.
   * @internal
   */
  checkedPlan(): Plan {
    if (!this.planned)
      throw new BrownfieldError(`Platform ${this.name} has not been planned.`, `Call "${this.planningCall()}" first.`);
    this.planned.tree.checkUnchanged();
    return this.planned.plan;
  }

  private async planIntoApp(options: ClusterOptions, delivery: Delivery | undefined): Promise<Plan> {
    const app = App.of(this);
    const { outdir } = app;
    const lastOutput = new LastOutput(this.name, outdir);
    const planned = await planOnCluster(this, options, emittedAs('yaml'), { lastOutput });
    const needsFolders = controllersOf(delivery).length > 0 || delivery?.secrets === 'sops';
    const { plan, output }: Synthesis = needsFolders
      ? await yamlSynthesis(this, planned.plan, { outdir, lastOutput, delivery })
      : { plan: withWarningRules(planned.plan, this) };
    unlessBlocked(plan);
    if (output) refuseSecondDelivery(app, this.name);
    this.state = new PlannedCharts(this, planned, delivery, output);
    this.planned = { plan, tree: this.state };
    if (!output) lastOutput.remember(plan);
    return plan;
  }

  private faults(): string[] {
    if (this.state === 'mounted') return [];
    if (typeof this.state !== 'string') return this.state.faults();
    return [`Platform ${this.name} has not been planned. Call "${this.planningCall()}" before synthesizing.`];
  }

  private planningCall(): string {
    return isCdk8sApp(this.node.root) ? 'await platform.resolve()' : 'await mount(app, platform)';
  }
}

const MANAGER: unique symbol = Symbol.for('brownfield.Manager');

function managerOf(construct: IConstruct): unknown {
  return Reflect.get(construct, MANAGER);
}

function isCdk8sApp(root: IConstruct): boolean {
  return 'yamlOutputType' in root;
}

function checkedScope(scope: Construct, name: string): Construct {
  if (!isFields(scope) || !('node' in scope))
    throw new BrownfieldError('A platform needs an app and a name.', "Write: new Platform(app, 'name')");
  if (scope.node.scopes.some((outer) => isPlatform(outer) || managerOf(outer)))
    throw new BrownfieldError(`Platform ${name} is placed in another platform.`, 'Give it the app as its scope.');
  return scope;
}
