import type { App, TerraformResource, TerraformStack } from 'cdktn';
import * as host from 'cdktn';
import type { Platform } from './outputs/cdk8s/platform';
import { adoptStackPortably } from './terraform/adopt/portable/stack';
import { adoptStack } from './terraform/adopt/stack';
import type { AdoptionReport, AdoptOptions } from './terraform/adopt/types';
import { mountIn } from './terraform/mount';
import type { Mounted, MountOptions } from './terraform/mount/types';

export type { AdoptionReport, AdoptOptions, Mounted, MountOptions };

/**
 * Plans a platform, and adds its three stacks to a cdktn app.
 * @throws BlockedError
 */
export function mount(
  app: App,
  platform: Platform,
  options: MountOptions<TerraformStack> = {},
): Promise<Mounted<TerraformStack, TerraformResource>> {
  // The classes are the same as cdktf's, but their private members keep the types apart.
  return mountIn(host as never, app as never, platform, options as never) as never;
}

/**
 * Makes a stack's own Kubernetes resources import or reuse the objects that exist. Call it last, before `app.synth()`.
 * @throws BrownfieldError if an object can be neither
 */
export async function adoptExisting(stack: TerraformStack, options: AdoptOptions = {}): Promise<AdoptionReport> {
  const adopt = options.portable ? adoptStackPortably : adoptStack;
  return adopt(stack, options, (message) => host.Annotations.of(stack).addWarning(message));
}
