import { z } from 'zod';
import { schemas } from '../../constructs/options';
import { isPerCluster } from '../../support/cluster-path';

const outputPath = z
  .string()
  .refine((path) => !isPerCluster(path), 'leave {cluster} out: the folder of each cluster is added to this path.');

export const deliverySchema = z
  .strictObject({
    flux: z
      .strictObject({
        path: outputPath.describe("The output folder's path in the source."),
        sourceRef: z
          .strictObject({ kind: z.string(), name: z.string(), namespace: z.string().optional() })
          .optional()
          .describe('Default: the GitRepository flux-system.'),
        namespace: schemas.dnsLabel.optional().describe('Default: flux-system.'),
        interval: z.string().optional().describe('Default: 10m.'),
        decryptionSecret: schemas.objectName
          .optional()
          .describe('The Secret with the private key for sops. Default: sops-age or sops-gpg, by the kind of key.'),
      })
      .optional()
      .describe("Writes a Flux Kustomization for each stage, and more for charts' hooks."),
    argocd: z
      .strictObject({
        repoURL: z.string().describe('The Git repository that holds the output.'),
        path: outputPath.describe("The output folder's path in the repository."),
        revision: z.string().optional().describe('Default: HEAD.'),
        project: schemas.objectName.optional().describe('Default: default.'),
        namespace: schemas.dnsLabel.optional().describe('Default: argocd.'),
      })
      .optional()
      .describe('Writes an Argo CD ApplicationSet.'),
    secrets: z
      .enum(['sops', 'plain'])
      .optional()
      .describe('Whether secrets go into Git encrypted, or as they are. Default: output that holds one is blocked.'),
  })
  .describe('For Flux or Argo CD. With this set, each stage has a kustomization.yaml.');
