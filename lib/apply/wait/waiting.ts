import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BrownfieldError } from '../../support/errors';
import { countOf, listOf } from '../../support/text';
import type { Run } from '../run';
import { NotAvailableYet, RUN_AGAIN } from '../write/refusals';
import type { Seen, Watches } from './watches';

/** Why something is not done yet. */
export interface Pending {
  readonly message: string;
  /** More on the cause, one line each. It is asked for only when the time is up. */
  readonly explain?: () => Promise<readonly string[]>;
  /** The object that has to change first. */
  readonly seen?: Seen;
}

/** One look or one try. Undefined once it is done. */
export type Attempt = () => Promise<Pending | undefined>;

export interface Poll {
  /** Starts the time limit, if that has not happened yet, and settles once the attempt is done. */
  wait(): Promise<void>;
}

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
/** A wait is reported once it is this old, and a change in it no more often than the longest pause. */
const REPORTED_AFTER_MS = 400;
const MOST_EXPLAINED = 3;

/** All the waits of one run. The first failure stops the others, and is the one that is reported. */
export class Waits {
  /** How many have ended that were not done at their first attempt. */
  endedCount = 0;
  private readonly options: Pick<Run, 'timeoutSeconds' | 'progress'>;
  private readonly watches: Watches;
  private readonly abort = new AbortController();
  private readonly pending = new Map<string, Pending>();
  private reported = { text: '', at: 0 };
  private givingUp?: Promise<never>;

  constructor(options: Pick<Run, 'timeoutSeconds' | 'progress'>, watches: Watches) {
    this.options = options;
    this.watches = watches;
    setMaxListeners(0, this.abort.signal);
  }

  get signal(): AbortSignal {
    return this.abort.signal;
  }

  fail(cause: unknown): never {
    this.abort.abort(cause);
    throw this.signal.reason;
  }

  /** Repeats an attempt until it is done, or the time limit is up. */
  until(subject: string, attempt: Attempt): Promise<void> {
    return this.poll(subject, attempt).wait();
  }

  /** Repeats an attempt from now on, so that a failure is seen at once. The time limit runs only once someone waits. */
  poll(subject: string, attempt: Attempt): Poll {
    let since: number | undefined;
    const repeat = async (): Promise<void> => {
      let pending = await untilAvailable(attempt);
      if (!pending) return;
      for (let pause = FIRST_PAUSE_MS; pending; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
        const left = since === undefined ? Infinity : since + this.options.timeoutSeconds * 1000 - Date.now();
        if (since !== undefined) this.note(subject, pending, since);
        if (left <= 0) await (this.givingUp ??= this.giveUp(subject));
        await this.pause(Math.min(pause, left), pending.seen);
        // A watch is believed only for the first, short pauses.
        const isSame = pause < Math.min(left, LONGEST_PAUSE_MS) && pending.seen && this.watches.isCurrent(pending.seen);
        if (!isSame) pending = await untilAvailable(attempt);
      }
      this.endedCount++;
      this.pending.delete(subject);
    };
    const done = repeat().catch((cause: unknown) => this.fail(cause));
    // Nobody may be waiting yet. The failure reaches the run through the signal.
    done.catch(() => undefined);
    return {
      wait: () => {
        since ??= Date.now();
        return done;
      },
    };
  }

  /** It ends early if the object changes. */
  private async pause(milliseconds: number, seen?: Seen): Promise<void> {
    const over = new AbortController();
    const changed = seen ? [this.watches.untilChanged(seen, over.signal)] : [];
    const signal = AbortSignal.any([this.signal, over.signal]);
    try {
      // An object that changes all the time is still not read without a pause.
      const soonest = sleep(Math.min(milliseconds, FIRST_PAUSE_MS), undefined, { signal });
      await Promise.all([soonest, Promise.race([sleep(milliseconds, undefined, { signal }), ...changed])]);
    } finally {
      over.abort();
    }
  }

  private note(subject: string, pending: Pending, since: number): void {
    this.pending.set(subject, pending);
    const now = Date.now();
    if (now - since < REPORTED_AFTER_MS || now - this.reported.at < LONGEST_PAUSE_MS) return;
    const text = summarize([...this.pending]);
    if (text !== this.reported.text) this.options.progress(`Waiting for ${text}`);
    this.reported = { text, at: now };
  }

  private async giveUp(overdue: string): Promise<never> {
    const all = [...this.pending].sort(([left], [right]) => Number(right === overdue) - Number(left === overdue));
    const details = await Promise.all(all.slice(0, MOST_EXPLAINED).map(async ([, { explain }]) => explain?.() ?? []));
    const rest = all.slice(MOST_EXPLAINED).map(([subject, { message }]) => `Also waiting for ${subject} (${message}).`);
    throw new BrownfieldError(
      [
        `Gave up after ${countOf(this.options.timeoutSeconds, 'second')} of waiting for ${summarize(all)}.`,
        ...details.flat(),
        ...rest,
      ].join('\n'),
      `${RUN_AGAIN} To wait longer, raise --timeout.`,
    );
  }
}

async function untilAvailable(attempt: Attempt): Promise<Pending | undefined> {
  try {
    return await attempt();
  } catch (cause) {
    if (cause instanceof NotAvailableYet) return { message: cause.message };
    throw cause;
  }
}

function summarize(pending: readonly (readonly [string, Pending])[]): string {
  return listOf(
    pending.map(([subject, { message }]) => `${subject} (${message})`),
    MOST_EXPLAINED,
  );
}
