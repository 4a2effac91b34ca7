import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'yaml';
import type { ControlPlane } from '../support/control-plane';
import { BIN, type Project } from '../support/project';
import { type State, stateOf } from './state';

export type Move = [name: string, weight: number, act: () => unknown];

/** What the moves of the model test share: the cluster, the first team's checkout, seeded choices and a tally. */
export class World {
  readonly tally: Record<string, number> = {};
  /** What the runs of this step printed, to show if it fails. */
  transcript: string[] = [];
  /** The cluster before the first run of this step, and after the last. What people did around those is not in it. */
  span: { before?: Promise<State>; after?: State } = {};
  private readonly numbers: number[];

  constructor(
    readonly cluster: ControlPlane,
    public project: Project,
    seed: number,
    steps: number,
  ) {
    this.numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: steps * 50 });
  }

  below(count: number) {
    return this.numbers.pop()! % count;
  }

  oneOf<Item>(items: Item[]) {
    return items[this.below(items.length || 1)];
  }

  withOneOf<Item>(items: Item[], act: (item: Item) => unknown) {
    return items.length > 0 && act(this.oneOf(items));
  }

  count(what: string) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  get config() {
    return parse(readFileSync(join(this.project.folder, 'brownfield.yaml'), 'utf8'));
  }

  editAddons(edit: (addons: any[]) => any[], project = this.project) {
    project.write({ 'brownfield.yaml': { ...this.config, addons: edit(this.config.addons) } });
  }

  state() {
    return stateOf(this.cluster, this.config.id);
  }

  /** Returns the exit status. */
  async run(args: string[], project = this.project) {
    await (this.span.before ??= this.state());
    const { status, stdout, stderr } = await project.try(...args);
    this.span.after = await this.state();
    this.transcript.push(`$ brownfield ${args.join(' ')}\n${stdout}${stderr}exit ${status}`);
    expect(stdout + stderr).not.toMatch(/bug in brownfield|\bpassword-\d+-of/);
    this.count(`exit ${status}`);
    if (status === 0 && /^\s*- delete/m.test(stdout)) this.count('runs that deleted');
    if (status === 0 && stderr.includes('take over the Helm release')) this.count('taken over');
    for (const code of new Set(stdout.match(/(?<=^error \[)[a-z-]+/gm))) this.count(`blocked by ${code}`);
    return status;
  }

  async runAndKill(args: string[], { folder: cwd, environment } = this.project) {
    await (this.span.before ??= this.state());
    const child = spawn('node', [BIN, ...args], { cwd, env: { ...process.env, ...environment } });
    // Counting its progress lines aims the kill between writes, however busy the machine is.
    let lines = 2 + this.below(5);
    child.stdout.on('data', (text) => this.transcript.push(`${text}`));
    child.stderr.on('data', (text) => {
      this.transcript.push(`${args[0]}: ${text}`.trim());
      if (--lines === 0) child.kill('SIGKILL');
    });
    await once(child, 'close');
    if (child.signalCode) this.count(`killed ${args[0]}`);
    await this.breakLock();
    this.span.after = await this.state();
  }

  /** Waiting for the lock to expire has a test of its own. */
  async breakLock() {
    await this.cluster.call('DELETE', '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/brownfield-model');
  }
}
