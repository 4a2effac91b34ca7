import { ApiError, type ApiRequest, resourcePath, type WritingClient } from '../../cluster/client/api';
import type { Cluster } from '../../cluster/snapshot/cluster';
import { formatKey, parseKey } from '../../kubernetes/objects/identity';
import { fieldsAt, type KubeObject, withMetadata } from '../../kubernetes/objects/object';
import { fieldManagers } from '../../model/marks';
import { type DeleteStep, isDeleteStep, type WritingStep } from '../../model/step';
import { deletionIn } from '../../plan/deletion/replacements';
import type { Planned } from '../../render/flow';
import type { Run } from '../run';
import { Writer } from '../write/writer';
import type { PlannedChanges } from './changes';

export type SentStep = WritingStep | DeleteStep;

export interface Refusal {
  readonly step: SentStep;
  readonly error: ApiError;
  /** The object was tried in a namespace other than its own, which does not exist yet. */
  readonly inOtherNamespace?: boolean;
}

/** Every cluster has these. The second is for an object whose name is taken in the first. */
const EXISTING_NAMESPACES = ['default', 'kube-system'];

/** Carries a refusal past the writer, which would retry or reword an ApiError. */
class Refused extends Error {
  readonly error: ApiError;

  constructor(error: ApiError) {
    super(`A dry run was refused with status ${error.status}.`);
    this.error = error;
  }
}

/** Sends a step's own request as a dry run. */
export class DryRunner {
  private readonly api: WritingClient;
  private readonly writer: Writer;
  private readonly cluster: Cluster;
  private readonly changes: PlannedChanges;
  private readonly manager: string;
  private readonly viaTerraform: boolean;

  constructor({ plan, cluster }: Planned, { api, target }: Run, changes: PlannedChanges) {
    this.api = dryRunning(api);
    this.writer = new Writer(this.api, plan.platform.name).learnKinds(cluster.snapshot.served);
    this.cluster = cluster;
    this.changes = changes;
    this.manager = fieldManagers(plan.platform.name).objects;
    this.viaTerraform = target === 'terraform';
  }

  /** Undefined if the server accepts the request, or its answer proves nothing. */
  async refusalOf(step: SentStep): Promise<Refusal | undefined> {
    const inOtherNamespace = this.changes.createsNamespaceOf(step);
    const error = await this.send(step, inOtherNamespace);
    return error && { step, error, inOtherNamespace };
  }

  private async send(step: SentStep, inOtherNamespace: boolean): Promise<ApiError | undefined> {
    if (isDeleteStep(step)) return errorOf(this.writer.delete(step, step.precondition));
    const deletion = deletionIn(step);
    if (deletion) return (await this.send(deletion, false)) ?? this.createAgain(step);
    if (inOtherNamespace) return this.createElsewhere(step);
    if (step.write.handover) return this.replace(step, step.write.handover.outcome);
    const error = await errorOf(this.writer.write(step, step.write));
    // What Terraform leaves alone is forced after it has run, so here a conflict only hides other faults.
    const isForcedLater = this.viaTerraform && error?.status === 409 && !step.write.force;
    return isForcedLater ? errorOf(this.writer.write(step, { ...step.write, force: true })) : error;
  }

  /** The server reports a missing namespace before it looks at the fields. */
  private async createElsewhere(step: WritingStep): Promise<ApiError | undefined> {
    for (const namespace of EXISTING_NAMESPACES) {
      const target = { ...step, key: formatKey({ ...parseKey(step.key), namespace }) };
      const body = withMetadata(step.write.body, { namespace });
      const error = await errorOf(
        this.writer.write(target, { ...step.write, body, precondition: { expects: 'absent' } }),
      );
      if (error?.status !== 409) return error;
    }
    return undefined;
  }

  /** The server checks all else before it finds the name taken. */
  private async createAgain({ key, apiVersion, write }: WritingStep): Promise<ApiError | undefined> {
    const { kind, namespace } = parseKey(key);
    const path = resourcePath(apiVersion, this.cluster.snapshot.served[kind]?.plural ?? kind, namespace);
    const query = { fieldManager: this.manager, fieldValidation: 'Strict' };
    const error = await errorOf(this.api.request(path, { method: 'POST', query, body: write.body }));
    // What it replaces may still hold its port, or its share of a quota.
    return error && (error.status === 409 || /already allocated|exceeded quota/.test(error.message))
      ? undefined
      : error;
  }

  /** Dry runs cannot be chained, so a write that follows a handover is checked by its outcome. */
  private async replace({ key, apiVersion, live }: WritingStep, outcome: KubeObject): Promise<ApiError | undefined> {
    const { kind, namespace, name } = parseKey(key);
    const plural = this.cluster.snapshot.served[kind]?.plural ?? kind;
    const error = await errorOf(
      this.api.request(resourcePath(apiVersion, plural, namespace, name), {
        method: 'PUT',
        query: { fieldManager: this.manager, fieldValidation: 'Strict' },
        body: withMetadata(outcome, { resourceVersion: live?.metadata.resourceVersion }),
      }),
    );
    // The real write is a patch, which needs neither the right to update nor this version.
    return error && [403, 409].includes(error.status) ? undefined : error;
  }
}

/** A client through which nothing can be written. */
export function dryRunning(api: WritingClient): WritingClient {
  const request = async (path: string, options: ApiRequest = {}): Promise<unknown> => {
    const { method = 'GET', query } = options;
    if (method === 'GET') return api.request(path, options);
    // When a deletion has a body, the server ignores the options in its query.
    const body = method === 'DELETE' ? { ...fieldsAt(options.body), dryRun: ['All'] } : options.body;
    try {
      return await api.request(path, { ...options, query: { ...query, dryRun: 'All' }, body });
    } catch (cause) {
      throw cause instanceof ApiError ? new Refused(cause) : cause;
    }
  };
  return { target: api.target, list: (...args) => api.list(...args), request, isDryRun: true };
}

export async function errorOf(request: Promise<unknown>): Promise<ApiError | undefined> {
  try {
    await request;
    return undefined;
  } catch (cause) {
    if (cause instanceof Refused) return cause.error;
    throw cause;
  }
}
