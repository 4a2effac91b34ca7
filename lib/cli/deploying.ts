import { join } from 'node:path';
import type { RunContext } from '../apply/context';
import type { RunSettings } from '../apply/run';
import type { Project } from '../config/load';
import type { PlatformRoot } from '../constructs/platform-root';
import { DEFAULT_OUTPUT } from '../model/default-output';
import type { DeletionOptions } from '../model/plan';
import { BrownfieldError } from '../support/errors';
import { liveOptions } from './connection';
import type { ConfigFlags, ConnectionFlags, FleetFlags, SourceFlags } from './flags';
import { isFleet, loadFor } from './fleet';
import { chosenMembers, connectionOf } from './fleet-flags';
import { progressTo, type Terminal } from './terminal';

export interface DeployFlags
  extends ConfigFlags, ConnectionFlags, FleetFlags, DeletionOptions, Pick<SourceFlags, 'target' | 'addon'> {
  readonly output?: string;
  readonly yes?: boolean;
  readonly wait?: boolean;
  readonly timeout?: number;
  readonly verbose?: boolean;
}

export interface Deployment {
  readonly platform: PlatformRoot;
  readonly settings: RunSettings;
  readonly context: RunContext;
}

/** The one platform and cluster that a writing command is for. */
export async function loadDeployment(flags: DeployFlags, terminal: Terminal): Promise<Deployment> {
  const loaded = await loadFor(flags);
  if (!isFleet(loaded)) return deploymentOf(loaded, flags, terminal);
  const [member, ...others] = flags.only ? chosenMembers(loaded, flags) : [];
  if (!member || others.length > 0) {
    throw new BrownfieldError(
      'This command changes one cluster at a time.',
      'Name it with --only. For a whole fleet, synthesize for Flux or Argo CD.',
    );
  }
  if (member.snapshot !== undefined)
    throw new BrownfieldError(
      `The fleet gives ${member.name} a snapshot, not a cluster to reach.`,
      'Give it a "context".',
    );
  const output = join(flags.output ?? DEFAULT_OUTPUT[flags.target], member.name);
  return deploymentOf(member, { ...flags, ...connectionOf(member, flags, terminal), output }, terminal);
}

export function deploymentOf({ platform, terraform }: Project, flags: DeployFlags, terminal: Terminal): Deployment {
  const { target, output: outdir, addon: addons, wait, timeout: timeoutSeconds, evenIfInUse, allowMassDelete } = flags;
  return {
    platform,
    settings: { target, outdir, addons, evenIfInUse, allowMassDelete, terraform, wait, timeoutSeconds },
    context: {
      connection: liveOptions(flags, terminal),
      progress: progressTo(terminal),
      show: () => undefined,
      confirm: (question) => confirm(question, flags, terminal),
    },
  };
}

export async function confirm(question: string, { yes }: DeployFlags, terminal: Terminal): Promise<void> {
  if (yes) return;
  const answer = await terminal.ask(`${question} [y/N] `);
  if (answer === undefined)
    throw new BrownfieldError(
      'Cannot ask for confirmation without a terminal, so nothing was changed.',
      'Pass --yes to go ahead.',
    );
  if (!/^y(es)?$/i.test(answer.trim())) throw new BrownfieldError('Cancelled.', 'Nothing was changed.');
}
