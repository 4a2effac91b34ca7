import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { ROOT } from '../../support/scratch';
import type { ControlPlane } from './control-plane';
import { type Outcome, succeed } from './exec';
import { Project } from './project';
import { shared } from './shared';

/** The example's declaration. Its cdktf app runs from the project's folder, so that the state lands there. */
export function s1Project(cluster: ControlPlane) {
  const example = (name: string) => readFileSync(join(ROOT, 'apps/k3s', name), 'utf8');
  const cdktfJson = {
    ...JSON.parse(readFileSync(join(ROOT, 'cdktf.json'), 'utf8')),
    app: `node ${join(ROOT, 'build/apps/k3s/cdktf.js')}`,
  };
  const project = new Project(cluster, load(example('brownfield.yaml')), {
    'routes.yaml': example('routes.yaml'),
    'cdktf.json': cdktfJson,
  });
  return withCdktf(project);
}

function withCdktf(project: Project) {
  cpSync(join(ROOT, 'package.json'), join(project.folder, 'package.json'));
  symlinkSync(join(ROOT, 'node_modules'), join(project.folder, 'node_modules'));
  project.env.CDKTF_HOME = join(project.folder, '.cdktf');
  return project;
}

export function cdktf(project: Project, command: 'deploy' | 'destroy', ...args: string[]) {
  return project.exec('cdktf', [command, '*', '--auto-approve', '--skip-provider-lock', '--no-color', ...args]);
}

/** Runs the project's cdktf app by itself. The cdktf command takes seconds to start, and is for tests of that command. */
export function synthApp(project: Project) {
  const { app } = JSON.parse(readFileSync(join(project.folder, 'cdktf.json'), 'utf8'));
  return succeed(project.exec('sh', ['-c', app]));
}

/** The same, and then plain Terraform for each stack. Returns what Terraform printed. */
export async function deployApp(project: Project) {
  await synthApp(project);
  return project.applyTerraform();
}

export const TENANT_ROUTE = {
  apiVersion: 'traefik.io/v1alpha1',
  kind: 'IngressRouteTCP',
  metadata: { name: 'shop-db', namespace: 'team-1' },
  spec: {
    routes: [
      {
        match: 'HostSNI(`*`)',
        priority: 7,
        middlewares: [{ name: 'office' }],
        services: [{ name: 'db', port: 5432, nativeLB: true }],
      },
    ],
  },
};

/** Traefik's CRDs without Traefik, and tenants who have data in them. */
export async function leaveTraefikCrds(cluster: ControlPlane, version = 'v3.0.0') {
  await cluster.load('tenants');
  await cluster.applyFile(shared('upstream/traefik', version, 'crds.yaml'));
  await cluster.create(TENANT_ROUTE);
}

export const TENANT_THINGS = [
  ['crd'],
  ['namespace'],
  ['deployment,secret,ingressroutetcp.traefik.io', '-n', 'team-1'],
  ['limitrange', '-n', 'team-2'],
];

/** Makes the project a cdktf app that mounts its brownfield.yaml, against SNAPSHOT if that is set. */
export function cdktfAppFor(project: Project, host: 'cdktf' | 'cdktn' = 'cdktf') {
  const build = (name: string) => JSON.stringify(join(ROOT, 'build/lib', name));
  project.write({
    'cdktf.json': { language: 'typescript', app: 'node app.js', projectId: 'test', sendCrashReports: 'false' },
    'app.js': `
      const { App } = require('${host}');
      const { loadConfig, readSnapshot } = require(${build('index.js')});
      const { mount } = require(${build(`${host}.js`)});
      loadConfig().then(async ({ platform }) => {
        const app = new App();
        await mount(app, platform, { cluster: process.env.SNAPSHOT ? readSnapshot(process.env.SNAPSHOT) : undefined });
        app.synth();
      });`,
  });
  return withCdktf(project);
}

/** cdktf cuts long output short when it exits, so the cause is read from Terraform's own plan of that stack. */
export async function whyStopped(project: Project, run: Promise<Outcome>, stage: string, ...planFlags: string[]) {
  expect((await run).status).not.toBe(0);
  return (await project.terraform(stage, 'plan', ...planFlags)).output;
}

export async function expectStoppedByGuard(...args: Parameters<typeof whyStopped>) {
  expect(await whyStopped(...args)).toContain('Instance cannot be destroyed');
}
