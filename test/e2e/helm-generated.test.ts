import { createHash, randomUUID, X509Certificate } from 'node:crypto';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { compareSync } from 'bcryptjs';
import { load } from 'js-yaml';
import { DATABASE_CHART, VAULT_CHART, WEBHOOK_CHART } from '../support/generating-charts';
import { secret } from '../support/objects';
import { readFiles, ROOT } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { APPLY, DESTROY } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

/** A chart in a namespace and a platform of this name. */
async function projectOf(files: Record<string, unknown>, where: string, options: object = {}, major = 3) {
  const chart = `./${Object.keys(files)[0].split('/')[0]}`;
  const addons = (values = {}) => [{ use: 'helm', with: { chart, namespace: where, values, ...options } }];
  const project = await helmProject(cluster, major, { name: where, addons: addons() }, files);
  const get = (kind: string, name: string) => cluster.get(kind, name, '-n', where);
  const set = (values: object) => project.declare(addons(values));
  return Object.assign(project, {
    get,
    set,
    kubectl: (...args: string[]) => cluster.kubectl('-n', where, ...args),
    async secret(name: string): Promise<Record<string, string>> {
      const { data } = await get('secret', name);
      return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
    },
    async apply(values?: object) {
      if (values) set(values);
      await project.run('apply', '--yes');
      await project.expectSettled();
    },
    async left() {
      const { items } = await cluster.get('secrets,configmaps', '-n', where);
      return items
        .map(({ metadata }) => metadata.name)
        .filter((name) => !/^(kube-root|sh\.helm|brownfield\.revision)/.test(name))
        .sort();
    },
  });
}

const checksumOf = async (project) => (await project.get('deployment', 'web')).spec.template.metadata.annotations;

