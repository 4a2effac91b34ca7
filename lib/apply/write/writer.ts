import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ApiError, type ApiRequest, hasStatus, resourcePath, type WritingClient } from '../../cluster/client/api';
import { METADATA_OF_ONE } from '../../cluster/client/lister';
import { PARALLEL_REQUESTS } from '../../cluster/client/transport';
import { kindDefinedBy, servedBy } from '../../cluster/snapshot/cluster';
import { redact } from '../../cluster/snapshot/redact';
import {
  describeKey,
  type KindId,
  kindOf,
  NAMESPACE,
  type ObjectKey,
  parseKey,
} from '../../kubernetes/objects/identity';
import { WEBHOOKS } from '../../kubernetes/objects/kinds';
import { type Fields, type KubeObject, sameJson, textAt, withMetadata } from '../../kubernetes/objects/object';
import { DIGEST_ANNOTATION, fieldManagers, PLATFORM_LABEL, restoringManager } from '../../model/marks';
import { targetFor, type Transfer } from '../../model/operation';
import type { LiveObject, Snapshot } from '../../model/snapshot';
import {
  type Handover,
  isManagedStep,
  type LeftBehind,
  type Precondition,
  type Step,
  type Write,
} from '../../model/step';
import { preconditionOn } from '../../plan/write';
import { BrownfieldError } from '../../support/errors';
import { type Seen, seenOf } from '../wait/watches';
import { handedOver, isHandedOver } from './handover';
import { isUnavailable, type ObjectTarget, refusal, RUN_AGAIN } from './refusals';
import { managersRequest, restoreRequest, withoutRefusedAddresses } from './restore';
import { transferred } from './transfer';

type Preconditions = Pick<LiveObject['metadata'], 'uid' | 'resourceVersion'>;

/** No stored object has this version, so a write that carries it can only create. */
const ONLY_IF_ABSENT = { resourceVersion: '1' };
/** The API server's caches take a moment to learn of a new namespace or schema. */
const PASSING_FAILURES = [404, 500];
const ATTEMPTS = 8;
const APPLY_PATCH = 'application/apply-patch+yaml';
const JSON_PATCH = 'application/json-patch+json';

/**
 * Writes through kubectl's proxy. Unlike `kubectl apply` and `kubectl delete`, every request can then carry a
 * precondition, so none can land on an object other than the one that was planned for, nor on a later version of it.
 */
export class Writer {
  private readonly api: WritingClient;
  private readonly managers: ReturnType<typeof fieldManagers>;
  private readonly restorer: string;
  private readonly signal?: AbortSignal;
  private readonly plurals = new Map<KindId, string>();
  /** Each object as it was once its fields had moved. */
  private readonly handedOver = new Map<ObjectKey, LiveObject>();
  private readonly limit = pLimit(PARALLEL_REQUESTS);

  /** @param signal Once it is aborted, no request starts. */
  constructor(api: WritingClient, platform: string, signal?: AbortSignal) {
    this.api = api;
    this.managers = fieldManagers(platform);
    this.restorer = restoringManager(platform);
    this.signal = signal;
  }

  /** Learns where a cluster serves each kind, and will serve those that the steps' CRDs define. */
  learnKinds(served: Snapshot['served'], steps: readonly Step[] = []): this {
    for (const { crd } of steps.filter(isManagedStep))
      if (crd) this.plurals.set(kindDefinedBy(crd), servedBy(crd).plural);
    for (const [kind, { plural }] of Object.entries(served)) this.plurals.set(kind, plural);
    return this;
  }

  /** @throws NotAvailableYet */
  async read(target: ObjectTarget): Promise<KubeObject | undefined> {
    try {
      return (await this.request(target)) as KubeObject;
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw refusal('read', target, error);
    }
  }

  seen(object: KubeObject): Seen {
    return seenOf(object, this.plurals.get(kindOf(object)) ?? object.kind);
  }

