import { spawn } from 'node:child_process';
import { Interrupted } from '../../apply/context';
import type { Lock } from '../../cluster/lock';

const REPORT_EVERY_MS = 500;
/** Terraform is interrupted this long before the Lease could be taken. */
const MARGIN_MS = 1000;

/**
 * Each line of input says for how many milliseconds the process group may go on. When they are up, or the input ends,
 * it is interrupted: Terraform then starts nothing new, and saves its state. One that does not end is killed.
 */
const WATCHDOG = `
const send = (signal) => { try { process.kill(Number(process.argv[1]), signal); } catch { process.exit(); } };
let timer, isStopping;
function stop() {
  if (isStopping) return;
  isStopping = true;
  process.stdout.on('error', () => {}).write('interrupted');
  send('SIGINT');
  setInterval(send, 200, 0);
  setTimeout(send, 15000, 'SIGKILL');
}
require('node:readline').createInterface({ input: process.stdin }).on('close', stop).on('line', (ms) => {
  clearTimeout(timer);
  timer = setTimeout(stop, Number(ms));
});`;

/** Stops a Terraform that writes once the run may not. A process of its own does that, since ours may be paused or dead. */
export class TerraformWatchdog {
  hasInterrupted = false;
  private readonly lock: Lock;
  private cleanUp?: () => void;

  constructor(lock: Lock) {
    this.lock = lock;
  }

  /** @param pid The leader of a process group. */
  attach(pid: number): void {
    const { lock } = this;
    const watchdog = spawn(
      process.execPath,
      ['-e', WATCHDOG, '--', String(process.platform === 'win32' ? pid : -pid)],
      {
        stdio: ['pipe', 'pipe', 'ignore'],
        env: { ...process.env, NODE_OPTIONS: undefined },
        detached: true,
      },
    );
    watchdog.on('error', () => undefined).stdin.on('error', () => undefined);
    watchdog.stdout.once('data', () => (this.hasInterrupted = true));
    const report = (): void => {
      const reason: unknown = lock.signal.reason;
      // On Windows our signal would kill Terraform before it saves its state, and Ctrl-C reaches it without us.
      const isStoppingByItself =
        process.platform === 'win32' && reason instanceof Interrupted && reason.signal === 'SIGINT';
      watchdog.stdin.write(
        `${lock.signal.aborted && !isStoppingByItself ? 0 : Math.max(lock.safeForMs - MARGIN_MS, 0)}\n`,
      );
      // Without a Lease, only the inventory tells of another run. A failure reaches us through the signal.
      if (!lock.hasLease) lock.confirm(REPORT_EVERY_MS).catch(() => undefined);
    };
    const timer = setInterval(report, REPORT_EVERY_MS);
    lock.signal.addEventListener('abort', report);
    report();
    this.cleanUp = (): void => {
      clearInterval(timer);
      lock.signal.removeEventListener('abort', report);
      watchdog.kill('SIGKILL');
    };
  }

  detach(): void {
    this.cleanUp?.();
  }
}
