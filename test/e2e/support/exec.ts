import { spawn } from 'node:child_process';
import { type AddressInfo, createServer } from 'node:net';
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

export async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer());
  await Promise.all(servers.map((server) => new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  return ports;
}

/** Retries until the check stops throwing. */
export async function eventually<Result>(check: () => Result | Promise<Result>, seconds = 60): Promise<Result> {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(150)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
