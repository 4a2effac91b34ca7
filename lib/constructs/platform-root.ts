import { Construct, type IConstruct } from 'constructs';
import { z } from 'zod';
import { FIELD_PATTERN } from '../kubernetes/objects/field-path';
import { omit } from '../kubernetes/objects/object';
import { DEFAULT_INVENTORY_NAMESPACE, type FleetEntry, type PlatformIdentity } from '../model/inventory';
import { DEFAULT_REVISIONS_KEPT } from '../model/revision';
import { isAlwaysAnError, whyMisspelt } from '../model/warning-codes';
import { commonProps, onExistingSchema } from './addon';
import { parseOptions, schemas } from './options';
import { PLATFORM } from './platform-scope';
import type { PlatformSettings } from './props.generated';

/** @internal */
export const platformName = schemas.dnsLabel
  .max(40, 'a platform name has at most 40 characters.')
  .refine((name) => name !== 'constructor', 'cdk8s cannot give a construct this name.')
  .describe(
    'Permanent: it marks objects, and names the inventory and the stacks. Up to 40 lowercase letters, digits and hyphens.',
  );

const objectRule = z.strictObject({
  ignore: z
    .array(
      z
        .string()
        .regex(FIELD_PATTERN, 'expected a path such as spec.replicas, data["a.conf"] or spec.ports[port=80].name.')
        .regex(
          /^(?!(apiVersion|kind|metadata(\.(name|namespace|labels|annotations))?)$)/,
          'name a single label or annotation, or a field outside metadata.',
        ),
    )
    .optional()
    .describe('Fields that are written when the object is created, and never again.'),
  onExisting: onExistingSchema.optional(),
  acceptChanges: z
    .string()
    .optional()
    .describe('For a CRD: the fingerprint of the schema changes that the plan listed.'),
});

const quietCode = z.string().superRefine((code, context) => {
  const message = isAlwaysAnError(code)
    ? `"${code}" is always an error, and only warnings can be quiet.`
    : whyMisspelt(code, true);
  if (message !== undefined) context.addIssue({ code: 'custom', message });
});

/** @internal */
export const platformProps = z.strictObject({
  id: z
    .string()
    .regex(/^[\w.-]{1,63}$/, 'an id has up to 63 letters, digits, "-", "_" and ".".')
    .optional()
    .describe(
      'Permanent: it tells this platform from another of its name. init and import write one. Up to 63 characters.',
    ),
  onExisting: onExistingSchema.default('auto'),
  registry: commonProps.shape.registry.describe(
    'Pull all images from here instead, keeping their paths. An addon may name another.',
  ),
  objects: z
    .record(z.string().regex(/^[^/]+(\/[^/]+){1,2}$/, 'expected Kind/name or Kind/namespace/name.'), objectRule)
    .default({})
    .describe('Settings for single objects, by Kind/name or Kind/namespace/name.'),
  inventoryNamespace: schemas.dnsLabel
    .default(DEFAULT_INVENTORY_NAMESPACE)
    .describe('Where the inventory is kept. It must exist, and is permanent.'),
  history: z
    .strictObject({
      keep: z
        .int()
        .min(0)
        .default(DEFAULT_REVISIONS_KEPT)
        .describe(
          'How many revisions stay, beside the destructive ones of the last seven days. With 0, none is stored.',
        ),
    })
    .optional()
    .describe('The revisions that "rollback" and "restore" go back to.'),
  quiet: z.array(quietCode).optional().describe('The codes of warnings that are not shown. It never hides an error.'),
});

export interface PlatformProps extends PlatformSettings {
  /**
   * The folder that addons' relative paths start from.
   * @default the current folder
   */
  readonly directory?: string;
}

/** What planning needs of a platform. */
export interface PlatformRoot extends Construct {
  /** @internal */
  readonly [PLATFORM]: true;
  readonly name: string;
  readonly directory: string;
  /** @internal */
  readonly settings: z.output<typeof platformProps>;
  /**
   * Constructs outside it that it plans too.
   * @internal
   */
  readonly managed?: readonly IConstruct[];
  /** @internal */
  readonly fleetEntry?: FleetEntry;
}

/** @internal */
export function identityOf({ name, settings: { id, inventoryNamespace }, fleetEntry }: PlatformRoot): PlatformIdentity {
  return { name, inventoryNamespace, id, fleetEntry };
}

export function isPlatform(value: unknown): value is PlatformRoot {
  return typeof value === 'object' && value !== null && PLATFORM in value;
}

export function checkedName(name: string): string {
  return parseOptions(platformName, name, 'The platform name', 'Choose another.');
}

/** @internal */
export function checkedSettings(name: string, props: PlatformProps): PlatformRoot['settings'] {
  return parseOptions(platformProps, omit({ ...props }, ['directory']), `Platform ${name}`, 'Correct the props.');
}

/**
 * A platform of addons alone, as a config gives. Unlike `Platform` it needs no cdk8s, which is slow to load.
 * @internal
 */
export class AddonPlatform extends Construct implements PlatformRoot {
  readonly [PLATFORM] = true;
  readonly name: string;
  readonly directory: string;
  readonly settings: PlatformRoot['settings'];
  readonly fleetEntry?: FleetEntry;

  constructor(name: string, props: PlatformProps = {}, fleetEntry?: FleetEntry) {
    super(undefined as never, checkedName(name));
    this.fleetEntry = fleetEntry;
    this.name = name;
    this.directory = props.directory ?? '.';
    this.settings = checkedSettings(name, props);
  }
}

const WITHOUT_CONFIG = 'brownfield.without-config';

/** For a command that was given only a platform's name. */
export function platformWithoutConfig(name: string, props: PlatformProps = {}): PlatformRoot {
  const platform = new AddonPlatform(name, props);
  platform.node.addMetadata(WITHOUT_CONFIG, true);
  return platform;
}

export function isWithoutConfig(platform: PlatformRoot): boolean {
  return platform.node.metadata.some(({ type }) => type === WITHOUT_CONFIG);
}

const CUT_OFF = 'brownfield.may-be-cut-off';

/** For a config that lacks addons without saying that there are to be none. */
export function markAsMaybeCutOff(platform: PlatformRoot, cause: string = 'a list of addons is left blank'): void {
  platform.node.addMetadata(CUT_OFF, cause);
}

export function whyMaybeCutOff(platform: PlatformRoot): string | undefined {
  return platform.node.metadata.find(({ type }) => type === CUT_OFF)?.data as string | undefined;
}

const ONLY_BUILT_IN = 'brownfield.only-built-in-addons';

/** For a config that names no addon from a package or a module, so that the catalogue has all its problem codes. */
export function markAsOnlyBuiltIn(platform: PlatformRoot): void {
  platform.node.addMetadata(ONLY_BUILT_IN, true);
}

export function mayHaveOwnCodes(platform: PlatformRoot): boolean {
  return !platform.node.metadata.some(({ type }) => type === ONLY_BUILT_IN);
}
