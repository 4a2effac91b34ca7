import { digestOf } from '../../kubernetes/objects/digest';
import { type ObjectKey, parseKey, splitKindId } from '../../kubernetes/objects/identity';
import type { Stage } from '../../kubernetes/objects/kinds';
import type { ManagedStep } from '../../model/step';
import { movesOf } from '../../plan/write/terraform-moves';
import { memoized } from '../../support/collections';

// Users' state is keyed by these names, so they never change.

export const MANIFEST = 'kubernetes_manifest';
export const LABELS = 'kubernetes_labels';
export const GUARD = 'terraform_data.guard';
/** Holds the id of the cluster that a state was first applied to. */
export const CLUSTER_ID_ADDRESS = 'terraform_data.cluster';

export function stackName(platform: string, stage: Stage, portable: boolean): string {
  return `${platform}-${portable ? 'portable-' : ''}${stage}`;
}

/** A resource name from an object's identity alone. The hash keeps `a-b` apart from `a.b`. */
export const resourceName: (key: ObjectKey) => string = memoized((key) => {
  const { kind, namespace = '', name } = parseKey(key);
  const readable = `${splitKindId(kind).kind} ${namespace} ${name}`.toLowerCase().replace(/[^a-z0-9]+/g, '_');
  return `${readable.slice(0, 96)}_${digestOf(key, 8)}`;
});

/** The names that an object's manifest can have. A kind of the core group has one version, and so never moves. */
export function manifestNames(key: ObjectKey): string[] {
  const name = resourceName(key);
  return parseKey(key).kind.includes('.') ? [name, `${name}_moved`] : [name];
}

/** The name that it has now. Each change of its apiVersion moves it to the other one. */
export function manifestName({ key, write }: Pick<ManagedStep, 'key' | 'write'>): string {
  return manifestNames(key)[movesOf(write.body) % 2] ?? resourceName(key);
}

/** Undefined for a name that the provider's `key=value,...` syntax cannot hold. */
export function importId(apiVersion: string, key: ObjectKey): string | undefined {
  const { kind, namespace, name } = parseKey(key);
  if (/[,=]/.test(name)) return undefined;
  return `apiVersion=${apiVersion},kind=${splitKindId(kind).kind},${namespace ? `namespace=${namespace},` : ''}name=${name}`;
}
