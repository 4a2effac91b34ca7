import { isPlatform } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import type { Platform } from '../outputs/cdk8s/platform';
import { summaryOf } from '../outputs/summary';
import { BrownfieldError } from '../support/errors';

/**
 * Every object of a resolved or mounted platform as text, for `toMatchSnapshot()`. A digest stands for each CRD's
 * schema, and secrets and generated values are masked.
 */
export function summarize(platform: Platform): string {
  if (!isPlatform(platform))
    throw new BrownfieldError('summarize() takes a Platform.', 'Write: await platform.resolve(); summarize(platform)');
  return withSecretsOf(platform, () => summaryOf(platform.checkedPlan()));
}
