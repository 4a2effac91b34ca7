import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { emptyCluster, Helm, inspect, plan, Platform } from 'brownfield';
import { summarize } from 'brownfield/testing';
import { ApiObject, App, Chart, Helm as Cdk8sHelm } from 'cdk8s';
import { load } from 'js-yaml';
import { DATABASE_CHART } from '../support/generating-charts';
import { namespace } from '../support/objects';
import { listOf, readFiles, ROOT, scratch, writeFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { exec, succeed } from './support/exec';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
  await cluster.create(namespace('team'), namespace('other'));
});

describe('a managed chart whose objects name no namespace', () => {
  const bare = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { a: 'b' } });
  function contextIn(name?: string) {
    const config = load(readFileSync(cluster.kubeconfig, 'utf8')) as any;
    config.contexts[0].context.namespace = name;
    return { kubeconfig: join(scratch({ config }), 'config') };
  }
  function managing(name: string, ...objects: any[]) {
    const app = new App({ outdir: scratch() });
    const platform = new Platform(app, name, { onExisting: 'adopt' });
    const chart = new Chart(app, 'web');
    objects.forEach((object, index) => new ApiObject(chart, `object${index}`, object));
    platform.manage(chart);
    return { app, platform };
  }
  const actions = ({ objects }: any) =>
    objects
      .filter(({ name }) => !name.startsWith('brownfield-'))
      .map(({ action, namespace: where, name }) => `${action} ${where}/${name}`)
      .sort();
  async function deploy(context: string | undefined, name: string, ...objects: object[]) {
    const { app, platform } = managing(name, ...objects);
    const report = await platform.resolve(contextIn(context));
    app.synth();
    await cluster.kubectl('apply', '--server-side', '-f', app.outdir);
    return actions(report);
  }

  test('is found where kubectl put it, and stays there for any context and for a snapshot', async () => {
    const objects = [bare('web'), listOf(bare('item'))];
    await cluster.send(['apply', '-n', 'team'], bare('web'), bare('item'));
    const { platform } = managing('found', ...objects);
    const before = await plan(platform, { cluster: await inspect(platform, contextIn('team')) });
    expect(before).toMatchObject({ blocked: true, problems: [{ code: 'namespace-unknown' }] });

    expect(await deploy('team', 'found', ...objects)).toEqual(['adopt team/item', 'adopt team/web']);
    const grown = managing('found', ...objects, bare('new')).platform;
    for (const options of [contextIn('other'), contextIn(), { cluster: await inspect(grown, contextIn()) }])
      expect(actions(await plan(grown, options))).toEqual([
        'create team/new',
        'unchanged team/item',
        'unchanged team/web',
      ]);
  });

  test('does not leave default once it was applied there', async () => {
    expect(await deploy(undefined, 'earlier', bare('old'))).toEqual(['create default/old']);
    await cluster.send(['apply', '-n', 'team'], bare('old'));
    const planned = async (name: string) =>
      actions(await plan(managing('earlier', bare(name)).platform, contextIn('team')));
    expect(await planned('old')).toEqual(['unchanged default/old']);
    expect(await planned('renamed')).toContain('create default/renamed');
  });

  test("goes to the context's namespace if it is new, and is blocked if it may run in default", async () => {
    const planned = () => plan(managing('fresh', bare('fresh')).platform, contextIn('team'));
    expect(actions(await planned())).toEqual(['create team/fresh']);
    await cluster.send(['apply', '-n', 'default'], bare('fresh'));
    expect(await planned()).toMatchObject({ blocked: true, problems: [{ code: 'namespace-unknown' }] });
  });

  test.each(['team', undefined])('is blocked in context %s if it may run in a third namespace', async (context) => {
    await cluster.send(['apply', '-n', 'other'], bare('third'));
    expect(await plan(managing('third', bare('third')).platform, contextIn(context))).toMatchObject({
      blocked: true,
      problems: [{ code: 'namespace-unknown', message: expect.stringContaining('ConfigMap other/third exists') }],
    });
    const placed = { ...bare('third'), metadata: { name: 'third', namespace: 'other' } };
    expect((await plan(managing('third', bare('third'), placed).platform, contextIn(context))).blocked).toBe(false);
  });

  test("is not stopped by another platform's copy", async () => {
    await deploy('other', 'staging', bare('twice'));
    expect(await deploy('team', 'production', bare('twice'))).toEqual(['create team/twice']);
  });

  test("has the items of a List that cdk8s's Helm yields", async () => {
    await cluster.send(['apply', '-n', 'team'], bare('listed'));
    const chart = scratch({
      'Chart.yaml': { apiVersion: 'v2', name: 'lists', version: '1.0.0' },
      'templates/list.yaml': listOf(bare('listed'), bare('unlisted')),
    });
    const { app, platform } = managing('lists');
    new Cdk8sHelm(app.node.findChild('web'), 'helm', { chart });
    expect(actions(await platform.resolve(contextIn('team')))).toEqual(['adopt team/listed', 'create team/unlisted']);
    app.synth();
    await cluster.kubectl('apply', '--server-side', '-f', app.outdir);
    expect((await cluster.get('configmap', 'unlisted', '-n', 'team')).data).toEqual({ a: 'b' });
  });
});

