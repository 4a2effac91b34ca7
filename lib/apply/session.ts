import { Api, type ApiClient, type ConnectOptions } from '../cluster/client/api';
import { describeTarget } from '../cluster/client/kubeconfig';
import type { Lock } from '../cluster/lock';
import { Inspector } from '../cluster/snapshot/inspector';
import type { PlatformRoot } from '../constructs/platform-root';
import type { OutputTarget } from '../model/declaration';
import { appliedAs, type DeletionOptions, overruling, type PlanMode } from '../model/plan';
import { resolve, type ResolvedTree } from '../render/resolve';
import type { TerraformSettings } from '../terraform/emit/settings';

export interface DeployOptions extends ConnectOptions, DeletionOptions {
  readonly target: OutputTarget;
  /** Where the stacks, and any local state, are kept. */
  readonly outdir: string;
  readonly terraform?: TerraformSettings;
  /** Apply these addons alone. */
  readonly addons?: readonly string[];
  /** Wait for rollouts and deletions. */
  readonly wait: boolean;
  /** How long each wait may take. */
  readonly timeoutSeconds: number;
  readonly progress: (message: string) => void;
}

/** One command's writable connection to a cluster. */
export interface Session extends DeployOptions {
  readonly api: ApiClient;
  /** `api` checks it by itself. It is here for what writes in other ways, as Terraform does. */
  readonly lock?: Lock;
}

/** What planning and a dry run need of a session. */
export type PlanningSession = Pick<Session, 'api' | 'lock' | 'target' | 'addons' | 'progress' | keyof DeletionOptions>;

export async function inSession<Options extends ConnectOptions & Pick<DeployOptions, 'progress'>, Result>(
  options: Options,
  use: (session: Options & Pick<Session, 'api'>) => Promise<Result>,
): Promise<Result> {
  const api = await Api.connect(options, 'write');
  try {
    options.progress(`Reading ${describeTarget(api.target)}`);
    return await use({ ...options, api });
  } finally {
    api.close();
  }
}

/** Nothing is ever applied or deleted on the word of a saved snapshot. */
export async function planAfresh(
  platform: PlatformRoot,
  session: PlanningSession,
  consumer?: PlanMode['consumer'],
): Promise<ResolvedTree> {
  const mode = overruling(appliedAs(session.target, session.addons), session);
  const resolved = await resolve(platform, new Inspector(session.api), {
    ...mode,
    consumer: consumer ?? mode.consumer,
  });
  // A plan that saw another run's inventory would take that run's objects for undeclared.
  await session.lock?.confirm();
  return resolved;
}
