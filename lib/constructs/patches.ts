import { z } from 'zod';

const operation = z.discriminatedUnion('op', [
  z.strictObject({ op: z.enum(['add', 'replace', 'test']), path: z.string(), value: z.unknown() }),
  z.strictObject({ op: z.enum(['move', 'copy']), path: z.string(), from: z.string() }),
  z.strictObject({ op: z.literal('remove'), path: z.string() }),
]);

export const patchSchema = z.strictObject({
  target: z
    .strictObject({ kind: z.string(), name: z.string().optional(), namespace: z.string().optional() })
    .describe('The objects to patch.'),
  patch: z
    .union([z.array(operation), z.record(z.string(), z.unknown())])
    .describe(
      'A map to merge in, where null removes a field and lists merge by name; or a list of JSON Patch operations.',
    ),
});

export type Patch = z.output<typeof patchSchema>;
