import { z } from 'zod';
import { commonProps } from '../constructs/addon';
import { platformName, platformProps } from '../constructs/platform';
import { givesEachStackItsOwnState } from '../emit/terraform';

const block = z.record(z.string(), z.unknown());

export const addonEntry = z.strictObject({
  use: z.string().min(1).describe('A built-in addon, an npm package, or ./a-local-module.'),
  name: z
    .string()
    .regex(/^[\w@][\w@.-]*$/, 'a name has letters, digits, "-", "_" and ".".')
    .optional()
    .describe('Default: the name of the addon.'),
  with: block.nullish().describe("The addon's own options."),
  ...commonProps.shape,
});

export type AddonEntry = z.output<typeof addonEntry>;

export const terraformSettings = z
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
  addons: z.array(addonEntry).nullable().describe('What the cluster should have.'),
  terraform: terraformSettings.optional(),
});
