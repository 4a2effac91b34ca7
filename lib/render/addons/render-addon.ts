import type { IConstruct } from 'constructs';
import { Unknown, unlessUnknown } from '../../cluster/snapshot/cluster';
import { type Addon, asErrorOfAddon } from '../../constructs/addon';
import { placeOfAddon } from '../../constructs/addon-source';
import { checkDefinition } from '../../constructs/check-definition';
import type { AddonDefinition } from '../../constructs/contract';
import { parseOptions } from '../../constructs/options';
import type { OutputValues } from '../../constructs/outputs';
import { objectsUnder } from '../../constructs/tree';
import type { OfferedRelease, Releases, RenderedHook } from '../../helm/releases';
import { TakeOverRefused } from '../../helm/take-over';
import { keyOf, type KindId } from '../../kubernetes/objects/identity';
import { type Fields, fieldsAt, filterEntries, type KubeObject } from '../../kubernetes/objects/object';
import type { OnExisting } from '../../model/declaration';
import type { DesiredAddon } from '../../model/desired';
import { entriesOf, type Inventory, isManaged } from '../../model/inventory';
import { about, error, isError, type Problem } from '../../model/problem';
import { midSentence, type Provision } from '../../plan/capabilities/provision';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { clashProblem, lookForEquivalent } from './equivalent';
import { isInstalledByUs } from './installed';
import { learnFrom, needsOfKnowledge } from './known-addons';
import type { DescribedAddon } from './order';
import { findPaused, secondCopyWarnings } from './paused';
import { type PlanOutputs, readOutputs, withoutValues } from './plan-outputs';
import { type Added, type Frame, Rendering, type RenderInputs } from './rendering';
import { nothingInstalledWarning, portableWarnings, reuseWarnings } from './reuse-warnings';
import { type AddonUse, type Capabilities, definitionWarnings, describeUse, needsOfUse, versionProblems } from './use';
import { type Verdict, whyInstalled, whyNotInstalled } from './verdict';

export interface RenderedAddon extends Omit<DesiredAddon, 'declarations'> {
  readonly addon: Addon;
  readonly added: readonly Added[];
  readonly offered?: OfferedRelease;
  readonly notes: readonly (() => Promise<string>)[];
  readonly rollbackHooks: readonly RenderedHook[];
  readonly emptyFiles: readonly string[];
  readonly scopes: readonly IConstruct[];
  readonly laterObjects: Releases['laterObjects'];
  /** Why it could not be rendered, if the plan can do without it. */
  readonly whyLeftOut?: string;
}

export interface AddonInputs extends RenderInputs {
  readonly inventory: Inventory;
  readonly outputs: PlanOutputs;
  readonly onExisting: OnExisting;
  /** Whether the user has set `adopt` on this very object. */
  readonly isTakenOver: (key: string) => boolean;
  /** Those of all addons whose options are known. */
  readonly addonIds: () => readonly string[];
}

/** Far past any real addon. One that includes itself would otherwise never end. */
const DEEPEST_INCLUDE = 32;
/** That `takeOver` found no release may be why there is a clash. */
const NO_RELEASE: readonly string[] = ['release-not-found', 'import-not-found'];
const PART_REFUSES_OPTIONS = "Check the addon's own options; if they are right, report this to its authors.";

/** One rendering of a declared addon. It and each addon that it includes is installed or reused by the same rules. */
export class AddonRun {
  private readonly declared: DescribedAddon;
  private readonly setting: AddonInputs;
  private rendering: Rendering;
  private readonly included: AddonUse[] = [];
  private readonly installed: AddonUse[] = [];
  private readonly reusedParts: string[] = [];
  private readonly equivalents: KubeObject[] = [];
  /** Those whose installation the user has told us to take over. */
  private readonly formerOwners = new Set<string>();
  /** The objects of the parts that have looked for their product themselves. */
  private readonly lookedFor = new Set<Added>();
  private readonly providedBefore: ReadonlyMap<string, Fields>;
  private outputs?: OutputValues;
  /** Someone else's installation, beside which the addon is installed. */
  private rival?: Provision;

  constructor(declared: DescribedAddon, setting: AddonInputs) {
    this.declared = declared;
    this.setting = setting;
    this.providedBefore = new Map(setting.provided);
    this.rendering = this.newRendering();
  }

  private newRendering(): Rendering {
    const { declared, setting } = this;
    const { name, addonId } = declared;
    return new Rendering(
      {
        name,
        addonId,
        requires: () => this.capabilities().requires,
        importedFrom: declared.addon.common.importedFrom,
      },
      {
        ...setting,
        directory: declared.addon.directory ?? setting.directory,
      },
    );
  }