describe('values that a chart generates', () => {
  test('the text around a generated part follows the values, and restarts the pods', async () => {
    const project = await projectOf(DATABASE_CHART, 'wording');
    const settings = async () => (await project.get('configmap', 'settings')).data['settings.yaml'];
    await project.apply();
    const [server, client, before] = [await project.secret('server'), await project.secret('client'), await settings()];
    const first = await checksumOf(project);

    const values = { mail: 'another@password', user: 'operator' };
    project.set(values);
    expect((await project.plan()).text).not.toMatch(new RegExp(`${server.password}|another@password`));
    await project.apply();
    expect(await project.secret('server')).toEqual({
      password: server.password,
      'app.ini': server['app.ini'].replace('first-mail-password', 'another@password'),
    });
    expect((await project.secret('client')).url).toBe(client.url.replace('//shop:', '//operator:'));
    const second = await checksumOf(project);
    expect(second).not.toEqual(first);

    await project.apply({ ...values, level: 'debug' });
    expect(await settings()).toBe(before.replace('info', 'debug'));
    expect(await checksumOf(project)).not.toEqual(second);
  });

  test.each([3, 4])('Helm %i: a lost or a new object gets the kept password, in each form', async (major) => {
    const project = await projectOf(DATABASE_CHART, `shared-${major}`, {}, major);
    await project.apply();
    const client = await project.secret('client');
    const { password } = client;
    for (const lost of ['client', 'server']) {
      await project.kubectl('delete', 'secret', lost);
      await project.run(...APPLY);
      expect([await project.secret('client'), (await project.secret('server')).password]).toEqual([client, password]);
    }

    project.set({ more: true });
    await project.run('inspect', '-o', 'snapshot.json');
    expect(await project.plan('--cluster', 'snapshot.json')).toMatchObject({
      status: 2,
      codes: expect.arrayContaining(['unknown']),
    });
    await project.apply();
    const more = await project.secret('more');
    expect(atob(JSON.parse(more['auth.json']).auth)).toBe(`shop:${password}`);
    expect(compareSync(password, more.htpasswd.replace('shop:', ''))).toBe(true);
    expect(more.sha256).toBe(createHash('sha256').update(password).digest('hex'));
    const [job] = (await cluster.get('jobs', '-n', project.name)).items;
    expect(job.spec.template.spec.containers[0].env[0].value).toBe(`--password=${password}`);
    expect(JSON.stringify(await project.secret('brownfield.helm.database.delete-hooks'))).toContain(
      `--last=${password}`,
    );
  });

  test('from a snapshot, a value beside a generated one blocks, and arrives from the live cluster', async () => {
    const forms = {
      file: 'key = {{ randAlphaNum 24 }}\npassword = {{ .Values.password }}',
      url: 'https://app:{{ urlquery .Values.password }}@db/{{ randAlphaNum 24 }}',
      htpasswd: '{{ htpasswd "app" .Values.password }}',
    };
    const template = (name: string, values: Record<string, string>) =>
      `apiVersion: v1\nkind: Secret\nmetadata: { name: ${name} }\nstringData:\n` +
      Object.entries(values)
        .map(([key, text]) => `  ${key}: |-\n    ${text.replaceAll('\n', '\n    ')}\n`)
        .join('');
    const mixed = [
      ...Object.entries(forms).map(([name, text]) => template(name, { text })),
      template('keys', { own: '{{ randAlphaNum 24 }}', given: '{{ .Values.password }}' }),
    ];
    const project = await projectOf(
      {
        'mixed/Chart.yaml': { apiVersion: 'v2', name: 'mixed', version: '1.0.0' },
        'mixed/templates/mixed.yaml': `{{ if .Values.mixed }}\n${mixed.join('---\n')}{{ end }}`,
        'mixed/templates/generated.yaml': template('generated', { user: 'admin', key: 'key={{ randAlphaNum 24 }}' }),
        'mixed/templates/given.yaml': template('given', { password: '{{ .Values.password }}' }),
      },
      'mixed',
    );
    project.set({ password: 'first@password' });
    await project.deployYaml();
    const generated = await project.secret('generated');
    await project.run('inspect', '-o', 'snapshot.json');
    project.set({ password: 'second@password' });
    await project.deployYaml('--cluster', 'snapshot.json');
    expect(await project.secret('given')).toEqual({ password: 'second@password' });
    expect(await project.secret('generated')).toEqual(generated);

    project.set({ password: 'second@password', mixed: true });
    await project.deployYaml();
    const { text } = await project.secret('file');
    await project.run('inspect', '-o', 'snapshot.json');
    project.set({ password: 'third@password', mixed: true });
    const plan = await project.plan('--cluster', 'snapshot.json');
    const blocked = plan.problems.filter(({ code }) => code === 'unknown').map(({ message }) => message);
    expect(plan.status).toBe(2);
    expect(blocked.flatMap((message) => /your values in \S+ of Secret (\w+)/.exec(message)?.[1] ?? []).sort()).toEqual([
      'file',
      'htpasswd',
      'keys',
      'url',
    ]);
    expect(plan.text).not.toContain('third@password');
    for (const target of ['yaml', 'terraform'])
      expect((await project.try('synth', '--target', target, '--cluster', 'snapshot.json')).status).toBe(2);
    await project.deployYaml();
    expect(await project.secret('file')).toEqual({ text: text.replace('second@', 'third@') });
  });

  test('a Job that has run is enough to know the password', async () => {
    const project = await projectOf(DATABASE_CHART, 'from-job');
    await project.apply({ more: true });
    const { password } = await project.secret('server');
    await project.kubectl('delete', 'secret', 'server', 'client', 'more');
    await project.apply();
    expect((await project.secret('client')).password).toBe(password);
  });

  test('certificates stay with their authority, or the plan is blocked with a remedy that works', async () => {
    const project = await projectOf(WEBHOOK_CHART, 'signed');
    const expectTrusted = async (count: number, ...secrets: string[]) => {
      const { webhooks } = await project.get('validatingwebhookconfiguration', 'signed');
      expect(webhooks).toHaveLength(count);
      for (const name of secrets) {
        const certificate = new X509Certificate((await project.secret(name))['tls.crt']);
        for (const { clientConfig } of webhooks)
          expect(certificate.verify(new X509Certificate(atob(clientConfig.caBundle)).publicKey)).toBe(true);
      }
    };
    await project.apply();
    const serving = await project.secret('serving');
    const webhooks = ['added', 'first'];
    await project.apply({ webhooks });
    await expectTrusted(2, 'serving');
    expect(await project.secret('serving')).toEqual(serving);

    project.set({ webhooks, secrets: ['serving', 'client'] });
    const { problems, status } = await project.plan();
    const { remedy } = problems.find(({ code }) => code === 'cannot-keep-generated');
    expect(status).toBe(2);
    await succeed(project.exec('sh', ['-c', /kubectl.*(?=\. Then)/.exec(remedy)![0]]));
    await project.apply();
    await expectTrusted(2, 'serving', 'client');
  });
});

