import type { PlatformRoot } from '../../constructs/platform-root';
import { isBlocked, type Plan } from '../../model/plan';
import { type FailOn, withWarningRules } from '../../render/warnings';
import type { Output } from '../files/output';
import { controllersOf, type Delivery } from '../gitops/delivery';
import { withDeliveryProblems } from '../gitops/delivery-problems';
import { encryptedFor, yamlOutput } from '.';
import type { LastOutput } from './last-output';
import { scannedManifestsOf } from './stages';

interface SynthesisOptions extends FailOn {
  readonly outdir: string;
  readonly lastOutput: LastOutput;
  readonly delivery?: Delivery;
  readonly isOfFleet?: boolean;
  readonly progress?: (message: string) => void;
}

export interface Synthesis {
  /** With the problems of its delivery. */
  readonly plan: Plan;
  /** For `writeOutput`. A blocked plan has none. */
  readonly output?: Output;
}

/** Makes the stage folders, encrypted files and delivery files of a plan, for `brownfield synth` and `app.synth()`. */
export async function yamlSynthesis(
  platform: PlatformRoot,
  planned: Plan,
  { outdir, lastOutput, delivery, isOfFleet, failOn, progress }: SynthesisOptions,
): Promise<Synthesis> {
  const manifests = isBlocked(planned) ? [] : scannedManifestsOf(planned, controllersOf(delivery));
  const plan = withWarningRules(withDeliveryProblems(planned, manifests, delivery), platform, { failOn, progress });
  if (isBlocked(plan)) return { plan };

  if (delivery) lastOutput.refuseAnotherCluster(plan);
  const encrypted = await encryptedFor(plan, manifests, delivery, outdir, platform.directory);
  const output = yamlOutput(plan, delivery, { isOfFleet, manifests, encrypted });
  const finish = (): void => {
    lastOutput.remember(plan, encrypted);
  };
  return { plan, output: { ...output, finish } };
}
