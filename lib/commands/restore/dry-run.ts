import { describeRefusal } from '../../apply/dry-run/message';
import type { RestoreDryRunner } from '../../apply/dry-run/restore';
import { withoutRefusedAddresses } from '../../apply/write/restore';
import type { ApiError } from '../../cluster/client/api';
import { describeObject, formatKey, keyOf, kindOf, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import { holdsData } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { about, error, type Problem } from '../../model/problem';
import type { ErrorCode } from '../../model/problem-codes';
import { blocked, isRestored, type Restoration, restoredCrdOf } from './decide';
import type { Releasing } from './inventory';

/** Has the server dry-run one write. A refusal that this run cannot lift blocks it. */
export async function dryRun(
  planned: Restoration,
  all: readonly Restoration[],
  platform: string,
  server: RestoreDryRunner,
): Promise<Restoration> {
  const { key, action, object, live, notes } = planned;
  const { kind, namespace = '' } = parseKey(key);
  const created = all.filter((one) => one.action === 'create');
  const waitsForNamespace = created.some((one) => one.key === formatKey({ kind: NAMESPACE, name: namespace }));
  const waitsForCrd = (restoredCrdOf(kind, all)?.action ?? 'unchanged') !== 'unchanged';
  if (action === 'unchanged' || action === 'blocked' || waitsForNamespace || waitsForCrd) return planned;

  const { refusal, answer = object } = await server.restore(object, live);
  // Defaults and admission may turn the image into what is there.
  if (!refusal)
    return isRestored({ ...planned, object: answer }, platform)
      ? { ...planned, action: 'unchanged', notes: [] }
      : planned;
  const other = withoutRefusedAddresses(object, refusal);
  if (other) return dryRun({ ...planned, object: other.object, notes: [...notes, other.note] }, all, platform, server);
  const lasting = mayPass(refusal, planned, created) ? undefined : remedyFor(refusal, planned);
  if (!lasting) return planned;
  const why = `the server refuses to ${live ? 'change' : 'create'} it: ${describeRefusal(refusal)}`;
  return blocked(planned, lasting[0], why, lasting[1]);
}

export async function dryRunInventory(
  { operation, configMap }: Releasing,
  server: RestoreDryRunner,
): Promise<Problem[]> {
  const refusal = await server.refusalOf(operation);
  const denial = refusal && denialIn(refusal);
  if (!denial) return [];
  const message = `The server refuses to write the inventory, ${describeObject(configMap)}: ${describeRefusal(refusal)}.`;
  return [about({ key: keyOf(configMap) }, error(denial[0], message, denial[1]))];
}

/** The refusal names something that this run creates first, such as a binding's role. */
function mayPass({ message }: ApiError, { key }: Restoration, created: readonly Restoration[]): boolean {
  return created.some((other) => other.key !== key && message.includes(`"${other.object.metadata.name}" not found`));
}

function denialIn({ status, message }: ApiError): [ErrorCode, string] | undefined {
  if (/denied (?:the )?request|violates PodSecurity/.test(message))
    return ['server-denied', 'Do what the policy asks, or have its owner exempt this object.'];
  return status === 403
    ? ['server-forbidden', 'Use credentials that may do this, or lift what forbids it.']
    : undefined;
}

/** Undefined for what may pass by itself, such as a webhook that does not answer. */
function remedyFor(refusal: ApiError, planned: Restoration): [ErrorCode, string] | undefined {
  const [{ status, message }, denial] = [refusal, denialIn(refusal)];
  if (denial) return denial;
  if (status === 404 && message.startsWith('namespaces '))
    return ['missing-namespace', 'Create the namespace, and run the command again.'];
  if (status !== 400 && status !== 422) return undefined;
  if (!planned.live || !/immutable|may not change|cannot change|are forbidden|Forbidden: /.test(message))
    return ['server-invalid', 'Choose another revision with --from, or lift what the server objects to.'];
  return ['server-immutable', howToReplace(planned, planned.live)];
}

function howToReplace({ key, image }: Restoration, live: KubeObject): string {
  const { kind, namespace, name } = parseKey(key);
  if (holdsData(kindOf(live), live) && kind !== 'StatefulSet.apps')
    return 'Deleting it could delete data, so keep it, and set its other fields back by hand.';
  const orphan = kind === 'StatefulSet.apps' ? ' --cascade=orphan' : '';
  const command = `kubectl delete ${namespace ? `-n ${namespace} ` : ''}${kind}/${name}${orphan}`;
  return `Save a copy if you need one, since no revision will have it. Then run "${command}", and restore it with --from ${image.revision.revision}.`;
}
