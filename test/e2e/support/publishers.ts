// Places where charts are published, each behind a login.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { later, scratch, writeFiles } from '../../support/scratch';
import { eventually, exec, freePorts, succeed } from './exec';
import type { Project } from './project';

const [USER, PASSWORD] = ['team', 'correct-horse-battery'];

export interface Publisher {
  /** The options of `use: helm` that name a chart there. */
  optionsOf(chart: string): Record<string, unknown>;
  publish(archive: string): Promise<unknown>;
  logIn(project: Project): Promise<unknown>;
  stop(): Promise<unknown>;
}

/** A folder that `helm repo index` keeps, on a web server. */
export async function chartRepository(): Promise<Publisher & { asked: string[] }> {
  const folder = scratch();
  const asked: string[] = [];
  const server = createServer(({ url = '', headers }, response) => {
    asked.push(url);
    const file = join(folder, basename(url));
    if (headers.authorization !== `Basic ${btoa(`${USER}:${PASSWORD}`)}`) response.writeHead(401).end();
    else if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const repo = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const stop = () => new Promise((resolve) => server.close(resolve));
  later(stop);
  return {
    asked,
    optionsOf: (chart) => ({ chart, repo }),
    publish: (archive) => {
      writeFiles(folder, { [basename(archive)]: readFileSync(archive) });
      return succeed(exec('helm', ['repo', 'index', folder]));
    },
    logIn: (project) =>
      succeed(project.exec('helm', ['repo', 'add', 'ours', repo, '--username', USER, '--password', PASSWORD])),
    stop,
  };
}

/** The registry of the CNCF's distribution project. */
export async function ociRegistry(): Promise<Publisher> {
  const [folder, [port]] = [scratch(), await freePorts(1)];
  const host = `127.0.0.1:${port}`;
  writeFiles(folder, {
    htpasswd: await succeed(exec('htpasswd', ['-nbB', USER, PASSWORD])),
    'config.yml': {
      version: '0.1',
      storage: { filesystem: { rootdirectory: join(folder, 'data') } },
      auth: { htpasswd: { realm: 'charts', path: join(folder, 'htpasswd') } },
      http: { addr: host },
    },
  });
  const child = spawn('docker-registry', ['serve', join(folder, 'config.yml')], { stdio: 'ignore' });
  const stop = async () => child.exitCode === null && child.signalCode === null && child.kill() && once(child, 'exit');
  later(stop);
  await eventually(async () => expect((await fetch(`http://${host}/v2/`)).status).toBe(401));
  const login = ['registry', 'login', host, '--plain-http', '--username', USER, '--password', PASSWORD];
  const env = { HELM_CONFIG_HOME: folder };
  await succeed(exec('helm', login, { env }));
  return {
    optionsOf: (chart) => ({ chart: `oci://${host}/charts/${chart}`, plainHttp: true }),
    publish: (archive) => succeed(exec('helm', ['push', archive, `oci://${host}/charts`, '--plain-http'], { env })),
    logIn: (project) => succeed(project.exec('helm', login)),
    stop,
  };
}
