import type { LiveOptions } from '../../cluster/snapshot/inspect';
import type { Inspected } from '../../cluster/snapshot/saving';
import type { ClusterSource } from '../../cluster/snapshot/source';
import type { PlatformRoot } from '../../constructs/platform-root';
import { withSecretsOf } from '../../constructs/platform-secrets';
import { wantedIn } from '../../model/desired';
import { emittedAs } from '../../model/plan';
import type { Snapshot } from '../../model/snapshot';
import { isWritingStep } from '../../model/step';
import { planPlatform } from '../../render/flow';
import { rethrowRedacted } from '../../render/on-cluster';
import { inScope, newScope } from '../../secrets/text/scope';

/** Takes a snapshot of the kubeconfig's cluster that covers whatever the platform declares. It only reads. */
export async function inspect(platform?: PlatformRoot, options: LiveOptions = {}): Promise<Snapshot> {
  const { takeSnapshot } = await import('../../cluster/snapshot/inspect.js');
  if (!platform) return inScope(newScope(), () => takeSnapshot(options));
  return withSecretsOf(platform, () => takeSnapshot(options, (source) => inspectFor(platform, source)));
}

/** Reads all that the platform's plan needs. */
async function inspectFor(platform: PlatformRoot, source: ClusterSource): Promise<Inspected> {
  const { desired, observed, plan } = await planPlatform(platform, source, emittedAs('yaml')).catch(rethrowRedacted);
  return {
    snapshot: observed.snapshot,
    declared: wantedIn(desired).map(({ object }) => object),
    shared: new Set(plan.steps.filter((step) => isWritingStep(step) && step.write.preserved).map(({ key }) => key)),
  };
}
