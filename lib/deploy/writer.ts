import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, ApiError, type ApiRequest, hasStatus, resourcePath } from '../cluster/api';
import { type Cluster, kindDefinedBy, servedBy } from '../cluster/cluster';
import { redact } from '../cluster/redact';
import type { LiveObject } from '../cluster/snapshot';
import { BrownfieldError } from '../errors';
import { CRD, describeKey, type KindId, kindOf, parseKey } from '../kubernetes/identity';
import { type Fields, type KubeObject, sameJson, withMetadata } from '../kubernetes/object';
import type { Step } from '../plan/step';

type Target = Pick<Step, 'key' | 'apiVersion' | 'live'>;

export const RUN_AGAIN = 'What was done so far stays done. Run the command again to plan afresh and carry on.';

/** No stored object has this version, so a write that carries it can only create. */
const ONLY_IF_ABSENT = { resourceVersion: '1' };
/** A new CRD, or a new webhook's pod, takes a moment to answer. */
const PASSING_FAILURES = [404, 500, 503];
const ATTEMPTS = 8;
const APPLY_PATCH = 'application/apply-patch+yaml';
const SCHEMA_FAULT = /failed to create typed patch object \(.*?\): (?:errors:)?([^]+)/;

/**
 * Writes through kubectl's proxy. Unlike `kubectl apply` and `kubectl delete`, every request can then carry a
 * precondition, so none can land on an object other than the one that was planned for.
 */
export class Writer {
  private readonly api: Api;
  private readonly plurals: ReadonlyMap<KindId, string>;

  constructor(api: Api, cluster: Cluster, steps: readonly Step[] = []) {
    this.api = api;
    const crds = steps.flatMap(({ declaration }) =>
      declaration && kindOf(declaration.object) === CRD ? declaration.object : [],
    );
    this.plurals = new Map([
      ...crds.map((crd) => [kindDefinedBy(crd), servedBy(crd).plural] as const),
      ...Object.entries(cluster.snapshot.served).map(([kind, { plural }]) => [kind, plural] as const),
    ]);
  }

  async read(target: Target): Promise<KubeObject | undefined> {
    try {
      return (await this.api.request(this.pathOf(target))) as KubeObject;
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw refusal('read', target, error);
    }
  }

  /** @param isExact Fail if anyone has changed the object since it was inspected, not only if they replaced it. */
  apply(target: Target, object: KubeObject, manager: string, isExact: boolean): Promise<void> {
    return this.write('apply', target, isExact, (preconditions) => ({
      method: 'PATCH',
      contentType: APPLY_PATCH,
      query: { fieldManager: manager, force: 'true', fieldValidation: 'Strict' },
      body: withMetadata(object, preconditions),
    }));
  }

  /** Asks the server, without writing, whether the object fits its schema. Any other refusal may pass once earlier steps are done. */
  async checkSchema(target: Step, object: KubeObject, manager: string): Promise<void> {
    const query = { fieldManager: manager, force: 'true', fieldValidation: 'Strict', dryRun: 'All' };
    try {
      await this.api.request(this.pathOf(target), { method: 'PATCH', contentType: APPLY_PATCH, query, body: object });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const fault = SCHEMA_FAULT.exec(error.message)?.[1]?.replace(/, got &.*/g, '');
      if (fault)
        throw new BrownfieldError(
          `${target.declaration?.place ?? target.addon}: ${describeKey(target.key)}: ${fault.trim()}`,
          'Correct that field. Nothing was written.',
        );
    }
  }

  /** A merge patch sets and removes what it names, and leaves all else alone. */
  patch(target: Target, patch: { metadata?: Fields; data?: unknown }, manager: string): Promise<void> {
    return this.write('patch', target, true, (preconditions) => ({
      method: 'PATCH',
      contentType: 'application/merge-patch+json',
      query: { fieldManager: manager },
      body: { ...patch, metadata: { ...patch.metadata, ...preconditions } },
    }));
  }

  delete(target: Target, isExact: boolean): Promise<void> {
    return this.write('delete', target, isExact, (preconditions) => ({
      method: 'DELETE',
      body: { apiVersion: 'v1', kind: 'DeleteOptions', preconditions, propagationPolicy: 'Background' },
    }));
  }

  private async write(
    verb: string,
    target: Target,
    isExact: boolean,
    request: (preconditions: Fields) => ApiRequest,
  ): Promise<void> {
    const { live } = target;
    let resourceVersion = live?.metadata.resourceVersion;
    for (let attempt = 1; ; attempt++) {
      try {
        const preconditions = live
          ? { uid: live.metadata.uid, ...(isExact ? { resourceVersion } : {}) }
          : ONLY_IF_ABSENT;
        await this.api.request(this.pathOf(target), request(preconditions));
        return;
      } catch (error) {
        if (verb === 'delete' && hasStatus(error, 404)) return;
        const isConflict =
          hasStatus(error, 409) || (error instanceof ApiError && error.message.includes('metadata.uid'));
        const isPassing = PASSING_FAILURES.some((status) => hasStatus(error, status));
        if (attempt === ATTEMPTS || !(isConflict || isPassing)) throw refusal(verb, target, error);
        if (isConflict) resourceVersion = await this.versionIfUntouched(target);
        else await sleep(250 * attempt);
      }
    }
  }

  /** A controller's write to the status moves the version too, and that is no reason to stop. */
  private async versionIfUntouched(target: Target): Promise<string | undefined> {
    const found = await this.read(target);
    const current = found && redact(found, true);
    if (target.live && current && sameJson(essenceOf(target.live), essenceOf(current)))
      return current.metadata.resourceVersion;
    const what = target.live ? 'replaced or changed' : 'created';
    throw new BrownfieldError(
      `${describeKey(target.key)} was ${what} by someone else after it was inspected, so it was left alone.`,
      RUN_AGAIN,
    );
  }

  private pathOf({ key, apiVersion }: Target): string {
    const { kind, namespace, name } = parseKey(key);
    return resourcePath(apiVersion, this.plurals.get(kind) ?? kind, namespace, name);
  }
}

function essenceOf({ metadata: { uid, generation, labels, writers }, data }: LiveObject): unknown {
  return { uid, generation, labels, data, writes: writers?.map(({ manager, time }) => [manager, time]) };
}

function refusal(verb: string, { key }: Target, error: unknown): unknown {
  return error instanceof ApiError
    ? new BrownfieldError(`Cannot ${verb} ${describeKey(key)}: ${error.message}`, RUN_AGAIN)
    : error;
}
