import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../cluster/client/api';
import { Lock } from '../cluster/lock';
import type { PlatformRoot } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import { BrownfieldError } from '../support/errors';
import { type DeployOptions, inSession, type Session } from './session';
import { RUN_AGAIN } from './write/writer';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** How long a signal waits for Terraform to stop and the Lease to go. */
const LONGEST_EXIT_MS = 25_000;

/** A session that holds the platform's lock from before its first plan to its end. All its writes check that lock. */
export function inLockedSession<Result>(
  platform: PlatformRoot,
  command: string,
  options: DeployOptions,
  use: (session: Session) => Promise<Result>,
): Promise<Result> {
  const {
    name,
    settings: { inventoryNamespace },
  } = platform;
  return inSession(options, async (session) => {
    const lock = new Lock(session.api, { name, inventoryNamespace }, command, session.progress);
    let exiting: Promise<void> | undefined;
    const onSignal = (signal: NodeJS.Signals): void => {
      exiting ??= releaseOn(signal, lock, options).then(() => {
        stopListening();
        // Windows raises SIGHUP when its console closes, and cannot send it.
        process.kill(process.pid, process.platform === 'win32' ? 'SIGTERM' : signal);
      });
    };
    const stopListening = (): void => {
      for (const signal of SIGNALS) process.off(signal, onSignal);
    };
    for (const signal of SIGNALS) process.on(signal, onSignal);
    try {
      await lock.acquire();
      return await withSecretsOf(platform, () => use({ ...session, api: lock.api, lock }));
    } finally {
      if (!exiting) await lock.release(() => Promise.resolve(session.api));
      await exiting;
      stopListening();
    }
  });
}

async function releaseOn(signal: NodeJS.Signals, lock: Lock, options: DeployOptions): Promise<void> {
  lock.stop(new BrownfieldError(`Stopped by ${signal}.`, RUN_AGAIN));
  // After SIGHUP there may be no terminal to write to.
  if (signal !== 'SIGHUP') options.progress(`Stopping on ${signal}. ${RUN_AGAIN}`);
  // Ctrl-C reaches the session's kubectl too, so this takes a connection of its own.
  let api: Api | undefined;
  await Promise.race([
    lock.release(async () => (api = await Api.connect(options, 'write'))),
    sleep(LONGEST_EXIT_MS, undefined, { ref: false }),
  ]);
  api?.close();
}
