import { describeKey, type ObjectKey } from '../kubernetes/objects/identity';
import type { Plan } from '../model/plan';
import type { Bypass } from '../model/schedule';
import { isManagedStep, type Step, type Write } from '../model/step';
import type { Writer } from './write/writer';

/** A webhook that fails for less than this may only be restarting. */
const RESTART_GRACE_MS = 3000;

/** Gets the writes that repair a webhook's server past that webhook, where the plan allows it. */
export class Bypasses {
  private readonly plan: Plan;
  private readonly writer: Writer;
  private readonly progress: (message: string) => void;
  private readonly failingSince = new Map<Bypass, number>();
  private readonly opened = new Map<Bypass, Promise<void>>();

  /** @param writer One that still works after the run has failed, since a bypass must be closed then too. */
  constructor(plan: Plan, writer: Writer, progress: (message: string) => void) {
    this.plan = plan;
    this.writer = writer;
    this.progress = progress;
  }

  /** Called each time that a webhook fails to answer for these steps. */
  async openIfAllowed(steps: readonly Step[], webhook: string): Promise<void> {
    const bypass = this.plan.schedule.bypasses.find(
      ({ admits, webhooks }) => steps.some(({ key }) => admits.includes(key)) && webhooks.includes(webhook),
    );
    if (!bypass) return;
    const since = this.failingSince.get(bypass) ?? Date.now();
    this.failingSince.set(bypass, since);
    if (Date.now() - since < RESTART_GRACE_MS) return;
    if (!this.opened.has(bypass))
      this.opened.set(
        bypass,
        this.send(bypass, bypass.open, 'does not answer, so its failurePolicy is set to Ignore for now'),
      );
    await this.opened.get(bypass);
  }

  /** Closes those that no step still needs. */
  async closeUnless(isNeeded: (key: ObjectKey) => boolean): Promise<void> {
    for (const [bypass, opening] of [...this.opened]) {
      if (bypass.admits.some(isNeeded) || !this.opened.delete(bypass)) continue;
      await opening;
      await this.send(bypass, bypass.close, 'has its original failurePolicy again');
    }
  }

  private async send({ key }: Bypass, write: Write, what: string): Promise<void> {
    const step = this.plan.steps.filter(isManagedStep).find((one) => one.key === key);
    if (step) await this.writer.write(step, write);
    this.progress(`${describeKey(key)} ${what}`);
  }
}
