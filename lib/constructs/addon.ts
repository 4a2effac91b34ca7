import { Construct, type IConstruct } from 'constructs';
import { z } from 'zod';
import { at, fieldsAt, filterEntries, omit, pick } from '../kubernetes/objects/object';
import { ON_EXISTING } from '../model/declaration';
import { IF_INSTALLED } from '../model/if-installed';
import { redactError } from '../secrets/text/mask';
import { BrownfieldError } from '../support/errors';
import { listOf } from '../support/text';
import { sourceOf } from './addon-source';
import { checkDefinition } from './check-definition';
import type { AddonDefinition } from './contract';
import { OptionsError, parseOptions } from './options';
import { isPlanned, latestValue, outputsIn, placeholderFor, required } from './outputs';
import { fillOutputsInCharts } from './outputs-outside';
import { patchSchema } from './patches';
import { pathInPlatform } from './platform-scope';
import type { CommonProps } from './props.generated';
import { withTokensAsReferences } from './tokens';

const ADDON: unique symbol = Symbol.for('brownfield.Addon');

/** @internal */
export const onExistingSchema = z
  .enum(ON_EXISTING)
  .describe('What to do about an object that already exists, and that this platform does not manage.');

/**
 * What every addon takes, beside its own options.
 * @internal
 */
export const commonProps = z.strictObject({
  enabled: z
    .boolean()
    .optional()
    .describe('Set to false to uninstall the addon, as if it were not declared. Default: true.'),
  onExisting: onExistingSchema.optional(),
  ifInstalled: z
    .enum(IF_INSTALLED)
    .optional()
    .describe(
      'What to do if someone else already runs its software. Default: block, or reuse for an addon that has its own check.',
    ),
  requires: z.array(z.string()).optional().describe('Capabilities that the cluster or another addon must provide.'),
  provides: z.array(z.string()).optional().describe('Capabilities that this addon provides to others.'),
  patches: z.array(patchSchema).optional().describe("Changes to the addon's objects."),
  registry: z
    .string()
    .regex(/^[\w.-]+(:\d+)?(\/[\w.-]+)*$/, 'expected a host and an optional path, such as registry.example.com/mirror.')
    .optional()
    .describe(
      "Pull the addon's images from here instead, keeping their paths. It also covers the same publisher's images in arguments and variables.",
    ),
  importedFrom: z
    .strictObject({
      cluster: z.string().optional().describe('The UID of the namespace kube-system.'),
      revision: z.number().int().optional().describe("The Helm release's revision."),
      record: z.string().optional().describe("The UID of that revision's record."),
      corrected: z
        .array(z.string())
        .optional()
        .describe("The values that import wrote otherwise than Helm's record has them."),
      added: z.array(z.string()).optional().describe('A digest of each patch and extra manifest that import added.'),
      resourceVersion: z.string().optional().describe("The highest among a namespace's objects."),
    })
    .optional()
    .describe('Written by import, so that its files are not applied over another cluster or over later changes.'),
});

/** One use of an addon, with its options checked. It renders only when its platform is planned. */
export class Addon extends Construct {
  static isAddon(construct: IConstruct): construct is Addon {
    return ADDON in construct;
  }

  /** @internal */
  readonly [ADDON] = true;
  /** @internal */
  readonly definition: AddonDefinition;
  readonly options: unknown;
  /**
   * The options as given, if they hold other addons' outputs. Each plan fills those in, and checks them again.
   * @internal
   */
  readonly unfilledOptions?: unknown;
  /**
   * The names of the options that the user set.
   * @internal
   */
  readonly givenOptions: readonly string[];
  /** Where its relative paths start, if not where the platform's do. */
  readonly directory?: string;
  readonly common: CommonProps;