describe('output that is made before the cluster is seen to have the values', () => {
  const passwordIn = (folder: string) => {
    const texts = Object.values(readFiles(folder)).join('\n');
    return atob(/\bpassword"?: "?([\w+/]{27}=)/.exec(texts)![1]);
  };

  test('YAML from an old snapshot keeps them, follows the values, and is refused once it cannot', async () => {
    const project = await projectOf(DATABASE_CHART, 'old-snapshot');
    await project.run('inspect', '-o', 'old.json');
    await project.deployYaml('--cluster', 'old.json');
    const [server, output] = [await project.secret('server'), readFiles(join(project.folder, 'dist'))];
    await project.run('synth', '--cluster', 'old.json');
    expect(readFiles(join(project.folder, 'dist'))).toEqual(output);

    project.set({ mail: 'second-mail-password', more: true });
    await project.deployYaml('--cluster', 'old.json');
    const expected = { ...server, 'app.ini': server['app.ini'].replace('first-', 'second-') };
    expect(await project.secret('server')).toEqual(expected);
    expect(compareSync(server.password, (await project.secret('more')).htpasswd.slice('shop:'.length))).toBe(true);

    project.set({ instance: 'one' });
    await project.run('inspect', '-o', 'new.json');
    await project.run('synth', '--cluster', 'new.json');
    expect(await project.try('synth', '--cluster', 'old.json')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/was made when Secret \S+ existed/),
    });
    project.set({ mail: 'second-mail-password', instance: 'one' });
    await project.deployYaml();
    expect(await project.secret('server')).toEqual(expected);
  });

  test.each([
    ['dist', ['--assume-empty']],
    ['dist', []],
    ['cdktf.out', ['--target', 'terraform', '--cluster', 'old.json']],
    ['cdktf.out', ['--target', 'terraform', '--portable']],
  ])('%s is the same twice with %j', async (folder, flags) => {
    const project = await projectOf(DATABASE_CHART, 'twice');
    project.set({ more: true, level: '${odd}' });
    if (flags.includes('old.json')) await project.run('inspect', '-o', 'old.json');
    await project.run('synth', ...flags);
    const first = readFiles(join(project.folder, folder));
    await project.run('synth', ...flags);
    expect(readFiles(join(project.folder, folder))).toEqual(first);
  });

  test('another cluster gets another password from the same folder', async () => {
    const project = await projectOf(DATABASE_CHART, 'elsewhere');
    await project.run('inspect', '-o', 'one.json');
    const { uid } = (await cluster.get('namespace', 'kube-system')).metadata;
    project.write({ 'other.json': readFiles(project.folder)['one.json'].replaceAll(uid, randomUUID()) });
    await project.run('synth', '--cluster', 'one.json');
    const first = passwordIn(join(project.folder, 'dist'));
    await project.run('synth', '--cluster', 'other.json');
    expect(passwordIn(join(project.folder, 'dist'))).not.toBe(first);
  });

  test('output for Git is not given to another cluster, and a snapshot keeps its encrypted Secrets', async () => {
    const chart = {
      'key/Chart.yaml': { apiVersion: 'v2', name: 'key', version: '1.0.0' },
      'key/templates/key.yaml': secret('key', { key: '{{ randAlphaNum 24 }}' }, { namespace: 'delivered' }),
    };
    const project = await projectOf(chart, 'delivered');
    await succeed(project.exec('age-keygen', ['-o', 'age.txt']));
    const age = (await succeed(project.exec('age-keygen', ['-y', 'age.txt']))).trim();
    const config = load(readFiles(project.folder)['brownfield.yaml']) as object;
    project.write({
      '.sops.yaml': { creation_rules: [{ age }] },
      'brownfield.yaml': { ...config, delivery: { secrets: 'sops' } },
    });
    project.env.SOPS_AGE_KEY_FILE = join(project.folder, 'age.txt');
    const encrypted = () =>
      Object.entries(readFiles(join(project.folder, 'dist'))).filter(([path]) => path.includes('.sops.'));
    await project.run(...APPLY);
    await project.run('synth');
    const first = encrypted();
    expect(first).not.toEqual([]);

    await project.run('inspect', '-f', 'brownfield.yaml', '-o', 'one.json');
    await project.run('synth', '--cluster', 'one.json');
    expect(encrypted()).toEqual(first);
    expect(await succeed(project.exec('kustomize', ['build', 'dist/2-addons']))).toContain('ENC[');

    const { uid } = (await cluster.get('namespace', 'kube-system')).metadata;
    project.write({ 'other.json': readFiles(project.folder)['one.json'].replaceAll(uid, randomUUID()) });
    const elsewhere = () => project.try('synth', '--cluster', 'other.json');
    expect(await elsewhere()).toMatchObject({
      status: 1,
      output: expect.stringContaining('delivered to another cluster'),
    });
    expect(encrypted()).toEqual(first);
    rmSync(join(project.folder, `dist/.${project.name}.cluster`));
    expect((await elsewhere()).status).toBe(0);
  });

  const IN_CDK8S = "const app = new (require('cdk8s').App)(); await declared(app).resolve({ cluster }); app.synth();";
  test.each([
    ['synthYaml', 'node', "await synthYaml(declared(new (require('cdk8s').App)()), { cluster });"],
    ['a cdk8s app', 'node', IN_CDK8S],
    ['"cdk8s synth", which empties its folder first,', 'cdk8s', IN_CDK8S],
    [
      'a cdktf app',
      'node',
      "const app = new (require('cdktf').App)({ outdir: 'dist' }); await require(`${lib}/cdktf`).mount(app, declared(app), { cluster }); app.synth();",
    ],
  ])('%s keeps them too', async (_, program, body) => {
    const project = await projectOf(DATABASE_CHART, 'library');
    symlinkSync(join(ROOT, 'node_modules'), join(project.folder, 'node_modules'));
    project.write({
      'cdk8s.yaml': { language: 'typescript', app: 'node main.js' },
      'main.js': `
        const lib = ${JSON.stringify(join(ROOT, 'build/lib'))};
        const { emptyCluster, Helm, Platform, synthYaml } = require(lib);
        const cluster = emptyCluster();
        const declared = (app) => new Helm(new Platform(app, 'library'), 'db', { chart: './database' }).node.scope;
        (async () => { ${body} })();`,
    });
    const synth = async () => {
      const args = program === 'node' ? ['main.js'] : ['node_modules/.bin/cdk8s', 'synth', '--no-check-upgrade'];
      await succeed(project.exec('node', args));
      return passwordIn(join(project.folder, 'dist'));
    };
    await succeed(project.exec('git', ['init', '-q']));
    expect(await synth()).toBe(await synth());
    await succeed(project.exec('git', ['add', '.']));
    const staged = await succeed(project.exec('git', ['diff', '--cached']));
    expect(staged).not.toContain(btoa(passwordIn(join(project.folder, 'dist'))));
  });
});

