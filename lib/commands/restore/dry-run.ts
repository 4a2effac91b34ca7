import { describeRefusal } from '../../apply/dry-run/message';
import { restoreRequest, withoutRefusedAddresses } from '../../apply/write/restore';
import { ApiError, type ApiRequest, hasStatus, resourcePath, type WritingClient } from '../../cluster/client/api';
import { formatKey, kindOf, NAMESPACE, parseKey } from '../../kubernetes/objects/identity';
import { holdsData } from '../../kubernetes/objects/kinds';
import type { KubeObject } from '../../kubernetes/objects/object';
import { restoringManager } from '../../model/marks';
import type { ErrorCode } from '../../model/problem-codes';
import { blocked, type Facts, isRestored, type Restoration, restoredCrdOf } from './decide';

/** Has the server dry-run one write. A refusal that this run cannot lift blocks it. */
export async function dryRun(
  planned: Restoration,
  all: readonly Restoration[],
  facts: Facts,
  api: WritingClient,
): Promise<Restoration> {
  const { key, action, object, live } = planned;
  const { kind, namespace, name } = parseKey(key);
  const created = all.filter((one) => one.action === 'create');
  const waitsForNamespace = created.some((one) => one.key === formatKey({ kind: NAMESPACE, name: namespace ?? '' }));
  const waitsForCrd = restoredCrdOf(
    kind,
    all.filter((one) => one.action !== 'unchanged'),
  );
  if (action === 'unchanged' || action === 'blocked' || waitsForNamespace || waitsForCrd) return planned;

  const plural = facts.cluster.snapshot.served[kind]?.plural ?? kind;
  const send = (request: ApiRequest): Promise<unknown> =>
    api.request(resourcePath(object.apiVersion, plural, namespace, request.method === 'POST' ? undefined : name), {
      ...request,
      query: { ...request.query, dryRun: 'All' },
    });
  try {
    const answer = (await send(
      restoreRequest(object, live, restoringManager(facts.ownership.platform.name)),
    )) as KubeObject;
    if (live)
      return isRestored(live, answer, facts.ownership) ? { ...planned, action: 'unchanged', notes: [] } : planned;
    // Its managedFields follow in a patch. The server checks the right to that before it looks for the object.
    await send({ method: 'PATCH', contentType: 'application/merge-patch+json', body: {} }).catch((cause: unknown) => {
      if (!hasStatus(cause, 404)) throw cause;
    });
    return planned;
  } catch (cause) {
    if (!(cause instanceof ApiError)) throw cause;
    const other = withoutRefusedAddresses(object, cause);
    if (other)
      return dryRun({ ...planned, object: other.object, notes: [...planned.notes, other.note] }, all, facts, api);
    const lasting = mayPass(cause, planned, created) ? undefined : remedyFor(cause, planned);
    if (!lasting) return planned;
    const why = `the server refuses to ${live ? 'change' : 'create'} it: ${describeRefusal(cause)}`;
    return blocked(planned, lasting[0], why, lasting[1]);
  }
}

/** The refusal names something that this run creates first, such as a binding's role. */
function mayPass({ message }: ApiError, { key }: Restoration, created: readonly Restoration[]): boolean {
  return created.some((other) => other.key !== key && message.includes(`"${other.object.metadata.name}" not found`));
}

/** Undefined for what may pass by itself, such as a webhook that does not answer. */
function remedyFor({ status, message }: ApiError, planned: Restoration): [ErrorCode, string] | undefined {
  if (/denied (?:the )?request|violates PodSecurity/.test(message))
    return ['server-denied', 'Do what the policy asks, or have its owner exempt this object.'];
  if (status === 403) return ['server-forbidden', 'Use credentials that may do this, or lift what forbids it.'];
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
