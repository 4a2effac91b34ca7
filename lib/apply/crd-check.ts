import type { ApiClient } from '../cluster/client/api';
import { listResources } from '../cluster/client/custom-resources';
import { describeKey } from '../kubernetes/objects/identity';
import { isManagedStep, type Step } from '../model/step';
import { harmedIn, listAffected } from '../plan/crd/evidence';
import { verdictOn } from '../render/observe/crd-verdicts';
import { BrownfieldError } from '../support/errors';
import { RUN_AGAIN } from './write/refusals';

/** Minutes may have passed since a CRD's change was checked, and anyone may have written a resource meanwhile. */
export async function checkResourcesAgain(step: Step, api: ApiClient): Promise<void> {
  if (!isManagedStep(step) || !step.faultFilter || !step.live) return;
  const { live, declaration, faultFilter, key } = step;
  const verdict = await verdictOn({ from: live, to: declaration.object }, (version) =>
    listResources(api, live, version),
  );
  const harmed = harmedIn(verdict, faultFilter);
  if (verdict.unread === undefined && harmed.length === 0) return;
  const cause =
    verdict.unread === undefined
      ? `its change now affects ${listAffected(harmed)}`
      : `its resources could not be listed again (${verdict.unread})`;
  throw new BrownfieldError(`${describeKey(key)} was left as it is, because ${cause}.`, RUN_AGAIN);
}
