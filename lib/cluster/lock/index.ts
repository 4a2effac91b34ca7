import { setMaxListeners } from 'node:events';
import type { PlatformIdentity } from '../../model/inventory';
import { BrownfieldError, messageOf } from '../../support/errors';
import { ApiError, type ApiRequest, hasStatus, isWrite, type WritingClient } from '../client/api';
import { InventoryWatch } from './inventory-watch';
import { Lease, LEASE_SECONDS } from './lease';

const RENEW_EVERY_MS = 1000;
/** A write starts only this soon after a renewal, which leaves it time to arrive before the Lease can be taken. */
const WRITABLE_MS = (LEASE_SECONDS * 1000) / 2;
const INVENTORY_MAX_AGE_MS = 250;

/** One run's right to write to a platform. It ends when the Lease is lost, or someone else changes the inventory. */
export class Lock {
  /** Checks the lock before every write. Once the run must stop it refuses reads too, which ends all waiting. */
  readonly api: WritingClient;
  private readonly unchecked: WritingClient;
  private readonly lease: Lease;
  private readonly inventory: InventoryWatch;
  private readonly progress: (message: string) => void;
  private readonly stopping = new AbortController();
  private readonly underWay = new Set<Promise<unknown>>();
  private isLeased = false;
  private mustRelease = false;
  /** When the last renewal that succeeded was sent, by both clocks: the steady one stands still while a laptop sleeps. */
  private renewedAt = { steady: -Infinity, wall: -Infinity };
  private renewing?: Promise<void>;
  private timer?: NodeJS.Timeout;

  constructor(api: WritingClient, platform: PlatformIdentity, command: string, progress: (message: string) => void) {
    this.unchecked = api;
    this.lease = new Lease(api, platform, command);
    this.inventory = new InventoryWatch(api, platform);
    this.progress = progress;
    setMaxListeners(0, this.signal);
    this.api = {
      target: api.target,
      mayOverlap: () => !this.isLeased,
      watch: api.watch?.bind(api),
      request: async (path: string, request?: ApiRequest) => {
        this.signal.throwIfAborted();
        return request && isWrite(request) ? this.finishing(this.write(path, request)) : api.request(path, request);
      },
      list: async (path, request, shrink) => {
        this.signal.throwIfAborted();
        return api.list(path, request, shrink);
      },
    };
  }

  /** Aborted, with the reason, once the run must stop. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** False where the cluster refuses us a Lease. */
  get hasLease(): boolean {
    return this.isLeased;
  }

  /** For how long nobody else can take the Lease, even if we never renew it again. */
  get safeForMs(): number {
    return LEASE_SECONDS * 1000 - (this.isLeased ? this.ageMs : 0);
  }

  /** @throws BrownfieldError if a live run holds the lock */
  async acquire(): Promise<void> {
    await this.finishing(this.takeLease());
    await this.finishing(this.lease.unanswered.cancel(this.unchecked, this.progress));
    await this.inventory.start();
  }

  /** @throws BrownfieldError unless the run may still write */
  async confirm(inventoryMaxAgeMs: number = 0): Promise<void> {
    await this.confirmLease();
    if (!(await this.inventory.isAsExpected(inventoryMaxAgeMs))) {
      this.stop(
        new BrownfieldError(
          `The inventory, ${this.inventory.subject}, was changed by someone else during this run, so this run has stopped.`,
          'Another run has probably applied this platform. Check that your config is the latest, and run the command again.',
        ),
      );
    }
    this.signal.throwIfAborted();
  }

  /** The Lease is not released before this work has ended. */
  finishing<Result>(work: Promise<Result>): Promise<Result> {
    this.underWay.add(work);
    return work.finally(() => this.underWay.delete(work));
  }

  stop(reason: BrownfieldError): void {
    this.stopping.abort(reason);
  }

  /** Lets writes that are under way end, and gives the Lease up. Failing to is no failure of the run. */
  async release(connect: () => Promise<WritingClient>): Promise<void> {
    this.stop(new BrownfieldError('The run has ended.', 'Run the command again.'));
    await Promise.allSettled(this.underWay);
    clearInterval(this.timer);
    const { unanswered, subject } = this.lease;
    try {
      if (this.mustRelease) await this.lease.release(await connect());
      // With no Lease to tell the next run of them, this one must try.
      else if (unanswered.annotation) await unanswered.cancel(await connect(), this.progress);
    } catch (cause) {
      const fault = this.mustRelease
        ? `Cannot delete ${subject}, so the next run waits ${LEASE_SECONDS} seconds`
        : 'A write that got no answer may still arrive';
      this.progress(`warning: ${fault}: ${faultOf(cause)}`);
    }
  }