  /** With those of the parts so far. What a part gets from its includer or from another part is no requirement. */
  capabilities(): Capabilities {
    const all = [this.declared, ...this.included];
    const unmet = this.included.flatMap((part) =>
      part.requires.filter((capability) => !all.some((other) => other !== part && other.provides.includes(capability))),
    );
    return {
      provides: unique(all.flatMap(({ provides }) => provides)),
      requires: unique([...this.declared.requires, ...unmet]),
    };
  }

  async render(): Promise<RenderedAddon> {
    const { addon, name, addonId, definition, witness } = this.declared;
    const place = placeOfAddon(addon);
    let verdict: Verdict;
    let whyLeftOut: string | undefined;
    try {
      verdict = await this.installOrReuse(this.declared, 0, 0);
    } catch (cause) {
      const { problems } = this.rendering;
      if (cause instanceof TakeOverRefused) problems.push(cause.problem);
      else if (Unknown.is(cause))
        problems.push(cause.asProblem((why) => `The addon ${name} cannot be planned, because ${why}.`));
      else if (BrownfieldError.is(cause) && this.isDispensable()) {
        whyLeftOut = cause.fault;
        this.startOver({ facts: {} }, []);
      } else throw asErrorOfAddon(name, definition, cause);
      verdict = { action: 'blocked', reason: Unknown.is(cause) ? cause.message : 'see the errors below', addonId };
    }
    const { added, expected, terraform, files, problems } = this.rendering;
    if (verdict.action !== 'blocked' && problems.some(isError)) {
      verdict = {
        ...verdict,
        action: 'blocked',
        reason: verdict.action === 'reuse' ? `${verdict.reason}, but cannot be used as it is` : 'see the errors below',
      };
    }

    const { outputs } = this.setting;
    outputs.record(addon, this.outputs ?? withoutValues(addon, 'the addon is blocked'), verdict.action === 'blocked');

    const heldByOf = ({ definition }: AddonUse): readonly KindId[] => definition.heldBy ?? [];
    const recorded = this.installed.filter(
      (use) => use !== this.declared && (use.detect !== undefined || heldByOf(use).length > 0),
    );
    return {
      addon,
      outcome: {
        name,
        place,
        ...verdict,
        reason: [verdict.reason, ...this.reusedParts].join('; '),
        isOnlyDeclared: verdict.isOnlyDeclared && this.reusedParts.length === 0,
        ...this.capabilities(),
        heldBy: unique(this.installed.flatMap(heldByOf)),
        equivalents: this.equivalents,
        ...outputs.fill({ expected, terraform, files }, `Addon ${name}`),
        witness,
      },
      parts: Object.fromEntries(recorded.map((use) => [use.addonId, heldByOf(use)])),
      provided: Object.fromEntries(
        [...this.setting.provided].filter(([one, facts]) => this.providedBefore.get(one) !== facts),
      ),
      sources: this.rendering.sources,
      scopes: this.rendering.scopes,
      offered: this.rendering.releases.offered,
      notes: this.rendering.releases.notes,
      laterObjects: this.rendering.releases.laterObjects,
      whyLeftOut,
      rollbackHooks: this.rendering.releases.rollbackHooks,
      emptyFiles: this.rendering.emptyFiles,
      added: [...this.withOrigin(added), ...objectsUnder(addon).map((placed) => ({ ...placed, options: {} }))],
      problems: problems.map((problem) => about({ addon: name, place }, problem)),
    };
  }

  /** Whether the plan is for other addons, and its own code has no facts to give them. */
  private isDispensable(): boolean {
    const { declared, included, setting } = this;
    return !setting.isChosen(declared.name) && [declared, ...included].every((use) => !use.definition.provides);
  }

  /** Where a namespace was imported from matters only until the addon is applied. A release is checked as a whole. */
  private withOrigin(added: readonly Added[]): readonly Added[] {
    const { name, addon } = this.declared;
    const { importedFrom } = addon.common;
    if (importedFrom?.resourceVersion === undefined) return added;
    const isApplied = entriesOf(this.setting.inventory, name).some(([, entry]) => isManaged(entry));
    return isApplied ? added : added.map((one) => ({ ...one, options: { ...one.options, importedFrom } }));
  }