test('the summary of a chart that generates passwords is steady, and follows its values', async () => {
  const directory = scratch(DATABASE_CHART);
  const summary = async (values = {}) => {
    const platform = new Platform(new App({ outdir: scratch() }), 'shop', { directory });
    new Helm(platform, 'database', { chart: './database', namespace: 'default', values: { more: true, ...values } });
    await platform.resolve({ cluster: emptyCluster() });
    return summarize(platform);
  };
  const first = await summary();
  expect(first).not.toContain('first-mail-password');
  expect(await summary()).toBe(first);
  expect(await summary({ mail: 'second-mail-password' })).toBe(first);
  expect(await summary({ level: 'debug' })).toContain('level: debug');
});

describe('a template in a project with "type": "module"', () => {
  const tool = (name: string) => join(ROOT, 'node_modules/.bin', name);
  async function project(template: string, files: Record<string, unknown>) {
    const outer = scratch();
    const cwd = join(outer, 'shop');
    writeFiles(cwd, files);
    mkdirSync(join(cwd, 'node_modules'), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(outer, 'node_modules'));
    symlinkSync(ROOT, join(cwd, 'node_modules/brownfield'));
    const env = { ...cluster.env, CI: 'true', PATH: `${tool('')}:${process.env.PATH}` };
    const run = (program: string, ...args: string[]) => succeed(exec(program, args, { cwd, env }));
    const brownfield = (...args: string[]) => run('node', join(ROOT, 'build/lib/cli/bin.js'), ...args);
    await brownfield('init', '--template', template, '--assume-empty');
    return { cwd, run, brownfield };
  }

  test('cdktf, where the type is set afterwards', async () => {
    const { cwd, run } = await project('cdktf', {});
    writeFiles(cwd, { 'package.json': { name: 'shop', type: 'module' } });
    await run('jest', '--ci');
    await run('jiti', 'main.ts');
    expect(readFiles(join(cwd, 'cdktf.out'))['stacks/shop-retained/cdk.tf.json']).toContain('apps');
  });

  test('cdk8s, where it was set before, and "cdk8s synth" delivers to Flux with sops', async () => {
    const { cwd, run, brownfield } = await project('cdk8s', { 'package.json': { name: 'shop', type: 'module' } });
    await run('jest', '--ci');
    expect(await brownfield('plan', '-f', 'platform.ts')).toMatch(/create +Namespace apps/);

    await run('age-keygen', '-o', 'key');
    const [age] = /age1\w+/.exec(readFileSync(join(cwd, 'key'), 'utf8'))!;
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { pin: 'walrus-41' } };
    const text = (name: string) => readFileSync(join(cwd, name), 'utf8');
    writeFiles(cwd, {
      '.sops.yaml': { creation_rules: [{ age }] },
      'platform.ts': `import { ApiObject } from 'cdk8s';\n${text('platform.ts')}new ApiObject(platform, 'login', ${JSON.stringify(secret)});`,
      'main.ts': text('main.ts').replace('onProgress', "delivery: { flux: { path: 'dist' }, secrets: 'sops' }, $&"),
    });
    await run('cdk8s', 'synth', '--no-check-upgrade');
    const files = readFiles(join(cwd, 'dist'));
    expect(files['flux/kustomizations.yaml']).toContain('sops-age');
    expect(files['2-addons/secret.default.login.sops.yaml']).toContain('ENC[');
    expect(JSON.stringify(files)).not.toContain(btoa('walrus-41'));
    expect(await run('kubectl', 'kustomize', 'dist/2-addons')).toContain('name: login');
  });
});
