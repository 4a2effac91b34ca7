import type { Option } from 'commander';
import type { Access } from '../cluster/client/proxy';
import type { Terminal } from './terminal';

/** All that the parser and "--help" know of a command. */
export interface Usage {
  /** The name, and any arguments. */
  readonly syntax: string;
  readonly summary: string;
  readonly options: readonly Option[];
  readonly examples: readonly string[];
  /** What it needs of the cluster, unless its flags name a snapshot or none. */
  readonly access?: Access;
  /** Imports the `cli.ts` beside it, whose `run` returns the exit status. Only a command that runs is loaded. */
  readonly load: () => Promise<{ run: (flags: never, terminal: Terminal, args: readonly string[]) => Promise<number> }>;
}
