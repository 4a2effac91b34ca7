import { mkdtempSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { lazyGoCollector, run, type RunResult } from '../../support/process';
import { refuseOldHelm } from './too-old';

const DOWNLOAD_SECONDS = 300;
const RENDER_SECONDS = 60;
/** Where Helm finds its logins and repositories. It runs in another folder, where a relative path would miss them. */
const PATH_VARIABLES =
  /^(?:HELM_(?:(?:CONFIG|CACHE|DATA)_HOME|REGISTRY_CONFIG|REPOSITORY_(?:CONFIG|CACHE))|DOCKER_CONFIG|SSL_CERT_FILE)$/;

/** @param server The only API server that Helm can reach. It has no kubeconfig. */
export function runHelm(args: readonly string[], cwd: string, input?: string, server?: string): Promise<RunResult> {
  const ownConnection = Object.keys(process.env).filter((name) => name.startsWith('HELM_KUBE'));
  const paths = Object.entries(process.env).filter(([name]) => PATH_VARIABLES.test(name));
  const isRender = args[0] === 'template' || args[0] === 'install';
  const env = {
    ...(isRender && lazyGoCollector()),
    ...Object.fromEntries(paths.map(([name, path]) => [name, path && resolve(path)])),
    ...Object.fromEntries(ownConnection.map((name) => [name, undefined])),
    KUBECONFIG: devNull,
    KUBECACHEDIR: join(cwd, '.kube'),
    HELM_DEBUG: 'false',
    // In the environment, since other users can read a program's arguments.
    HELM_KUBEAPISERVER: server,
    // Helm would otherwise hold back a chart's lookups to five a second.
    HELM_QPS: '1000',
    HELM_BURST_LIMIT: '1000',
    HELM_DRIVER: undefined,
    // A chart must print the same date on every machine.
    TZ: 'UTC',
    KUBERNETES_SERVICE_HOST: undefined,
  };
  const limits = isRender
    ? { timeoutSeconds: RENDER_SECONDS, subject: `the release ${args.at(-2) ?? ''}` }
    : { timeoutSeconds: DOWNLOAD_SECONDS };
  return run('helm', args, { cwd, input, env, ...limits }).then(refuseOldHelm);
}

let isVersion3: Promise<boolean> | undefined;

export function isHelm3(): Promise<boolean> {
  isVersion3 ??= runHelm(['version', '--short'], tmpdir()).then(({ stdout }) => stdout.startsWith('v3.'));
  return isVersion3;
}

export async function inPrivateFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), 'brownfield-helm-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function complaintIn(stderr: string): string {
  return stderr.replace(/^[^]*?^Error: |^Use --debug flag.*/gm, '').trim();
}
