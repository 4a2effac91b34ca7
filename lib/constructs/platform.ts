import { App, Chart } from 'cdk8s';
import { z } from 'zod';
import { DEFAULT_INVENTORY_NAMESPACE } from '../cluster/inventory';
import { onExistingSchema } from './addon';
import { parseOptions, schemas } from './options';

const PLATFORM: unique symbol = Symbol.for('brownfield.Platform');

export const platformName = schemas.dnsLabel
  .max(40, 'a platform name has at most 40 characters.')
  .refine((name) => name !== 'constructor', 'cdk8s cannot give a construct this name.')
  .describe('Permanent: it marks objects, and names the inventory and the stacks.');

const objectRule = z.strictObject({
  onExisting: onExistingSchema.optional(),
  acceptChanges: z
    .string()
    .optional()
    .describe('For a CRD: the fingerprint of the schema changes that the plan listed.'),
});

export const platformProps = z.strictObject({
  /** What to do about an object that exists and is not ours. @default "auto" */
  onExisting: onExistingSchema.default('auto'),
  /** Settings for single objects, by `Kind/name` or `Kind/namespace/name`. */
  objects: z
    .record(z.string().regex(/^[^/]+(\/[^/]+){1,2}$/, 'expected Kind/name or Kind/namespace/name.'), objectRule)
    .default({})
    .describe('Settings for single objects, by Kind/name or Kind/namespace/name.'),
  /** Where the inventory is kept. It must exist, and is permanent. @default "kube-system" */
  inventoryNamespace: schemas.dnsLabel
    .default(DEFAULT_INVENTORY_NAMESPACE)
    .describe('Where the inventory is kept. It must exist, and is permanent.'),
});

export interface PlatformProps extends z.input<typeof platformProps> {
  /**
   * The folder that addons' relative paths start from.
   * @default the current folder
   */
  readonly directory?: string;
}

/**
 * What one cluster should have. Place addons, and any cdk8s construct, under it. It has a cdk8s app of its own, which
 * is never synthesized, so nothing reaches the output unplanned.
 */
export class Platform extends Chart {
  static isPlatform(value: unknown): value is Platform {
    return typeof value === 'object' && value !== null && PLATFORM in value;
  }

  readonly [PLATFORM] = true;
  readonly name: string;
  readonly directory: string;
  readonly settings: z.output<typeof platformProps>;

  constructor(name: string, { directory = '.', ...props }: PlatformProps = {}) {
    super(new App(), parseOptions(platformName, name, 'The platform name', 'Choose another.'));
    this.name = name;
    this.directory = directory;
    this.settings = parseOptions(platformProps, props, `Platform ${name}`, 'Correct the props.');
  }
}