  private async installOrReuse(use: AddonUse, shift: number, depth: number): Promise<Verdict> {
    const { rendering, setting } = this;
    const { definition, options, givenOptions, addonId, provides } = use;
    const includer = use === this.declared ? undefined : this.declared;
    const frame: Frame = {
      options,
      givenOptions,
      part: includer && definition.name,
      shift,
      include: (inner, given, order) => this.include(inner, given, shift + order, depth + 1),
    };
    rendering.problems.push(...definitionWarnings(use));
    const { facts } = setting.inspection;
    const isInstalled = use.detect !== undefined && isInstalledByUs(use, includer, setting.inventory, facts);
    const found = isInstalled ? undefined : await rendering.releases.unlessEmpty(await this.detect(use, frame));
    const policy = includer ? undefined : this.declared.addon.common.ifInstalled;
    if (!setting.consumer.knowsCluster) rendering.problems.push(...portableWarnings(use, policy));
    const isAdopted = found !== undefined && this.takesOver(found);
    // A release of its own name leaves no room for a second one.
    const isReusable = (policy ?? 'reuse') === 'reuse' || found?.releaseOnRecord !== undefined;
    if (found && !isAdopted && isReusable) return this.reuse(use, frame, found);
    const earlierProblems = [...rendering.problems];

    this.installed.push(use);
    // A part with no `detect` has no record of its own. It is there if its includer is.
    const isRunning =
      includer && !use.detect && use.kubernetes.max
        ? isInstalledByUs(includer, undefined, setting.inventory, facts)
        : isInstalled;
    rendering.problems.push(...versionProblems(use, facts.version, isRunning));
    const [addedBefore, reusedBefore] = [rendering.added.length, this.reusedParts.length];
    await rendering.run(frame, (context) => definition.render(context));
    const isTakeOver = isAdopted || rendering.releases.isTakingOver;
    if (includer && use.knowsProduct) for (const one of rendering.added.slice(addedBefore)) this.lookedFor.add(one);
    if (!includer && !isTakeOver && (found || !use.knowsProduct)) {
      const verdict = await this.yieldToEquivalent(frame, found, earlierProblems);
      if (verdict) return verdict;
    }
    // If a part was reused or a release taken over, that may be the paused installation itself.
    const isFresh =
      !isInstalled && !found && !rendering.releases.isTakingOver && this.reusedParts.length === reusedBefore;
    if (isFresh && use.detect) await this.warnIfPaused(use, frame, rendering.added.slice(addedBefore));
    for (const capability of provides) if (!setting.provided.has(capability)) setting.provided.set(capability, {});
    if (!includer) this.outputs = await readOutputs(definition, rendering, frame);
    const why = whyInstalled(use, isInstalled, isTakeOver, found ?? this.rival);
    return { action: 'install', reason: why ?? 'declared', isOnlyDeclared: why === undefined, addonId };
  }

  /** Goes by what the declared addon has rendered. Undefined if that is to be installed. */
  private async yieldToEquivalent(
    frame: Frame,
    known: Provision | undefined,
    earlierProblems: readonly Problem[],
  ): Promise<Verdict | undefined> {
    const { declared: use, setting, rendering } = this;
    const { inspection } = setting;
    const { ifInstalled: policy = 'block', patches: given = [] } = use.addon.common;
    const patches = setting.outputs.fill(given, `Addon ${use.name}`);
    const added = rendering.added.filter((one) => !this.lookedFor.has(one));
    const product = rendering.sources.find((source) => source.type === 'chart')?.name ?? use.name;
    const question = { use, policy, product, added, patches, known, addonIds: setting.addonIds };
    const { found, paused, isInstalled } = await lookForEquivalent(question, inspection, setting.inventory);
    if (paused) rendering.problems.push(...secondCopyWarnings(use.name, paused, added));
    if (!found || this.takesOver(found.provision)) return undefined;
    const { provision } = found;
    if (found.action === 'warn' || isInstalled) {
      this.rival = provision;
      rendering.problems.push(clashProblem(use, found, isInstalled, inspection));
      return undefined;
    }

    this.startOver(provision, earlierProblems);
    const { problems } = this.rendering;
    if (found.action === 'block') {
      problems.push(...rendering.problems.filter(({ code }) => NO_RELEASE.includes(code)));
      problems.push(clashProblem(use, found, false, inspection));
      return { action: 'blocked', addonId: use.addonId, ...whyNotInstalled(provision, inspection.facts) };
    }
    const verdict = await this.reuse(use, frame, provision);
    const isSaid = problems.some(({ code }) => code === 'options-ignored');
    if (verdict.action === 'reuse' && found.held.length > 0 && !isSaid)
      problems.push(nothingInstalledWarning(use, provision));
    return verdict;
  }