  /**
   * @returns The object as the server stored it. In a dry run, only its metadata.
   * @throws NotAvailableYet
   */
  async write(
    target: ObjectTarget,
    write: Pick<Write, 'method' | 'body' | 'force' | 'removedLabels' | 'handover' | 'precondition'>,
  ): Promise<KubeObject | undefined> {
    const { method, body, force, removedLabels, handover } = write;
    const precondition = handover ? await this.handOver(target, handover, write.precondition) : write.precondition;
    if (method === 'merge') {
      const { labels, annotations } = body.metadata;
      const metadata = {
        labels: { ...Object.fromEntries(removedLabels.map((key) => [key, null])), ...labels },
        annotations,
      };
      const manager = labels && PLATFORM_LABEL in labels ? this.managers.marks : this.managers.labels;
      return this.patch(target, { metadata }, precondition, manager);
    }
    return this.apply(target, body, precondition, force, this.managers.objects);
  }

  /** For an object that no step writes. */
  async create(object: KubeObject, manager: string = this.managers.objects): Promise<KubeObject> {
    return (await this.apply(targetFor(object), object, { expects: 'absent' }, false, manager)) as KubeObject;
  }

  /** A merge patch sets and removes what it names, and leaves all else alone. */
  patch(
    target: ObjectTarget,
    patch: { metadata?: Fields; data?: unknown },
    precondition: Precondition,
    manager: string = this.managers.marks,
  ): Promise<KubeObject | undefined> {
    return this.send('patch', target, precondition, (preconditions) => ({
      method: 'PATCH',
      contentType: 'application/merge-patch+json',
      query: { fieldManager: manager },
      body: { ...patch, metadata: { ...patch.metadata, ...preconditions } },
    }));
  }

  /** @throws NotAvailableYet */
  async delete(target: ObjectTarget, precondition: Precondition): Promise<void> {
    await this.send('delete', target, precondition, (preconditions) => ({
      method: 'DELETE',
      body: { apiVersion: 'v1', kind: 'DeleteOptions', preconditions, propagationPolicy: 'Background' },
    }));
  }

  /**
   * An operator may put its reference back at once. The garbage collector leaves an object that has any living owner, so
   * the Secret's namespace becomes one.
   */
  async detach({ key, uid, owners, namespaceUid }: LeftBehind): Promise<void> {
    const namespaceOwner = { apiVersion: 'v1', kind: NAMESPACE, name: parseKey(key).namespace, uid: namespaceUid };
    const ownerReferences = [
      ...owners.map((owner) => ({ uid: owner, $patch: 'delete' })),
      ...(namespaceUid ? [namespaceOwner] : []),
    ];
    const target = { key, apiVersion: 'v1', live: undefined };
    try {
      await this.request(target, {
        method: 'PATCH',
        contentType: 'application/strategic-merge-patch+json',
        query: { fieldManager: this.managers.marks },
        body: { metadata: { uid, ownerReferences } },
      });
    } catch (error) {
      if (!hasStatus(error, 404)) throw refusal('detach from its owner', target, error);
    }
  }

  /** It starts from the object as it is now, whoever has written to it since it was inspected. */
  async transfer(operation: Transfer): Promise<void> {
    const { target, to } = operation;
    for (let attempt = 1; ; attempt++) {
      const object = await this.read(target);
      if (!object || object.metadata.uid !== target.live?.metadata.uid)
        throw new BrownfieldError(`${describeKey(target.key)} was replaced after it was inspected.`, RUN_AGAIN);
      const metadata = { ...transferred(object, operation), resourceVersion: object.metadata.resourceVersion };
      const body = Object.entries(metadata).map(([field, value]) => ({ op: 'add', path: `/metadata/${field}`, value }));
      try {
        const query = { fieldManager: to.manager };
        return void (await this.request(target, { method: 'PATCH', contentType: JSON_PATCH, query, body }));
      } catch (error) {
        if (!hasStatus(error, 409) || attempt === ATTEMPTS) throw refusal('stop managing', target, error);
      }
    }
  }