  /** @internal */
  constructor(scope: Construct, id: string, definition: AddonDefinition, props: unknown = {}, directory?: string) {
    if (pathInPlatform(scope) === undefined) {
      throw new BrownfieldError(
        `The addon ${id} is placed under ${scope.node.path || 'the app'}, outside any Platform, where nothing would plan it.`,
        "Create one with new Platform(app, 'name'), and pass it as the addon's scope. Inside another addon, use context.include().",
      );
    }
    super(scope, id);
    checkDefinition(definition);
    const given = filterEntries(fieldsAt(props), (_, value) => value !== undefined);
    const commonKeys = Object.keys(commonProps.shape);
    this.definition = definition;
    this.directory = directory;
    this.common = parseOptions(commonProps, pick(given, commonKeys), `Addon ${id}`, 'Correct the props.');
    const options = withTokensAsReferences(omit(given, commonKeys), `Addon ${id}`);
    if (outputsIn(options, `Addon ${id}`).length > 0) this.unfilledOptions = options;
    this.givenOptions = Object.keys(omit(given, commonKeys));
    this.options = optionsApartFromOutputs(definition, options, id);

    for (const name of Object.keys(definition.outputs ?? {})) {
      if (Object.hasOwn(this, name) || name in Addon.prototype)
        throw new BrownfieldError(`The addon ${definition.name} cannot have an output named ${name}.`, 'Rename it.');
      // A subclass may have a member of the same name.
      if (name in this) continue;
      const set = (value: unknown): unknown => Object.defineProperty(this, name, { value, writable: true });
      Object.defineProperty(this, name, { get: () => outputOf(this, name), set, configurable: true });
    }
  }
}

function outputOf(addon: Addon, name: string): string {
  if (isPlanned(addon)) return required(latestValue({ addon, name }), { addon, name });
  fillOutputsInCharts();
  return placeholderFor(addon, name);
}

/** A placeholder may break a rule that its value will keep. */
function optionsApartFromOutputs(definition: AddonDefinition, options: unknown, name: string): unknown {
  try {
    return optionsFor(definition, options, name);
  } catch (cause) {
    const isOnlyPlaceholders =
      OptionsError.isOptionsError(cause) &&
      cause.faults.every(({ path }) => outputsIn([path, at(options, ...path)], name).length > 0);
    if (isOnlyPlaceholders) return options;
    throw cause;
  }
}

/** @internal */
export function optionsFor(definition: AddonDefinition, options: unknown, name: string): unknown {
  try {
    return parseOptions(definition.options, options, `Addon ${name}`, whereOptionsAreListed(definition));
  } catch (cause) {
    throw OptionsError.isOptionsError(cause) ? cause : asErrorOfAddon(name, definition, cause);
  }
}

/** The command can find only an addon that a config has named. */
function whereOptionsAreListed(definition: AddonDefinition): string {
  const source = sourceOf(definition);
  if (source !== undefined) return `"brownfield addons ${source}" lists its options.`;
  const names = Object.keys((definition.options as Partial<z.ZodObject>).shape ?? {});
  return names.length > 0 ? `Its options are ${listOf(names)}.` : 'Correct the props.';
}

/** One addon's `detect` may call another's `knowledge`. The innermost is the one to name. */
const attributed = new WeakSet<BrownfieldError>();

/**
 * An error that names the addon whose code threw.
 * @internal
 */
export function asErrorOfAddon(name: string, definition: AddonDefinition, cause: unknown): BrownfieldError {
  if (BrownfieldError.is(cause) && attributed.has(cause)) return cause;
  const use = sourceOf(definition) ?? definition.name;
  const subject = `Addon ${name}${use === name ? '' : ` (${use})`}`;
  const error = BrownfieldError.is(cause)
    ? new BrownfieldError(`${subject}: ${cause.fault}`, cause.remedy, { cause, place: cause.place })
    : new BrownfieldError(
        `${subject} failed: ${redactError(cause).message}`,
        'Check its options; if they are right, report this to its authors. BROWNFIELD_DEBUG=1 shows where it failed.',
        { cause },
      );
  attributed.add(error);
  return error;
}
