import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';

export interface ExecOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, with Terraform's line wrapping undone. */
  output: string;
}

export function exec(program: string, args: string[], { cwd, env, input }: ExecOptions = {}): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
    let [stdout, stderr] = ['', ''];
    child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
    child.stdin.on('error', () => undefined).end(input);
    child.on('error', reject);
    child.on('close', (status) =>
      resolve({ status, stdout, stderr, output: stripVTControlCharacters(stdout + stderr).replace(/[\s│]+/g, ' ') }),
    );
  });
}

/** Standard output of a run that must succeed. */
export async function succeed(run: Promise<Outcome>) {
  const { status, stdout, stderr } = await run;
  if (status !== 0) throw new Error(`exit ${status}\n${stdout.slice(-2500)}\n${stderr.slice(-3500)}`);
  return stdout;
}

const PORTS_PER_WORKER = 1000;
/** Below the ports that the kernel hands out, and apart for each worker, so that nobody else takes one meanwhile. */
const FIRST_PORT = 20_000 + (Number(process.env.JEST_WORKER_ID ?? 0) % 10) * PORTS_PER_WORKER;
let lastPort = randomInt(PORTS_PER_WORKER);

export async function freePorts(count: number) {
  const ports: number[] = [];
  while (ports.length < count) {
    const port = FIRST_PORT + (++lastPort % PORTS_PER_WORKER);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
      await once(server.close(), 'close');
      ports.push(port);
    } catch (error: any) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
  return ports;
}

/** Retries until the check stops throwing, soon at first. */
export async function eventually<Result>(check: () => Result | Promise<Result>, seconds = 60): Promise<Result> {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = 20; ; pause = Math.min(2 * pause, 150)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}