  /**
   * Creates an object, or replaces all of its content.
   * @param note Told what the object had to give up.
   * @throws NotAvailableYet
   */
  async restore(target: ObjectTarget, wanted: KubeObject, note: (text: string) => void): Promise<KubeObject> {
    let object = wanted;
    for (let attempt = 1; ; attempt++) {
      const found = await this.read(target);
      const live = found || target.live ? this.requireUntouched(target, found) : undefined;
      try {
        return (await this.request(target, restoreRequest(object, live, this.restorer))) as KubeObject;
      } catch (error) {
        const other = error instanceof ApiError ? withoutRefusedAddresses(object, error) : undefined;
        const mayPass = [409, ...PASSING_FAILURES].some((status) => hasStatus(error, status));
        if (other) {
          object = other.object;
          note(other.note);
        } else if (attempt < ATTEMPTS && mayPass && !isUnavailable(target, error)) await sleep(100 * attempt);
        else throw refusal('restore', target, error);
      }
    }
  }

  /** @param written What `restore` returned. */
  async restoreManagers(object: KubeObject, written: KubeObject): Promise<void> {
    const target = targetFor(object);
    let now: KubeObject | undefined = written;
    for (let attempt = 1; now && now.metadata.uid === written.metadata.uid; attempt++) {
      try {
        return void (await this.request(target, managersRequest(object, written, now, this.restorer)));
      } catch (error) {
        if (!(hasStatus(error, 409) || hasStatus(error, 404)) || attempt === ATTEMPTS)
          throw refusal('restore the field managers of', target, error);
      }
      now = await this.read(target);
    }
    throw new BrownfieldError(
      `${describeKey(target.key)} was deleted by someone else as soon as it was restored.`,
      RUN_AGAIN,
    );
  }

  private apply(
    target: ObjectTarget,
    body: KubeObject,
    precondition: Precondition,
    force: boolean,
    fieldManager: string,
  ): Promise<KubeObject | undefined> {
    return this.send('apply', target, precondition, (preconditions) => ({
      method: 'PATCH',
      contentType: APPLY_PATCH,
      // An apply refuses unknown fields in any case. All that validation adds is a second parse, to find repeated keys.
      query: { fieldManager, force: String(force), fieldValidation: 'Ignore' },
      accept: this.api.isDryRun ? METADATA_OF_ONE : undefined,
      body: withMetadata(body, preconditions),
    }));
  }

  private async send(
    verb: string,
    target: ObjectTarget,
    precondition: Precondition,
    request: (preconditions: Preconditions) => ApiRequest,
  ): Promise<KubeObject | undefined> {
    let preconditions = await this.fieldsOf(target, precondition);
    for (let attempt = 1; ; attempt++) {
      try {
        return (await this.request(target, request(preconditions))) as KubeObject;
      } catch (error) {
        if (verb === 'delete' && hasStatus(error, 404)) return undefined;
        const isConflict =
          hasStatus(error, 409) || (error instanceof ApiError && error.message.includes('metadata.uid'));
        const isPassing = PASSING_FAILURES.some((status) => hasStatus(error, status)) && !isUnavailable(target, error);
        if (attempt === ATTEMPTS || !(isConflict || isPassing)) throw refusal(verb, target, error);
        if (isPassing) {
          await sleep(250 * attempt);
          continue;
        }
        const found = await this.read(target);
        if (!found && verb === 'delete') return undefined;
        const resourceVersion = textAt(found, 'metadata', 'resourceVersion');
        const hasMoved = ![undefined, ONLY_IF_ABSENT.resourceVersion, resourceVersion].includes(
          preconditions.resourceVersion,
        );
        if (!(hasMoved && this.mayOverwrite(target, precondition, found))) this.requireUntouched(target, found);
        if (!hasMoved) throw refusal(verb, target, error);
        // A controller that writes without a pause would win every race.
        const isLastTry = precondition.expects === 'same-object' && attempt === ATTEMPTS - 1;
        preconditions = { ...preconditions, resourceVersion: isLastTry ? undefined : resourceVersion };
      }
    }
  }