  private get ageMs(): number {
    return Math.max(performance.now() - this.renewedAt.steady, Date.now() - this.renewedAt.wall);
  }

  private async takeLease(): Promise<void> {
    try {
      await this.lease.acquire(this.progress, this.signal);
      this.mustRelease = true;
      // A right to create it without the right to update it must show now, and not halfway through the run.
      await this.renew();
      this.isLeased = true;
      this.timer = setInterval(() => void this.keepAlive(), RENEW_EVERY_MS).unref();
    } catch (cause) {
      if (!(cause instanceof ApiError)) throw cause;
      // The namespace is missing, which the plan reports.
      if (hasStatus(cause, 404)) return;
      if (![400, 403, 422].includes(cause.status) && !isWebhookDown(cause))
        throw new BrownfieldError(`Cannot take ${this.lease.subject}: ${cause.message}`, 'Run the command again.');
      this.progress(
        `warning: Going on without a lock, because ${this.lease.subject} is refused: ${cause.message}\n` +
          'To keep runs from overlapping, allow get, create, update and delete on leases.coordination.k8s.io in that namespace.',
      );
    }
  }

  private async write(path: string, request: ApiRequest): Promise<unknown> {
    await this.confirm(INVENTORY_MAX_AGE_MS);
    const { unanswered } = this.lease;
    const beforeSend = async (): Promise<void> => {
      await this.confirmLease();
      unanswered.add(path, request);
      // A deletion is on record before it is sent, in case this run is killed before its next renewal.
      if (request.method === 'DELETE' && this.isLeased) await this.renewAfresh();
    };
    const checked = { ...request, beforeSend };
    try {
      const reply = await (path === this.inventory.path
        ? this.inventory.write(checked)
        : this.unchecked.request(path, checked));
      unanswered.remove(path);
      return reply;
    } catch (error) {
      // After its own timeout, the server may still carry a request out.
      if (error instanceof ApiError && error.status <= 500) unanswered.remove(path);
      throw error;
    }
  }

  /** A renewal that is under way was sent too early to count. Those who wait for it share the next. */
  private async renewAfresh(): Promise<void> {
    await this.renewing?.catch(() => undefined);
    await this.keepAlive();
    await this.confirmLease();
  }

  /** A run that was only busy or paused finds its Lease untouched, and goes on. */
  private async confirmLease(): Promise<void> {
    while (this.isLeased && !this.signal.aborted && this.ageMs > WRITABLE_MS) {
      if (!(await this.keepAlive())) await new Promise((resolve) => setTimeout(resolve, RENEW_EVERY_MS));
    }
    this.signal.throwIfAborted();
  }

  /** Returns whether it renewed. One failure does no harm; the run stops when none has succeeded for a Lease's time. */
  private async keepAlive(): Promise<boolean> {
    const isAboutToExpire = this.safeForMs <= 0 && !this.renewing;
    try {
      await (this.renewing ??= this.renew().finally(() => (this.renewing = undefined)));
      return true;
    } catch (cause) {
      if (isAboutToExpire) this.lose(`could not be renewed in time (${faultOf(cause)})`);
      return false;
    }
  }

  private async renew(): Promise<void> {
    const sentAt = { steady: performance.now(), wall: Date.now() };
    const isOurs = await this.lease.renew().then(
      (outcome) => outcome === 'renewed',
      (cause: unknown) => {
        // Nobody else can write the Lease then either, and this run may be the one that repairs the webhook.
        if (this.isLeased && isWebhookDown(cause)) return this.lease.isStillOurs();
        throw cause;
      },
    );
    if (isOurs) this.renewedAt = sentAt;
    else this.lose('was deleted, or taken by another run');
  }

  private lose(how: string): void {
    clearInterval(this.timer);
    this.stop(
      new BrownfieldError(
        `This run lost its lock and has stopped: ${this.lease.subject} ${how}.`,
        'Changes that were already made are kept. Check that your config is the latest, and run the command again.',
      ),
    );
  }
}

function isWebhookDown(error: unknown): boolean {
  return hasStatus(error, 500) && messageOf(error).includes('failed calling webhook');
}

function faultOf(error: unknown): string {
  return BrownfieldError.is(error) ? error.fault : messageOf(error);
}
