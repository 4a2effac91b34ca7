import type { Run } from '../../apply/run';
import { RUN_AGAIN, Writer } from '../../apply/write/writer';
import { hasStatus, resourcePath } from '../../cluster/client/api';
import { type Claim, ejectedMetadata, HELM_MANAGER } from '../../helm/eject/objects';
import type { Ejection } from '../../helm/eject/plan';
import { restoreRecord, storeRecord } from '../../helm/eject/records';
import { explaining } from '../../helm/records/hide';
import { describeObject, keyOf, kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import type { LiveObject } from '../../model/snapshot';
import { preconditionOn } from '../../plan/write';
import { BrownfieldError } from '../../support/errors';
import { forget } from '../forget/procedure';

export { type Ejection, planEject } from '../../helm/eject/plan';

const ATTEMPTS = 8;

/** Gives an addon to Helm. Helm's record is written first and the inventory last, so a run that is cut short can go on. */
export async function eject(ejection: Ejection, run: Run): Promise<void> {
  const { platform, addon, history, cluster, unlisted } = ejection;
  const { api } = run;
  // The question may have stood for long.
  await run.lock?.confirm();
  if (!ejection.isStored) await storeRecord(ejection, api);
  for (const record of history) if (record.takenOverBy !== undefined) await restoreRecord(record, api);

  for (const live of ejection.staying)
    await explaining(`stop managing ${describeObject(live)}`, () => letGo(live, ejection, run));
  const writer = new Writer(api, platform.name).learnKinds(cluster);
  for (const live of ejection.leftovers)
    await writer.delete({ key: keyOf(live), apiVersion: live.apiVersion, live }, preconditionOn(live, false));
  // Whatever the target, any stacks that are there must forget too.
  await forget(
    platform,
    { objects: [], addons: unlisted.length > 0 ? [] : [addon], unlisted },
    { ...run, target: 'terraform' },
  );
}

/** One write changes the marks and the field managers together, so each object is wholly ours or wholly Helm's. */
async function letGo(live: LiveObject, ejection: Ejection, { api }: Run): Promise<void> {
  const { platform, release, cluster, manifests, record } = ejection;
  const manifest = manifests.get(keyOf(live));
  const operation = record.apply_method === 'ssa' ? 'Apply' : 'Update';
  const claim: Claim | undefined = manifest && { release, manifest, operation };
  const { name, namespace, uid } = live.metadata;
  const plural = cluster.served(kindOf(live))?.plural ?? '';
  const path = resourcePath(manifest?.apiVersion ?? live.apiVersion, plural, namespace, name);
  for (let attempt = 1; ; attempt++) {
    const object = (await api.request(path)) as KubeObject;
    if (object.metadata.uid !== uid)
      throw new BrownfieldError(`${describeObject(live)} was replaced after it was inspected.`, RUN_AGAIN);
    const metadata = {
      ...ejectedMetadata(object, platform.name, claim),
      resourceVersion: object.metadata.resourceVersion,
    };
    const body = Object.entries(metadata).map(([field, value]) => ({ op: 'add', path: `/metadata/${field}`, value }));
    try {
      const query = { fieldManager: HELM_MANAGER };
      await api.request(path, { method: 'PATCH', contentType: 'application/json-patch+json', query, body });
      return;
    } catch (cause) {
      if (!hasStatus(cause, 409) || attempt === ATTEMPTS) throw cause;
    }
  }
}