  /** Even a write that may overwrite anyone's change carries a version, so that it fails if it arrives too late. */
  private async fieldsOf(target: ObjectTarget, precondition: Precondition): Promise<Preconditions> {
    if (precondition.expects === 'absent') return ONLY_IF_ABSENT;
    const { uid } = precondition;
    if (precondition.expects === 'unmodified') return { uid, resourceVersion: precondition.resourceVersion };
    // A conflict would hide what the dry run is there to find.
    if (this.api.isDryRun) return { uid };
    const known = this.known(target);
    const object = known?.metadata.uid === uid ? known : await this.read(target);
    return { uid, resourceVersion: textAt(object, 'metadata', 'resourceVersion') };
  }

  /** Whether a write that asks only for the same object may overwrite what has changed. Another run's work it may not. */
  private mayOverwrite(target: ObjectTarget, precondition: Precondition, found: KubeObject | undefined): boolean {
    if (precondition.expects !== 'same-object' || !found || found.metadata.uid !== precondition.uid) return false;
    const known = this.known(target);
    // A run rewrites a webhook itself, to get past it.
    const isWebhook = WEBHOOKS.includes(parseKey(target.key).kind);
    if (!this.api.mayOverlap?.() || isWebhook || !known || known.metadata.uid !== precondition.uid) return true;
    const ourLastWrite = ({ metadata }: LiveObject): unknown => [
      metadata.annotations?.[DIGEST_ANNOTATION],
      metadata.writers?.find(({ manager }) => manager === this.managers.objects)?.time,
    ];
    return sameJson(ourLastWrite(known), ourLastWrite(redact(found, true)));
  }

  private known({ key, live }: ObjectTarget): LiveObject | undefined {
    return this.handedOver.get(key) ?? live;
  }

  /** Moves the fields once, however often the write is retried. Returns the precondition for that write. */
  private async handOver(target: ObjectTarget, handover: Handover, precondition: Precondition): Promise<Precondition> {
    for (let attempt = 1; !this.handedOver.has(target.key); attempt++) {
      const object = this.requireUntouched(target, await this.read(target));
      const body = [
        { op: 'add', path: '/metadata/managedFields', value: handedOver(object, handover, this.managers.objects) },
        { op: 'replace', path: '/metadata/resourceVersion', value: object.metadata.resourceVersion },
      ];
      try {
        const reply = (await this.request(target, {
          method: 'PATCH',
          contentType: JSON_PATCH,
          query: { fieldManager: this.managers.marks },
          body,
        })) as KubeObject;
        if (!isHandedOver(reply, handover, this.managers.objects))
          throw new ApiError(422, 'the server did not accept the new managedFields');
        this.handedOver.set(target.key, redact(reply, true));
      } catch (error) {
        if (!hasStatus(error, 409) || attempt === ATTEMPTS) throw refusal('take over the fields of', target, error);
      }
    }
    return preconditionOn(this.handedOver.get(target.key) as LiveObject, precondition.expects === 'unmodified');
  }

  /** A controller's write to the status moves the version too, and that is no reason to stop. */
  private requireUntouched(target: ObjectTarget, found: KubeObject | undefined): KubeObject {
    const known = this.known(target);
    if (known && found && sameJson(comparedFields(known), comparedFields(redact(found, true)))) return found;
    const what = target.live ? 'replaced or changed' : 'created';
    throw new BrownfieldError(
      `${describeKey(target.key)} was ${what} by someone else after it was inspected, so it was left alone.`,
      RUN_AGAIN,
    );
  }

  private request({ key, apiVersion }: ObjectTarget, request?: ApiRequest): Promise<unknown> {
    const { kind, namespace, name } = parseKey(key);
    return this.limit(() => {
      this.signal?.throwIfAborted();
      const item = request?.method === 'POST' ? undefined : name;
      return this.api.request(resourcePath(apiVersion, this.plurals.get(kind) ?? kind, namespace, item), request);
    });
  }
}

function comparedFields({ metadata: { uid, generation, labels, writers }, data }: LiveObject): unknown {
  return { uid, generation, labels, data, writes: writers?.map(({ manager, time }) => [manager, time]) };
}