  /** Drops all that was rendered. The equivalent stands in for the addon and its parts. */
  private startOver({ facts }: Pick<Provision, 'facts'>, problems: readonly Problem[]): void {
    const { provided } = this.setting;
    provided.clear();
    for (const [capability, before] of this.providedBefore) provided.set(capability, before);
    for (const capability of this.capabilities().provides) provided.set(capability, facts);
    for (const list of [this.installed, this.reusedParts, this.equivalents]) list.length = 0;
    this.rendering = this.newRendering();
    this.rendering.problems.push(...problems);
  }

  /** Someone who may not read the whole cluster has it read one namespace at a time, as questions name them. */
  private async detect(use: AddonUse, frame: Frame): Promise<Provision | undefined> {
    const run = (): Promise<Provision | undefined> => this.rendering.run(frame, (context) => use.detect?.(context));
    return unlessUnknown(run, async (unknown) => {
      if (unknown.namespace === undefined) throw unknown;
      await this.setting.inspection.cover([{ kind: 'ConfigMap', namespace: unknown.namespace }]);
      return run();
    });
  }

  private async warnIfPaused(use: AddonUse, frame: Frame, added: readonly Added[]): Promise<void> {
    const { setting } = this;
    const { name, addonId, requires } = this.declared;
    const paused = await findPaused(setting.inspection, (cluster) => {
      // Whatever `detect` declares or reports this time is dropped.
      const scratch = new Rendering(
        { name, addonId, requires: () => requires },
        { ...setting, provided: new Map(setting.provided) },
      );
      return scratch.run({ ...frame, cluster }, (context) => use.detect?.(context));
    });
    if (paused) this.rendering.problems.push(...secondCopyWarnings(use.name, paused, added));
  }

  private async include(definition: AddonDefinition, given: unknown, shift: number, depth: number): Promise<void> {
    checkDefinition(definition);
    if (depth > DEEPEST_INCLUDE)
      throw new BrownfieldError(`${definition.name} includes itself.`, 'Remove that call of context.include().');
    const name = `${this.declared.name} (${definition.name})`;
    const options = parseOptions(definition.options, given, `its part ${definition.name}`, PART_REFUSES_OPTIONS);
    const givenOptions = Object.keys(filterEntries(fieldsAt(given), (_, value) => value !== undefined));
    const part = describeUse(name, definition, options, givenOptions);
    this.included.push(part);
    learnFrom(definition, this.setting.inspection.knownAddons);
    await this.setting.inspection.cover([
      ...needsOfUse(part),
      ...needsOfKnowledge(this.setting.inspection.knownAddons),
    ]);
    const { action, reason } = await this.installOrReuse(part, shift, depth);
    if (action === 'reuse') this.reusedParts.push(`its part ${definition.name} is reused: ${midSentence(reason)}`);
  }

  /** To take over an installation is also to take over its parts, such as the Helm release that it came from. */
  private takesOver({ evidence }: Provision): boolean {
    if (!evidence) return false;
    const owner = this.setting.inspection.facts.ownerOf(evidence)?.name;
    if (!this.setting.isTakenOver(keyOf(evidence))) return owner !== undefined && this.formerOwners.has(owner);
    if (owner !== undefined) this.formerOwners.add(owner);
    return true;
  }

  private async reuse(use: AddonUse, frame: Frame, found: Provision): Promise<Verdict> {
    const { definition, name, addonId, provides } = use;
    const { rendering, setting } = this;
    const owner = found.evidence && setting.inspection.facts.ownerOf(found.evidence);
    const { reason } = whyNotInstalled(found, setting.inspection.facts);
    const onExisting = this.declared.addon.common.onExisting ?? setting.onExisting;
    if (onExisting === 'fail') {
      rendering.problems.push(
        error(
          'already-exists',
          `The addon ${name}: ${midSentence(reason)}, and onExisting is "fail".`,
          'Remove the addon, or set onExisting to auto.',
        ),
      );
      return { action: 'blocked', reason, addonId, owner: owner?.name };
    }
    if (found.evidence) this.equivalents.push(found.evidence);
    rendering.problems.push(...reuseWarnings(use, found, owner, onExisting));
    for (const capability of provides) setting.provided.set(capability, found.facts);
    await rendering.run({ ...frame, provider: found.provider }, (context) => definition.reuse?.(context, found));
    if (use === this.declared) this.outputs = await readOutputs(definition, rendering, frame, found);
    return { action: 'reuse', reason, addonId, isAddonReused: true, owner: owner?.name };
  }
}
