import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { blocksIn, commandsOn, fileNameOf } from '../support/manual';
import { ROOT, scratch, writeFiles } from '../support/scratch';
import { withCluster } from './support/control-plane';
import { eventually, exec, succeed } from './support/exec';
import { linkPackages } from './support/reader';

const PACKAGES = ['@cdktf', '@types', 'cdk8s', 'cdk8s-plus-28', 'cdktf', 'constructs'];
const PROGRAMS = Object.fromEntries(
  blocksIn('ts').map(([, code], index) => [fileNameOf(code) ?? `example-${index}.ts`, code]),
);

test("the manual's TypeScript compiles against the built package, and runs", async () => {
  const cwd = scratch(PROGRAMS);
  linkPackages(cwd, ...PACKAGES);

  const flags = ['--strict', '--skipLibCheck', '--module', 'node16', '--types', 'node'];
  await succeed(exec(join(ROOT, 'node_modules/.bin/tsc'), [...flags, ...Object.keys(PROGRAMS)], { cwd }));
  // The tutorial's files need a cluster, and run below.
  const examples = Object.keys(PROGRAMS).filter((name) => name.startsWith('example-'));
  expect(examples.length).toBeGreaterThan(2);
  for (const name of examples) await succeed(exec('node', [name.replace('.ts', '.js')], { cwd }));
});

const CDK8S_APP = `
  import { App } from 'cdk8s';
  import { Web } from './web';
  const app = new App();
  new Web(app, 'web');
  app.synth();`;

test('the cdktf tutorial deploys a cdk8s app that kubectl applied, and replaces nothing', () =>
  withCluster({}, async (cluster) => {
    const [[, cdktfJson]] = blocksIn('json').filter(([page]) => page === 'docs/cdktf.md');
    const cwd = scratch({ ...PROGRAMS, 'cdktf.json': cdktfJson, 'before.ts': CDK8S_APP });
    linkPackages(cwd, ...PACKAGES, '.bin/jiti');
    symlinkSync((await succeed(exec('sh', ['-c', 'command -v cdktf']))).trim(), join(cwd, 'node_modules/.bin/cdktf'));
    writeFiles(cwd, { 'package.json': { dependencies: { cdktf: '0.21' } } });
    const env = { ...cluster.env, CDKTF_HOME: join(cwd, '.cdktf'), npm_config_offline: 'true' };
    const shell = (command: string) => succeed(exec('sh', ['-c', command], { cwd, env }));
    const web = async () => (await cluster.get('deployments', '-n', 'shop')).items;

    await shell('npx jiti before.ts && kubectl create namespace shop && kubectl apply -f dist');
    const [before] = await web();

    const commands = commandsOn('docs/cdktf.md').map(({ command }) => command);
    const [plan, deploy, status, destroy] = commands.filter((command) => !command.startsWith('npm install'));
    expect(await shell(plan)).toMatch(/adopt +Deployment shop\//);
    await shell(`${deploy} --auto-approve --skip-provider-lock`);
    await eventually(() => shell(status));
    await shell(`${plan} --detailed-exitcode`);
    const [deployed] = await web();
    expect(deployed.metadata.labels['brownfield/platform']).toBe('shop');
    expect(deployed).toMatchObject({ metadata: { uid: before.metadata.uid } });
    expect(deployed.spec).toEqual(before.spec);

    await shell(`${destroy} --yes`);
    expect(await web()).toMatchObject([{ metadata: { uid: before.metadata.uid } }]);
  }));
