import { z } from 'zod';
import { commonProps } from '../constructs/addon';
import { platformName, platformProps } from '../constructs/platform-root';
import { deliverySchema } from '../outputs/gitops/delivery-schema';
import { givesEachStackItsOwnState } from '../terraform/emit/settings';

const block = z.record(z.string(), z.unknown());

export const SEE_THE_MANUAL = 'docs/reference/config.md lists the keys.';

export const override = z.strictObject({
  with: block.nullish().describe("The addon's own options."),
  ...commonProps.shape,
});

export const addonEntry = z.strictObject({
  use: z
    .string()
    .min(1)
    .describe('A built-in addon, an npm package, or ./a-local-module. Add #Name to pick one of several exports.'),
  name: z
    .string()
    .regex(/^[\w@][\w@.-]*$/, 'a name has letters, digits, "-", "_" and ".".')
    .optional()
    .describe('What plans and commands call it. Renaming it changes no object. Default: the name of the addon.'),
  ...override.shape,
});

export type Override = z.output<typeof override>;
export type AddonEntry = z.output<typeof addonEntry>;

const terraformSettings = z
  .strictObject({
    providers: z.record(z.string(), block).optional().describe('Provider blocks, by name.'),
    backend: z
      .record(z.string(), block)
      .refine(givesEachStackItsOwnState, 'each stack needs a state of its own: put {stack} in its key, path or prefix.')
      .optional()
      .describe('A backend block. {stack} stands for the name of the stack.'),
  })
  .describe('For the Terraform output.');

export const config = z.strictObject({
  name: platformName,
  ...platformProps.shape,
  vars: z
    .record(z.string(), z.unknown())
    .nullish()
    .describe('Values for { $var: NAME }. They are no secrets. Those of a profile, and then of a cluster, win.'),
  addons: z.array(addonEntry).nullable().describe('What the cluster should have.'),
  terraform: terraformSettings.optional(),
  delivery: deliverySchema.optional(),
});

/** The file that "addonsFrom" names. */
export const addonList = z.strictObject({ addons: config.shape.addons });
