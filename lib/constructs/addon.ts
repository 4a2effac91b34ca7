import { Construct, type IConstruct } from 'constructs';
import { z } from 'zod';
import { BrownfieldError } from '../errors';
import { fieldsAt, filterEntries, omit, pick } from '../kubernetes/object';
import { ON_EXISTING } from '../plan/declaration';
import { type AddonDefinition, CONTRACT_VERSION } from './contract';
import { parseOptions } from './options';

const ADDON: unique symbol = Symbol.for('brownfield.Addon');

export const onExistingSchema = z.enum(ON_EXISTING).describe('What to do about an object that exists and is not ours.');

/** What every addon takes, beside its own options. */
export const commonProps = z.strictObject({
  onExisting: onExistingSchema.optional(),
  requires: z.array(z.string()).default([]).describe('Capabilities that the cluster or another addon must provide.'),
  provides: z.array(z.string()).default([]).describe('Capabilities that this addon provides to others.'),
});

export type CommonProps = z.input<typeof commonProps>;

/** One use of an addon, with its options checked. It renders only when its platform is planned. */
export class Addon extends Construct {
  static isAddon(construct: IConstruct): construct is Addon {
    return ADDON in construct;
  }

  readonly [ADDON] = true;
  readonly definition: AddonDefinition;
  readonly options: unknown;
  readonly common: z.output<typeof commonProps>;

  constructor(scope: Construct, id: string, definition: AddonDefinition, props: unknown = {}) {
    super(scope, id);
    checkContract(definition);
    const given = filterEntries(fieldsAt(props), (_, value) => value !== undefined);
    const commonKeys = Object.keys(commonProps.shape);
    this.definition = definition;
    this.common = parseOptions(commonProps, pick(given, commonKeys), `Addon ${id}`, 'Correct the props.');
    this.options = optionsFor(definition, omit(given, commonKeys), id);
  }
}

export function optionsFor(definition: AddonDefinition, options: unknown, name: string): unknown {
  return parseOptions(
    definition.options,
    options,
    `Addon ${name}`,
    `"brownfield addons ${definition.name}" lists its options.`,
  );
}

export function checkContract({ name, contract }: AddonDefinition): void {
  if (contract === CONTRACT_VERSION) return;
  throw new BrownfieldError(
    `The addon ${name} was built for version ${String(contract)} of the addon contract, and this brownfield has version ${CONTRACT_VERSION}.`,
    contract > CONTRACT_VERSION ? 'Upgrade brownfield.' : 'Upgrade the addon.',
  );
}

/** A construct class: `new Traefik(platform, 'traefik', { replicas: 2 })`. */
export interface AddonClass<Schema extends z.ZodType> {
  new (scope: Construct, id: string, props?: z.input<Schema> & CommonProps): Addon;
  readonly definition: AddonDefinition<Schema>;
}

/** Makes an addon, for use as a construct and in brownfield.yaml. */
export function defineAddon<Schema extends z.ZodType>(definition: AddonDefinition<Schema>): AddonClass<Schema> {
  return class extends Addon {
    static readonly definition = definition;

    constructor(scope: Construct, id: string, props?: z.input<Schema> & CommonProps) {
      super(scope, id, definition, props);
    }
  };
}
