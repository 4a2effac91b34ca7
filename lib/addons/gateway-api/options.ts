import { z } from '../../addon';
import { DEFAULT_VERSION, VERSIONS } from './releases';

export const options = z.strictObject({
  version: z
    .enum(VERSIONS)
    .optional()
    .describe(`The release to install. Default: ${DEFAULT_VERSION}, which needs Kubernetes 1.31 or later.`),
  safeUpgrades: z
    .boolean()
    .default(true)
    .describe("Add the release's admission policy against downgrades, if all the CRDs are this platform's own."),
});

export type GatewayApiOptions = z.output<typeof options>;
