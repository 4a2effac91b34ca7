import type { Cluster } from '../../cluster/snapshot/cluster';
import { withheldIn } from '../../cluster/snapshot/withheld';
import { digestOf } from '../../kubernetes/objects/digest';
import { type KindId, kindOf } from '../../kubernetes/objects/identity';
import type { KubeObject } from '../../kubernetes/objects/object';
import { schemaFor } from '../../kubernetes/schemas/structure';
import type { ManagedStep } from '../../model/step';
import { secretsIn } from '../../secrets/classifier';
import { holdsSecretInput } from '../../secrets/inputs/stand-ins';
import { type Mismatch, mismatches } from './compare';

// Admission may store another value than the one that we wrote. That is no drift, so we remember what it answered.

/** Stands for "we wrote this, and the server stored that". Of a credential, only for "the server rewrote this field". */
export function fingerprintOfAnswer(found: Mismatch): string {
  const { declared, live } = found;
  const isSecret =
    found.isSensitive ||
    holdsSecretInput([declared, live]) ||
    withheldIn(live) !== undefined ||
    [declared, live].some((value) => secretsIn(value, found.naming).length > 0);
  return isSecret ? fingerprintOfField(found) : fingerprintOfValues(found);
}

export function fingerprintOfField({ path }: Mismatch): string {
  return digestOf([path], 8);
}

/** Earlier releases stored this for a credential too. */
export function fingerprintOfValues({ path, declared, live }: Mismatch): string {
  return digestOf([path, declared, live], 8);
}

/** What the server's reply to a write has in place of ours. Never of a Secret: a hash of a weak password gives it away. */
export function answersIn(reply: KubeObject, { write: { body }, crd }: ManagedStep): string[] {
  if (kindOf(body) === 'Secret') return [];
  return mismatches(body, reply, { schema: schemaFor(body, crd), isExact: true }).map(fingerprintOfAnswer);
}

export const MUTATING_ADMISSION: readonly KindId[] = ['MutatingWebhookConfiguration', 'MutatingAdmissionPolicy'].map(
  (kind) => `${kind}.admissionregistration.k8s.io`,
);

/** Whether anything in the cluster could rewrite an object of this kind. What is unknown could. */
export function mayBeRewritten(kind: KindId, cluster: Cluster): boolean {
  const { read, served } = cluster.snapshot;
  return (
    kind === 'Pod' ||
    MUTATING_ADMISSION.some((one) => one in served && (read[one] !== 'everywhere' || cluster.listKnown(one).length > 0))
  );
}
