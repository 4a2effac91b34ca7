import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { REAL_PROXY } from '../support/network';
import { readFiles, ROOT, scratch, writeFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { exec, succeed } from './support/exec';

const SNAPSHOT = join(ROOT, 'apps/k3s/snapshot.json');
const npm = (cwd: string, ...args: string[]) =>
  succeed(exec('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd, env: REAL_PROXY }));

async function pack(folder: string, ...flags: string[]) {
  const destination = scratch();
  await npm(folder, 'pack', '--pack-destination', destination, ...flags);
  return join(destination, readdirSync(destination)[0]);
}

const LIBRARY_USER = `
  const platform = new Platform('lib');
  new Traefik(platform, 'traefik', { entryPoints: { ssh: 8022 } });
  const cluster = readSnapshot(${JSON.stringify(SNAPSHOT)});
  synthYaml(platform, { cluster, outdir }).then(async () => {
    const app = new App({ outdir: outdir + '/terraform' });
    await mount(app, platform, { cluster });
    app.synth();
  });`;

const CONSUMER = `
  import { Helm, Platform, terraformRef, Traefik, type TraefikProps } from 'brownfield';
  import { type Addon, type AddonDefinition, defineAddon, defineChartAddon, z } from 'brownfield/addon';
  export * as cdktf from 'brownfield/cdktf';
  export * as testing from 'brownfield/testing';

  const platform = new Platform('shop', { onExisting: 'fail' });
  const props: TraefikProps = { replicas: 2, serviceAnnotations: { role: terraformRef('a.b') } };
  const traefik: Traefik = new Traefik(platform, 'traefik', props);
  const helm: Addon = new Helm(platform, 'a', { chart: 'a', values: { a: [1, { b: traefik.ingressClassName }] } });
  export const Edge = defineAddon({
    contract: 1,
    name: 'edge',
    description: 'Traefik, with a host.',
    options: z.strictObject({ host: z.string() }),
    outputs: { url: { description: 'Where it answers.', value: ({ options }) => 'https://' + options.host } },
    async render(context) {
      await context.include(Traefik, props);
      // @ts-expect-error
      await context.include(Traefik, { replicas: 'two' });
    },
  });
  export const Whole = defineChartAddon({
    contract: 1,
    name: 'whole',
    description: 'A chart, with an Edge.',
    chart: { source: './chart' },
    options: { host: z.string() },
    async addObjects(context) {
      await context.include(Edge, { host: context.options.host });
      // @ts-expect-error
      await context.include(Edge, {});
      // @ts-expect-error
      await context.include(Traefik, { enabled: false });
    },
  });
  export const definitions: AddonDefinition[] = [Edge.definition];
  const edge = new Edge(platform, 'edge', { host: 'a' });
  export const url: string = edge.url;
  // @ts-expect-error
  edge.uri;
  // @ts-expect-error
  new Helm(platform, 'b');
  // @ts-expect-error
  new Helm(platform, 'c', {});
  // @ts-expect-error
  export const other: Traefik = new Helm(platform, 'd', { chart: 'a' });`;

const PLUGIN = `
  const { readFileSync, writeFileSync } = require('node:fs');
  exports.Recorder = class {
    async validate({ manifests, report }) {
      writeFileSync('seen.yaml', [...manifests].sort().map((path) => readFileSync(path, 'utf8')).join(''));
      report.submit('success');
    }
  };`;

/** The main job, by the command line and by the library, for both outputs. */
async function expectWorking(cwd: string) {
  const brownfield = (...args: string[]) => succeed(exec('npx', ['--no', '--', 'brownfield', ...args], { cwd }));
  const example = ['-f', join(ROOT, 'apps/k3s/brownfield.yaml'), '--cluster', SNAPSHOT];
  expect(existsSync(join(cwd, 'node_modules/cdktf'))).toBe(false);
  await brownfield('synth', ...example, '-o', 'cli');
  await brownfield('synth', ...example, '-o', 'cli/terraform', '--target', 'terraform');

  const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
  const blockOf = (language: string) => new RegExp(`^\`{3}${language}\\n([^]*?)^\`{3}`, 'm').exec(readme)![1];
  cpSync(join(ROOT, 'apps/k3s/routes.yaml'), join(cwd, 'readme/routes.yaml'));
  writeFiles(cwd, { 'readme/brownfield.yaml': blockOf('yaml'), 'readme/main.ts': blockOf('ts') });
  expect(await brownfield('plan', '-f', 'readme/brownfield.yaml', '--cluster', SNAPSHOT)).toContain(blockOf('text'));
  await succeed(exec('npx', ['--no', '--', 'jiti', 'main.ts'], { cwd: join(cwd, 'readme') }));
  expect(Object.values(readFiles(join(cwd, 'readme/dist'))).join('')).toContain('kind: IngressClass');

  const debugging = { cwd, env: { BROWNFIELD_DEBUG: '1' } };
  const { stderr } = await exec('npx', ['--no', '--', 'brownfield', 'plan', '-f', 'absent.yaml'], debugging);
  expect(stderr).toMatch(/at .*lib\/support\/text-file\.ts:\d+[^]*at .*lib\/cli\/program\.ts:\d+/);

  await npm(cwd, 'install', 'cdktf@0.21');
  const names = 'Platform, readSnapshot, synthYaml, Traefik';
  writeFiles(cwd, {
    'a.cjs': `const { ${names} } = require('brownfield'), { mount } = require('brownfield/cdktf'), { App } = require('cdktf'), outdir = 'required';${LIBRARY_USER}`,
    'a.mjs': `import { ${names} } from 'brownfield'; import { mount } from 'brownfield/cdktf'; import { App } from 'cdktf'; const outdir = 'imported';${LIBRARY_USER}`,
  });
  for (const file of ['a.cjs', 'a.mjs']) await succeed(exec('node', [file], { cwd }));
  for (const folder of ['cli', 'required', 'imported']) {
    const withPorts = Object.entries(readFiles(join(cwd, folder))).filter(([, text]) =>
      text.includes('exposedPort: 8022'),
    );
    expect(withPorts.map(([path]) => path)).toEqual([
      expect.stringMatching(/^3-resources\/.*yaml$/),
      expect.stringMatching(/^terraform.*-resources\/cdk.tf.json$/),
    ]);
  }
}

test('installed from a git URL, the command line and the library work', async () => {
  const folder = scratch({ 'package.json': {} });
  await npm(folder, 'install', `git+file://${ROOT}`);
  await expectWorking(folder);
});

describe('installed from the tarball', () => {
  let tarball: string;
  let folder: string;
  let cluster: ControlPlane;
  const inProject = (program: string, args: string[], cwd = folder) =>
    succeed(
      exec(program, args, {
        cwd,
        env: {
          ...cluster.env,
          PATH: `${join(folder, 'node_modules/.bin')}:${process.env.PATH}`,
          CDKTF_HOME: join(folder, '.cdktf'),
        },
      }),
    );

  beforeAll(async () => {
    tarball = await pack(ROOT, '--ignore-scripts');
    folder = scratch({ 'package.json': {} });
    await npm(folder, 'install', tarball);
    cluster = await ControlPlane.start();
  });

  test('it holds what it should, publint is clean, and it works', async () => {
    const paths = (await succeed(exec('tar', ['-tzf', tarball]))).trim().split('\n');
    expect(
      paths.filter(
        (path) =>
          !/^package\/(build\/(lib|imports)\/|docs\/|schema\/|README.md|CHANGELOG.md|LICENSE|package.json)/.test(path),
      ),
    ).toEqual([]);
    expect(await succeed(exec('npx', ['--no', '--', 'publint', '--strict', tarball], { cwd: ROOT }))).toContain(
      'All good',
    );
    await expectWorking(folder);
  });

  test('an addon in a package of its own, and a local TypeScript one, deploy beside built-ins', async () => {
    const source = join(folder, 'addon-source');
    cpSync(join(ROOT, 'apps/addon-package'), source, { recursive: true });
    symlinkSync(join(ROOT, 'node_modules/.bin/tsc'), join(folder, 'node_modules/.bin/tsc'));
    await npm(folder, 'install', await pack(source));
    const addons = [{ use: 'brownfield-addon-whoami', with: { host: 'a.example.com' } }, { use: 'traefik' }];
    writeFiles(folder, { 'outside.yaml': { name: 'outside', addons } });
    await inProject('brownfield', ['apply', '-f', 'outside.yaml', '--yes', '--no-wait']);
    expect((await cluster.get('ingress', 'whoami', '-n', 'whoami')).spec.ingressClassName).toBe('traefik');

    // No project around it, so "brownfield/addon" is the command line's own.
    const lone = scratch({ 'brownfield.yaml': { name: 'lone', addons: [{ use: './index.ts', with: { hots: 'x' } }] } });
    cpSync(join(source, 'index.ts'), join(lone, 'index.ts'));
    await expect(inProject('brownfield', ['plan'], lone)).rejects.toThrow('hots: unknown key. Did you mean "host"?');
  });

  test('init writes a YAML, a cdk8s and a cdktf project that work', async () => {
    // What "npm install" would fetch for them is in the repository already.
    for (const name of ['@cdktf', 'cdk8s-cli', '@swc', '@types/jest'])
      symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
    for (const template of ['yaml', 'cdk8s', 'cdktf'])
      await inProject('brownfield', ['init', `with-${template}`, '--template', template]);

    expect(JSON.parse(readFiles(join(folder, 'with-cdk8s'))['package.json']).dependencies.brownfield).toBe(
      `file:${tarball}`,
    );
    expect(await inProject('brownfield', ['plan'], join(folder, 'with-yaml'))).toMatch(/create +Namespace apps/);
    expect(await inProject('brownfield', ['plan', '-f', 'platform.ts'], join(folder, 'with-cdktf'))).toMatch(
      /create +Namespace apps/,
    );
  });

  const tool = (name: string) => join(ROOT, 'node_modules/.bin', name);

  test.each(['cdk8s', 'cdktf'])(
    'the %s project compiles, and passes its test under CI without a cluster',
    async (template) => {
      const cwd = join(folder, `with-${template}`);
      await inProject(tool('tsc'), ['--strict', '--skipLibCheck', 'false'], cwd);
      const { stderr } = await exec(tool('jest'), ['--ci'], {
        cwd,
        env: { CI: 'true', KUBECONFIG: join(cwd, 'none') },
      });
      expect(stderr).toMatch(/Tests: +1 passed, 1 total\nSnapshots: +1 passed, 1 total/);
    },
  );

  test('the typings compile with bundler resolution and no @types of the user, and released calls keep their types', async () => {
    writeFiles(folder, { 'consumer.ts': CONSUMER });
    const flags = '--strict --noEmit --target es2022 --module preserve --moduleResolution bundler'.split(' ');
    await inProject(tool('tsc'), [...flags, 'consumer.ts']);
  });

  test('the cdktf project deploys', async () => {
    await inProject('cdktf', ['deploy', '*', '--auto-approve', '--skip-provider-lock'], join(folder, 'with-cdktf'));
    expect((await cluster.get('namespace', 'apps')).metadata.labels['brownfield/platform']).toBe('with-cdktf');
  });

  test('the cdk8s project deploys, and a validation plugin sees what was planned', async () => {
    const cwd = join(folder, 'with-cdk8s');
    const plugin = { package: join(cwd, 'plugin'), version: '1.0.0', class: 'Recorder' };
    writeFiles(cwd, {
      'plugin/package.json': { name: 'recorder', version: '1.0.0', main: 'index.js' },
      'plugin/index.js': PLUGIN,
      'cdk8s.yaml': `${readFileSync(join(cwd, 'cdk8s.yaml'), 'utf8')}validations: ${JSON.stringify([plugin])}\n`,
      // The other project has "apps" by now.
      'platform.ts': readFileSync(join(cwd, 'platform.ts'), 'utf8').replace("['apps']", "['apps', 'more']"),
    });
    await inProject(tool('cdk8s'), ['synth', '--no-check-upgrade'], cwd);
    const written = Object.entries(readFiles(join(cwd, 'dist')))
      .flatMap(([path, text]) => (path.endsWith('.yaml') ? text : []))
      .join('');
    expect(written).toContain('brownfield/platform: with-cdk8s');
    expect(readFileSync(join(cwd, 'seen.yaml'), 'utf8')).toBe(written);
    // cdk8s writes this for plugins, and it is no manifest.
    rmSync(join(cwd, 'dist/construct-metadata.json'));
    await inProject('kubectl', ['apply', '--server-side', '-f', 'dist'], cwd);
    expect((await cluster.get('namespace', 'more')).metadata.labels['brownfield/platform']).toBe('with-cdk8s');
  });
});