describe('what stays when a chart is removed', () => {
  const STAYING = ['first-only', 'identity', 'kept', 'root-key'];

  test('hooks that hold data stay as under Helm, and a later install finds them again', async () => {
    const oracle = await projectOf(VAULT_CHART, 'by-helm');
    await helm(oracle, 'install', 'vault', './vault', '-n', 'by-helm', '--create-namespace');
    await helm(oracle, 'uninstall', 'vault', '-n', 'by-helm');
    expect(await oracle.left()).toEqual(STAYING);

    const project = await projectOf(VAULT_CHART, 'hooks');
    const data = async () => [await project.secret('root-key'), (await project.get('configmap', 'identity')).data];
    await project.apply();
    const before = await data();
    await project.apply({ level: 'upgraded' });
    await project.run(...DESTROY);
    expect(await project.left()).toEqual(STAYING);
    await project.apply();
    expect(await data()).toEqual(before);
  });

  test('so do the hooks of a release that is taken over', async () => {
    const project = await projectOf(VAULT_CHART, 'taken', { takeOver: true });
    await helm(project, 'install', 'vault', './vault', '-n', 'taken', '--create-namespace');
    await helm(project, 'upgrade', 'vault', './vault', '-n', 'taken', '--set', 'level=1');
    const key = await project.secret('root-key');
    await project.apply({ level: 2 });
    await project.run(...DESTROY);
    expect(await project.left()).toEqual(STAYING);
    expect(await project.secret('root-key')).toEqual(key);
  });

  test.each(['yaml', 'terraform'])(
    '%s: a mark on the live object counts, also on a generated Secret',
    async (target) => {
      const project = await projectOf(VAULT_CHART, `marked-${target}`);
      await project.run(...APPLY, '--target', target);
      await project.kubectl('annotate', 'secret', 'session', 'helm.sh/resource-policy=keep');
      await project.kubectl('annotate', 'configmap', '--all', 'cli-utils.sigs.k8s.io/on-remove=Keep');
      project.declare([]);
      await project.run('apply', '--yes', '--target', target);
      expect(await project.left()).toEqual([...STAYING, 'plain', 'session'].sort());
    },
  );
});
