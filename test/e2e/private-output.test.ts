import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { emptyCluster, inspect, loadConfig, Platform, synthYaml } from 'brownfield';
import { mount } from 'brownfield/cdktf';
import { ApiObject, App, YamlOutputType } from 'cdk8s';
import * as cdktf from 'cdktf';
import { loadAll } from 'js-yaml';
import { cli } from '../support/cli';
import { configMap } from '../support/objects';
import { listOf, readFiles, scratch, writeFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { APPLY, manifestProject, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const PASSWORD = 'walrus-tusk-41';
const LEAK = new RegExp(`${PASSWORD}|${btoa(PASSWORD)}`);
const secret = (name = 'login', password = PASSWORD) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default' },
  stringData: { password },
});
const MANIFESTS = { use: 'manifests', with: { paths: ['objects.json'] } };

const run = (folder: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: folder, encoding: 'utf8', stdio: 'pipe', env: process.env });
const git = (folder: string, ...args: string[]) =>
  run(folder, 'git', '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args);

/** The test's own source of the password is no output. */
function repository(folder: string) {
  git(folder, 'init', '-q');
  writeFiles(folder, { '.git/info/exclude': 'objects.json\n/key\n' });
  return folder;
}

function staged(folder: string) {
  git(folder, 'add', '.');
  return git(folder, 'ls-files').split('\n').filter(Boolean);
}

/** Of the files with the password: those that Git would take, and those that another user could read. */
function exposed(folder: string) {
  const all = (readdirSync(folder, { recursive: true }) as string[]).filter(
    (path) => !/^\.git\/|\.terraform\/providers|^objects.json$/.test(path) && statSync(join(folder, path)).isFile(),
  );
  const holders = all.filter((path) => LEAK.test(readFileSync(join(folder, path), 'latin1')));
  expect(holders).not.toEqual([]);
  const inGit = staged(folder);
  const isOpen = (path: string) =>
    path.split('/').every((_, end, steps) => statSync(join(folder, ...steps.slice(0, end + 1))).mode & 0o044);
  return { staged: holders.filter((path) => inGit.includes(path)), readable: holders.filter(isOpen) };
}
const NOTHING = { staged: [], readable: [] };

function offline(objects: object[], config: object = {}, files: object = {}) {
  const folder = repository(scratch({ 'objects.json': listOf(...objects), ...files }));
  const configure = (rest: object) =>
    writeFiles(folder, { 'brownfield.yaml': { name: 'p', addons: [MANIFESTS], ...rest } });
  configure(config);
  const synth = async (...flags: string[]) => {
    const file = join(folder, 'brownfield.yaml');
    const { status, stdout, stderr } = await cli(
      'synth',
      '-f',
      file,
      '-o',
      join(folder, 'dist'),
      '--assume-empty',
      ...flags,
    );
    return { status, output: stdout + stderr };
  };
  const declare = (...others: object[]) => writeFiles(folder, { 'objects.json': listOf(...others) });
  return { folder, synth, configure, declare, files: () => readFiles(join(folder, 'dist')) };
}

describe('git add . after synth', () => {
  const inUrl = configMap('settings', { url: `postgres://shop:${PASSWORD}@db/shop` });

  test.each([
    ['a Secret', [], secret()],
    ['a Secret', ['--target', 'terraform'], secret()],
    ['a token', [], configMap('settings', { colour: PASSWORD, hook: `gh${'p'}_${'a1B2c3D4e'.repeat(4)}` })],
    ['a password in a URL', [], inUrl],
    ['a password in a URL', ['--target', 'terraform'], inUrl],
  ])('takes nothing of %s, with %j', async (_, flags, object) => {
    const { folder, synth } = offline([object, configMap('open', {})]);
    for (const time of [1, 2]) {
      expect({ time, ...(await synth(...flags)) }).toMatchObject({ status: 0 });
      expect(exposed(folder)).toEqual(NOTHING);
    }
  });

  test('leaves no folder in Git that a GitOps tool would take for empty, and kustomize still reads it', async () => {
    const { folder, synth } = offline([secret(), configMap('open', {})]);
    await synth();
    expect(staged(folder)).toEqual(['brownfield.yaml']);
    expect(run(folder, 'kustomize', 'build', 'dist/2-addons')).toMatch(LEAK);
  });

  test.each([
    [[], 'dist/2-addons/01-manifests.k8s.yaml'],
    [['--target', 'terraform'], 'dist/stacks/p-addons/cdk.tf.json'],
  ])('takes output without a secret, which then may not gain one: %j', async (flags, file) => {
    const { folder, synth, declare, files } = offline([configMap('open', {}), { ...secret(), stringData: {} }]);
    await synth(...flags);
    expect(staged(folder)).toContain(file);
    git(folder, 'commit', '-qm', 'first');
    const before = files();

    declare(secret());
    expect(await synth(...flags)).toMatchObject({ status: 1, output: expect.stringContaining('Git tracks') });
    expect(files()).toEqual(before);
    rmSync(join(folder, 'dist'), { recursive: true });
    const { output } = await synth(...flags);
    const paths = /git rm --cached (.*)/.exec(output)![1].split(' ');
    git(folder, 'rm', '--cached', ...paths.map((path) => join(process.cwd(), path)));
    expect((await synth(...flags)).status).toBe(0);
    expect(exposed(folder)).toEqual(NOTHING);

    declare(configMap('open', {}));
    await synth(...flags);
    expect(staged(folder)).toContain(file);
  });

  test("keeps the user's own .gitignore, and their own Terraform in Git", async () => {
    const stack = 'dist/stacks/p-addons';
    const own = { [`${stack}/.gitignore`]: 'mine.tf', [`${stack}/mine.tf`]: '', [`${stack}/backup-plan.tf`]: '' };
    const { folder, synth } = offline([secret()], {}, own);
    await synth('--target', 'terraform');
    expect(staged(folder).filter((path) => path.startsWith(stack))).toEqual([
      `${stack}/.gitignore`,
      `${stack}/backup-plan.tf`,
    ]);
  });
});

describe('the library', () => {
  function withSecret(app: any) {
    const platform = new Platform(app, 'p');
    new ApiObject(platform, 'login', secret());
    return platform;
  }

  test('synthYaml', async () => {
    const folder = repository(scratch());
    await synthYaml(withSecret(new App()), { cluster: emptyCluster(), outdir: join(folder, 'dist') });
    expect(exposed(folder)).toEqual(NOTHING);
  });

  test.each(Object.values(YamlOutputType).filter((type) => typeof type === 'number'))(
    'cdk8s, with output type %s',
    async (yamlOutputType) => {
      const folder = repository(scratch());
      const synth = async (delivery?: { secrets: 'plain' }) => {
        const app = new App({ outdir: join(folder, 'dist'), yamlOutputType });
        await withSecret(app).resolve({ cluster: emptyCluster(), delivery });
        app.synth();
      };
      await synth();
      expect([exposed(folder), staged(folder)]).toEqual([NOTHING, []]);
      await synth({ secrets: 'plain' });
      expect(exposed(folder)).toEqual({ staged: [expect.any(String)], readable: [] });
      await expect(synth()).rejects.toThrow('Git tracks');
    },
  );

  test.each([false, true])('cdktf, with HCL output: %s', async (hclOutput) => {
    const folder = repository(scratch());
    const app = new cdktf.App({ outdir: join(folder, 'cdktf.out'), hclOutput });
    await mount(app, withSecret(app), {
      cluster: emptyCluster(),
      configure: (stack, stage) => new cdktf.LocalBackend(stack, { path: join(folder, `${stage}.state`) }),
    });
    app.synth();
    // As Terraform does, this writes into the files that are there.
    writeFiles(folder, { 'addons.state': PASSWORD, 'addons.state.backup': PASSWORD });
    expect(exposed(folder)).toEqual(NOTHING);
  });

  test("one platform's inputs and Secrets change nothing of another's snapshot or output", async () => {
    const text = 'region-north-77';
    const project = manifestProject(cluster, [configMap('regions', { main: text })]);
    await project.run(...APPLY);
    const kubeconfig = cluster.env.KUBECONFIG;
    const outcome = async () => {
      const { platform } = await loadConfig(join(project.folder, 'brownfield.yaml'));
      const snapshot = await inspect(platform, { kubeconfig });
      const outdir = scratch();
      await synthYaml(platform, { cluster: snapshot, outdir });
      const modes = Object.keys(readFiles(outdir)).map((path) => statSync(join(outdir, path)).mode);
      return {
        saved: snapshot.objects.find(({ metadata }) => metadata.name === 'regions'),
        files: readFiles(outdir),
        modes,
      };
    };
    const before = await outcome();
    expect(before.saved).toMatchObject({ data: { main: text } });
    const patches = [{ target: { kind: 'Secret' }, patch: { metadata: { annotations: { a: { $file: 'value' } } } } }];
    const other = offline([secret('other', text)], { addons: [{ ...MANIFESTS, patches }] }, { value: text });
    expect((await other.synth()).status).toBe(0);
    expect(await outcome()).toEqual(before);
  });
});

describe("Terraform's state, its backup and a saved plan", () => {
  test('when brownfield runs Terraform, and when the user does', async () => {
    const project = manifestProject(cluster, [secret('in-state')]);
    repository(project.folder);
    await project.run(...APPLY, '--target', 'terraform');
    const stack = join(project.folder, project.stackFolder('addons'));
    expect(statSync(join(stack, 'terraform.tfstate')).mode & 0o777).toBe(0o600);
    expect(exposed(project.folder)).toEqual(NOTHING);

    rmSync(join(stack, 'terraform.tfstate.backup'), { force: true });
    redeclare(project, secret('in-state'), configMap('beside-state', {}));
    await project.synthTerraform();
    await succeed(project.terraform('addons', 'plan', '-out=tfplan'));
    await succeed(project.terraform('addons', 'apply'));
    expect(existsSync(join(stack, 'terraform.tfstate.backup'))).toBe(true);
    expect(exposed(project.folder)).toEqual(NOTHING);
    expect(staged(project.folder).filter((path) => /tfplan|\.terraform\//.test(path))).toEqual([]);
  });

  test('in a local backend elsewhere', async () => {
    const terraform = { backend: { local: { path: '../../../state/{stack}.json' } } };
    const project = manifestProject(cluster, [secret('elsewhere')], { terraform });
    repository(project.folder);
    await project.deployTerraform();
    expect(readFileSync(join(project.folder, `state/${project.name}-addons.json`), 'utf8')).toMatch(LEAK);
    expect(exposed(project.folder)).toEqual(NOTHING);
  });
});

describe('delivery.secrets', () => {
  const flux = { path: 'dist' };
  const sops = { delivery: { flux, secrets: 'sops' } };
  const FILE = '2-addons/secret.default.login.sops.yaml';
  const keys = scratch();
  const newKey = (name: string) => {
    run(keys, 'age-keygen', '-o', name);
    return /age1\w+/.exec(readFileSync(join(keys, name), 'utf8'))![0];
  };
  const age = newKey('first');
  process.env.SOPS_AGE_KEY_FILE = join(keys, 'first');
  const rule = (rest: object = {}) => ({
    '.sops.yaml': { creation_rules: [{ path_regex: '^dist/.*\\.yaml$', age, ...rest }] },
  });
  const decrypted = (folder: string, file: string) => loadAll(run(folder, 'sops', 'decrypt', `dist/${file}`))[0] as any;

  test('with neither, nothing is written, and with plain Git gets it', async () => {
    const { folder, synth, configure } = offline([secret()], { delivery: { flux } });
    expect(await synth()).toMatchObject({ status: 2, output: expect.stringContaining('plain-secrets') });
    expect(existsSync(join(folder, 'dist'))).toBe(false);
    configure({ delivery: { flux, secrets: 'plain' } });
    expect((await synth()).status).toBe(0);
    expect(exposed(folder)).toEqual({ staged: ['dist/2-addons/manifests.k8s.yaml'], readable: [] });
  });

  test.each([
    [{}],
    [{ encrypted_regex: '^(data|stringData)$' }],
    [{ unencrypted_regex: '^(apiVersion|kind|metadata)$' }],
  ])('sops encrypts each object that holds a secret, with the rule %j', async (rest) => {
    const container = { name: 'main', image: 'example.com/web:1', env: [{ name: 'COLOUR', value: PASSWORD }] };
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'web', namespace: 'default' },
      spec: { containers: [container] },
    };
    const { folder, synth, files } = offline([secret(), pod, configMap('open', { a: 'yes' })], sops, rule(rest));
    expect(await synth()).toMatchObject({ status: 0 });
    expect(JSON.stringify(files())).not.toMatch(LEAK);
    expect(staged(folder)).toEqual(expect.arrayContaining(Object.keys(files()).map((path) => `dist/${path}`)));
    expect(decrypted(folder, FILE).data).toEqual({ password: btoa(PASSWORD) });
    expect(decrypted(folder, '2-addons/pod.default.web.sops.yaml').spec).toEqual(pod.spec);
    const built = loadAll(run(folder, 'kustomize', 'build', 'dist/2-addons')) as any[];
    expect(built.map(({ metadata, sops: record }) => [metadata.name, record !== undefined]).sort()).toEqual([
      ['login', true],
      ['open', false],
      ['web', true],
    ]);
    for (const { spec } of loadAll(files()['flux/kustomizations.yaml']) as any[])
      expect(spec.decryption).toEqual({ provider: 'sops', secretRef: { name: 'sops-age' } });
  });

  test('a file changes only with its object or its keys, and goes with its object', async () => {
    const { folder, synth, declare, files } = offline([secret(), secret('other')], sops, rule());
    await synth();
    const first = files();
    await synth();
    expect(files()).toEqual(first);

    declare(secret(), secret('other', 'another-password-2'));
    await synth();
    expect(Object.keys(first).filter((path) => files()[path] !== first[path])).toEqual([
      FILE.replace('login', 'other'),
    ]);
    const second = newKey('second');
    writeFiles(folder, rule({ age: `${age},${second}` }));
    declare(secret());
    await synth();
    expect(Object.keys(files()).filter((path) => path.endsWith('.sops.yaml'))).toEqual([FILE]);
    expect(files()[FILE]).toContain(second);
  });

  test('plain text never replaces an encrypted file by default', async () => {
    const byHand = offline([secret()], { delivery: { flux, secrets: 'plain' } }, rule({ encrypted_regex: '^data$' }));
    await byHand.synth();
    run(byHand.folder, 'sops', 'encrypt', '--in-place', 'dist/2-addons/manifests.k8s.yaml');
    const byUs = offline([secret()], sops, rule());
    await byUs.synth();
    for (const { synth, configure, files } of [byHand, byUs]) {
      const before = files();
      configure({ delivery: { flux } });
      expect((await synth()).status).toBe(2);
      configure({});
      expect(await synth()).toMatchObject({ status: 1, output: expect.stringContaining('is encrypted with sops') });
      expect(files()).toEqual(before);
    }
    byHand.configure(sops);
    expect((await byHand.synth()).status).toBe(0);
    expect(decrypted(byHand.folder, FILE).data).toEqual({ password: btoa(PASSWORD) });
  });

  test.each([
    [{}, 'creation rule'],
    [rule({ path_regex: 'elsewhere' }), 'creation rule'],
    [rule({ unencrypted_regex: '^(apiVersion|kind|metadata|data)$' }), 'readable'],
  ])('if sops cannot do it, nothing is written (%#)', async (config, message) => {
    const { folder, synth } = offline([secret()], sops, config);
    const { status, output } = await synth();
    expect([status, existsSync(join(folder, 'dist'))]).toEqual([1, false]);
    expect(output).toContain(message);
    expect(output).not.toMatch(LEAK);
  });

  test("a fleet's clusters are each encrypted", async () => {
    const { synth, files } = offline(
      [secret()],
      { ...sops, clusters: ['a', 'b'].map((name) => ({ name, context: name })) },
      rule(),
    );
    expect(await synth()).toMatchObject({ status: 0 });
    expect(Object.keys(files()).filter((path) => path.endsWith('.sops.yaml'))).toEqual([`a/${FILE}`, `b/${FILE}`]);
  });
});

test("an imported release's private values are secret inputs, wherever they land", async () => {
  const chart = {
    'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'shop/templates/all.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: { name: shop }
data: { motd: "colour {{ .Values.password }}", size: {{ .Values.size }} }
`,
  };
  const project = await helmProject(cluster, 3, { name: 'imported', addons: [] }, chart);
  const { folder } = project;
  repository(folder);
  await helm(project, 'install', 'shop', './shop', '-n', 'default', '--set', `password=${PASSWORD},size=small`);
  await project.run('import', 'helm', 'default/shop', '--chart', './shop');
  await project.run(...APPLY);
  await project.run('inspect', '-o', 'snapshot.json');
  expect(readFileSync(join(folder, 'snapshot.json'), 'utf8')).not.toMatch(LEAK);
  await project.run('synth');
  expect(exposed(folder)).toEqual(NOTHING);

  const values = 'imported/shop/secret-values.yaml';
  const copies = [
    `${values}~`,
    `${values}.bak`,
    'imported/shop/.secret-values.yaml.swp',
    'imported/shop/#secret-values.yaml#',
    'imported/shop/secret-values.prod.yaml',
    'imported/shop/production.yaml',
  ];
  project.write(Object.fromEntries(copies.map((path) => [path, PASSWORD])));
  expect(exposed(folder).staged).toEqual([]);
  expect(staged(folder)).toContain('imported/shop/values.yaml');

  project.write({ [values]: 'password: narwhal-horn-52\n' });
  const printed = (await project.run('plan', '--verbose')) + (await project.run(...APPLY));
  expect(printed).toContain('data.motd');
  expect(printed).not.toMatch(/walrus|narwhal/);
  expect((await cluster.get('configmap', 'shop', '-n', 'default')).data.motd).toBe('colour narwhal-horn-52');
  await project.expectSettled();
});

test('a stack that repeats the live password of an ignored field is private', async () => {
  const objects = { 'ConfigMap/default/filled': { ignore: ['data.password'] } };
  const project = manifestProject(cluster, [configMap('filled', { password: '' })], { objects });
  repository(project.folder);
  await project.run(...APPLY);
  await cluster.kubectl('patch', 'configmap', 'filled', '-p', JSON.stringify({ data: { password: PASSWORD } }));
  await project.synthTerraform();
  expect(exposed(project.folder)).toEqual(NOTHING);
});

test('a checkout of an earlier commit leaves private files and stacks ignored', async () => {
  const chart = {
    'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'shop/templates/login.yaml': secret('branch', '{{ .Values.password }}'),
  };
  const project = await helmProject(cluster, 3, { name: 'branch', addons: [] }, chart);
  const folder = repository(project.folder);
  const commit = () => [staged(folder), git(folder, 'commit', '-qm', 'Work')];
  commit();
  await helm(project, 'install', 'branch', './shop', '--set', `password=${PASSWORD}`);
  await project.run('import', 'helm', 'default/branch', '--chart', './shop');
  await project.run(...APPLY);
  await project.synthTerraform();
  commit();
  git(folder, 'checkout', '-q', 'HEAD~');
  expect(exposed(folder)).toEqual(NOTHING);
});

test('digests that were stored before a file counted as private still stand, until its values change', async () => {
  const files = {
    'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'shop/templates/all.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: { name: earlier }
data: { motd: "colour {{ .Values.colour }}" }
---
apiVersion: batch/v1
kind: Job
metadata: { name: migrate, annotations: { helm.sh/hook: "pre-install,pre-upgrade" } }
spec: { template: { spec: { restartPolicy: Never, containers: [{ name: main, image: example.com/migrate }] } } }
`,
    'open.yaml': { colour: 'ultramarine-63' },
    'secret-values.yaml': { colour: 'ultramarine-63' },
  };
  const addons = (file: string) => [
    { use: 'helm', with: { chart: './shop', release: 'earlier', namespace: 'earlier', valueFiles: [file] } },
  ];
  const project = await helmProject(cluster, 3, { name: 'earlier', addons: addons('open.yaml') }, files);
  await project.run('apply', '--yes');
  project.declare(addons('secret-values.yaml'));
  await project.expectSettled();

  project.write({ 'secret-values.yaml': { colour: 'vermilion-74' } });
  expect(await project.run('apply', '--yes')).not.toMatch(/ultramarine|vermilion/);
  expect(cluster.standIn.jobsStartedIn('earlier')).toHaveLength(2);
  await project.expectSettled();
});
