import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BrownfieldError } from '../../support/errors';
import { cannotStart, lazyGoCollector } from '../../support/process';
import { type KubeconfigOptions, kubectlFlags, kubectlVariables } from './kubeconfig';

export type Access = 'read' | 'write';

/** A running `kubectl proxy`. It knows every kind of credential, and one process serves all our requests. */
export interface KubectlProxy {
  readonly address: { readonly host: string } & ({ readonly socketPath: string } | { readonly port: number });
  readonly pathPrefix: string;
  /** Why kubectl last failed to reach the server. */
  lastError(): string | undefined;
  /** Whether an exec plugin has printed something since this moment of `performance.now()`. */
  hasPromptedSince(time: number): boolean;
  stop(): void;
}

const LONGEST_SOCKET_PATH = 100;
/** What a running proxy logs. An exec plugin shares its error stream, and may well log in the same formats. */
const PROXY_LOG =
  /^[EWI]\d{4} .* (?:proxy_server|upgradeaware|transport|exec)\.go:\d+\] |^\d{4}\/\d\d\/\d\d \S+ http(?:util)?: /;

export function startProxy(options: KubeconfigOptions, access: Access): Promise<KubectlProxy> {
  // The proxy holds the user's credentials: it listens in a private folder, or else behind an unguessable path.
  const folder = mkdtempSync(join(tmpdir(), 'brownfield-'));
  const socketPath = join(folder, 'api');
  const usesSocket = process.platform !== 'win32' && socketPath.length <= LONGEST_SOCKET_PATH;
  const pathPrefix = usesSocket ? '' : `/_${randomUUID()}`;
  const child = spawn(
    'kubectl',
    [
      ...kubectlFlags(options),
      'proxy',
      '--append-server-path',
      // The default also refuses any name that starts with "exec" or "attach" in a namespace called "pods".
      '--reject-paths=^/api/v1/namespaces/[^/]+/pods/[^/]+/(exec|attach)$',
      ...(usesSocket ? [`--unix-socket=${socketPath}`] : ['--port=0', `--api-prefix=${pathPrefix}/`]),
      ...(access === 'read' ? ['--reject-methods=^(POST|PUT|PATCH|DELETE)$'] : []),
    ],
    // An exec plugin may ask for a code on the terminal.
    { stdio: ['inherit', 'pipe', 'pipe'], env: { ...process.env, ...lazyGoCollector(), ...kubectlVariables(options) } },
  );
  const watchdog = startWatchdog(child.pid, folder);
  const stop = (): void => {
    watchdog?.kill('SIGKILL');
    child.kill();
    rmSync(folder, { recursive: true, force: true });
  };

  let lastError: string | undefined;
  let isServing = false;
  let promptedAt = -Infinity;
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    // A prompt has no line end, so nothing waits for one.
    for (const line of text.split(/(?<=\n)/)) {
      if (isServing && !PROXY_LOG.test(line)) {
        promptedAt = performance.now();
        process.stderr.write(line);
      } else if (line.trim()) {
        lastError = line
          .trim()
          .replace(/^.*?(proxying request"?:? (err=)?|error: )/, '')
          .replace(/^"|"$/g, '');
      }
    }
  });
  return new Promise((resolve, reject) => {
    child.stdout.setEncoding('utf8').once('data', (announcement: string) => {
      const address = usesSocket
        ? { socketPath, host: '127.0.0.1' }
        : { host: '127.0.0.1', port: Number(/:(\d+)/.exec(announcement)?.[1]) };
      isServing = true;
      resolve({ address, pathPrefix, lastError: () => lastError, hasPromptedSince: (time) => promptedAt > time, stop });
    });
    child.on('error', (error) => {
      stop();
      reject(cannotStart('kubectl', error));
    });
    child.on('close', () => {
      stop();
      reject(
        new BrownfieldError(
          `kubectl cannot use this kubeconfig: ${lastError ?? 'it stopped'}`,
          'Check that "kubectl version" works.',
        ),
      );
    });
  });
}

/** Stops the proxy when this process ends, however it ends: its input closes then. Windows does that by itself. */
function startWatchdog(proxyId: number | undefined, folder: string): ChildProcess | undefined {
  if (proxyId === undefined || process.platform === 'win32') return undefined;
  const script = 'trap "" INT TERM HUP; read -r _; kill "$1"; rm -rf "$2"';
  const watchdog = spawn('/bin/sh', ['-c', script, 'watchdog', String(proxyId), folder], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return watchdog.on('error', () => undefined);
}
