import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { fieldsAt, textAt, withValueAt } from '../../kubernetes/objects/object';
import type { KubeLease } from '../../kubernetes/views/cluster';
import { inventoryName, type PlatformIdentity } from '../../model/inventory';
import { BrownfieldError } from '../../support/errors';
import { ApiError, type ApiRequest, hasStatus, resourcePath, type WritingClient } from '../client/api';
import { UNANSWERED_ANNOTATION, UnansweredWrites } from '../client/unanswered-writes';

/** A Lease that has not changed for this long is a dead run's. */
export const LEASE_SECONDS = 10;
/** A Lease that asks for more was set by hand, to keep runs out. */
const LONGEST_WAIT_SECONDS = 60;
const POLL_MS = 250;
const API_VERSION = 'coordination.k8s.io/v1';
const UNANSWERED = ['metadata', 'annotations', UNANSWERED_ANNOTATION];

/** The requests on one platform's Lease. Each write carries the version last seen, so of two racers one wins. */
export class Lease {
  /** Such as "Lease kube-system/brownfield-shop". */
  readonly subject: string;
  /** Every write of the Lease records them, for the next holder. */
  readonly unanswered = new UnansweredWrites();
  private readonly api: WritingClient;
  private readonly platform: PlatformIdentity;
  private readonly holder: string;
  private held?: KubeLease;

  /** @param command What the holder is doing, for those who find the Lease taken. */
  constructor(api: WritingClient, platform: PlatformIdentity, command: string) {
    const user = process.env.USER ?? process.env.USERNAME ?? 'someone';
    this.api = api;
    this.platform = platform;
    this.subject = `Lease ${platform.inventoryNamespace}/${inventoryName(platform.name)}`;
    this.holder = `${user}@${hostname()} (brownfield ${command}, pid ${process.pid}, run ${randomUUID().slice(0, 8)})`;
  }

  /**
   * Clocks differ, so a holder counts as dead only once we have watched its Lease stand still.
   * @throws BrownfieldError if a live run holds it, ApiError if the server refuses
   */
  async acquire(progress: (message: string) => void, signal: AbortSignal): Promise<void> {
    // Mostly there is none. A refusal is met again below, once it is known that nobody holds it.
    if (await this.take(undefined).catch(falseIfRefused)) return;
    let watched: { version?: string; since: number } | undefined;
    for (;;) {
      const askedAt = performance.now();
      const found = await this.read();
      signal.throwIfAborted();
      if (found && holderOf(found) && holderOf(found) !== this.holder) {
        const version = found.metadata?.resourceVersion;
        const seconds = found.spec?.leaseDurationSeconds ?? LEASE_SECONDS;
        if ((watched && watched.version !== version) || seconds > LONGEST_WAIT_SECONDS) throw this.lockedBy(found);
        if (!watched) progress(`${this.describe(found)} Waiting up to ${seconds} seconds to see if that run is alive.`);
        watched ??= { version, since: performance.now() };
        if (askedAt - watched.since < seconds * 1000) {
          await sleep(POLL_MS);
          continue;
        }
      }
      if (await this.take(found)) return;
    }
  }

  /** @throws ApiError if the server refuses */
  async renew(): Promise<'renewed' | 'lost'> {
    for (;;) {
      try {
        await this.write('PUT', this.held, { ...this.held?.spec, renewTime: now() });
        return 'renewed';
      } catch (error) {
        // An earlier renewal may have arrived although its answer did not.
        if (!hasStatus(error, 409) && !hasStatus(error, 404)) throw error;
        if (!(await this.isStillOurs())) return 'lost';
      }
    }
  }

  async isStillOurs(api: WritingClient = this.api): Promise<boolean> {
    const found = await this.read(api);
    this.held = holderOf(found) === this.holder ? found : undefined;
    return this.held !== undefined;
  }

  /** Deletes the Lease, unless it is another run's by now. While it lists unanswered writes it stays, with no holder. */
  async release(api: WritingClient): Promise<void> {
    for (let isOurs = this.held !== undefined; isOurs; isOurs = await this.isStillOurs(api)) {
      const { uid, resourceVersion } = this.held?.metadata ?? {};
      try {
        if (this.unanswered.annotation) await this.write('PUT', this.held, {}, api);
        else await this.request({ method: 'DELETE', body: { preconditions: { uid, resourceVersion } } }, api);
        return;
      } catch (error) {
        if (!hasStatus(error, 409) && !hasStatus(error, 404)) throw error;
      }
    }
  }

  private async take(found: KubeLease | undefined): Promise<boolean> {
    const { name, inventoryNamespace: namespace } = this.platform;
    const fresh = { apiVersion: API_VERSION, kind: 'Lease', metadata: { name: inventoryName(name), namespace } };
    const [holderIdentity, time] = [this.holder, now()];
    const spec = { holderIdentity, leaseDurationSeconds: LEASE_SECONDS, acquireTime: time, renewTime: time };
    this.unanswered.inherit(textAt(found, ...UNANSWERED));
    try {
      await this.write(found ? 'PUT' : 'POST', found ?? fresh, spec);
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      // The write may have arrived although its answer did not.
      if (BrownfieldError.is(error) && (await this.isStillOurs())) return true;
      throw error;
    }
  }

  private async write(
    method: 'POST' | 'PUT',
    lease: object | undefined,
    spec: KubeLease['spec'],
    api: WritingClient = this.api,
  ): Promise<void> {
    const body = withValueAt({ ...lease, spec }, UNANSWERED, this.unanswered.annotation);
    this.held = fieldsAt(await this.request({ method, body }, api));
  }

  private async read(api: WritingClient = this.api): Promise<KubeLease | undefined> {
    try {
      return fieldsAt(await this.request({}, api));
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  private request(request: ApiRequest, api: WritingClient = this.api): Promise<unknown> {
    const { name, inventoryNamespace } = this.platform;
    const object = request.method === 'POST' ? undefined : inventoryName(name);
    return api.request(resourcePath(API_VERSION, 'leases', inventoryNamespace, object), { ...request, isUrgent: true });
  }

  private describe(lease: KubeLease): string {
    const since = lease.spec?.acquireTime ?? lease.metadata?.creationTimestamp ?? '';
    return `Platform ${this.platform.name} is locked by ${holderOf(lease) ?? ''} since ${since.replace(/\.\d+/, '')}.`;
  }

  private lockedBy(lease: KubeLease): BrownfieldError {
    return new BrownfieldError(
      `${this.describe(lease)} Nothing was changed.`,
      `Try again when that run has finished. Deleting ${this.subject} stops it.`,
    );
  }
}

function falseIfRefused(error: unknown): false {
  if (error instanceof ApiError) return false;
  throw error;
}

function holderOf(lease: KubeLease | undefined): string | undefined {
  return lease?.spec?.holderIdentity;
}

/** The server wants six decimals. */
function now(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
