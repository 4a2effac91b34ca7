import type { IConstruct } from 'constructs';
import { Unknown, unlessUnknown } from '../../cluster/snapshot/cluster';
import { type Addon, asErrorOfAddon } from '../../constructs/addon';
import { placeOfAddon } from '../../constructs/addon-source';
import { checkDefinition } from '../../constructs/check-definition';
import type { AddonDefinition } from '../../constructs/contract';
import { parseOptions } from '../../constructs/options';
import type { OutputValue, OutputValues } from '../../constructs/outputs';
import { objectsUnder } from '../../constructs/tree';
import { notAdoptedWarnings, type OfferedRelease, type RenderedHook } from '../../helm/releases';
import { TakeOverRefused } from '../../helm/take-over';
import { keyOf, type KindId } from '../../kubernetes/objects/identity';
import { fieldsAt, filterEntries, type KubeObject, textAt } from '../../kubernetes/objects/object';
import type { AddonOutcome, OnExisting } from '../../model/declaration';
import type { DesiredAddon } from '../../model/desired';
import { entriesOf, type Inventory, isManaged } from '../../model/inventory';
import { about, error, isError, warning } from '../../model/problem';
import { midSentence, type Provision } from '../../plan/capabilities/provision';
import { unique } from '../../support/collections';
import { BrownfieldError } from '../../support/errors';
import { isInstalledByUs } from './installed';
import { learnFrom, needsOfKnowledge } from './known-addons';
import type { DescribedAddon } from './order';
import { findPaused, secondCopyWarnings } from './paused';
import { type PlanOutputs, withoutValues } from './plan-outputs';
import { type Added, type Frame, Rendering, type RenderInputs } from './rendering';
import { type AddonUse, type Capabilities, definitionWarnings, describeUse, needsOfUse, versionProblems } from './use';

export interface RenderedAddon extends Omit<DesiredAddon, 'declarations'> {
  readonly addon: Addon;
  readonly added: readonly Added[];
  readonly offered?: OfferedRelease;
  readonly notes: readonly (() => Promise<string>)[];
  readonly rollbackHooks: readonly RenderedHook[];
  readonly emptyFiles: readonly string[];
  readonly scopes: readonly IConstruct[];
}

export interface AddonInputs extends RenderInputs {
  readonly inventory: Inventory;
  readonly outputs: PlanOutputs;
  readonly onExisting: OnExisting;
  /** Whether the user has set `adopt` on this very object. */
  readonly isTakenOver: (key: string) => boolean;
}

type Verdict = Pick<AddonOutcome, 'action' | 'reason' | 'isOnlyDeclared' | 'addonId' | 'isAddonReused' | 'owner'>;

/** Far past any real addon. One that includes itself would otherwise never end. */
const DEEPEST_INCLUDE = 32;
const PART_REFUSES_OPTIONS = "Check the addon's own options; if they are right, report this to its authors.";

/** One rendering of a declared addon. It and each addon that it includes is installed or reused by the same rules. */
export class AddonRun {
  private readonly declared: DescribedAddon;
  private readonly setting: AddonInputs;
  private readonly rendering: Rendering;
  private readonly included: AddonUse[] = [];
  private readonly installed: AddonUse[] = [];
  private readonly reusedParts: string[] = [];
  private readonly equivalents: KubeObject[] = [];
  /** Those whose installation the user has told us to take over. */
  private readonly formerOwners = new Set<string>();
  private outputs?: OutputValues;

  constructor(declared: DescribedAddon, setting: AddonInputs) {
    this.declared = declared;
    this.setting = setting;
    const { name, addonId } = declared;
    this.rendering = new Rendering(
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
    const { added, expected, terraform, files, problems } = this.rendering;
    const providedBefore = new Map(this.setting.provided);
    const place = placeOfAddon(addon);
    let verdict: Verdict;
    try {
      verdict = await this.installOrReuse(this.declared, 0, 0);
    } catch (cause) {
      if (cause instanceof TakeOverRefused) problems.push(cause.problem);
      else if (Unknown.is(cause))
        problems.push(cause.asProblem((why) => `The addon ${name} cannot be planned, because ${why}.`));
      else throw asErrorOfAddon(name, definition, cause);
      verdict = { action: 'blocked', reason: Unknown.is(cause) ? cause.message : 'see the errors below', addonId };
    }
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
        [...this.setting.provided].filter(([one, facts]) => providedBefore.get(one) !== facts),
      ),
      sources: this.rendering.sources,
      scopes: this.rendering.scopes,
      offered: this.rendering.releases.offered,
      notes: this.rendering.releases.notes,
      rollbackHooks: this.rendering.releases.rollbackHooks,
      emptyFiles: this.rendering.emptyFiles,
      added: [...this.withOrigin(added), ...objectsUnder(addon).map((placed) => ({ ...placed, options: {} }))],
      problems: problems.map((problem) => about({ addon: name, place }, problem)),
    };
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
    if (found && !this.takesOver(found)) return this.reuse(use, frame, found);

