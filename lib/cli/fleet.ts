import { join } from 'node:path';
import pMap from 'p-map';
import type { Fleet, Member } from '../config/fleet';
import { loadProjectOrFleet, type Project } from '../config/load';
import type { StringMap } from '../kubernetes/objects/object';
import type { PlanReport } from '../plan/report';
import type { PlanOptions } from '../render/plan-platform';
import { describeFailure } from './failure';
import type { ConfigFlags, ConnectionFlags, FleetFlags, SourceFlags } from './flags';
import { checkFleetFlags, chosenMembers, connectionOf, DEFAULT_CONCURRENCY } from './fleet-flags';
import { planOptions } from './source';
import { EXIT, type Terminal } from './terminal';

/** What came of one cluster, as `plan --json` prints it for a fleet. */
export interface MemberOutcome {
  readonly name: string;
  readonly labels: StringMap;
  readonly status: 'fine' | 'blocked' | 'failed';
  readonly plan?: PlanReport;
  readonly error?: string;
}

export function isFleet(loaded: Project | Fleet): loaded is Fleet {
  return 'members' in loaded;
}

/** Loads the config, and refuses flags that do not fit its kind. */
export async function loadFor(flags: ConfigFlags & ConnectionFlags & FleetFlags): Promise<Project | Fleet> {
  const loaded = await loadProjectOrFleet(flags.file);
  checkFleetFlags(isFleet(loaded) ? loaded.members : undefined, flags);
  return loaded;
}

/** Does the work for each chosen cluster, a few at a time. One that fails does not stop the rest. */
export function forEachMember(
  fleet: Fleet,
  flags: FleetFlags,
  terminal: Terminal,
  work: (member: Member, terminal: Terminal) => Promise<PlanReport | undefined>,
): Promise<MemberOutcome[]> {
  return pMap(
    chosenMembers(fleet, flags),
    async (member): Promise<MemberOutcome> => {
      const { name, labels } = member;
      try {
        const plan = await work(member, { ...terminal, err: (text) => terminal.err(`${name}: ${text}`) });
        return { name, labels, status: plan?.blocked ? 'blocked' : 'fine', plan };
      } catch (cause) {
        const error = describeFailure(cause);
        terminal.err(`error: ${name}: ${error}\n`);
        return { name, labels, status: 'failed', error };
      }
    },
    { concurrency: flags.concurrency ?? DEFAULT_CONCURRENCY },
  );
}

export function snapshotFileOf({ name }: Member, folder: string): string {
  return join(folder, `${name}.json`);
}

/** For a fleet, `--cluster` names the folder that `inspect` filled. */
export function memberPlanOptions(member: Member, flags: SourceFlags, terminal: Terminal): PlanOptions {
  const cluster = member.snapshot ?? (flags.cluster === undefined ? undefined : snapshotFileOf(member, flags.cluster));
  if (member.snapshot !== undefined && flags.cluster !== undefined)
    terminal.err(`Using the fleet's snapshot ${member.snapshot}, and not one from ${flags.cluster}\n`);
  const connection = cluster === undefined && !flags.assumeEmpty ? connectionOf(member, flags, terminal) : {};
  const options = planOptions({ ...flags, ...connection, cluster }, terminal);
  return { ...options, offlineFlags: options.offlineFlags && '--cluster FOLDER or --assume-empty' };
}

export function fleetStatus(outcomes: readonly MemberOutcome[]): number {
  const statuses = outcomes.map(({ status }) => status);
  if (statuses.includes('failed')) return EXIT.failed;
  return statuses.includes('blocked') ? EXIT.blocked : EXIT.fine;
}
