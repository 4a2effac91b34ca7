import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Interrupted } from '../lib/apply/context';
import { isOnPath, run } from '../lib/support/process';
import { TerraformWatchdog } from '../lib/terraform/run/watchdog';
import { later, scratch } from './support/scratch';

const { platform } = process;
const setPlatform = (value: string) => Object.defineProperty(process, 'platform', { value });
afterEach(() => {
  setPlatform(platform);
  jest.restoreAllMocks();
});

test('neither a folder nor a file that cannot be run is a program', () => {
  const folder = scratch({ 'terraform/main.tf': '', tofu: '', sops: '' });
  chmodSync(join(folder, 'tofu'), 0o755);
  jest.replaceProperty(process, 'env', { PATH: folder });
  expect(['terraform', 'tofu', 'sops'].filter(isOnPath)).toEqual(['tofu']);
});

// These take our branches for Windows. What Windows itself then does is not tested.
describe('as on Windows', () => {
  beforeEach(() => setPlatform('win32'));

  test('a variable is removed in any spelling', async () => {
    jest.replaceProperty(process, 'env', { Kube_Host: 'elsewhere', Other: 'kept' });
    const script = 'JSON.stringify([process.env.Kube_Host, process.env.Other])';
    const { stdout } = await run(process.execPath, ['-p', script], { env: { KUBE_HOST: undefined } });
    expect(JSON.parse(stdout)).toEqual([null, 'kept']);
  });

  test('after Ctrl-C, Terraform is left to stop by itself for as long as the lock holds', async () => {
    const terraform = spawn('sleep', ['30']);
    const stopping = new AbortController();
    const timeLeft = jest.fn(() => 60_000);
    const lock = Object.defineProperty({ signal: stopping.signal, hasLease: true }, 'safeForMs', { get: timeLeft });
    const watchdog = new TerraformWatchdog(lock as any);
    watchdog.attach(terraform.pid!);
    later(() => watchdog.detach());
    stopping.abort(new Interrupted('SIGINT', 'Run it again.'));
    // It goes on granting the time that is left.
    while (timeLeft.mock.calls.length < 4) await sleep(50);
    expect(watchdog.hasInterrupted).toBe(false);
    timeLeft.mockReturnValue(0);
    expect(await once(terraform, 'exit')).toEqual([null, 'SIGINT']);
  }, 20_000);
});
