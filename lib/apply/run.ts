import { setTimeout as sleep } from 'node:timers/promises';
import { Api, type ApiClient, type WritingClient } from '../cluster/client/api';
import { describeTarget } from '../cluster/client/kubeconfig';
import { Lock } from '../cluster/lock';
import { identityOf, isWithoutConfig, type PlatformRoot } from '../constructs/platform-root';
import { withSecretsOf } from '../constructs/platform-secrets';
import type { OutputTarget } from '../model/declaration';
import { DEFAULT_OUTPUT } from '../model/default-output';
import type { DeletionOptions } from '../model/plan';
import { DEFAULT_REVISIONS_KEPT, type WritingCommand } from '../model/revision';
import type { TerraformSettings } from '../model/terraform-settings';
import { unlessAborted } from '../support/abort';
import { BrownfieldError } from '../support/errors';
import { connectOptions, type RunContext } from './context';
import { Recorder } from './history';

/** How long an aborted run waits for Terraform to stop and the Lease to go. */
const LONGEST_STOP_MS = 25_000;

/** The options of the commands that write. */
export interface RunSettings extends DeletionOptions {
  /** @default "yaml" */
  readonly target?: OutputTarget;
  /**
   * Where the stacks, and any local state, are kept.
   * @default "dist", or "cdktf.out" for Terraform
   */
  readonly outdir?: string;
  readonly terraform?: TerraformSettings;
  /** Write also to objects that Flux or Argo CD seems to deliver. */
  readonly evenIfDelivered?: boolean;
  /** Apply these addons alone. */
  readonly addons?: readonly string[];
  /**
   * Wait for rollouts and deletions.
   * @default true
   */
  readonly wait?: boolean;
  /**
   * How long each wait may take.
   * @default 300
   */
  readonly timeoutSeconds?: number;
  /**
   * Store a revision before the first write.
   * @default true
   */
  readonly history?: boolean;
}

type Caller = Pick<RunContext, 'connection' | 'progress' | 'signal'>;

/** A command that is under way: its settings, and a writable connection to its cluster. */
export interface Run extends RunSettings, Pick<RunContext, 'connection' | 'progress'> {
  readonly target: OutputTarget;
  readonly outdir: string;
  readonly wait: boolean;
  readonly timeoutSeconds: number;
  readonly api: WritingClient;
  /** `api` checks it by itself. It is here for what writes in other ways, as Terraform does. */
  readonly lock?: Lock;
  readonly recorder?: Recorder;
}

export interface LockedRun extends Run {
  readonly lock: Lock;
  readonly recorder: Recorder;
}

/** A run without the lock, which is enough for a dry run. */
export async function withConnection<Result>(
  settings: RunSettings,
  context: Caller,
  use: (run: Run) => Promise<Result>,
): Promise<Result> {
  const { target = 'yaml', outdir = DEFAULT_OUTPUT[target], wait = true, timeoutSeconds = 300 } = settings;
  const { connection, progress, signal } = context;
  const connecting = Api.connect(connectOptions(context), 'write');
  try {
    const api = await unlessAborted(connecting, signal);
    progress(`Reading ${describeTarget(api.target)}`);
    return await use({ ...settings, target, outdir, wait, timeoutSeconds, connection, progress, api });
  } finally {
    // After an abort, a login may still be under way.
    connecting.then((api) => api.close()).catch(() => undefined);
  }
}

/**
 * A run that holds the platform's lock from before its first plan to its end. All its writes check that lock.
 * @param subject A function, where only the cluster can tell which platform is meant.
 */
export function withLock<Result>(
  subject: PlatformRoot | ((api: ApiClient) => Promise<PlatformRoot>),
  command: WritingCommand,
  settings: RunSettings,
  context: Caller,
  use: (run: LockedRun) => Promise<Result>,
): Promise<Result> {
  const { signal } = context;
  return withConnection(settings, context, async (run) => {
    const platform = typeof subject === 'function' ? await unlessAborted(subject(run.api), signal) : subject;
    const identity = identityOf(platform);
    const keep = platform.settings.history?.keep ?? DEFAULT_REVISIONS_KEPT;
    const directory = isWithoutConfig(platform) ? undefined : platform.directory;
    const lock = new Lock(run.api, identity, command, run.progress);
    const recorder = new Recorder({ ...run, api: lock.api, platform: identity, command, keep, directory });
    const work = async (): Promise<Result> => {
      try {
        await lock.acquire();
        return await withSecretsOf(platform, () => use({ ...run, api: lock.api, lock, recorder }));
      } finally {
        if (!signal?.aborted) await lock.release(() => Promise.resolve(run.api));
      }
    };
    try {
      // The work may be waiting for an answer that never comes. Once the lock is stopped, it can write no more.
      return await unlessAborted(work(), signal);
    } finally {
      if (signal?.aborted) await stop(lock, signal.reason, context);
    }
  });
}

async function stop(lock: Lock, reason: unknown, context: Caller): Promise<void> {
  if (BrownfieldError.is(reason)) lock.stop(reason);
  // Ctrl-C reaches the run's kubectl too, so this takes a connection of its own.
  let api: Api | undefined;
  await Promise.race([
    lock.release(async () => (api = await Api.connect(connectOptions(context), 'write'))),
    sleep(LONGEST_STOP_MS, undefined, { ref: false }),
  ]);
  api?.close();
}
