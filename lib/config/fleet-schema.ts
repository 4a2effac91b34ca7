import { z } from 'zod';
import { schemas } from '../constructs/options';
import { addonEntry, config, override } from './schema';

const NOT_BLANK = 'it is blank, and would stand for whatever cluster is current.';

const labels = z.record(z.string(), z.string());

/** What a profile or a cluster adds. */
const contribution = {
  vars: config.shape.vars,
  registry: config.shape.registry,
  addons: z.array(addonEntry).optional().describe('More addons.'),
  addonsFrom: z
    .string()
    .optional()
    .describe("A file with a list of more addons, such as a team's. Its paths are relative to it."),
  allowSecretInputs: z
    .boolean()
    .optional()
    .describe(
      'Lets the addonsFrom file use $env, $file and sops, and so read every secret that you can. Default: false.',
    ),
  catalogue: z.array(z.string()).optional().describe('The only values of "use" that these addons may have.'),
  overrides: z
    .record(z.string(), override)
    .optional()
    .describe('By addon name, new values for any key except use and name. Maps merge; anything else replaces.'),
};

const profile = z.strictObject({
  name: z.string().optional(),
  selector: labels.describe('It applies to the clusters that have all these labels.'),
  ...contribution,
});

const cluster = z
  .strictObject({
    name: schemas.objectName
      .refine((name) => name !== 'argocd', 'that is the name of the folder for Argo CD.')
      .describe('Also the name of its output folder.'),
    renamedFrom: z.string().optional().describe('The name under which this cluster was applied before.'),
    context: z.string().min(1, NOT_BLANK).optional().describe('A context of the kubeconfig.'),
    kubeconfig: z.string().min(1, NOT_BLANK).optional().describe('A kubeconfig of its own.'),
    snapshot: z.string().optional().describe('A file from "brownfield inspect".'),
    labels: labels.default({}).describe("What the profiles' selectors match."),
    objects: config.shape.objects,
    ...contribution,
  })
  .refine(
    ({ context, kubeconfig, snapshot }) => (snapshot === undefined) !== ((context ?? kubeconfig) === undefined),
    'give either "context" (or "kubeconfig"), or "snapshot".',
  );

export const fleet = z
  .strictObject({
    ...config.shape,
    addons: config.shape.addons.optional().describe('What every cluster should have.'),
    profiles: z.array(profile).default([]).describe('Addons for the clusters that have certain labels.'),
    clusters: z
      .array(cluster)
      .min(1, 'list at least one cluster.')
      .describe('Each needs a context or kubeconfig, or else a snapshot.'),
  })
  .superRefine(({ clusters, terraform }, context) => {
    clusters.forEach(({ name, renamedFrom }, index) => {
      if (clusters.some((other) => other.name === renamedFrom))
        context.addIssue({
          code: 'custom',
          path: ['clusters', index, 'renamedFrom'],
          message:
            'an entry still has this name. Check the contexts. If this cluster was applied as that entry by mistake, take that entry out for one apply.',
        });
      const isRepeated = clusters.findIndex((other) => other.name === name) < index;
      if (isRepeated)
        context.addIssue({
          code: 'custom',
          path: ['clusters', index, 'name'],
          message: 'another cluster has this name.',
        });
    });
    if (terraform?.backend && !JSON.stringify(terraform.backend).includes('{cluster}')) {
      context.addIssue({
        code: 'custom',
        path: ['terraform', 'backend'],
        message: 'each cluster needs a state of its own: put {cluster} in its key, path or prefix.',
      });
    }
  });

export type FleetConfig = z.output<typeof fleet>;
export type Contribution = z.output<z.ZodObject<typeof contribution>>;
