import type { App, TerraformResource, TerraformStack } from 'cdktf';
import * as host from 'cdktf';
import type { Platform } from './outputs/cdk8s/platform';
import { adoptStackPortably } from './terraform/adopt/portable/stack';
import { adoptStack } from './terraform/adopt/stack';
import type { AdoptionReport, AdoptOptions } from './terraform/adopt/types';
import { mountIn } from './terraform/mount';
import type { Mounted, MountOptions } from './terraform/mount/types';

export type { AdoptionReport, AdoptOptions, Mounted, MountOptions };

/**
 * Plans a platform, and adds its three stacks to a cdktf app.
 * @throws BlockedError
 */
export function mount(
  app: App,
  platform: Platform,
  options: MountOptions<TerraformStack> = {},
): Promise<Mounted<TerraformStack, TerraformResource>> {
  return mountIn(host, app, platform, options);
}

/**
 * Makes a stack's own Kubernetes resources import or reuse the objects that exist. Call it last, before `app.synth()`.
 * @throws BrownfieldError if an object can be neither
 */
export async function adoptExisting(stack: TerraformStack, options: AdoptOptions = {}): Promise<AdoptionReport> {
  const adopt = options.portable ? adoptStackPortably : adoptStack;
  return adopt(stack, options, (message) => host.Annotations.of(stack).addWarning(message));
}