    this.installed.push(use);
    // A part with no `detect` has no record of its own. It is there if its includer is.
    const isRunning =
      includer && !use.detect && use.kubernetes.max
        ? isInstalledByUs(includer, undefined, setting.inventory, facts)
        : isInstalled;
    rendering.problems.push(...versionProblems(use, facts.version, isRunning));
    const [addedBefore, reusedBefore] = [rendering.added.length, this.reusedParts.length];
    await rendering.run(frame, (context) => definition.render(context));
    // If a part was reused or a release taken over, that may be the paused installation itself.
    const isFresh =
      !isInstalled && !found && !rendering.releases.isTakingOver && this.reusedParts.length === reusedBefore;
    if (isFresh && use.detect) await this.warnIfPaused(use, frame, rendering.added.slice(addedBefore));
    for (const capability of provides) if (!setting.provided.has(capability)) setting.provided.set(capability, {});
    if (!includer) await this.readOutputs(frame);
    const isTakeOver = found !== undefined || rendering.releases.isTakingOver;
    const why = whyInstalled(use, isInstalled, isTakeOver);
    return { action: 'install', reason: why ?? 'declared', isOnlyDeclared: why === undefined, addonId };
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

  private async readOutputs(frame: Frame, equivalent?: Provision): Promise<void> {
    const values: Record<string, OutputValue> = {};
    for (const [name, output] of Object.entries(this.declared.definition.outputs ?? {})) {
      // What is unknown matters only if the output is used.
      const value: unknown = await unlessUnknown(
        () => this.rendering.run(frame, (context) => output.value(context, equivalent)),
        ({ message }) => ({ missing: message }),
      );
      values[name] =
        typeof value === 'string' ? value : { missing: textAt(value, 'missing') ?? 'the addon gave no value' };
    }
    this.outputs = values;
  }

  private async reuse(use: AddonUse, frame: Frame, found: Provision): Promise<Verdict> {
    const { definition, name, addonId, provides } = use;
    const { rendering, setting } = this;
    const owner = found.evidence && setting.inspection.facts.ownerOf(found.evidence);
    const reason = `${found.provider} is already installed${owner ? `, managed by ${owner.name}` : ''}`;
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
    if (found.doubt) {
      rendering.problems.push(
        warning(
          'uncertain-equivalent',
          `The addon ${name} reuses ${midSentence(found.provider)}, but ${found.doubt}.`,
          'Check that it works. If it does not, repair it. Or remove its workloads, but not its CRDs and claims, and plan again.',
        ),
      );
    }
    if (onExisting === 'adopt') rendering.problems.push(...notAdoptedWarnings(name, definition.name, owner));
    if (owner?.tool === 'platform') {
      const message = `The addon ${name} reuses the installation of ${owner.name}, which can change it at any time.`;
      rendering.problems.push(
        warning(
          'other-platform',
          message,
          'If that is this platform under an earlier name, change the name back: it is permanent.',
        ),
      );
    }
    for (const capability of provides) setting.provided.set(capability, found.facts);
    await rendering.run({ ...frame, provider: found.provider }, (context) => definition.reuse?.(context, found));
    if (use === this.declared) await this.readOutputs(frame, found);
    return { action: 'reuse', reason, addonId, isAddonReused: true, owner: owner?.name };
  }
}

function whyInstalled(use: AddonUse, isInstalled: boolean, isTakeOver: boolean): string | undefined {
  if (isTakeOver) return 'it takes over the existing installation';
  if (isInstalled) return 'this platform already manages it';
  return use.detect ? 'no working installation was found in the cluster' : undefined;
}
