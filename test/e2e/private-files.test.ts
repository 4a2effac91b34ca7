import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { scratch } from '../support/scratch';
import { SECRET_FORMS } from '../support/secret-forms';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { editConfig, readYaml } from './support/imports';
import { APPLY, Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const CHART = {
  'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
  'shop/values.yaml': { adminPassword: '', dbPassword: '', settings: {} },
  'shop/templates/login.yaml': `
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData:
  admin: {{ .Values.adminPassword | quote }}
  url: postgres://shop:{{ .Values.dbPassword }}@db/shop
`,
  'shop/templates/settings.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data:
  GOOGLE_APPLICATION_CREDENTIALS: /credentials/cloud
  {{- range $name, $value := .Values.settings }}
  {{ $name }}: {{ if kindIs "string" $value }}{{ toJson $value }}{{ else }}{{ toJson $value | toJson }}{{ end }}
  {{- end }}
`,
};
const WRITTEN_OUT = {
  'shop/templates/cache.yaml':
    'apiVersion: v1\nkind: Secret\nmetadata: { name: cache }\nstringData: { password: Written-out-7 }\n',
};
const PASSWORDS = { adminPassword: 'Walrus-admin-1', dbPassword: 'Narwhal-db-2' };
const VALUES_FILE = 'imported/shop/secret-values.yaml';

const textOf = (project: Project, path: string) => readFileSync(join(project.folder, path), 'utf8');
const dataOf = async (kind: string, name: string, where: string) => (await cluster.get(kind, name, '-n', where)).data;

async function imported(where: string, chart: object, values: object) {
  const source = scratch({ ...chart, 'values.json': values });
  const project = await helmProject(cluster, 3, { name: where, addons: [] }, {});
  const release = ['shop', join(source, 'shop'), '-n', where];
  await helm(project, 'install', ...release, '--create-namespace', '-f', join(source, 'values.json'));
  return { project, report: await project.run('import', 'helm', `${where}/shop`) };
}

/** Release 0.1 named no private files in the config. */
function withoutTheList(project: Project) {
  const config = load(textOf(project, 'brownfield.yaml')) as any;
  expect(config.addons[0].with.privateFiles).not.toEqual([]);
  delete config.addons[0].with.privateFiles;
  project.write({ 'brownfield.yaml': config });
}

async function expectRefused(project: Project, message: string | RegExp, ...args: string[]) {
  const writes = cluster.writes().filter((write) => !/lease/i.test(JSON.stringify(write))).length;
  const { status, stderr } = await project.try(...(args.length > 0 ? args : APPLY));
  expect(stderr).toMatch(message);
  expect(status).toBe(1);
  expect(cluster.writes().filter((write) => !/lease/i.test(JSON.stringify(write)))).toHaveLength(writes);
}

async function staged(project: Project) {
  for (const args of ['init -q', 'add -A']) await succeed(project.exec('git', args.split(' ')));
  return succeed(project.exec('git', ['diff', '--cached', '--text']));
}

test('a private template that is missing or blank is named, and its objects stay', async () => {
  const { project, report } = await imported('template', { ...CHART, ...WRITTEN_OUT }, {});
  const template = 'imported/shop/chart/templates/cache.yaml';
  expect(report.match(/^ {2}imported.*/gm)).toEqual([`  ${template}`]);
  await project.run(...APPLY);
  const text = textOf(project, template);

  rmSync(join(project.folder, template));
  const ignoreFile = join(project.folder, 'imported/shop/.gitignore');
  renameSync(ignoreFile, `${ignoreFile}.aside`);
  await expectRefused(project, /cache\.yaml does not exist[^]*privateFiles/);
  renameSync(`${ignoreFile}.aside`, ignoreFile);

  withoutTheList(project);
  await expectRefused(project, /cache\.yaml does not exist[^]*\.gitignore/, 'synth');
  project.write({ [template]: '\n' });
  await expectRefused(project, 'cache.yaml is blank');

  // That release also wrote an empty map beside a private template.
  const config = load(textOf(project, 'brownfield.yaml')) as any;
  config.addons[0].with.valueFiles.push(`./${VALUES_FILE}`);
  project.write({ [template]: text, [VALUES_FILE]: '{}\n', 'brownfield.yaml': config });
  await project.expectSettled();

  rmSync(join(project.folder, template));
  const rules = textOf(project, 'imported/shop/.gitignore').replace('/chart/templates/cache.yaml\n', '');
  config.addons[0].with.valueFiles.pop();
  project.write({ 'imported/shop/.gitignore': rules, 'brownfield.yaml': config });
  expect(await project.run(...APPLY)).toMatch(/delete.*Secret template\/cache/);
});

test('one missing private manifest of several is named', async () => {
  await cluster.kubectl('create', 'namespace', 'loose');
  for (const [name, entry] of Object.entries({ a: 'password=Axolotl-3', b: 'token=Axolotl-4', c: 'colour=red' }))
    await cluster.kubectl('create', 'configmap', name, '-n', 'loose', `--from-literal=${entry}`);
  const project = new Project(cluster, { name: 'loose', addons: [] });
  await project.run('import', 'namespace', 'loose');
  await project.run(...APPLY);
  rmSync(join(project.folder, 'imported/loose/secret-manifests/configmap-a.yaml'));
  await expectRefused(project, 'configmap-a.yaml does not exist');
  withoutTheList(project);
  await expectRefused(project, 'configmap-a.yaml does not exist');
});

test('a blank or truncated file of values blanks no live password', async () => {
  const { project } = await imported('blank', CHART, PASSWORDS);
  const before = await dataOf('secret', 'login', 'blank');
  const whole = textOf(project, VALUES_FILE);
  const firstOnly = 'adminPassword: Walrus-admin-1\n';
  project.write({ [VALUES_FILE]: firstOnly });
  await expectRefused(project, /no value for dbPassword, so .*secret-values\.yaml/);
  editConfig(project, ({ addons }) => (addons[0].with.requiredValues = []));
  await expectRefused(project, /secret-values\.yaml.*data\.url of Secret/);

  project.write({ [VALUES_FILE]: whole });
  await project.run(...APPLY);
  const copies: [string, string | RegExp][] = [
    ['\n', 'secret-values.yaml is blank'],
    [whole.slice(0, whole.indexOf('db-2')), 'secret-values.yaml is cut off'],
    ['adminPassword: ""\ndbPassword: Narwhal-db-2\n', /secret-values\.yaml.*data\.admin of Secret/],
  ];
  for (const [text, message] of copies) {
    project.write({ [VALUES_FILE]: text });
    await expectRefused(project, message);
  }
  expect(await dataOf('secret', 'login', 'blank')).toEqual(before);

  const config = load(textOf(project, 'brownfield.yaml')) as any;
  config.addons[0].with.values = { adminPassword: '' };
  project.write({ 'brownfield.yaml': config });
  await project.run(...APPLY);
  expect(await dataOf('secret', 'login', 'blank')).toEqual({ ...before, admin: '' });
});

const EXTRAS = {
  'shop/Chart.yaml': CHART['shop/Chart.yaml'],
  'shop/values.yaml': { password: 'changeme', secrets: {}, extraEnv: '', env: [], configs: {} },
  'shop/templates/all.yaml': `
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData:
  password: {{ .Values.password | quote }}
  {{- range $name, $value := .Values.secrets }}
  {{ $name }}: {{ $value.password | quote }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: configs }
data:
  {{- range $name, $value := .Values.configs }}
  {{ $name }}: |-
    {{- $value | nindent 4 }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: main
          image: example.com/web
          env:
            {{- .Values.extraEnv | nindent 12 }}
            {{- toYaml .Values.env | nindent 12 }}
`,
};
const extras = (word: string) => ({
  password: `${word}login`,
  secrets: { smtp: { password: `${word}smtp` } },
  extraEnv: `- name: ADMIN_PASSWORD\n  value: ${word}admin\n- name: LEVEL\n  value: info\n`,
  env: [
    { name: 'MODE', value: 'app' },
    { name: 'API_TOKEN', value: `${word}token` },
  ],
  configs: { 'db.php': `<?php\n$CONFIG['dbpassword'] = '${word}php';\n` },
});

test('a key that a private file has lost is named, and importing again brings back its live value', async () => {
  const { project } = await imported('keys', EXTRAS, extras('zebra'));
  const importIt = () => project.run('import', 'helm', 'keys/shop');
  const { password, secrets, extraEnv, env, configs } = extras('okapi');
  const expectRestored = async (values: object, message: RegExp, whole: object) => {
    project.write({ [VALUES_FILE]: values });
    await expectRefused(project, message);
    await importIt();
    expect(readYaml(project, VALUES_FILE)).toEqual(whole);
  };
  await expectRestored({ ...extras('zebra'), password: null }, /for password, so .*secret-values/, extras('zebra'));
  await project.run(...APPLY);
  project.write({ [VALUES_FILE]: extras('okapi') });
  await project.run(...APPLY);

  const keys = /env\[name=API_TOKEN\]\.value.*extraEnv.*secrets\.smtp\.password/;
  await expectRestored({ password, configs, env: env.slice(0, 1) }, keys, extras('okapi'));
  rmSync(join(project.folder, VALUES_FILE));
  await importIt();
  expect(readYaml(project, VALUES_FILE)).toEqual(extras('okapi'));

  // Release 0.1 listed no keys.
  editConfig(project, ({ addons }) => delete addons[0].with.requiredValues);
  await expectRestored({ env, configs }, /extraEnv.*password.*secrets\.smtp\.password/, extras('okapi'));
  expect(await staged(project)).not.toMatch(/zebra|okapi/);

  // One password moves to a variable, and one is given up.
  project.env.SHOP_PASSWORD = password;
  project.write({ [VALUES_FILE]: { extraEnv, env, configs, added: secrets }, 'imported/shop/values.yaml': {} });
  editConfig(project, ({ addons: [{ with: options }] }) => {
    options.values = { password: { $env: 'SHOP_PASSWORD' } };
    options.requiredValues = options.requiredValues.filter((key) => !key.startsWith('secrets.'));
  });
  await project.run(...APPLY);
  expect(await dataOf('secret', 'login', 'keys')).toEqual({ password: btoa(password) });
  await importIt();
  project.write({ [VALUES_FILE]: { extraEnv, env, configs } });
  expect((await project.try('import', 'helm', 'keys/shop')).stderr).toContain('no value for added.smtp.password');

  // Without a list, what was given up earlier stops no later change.
  editConfig(project, ({ addons }) => delete addons[0].with.requiredValues);
  project.write({ [VALUES_FILE]: { extraEnv: extraEnv.replace('okapiadmin', '"a: b"'), env, configs } });
  await project.run(...APPLY);
  rmSync(join(project.folder, VALUES_FILE));
  expect((await project.try('import', 'helm', 'keys/shop')).stderr).toMatch(/ADMIN_PASSWORD[^]*set-aside/);
});

test('no form of secret reaches Git, a plan or a snapshot, and the snapshot still plans', async () => {
  const settings = Object.fromEntries(SECRET_FORMS.map(([name, value]) => [name, value]));
  const leaksIn = (text: string) => SECRET_FORMS.flatMap(([name, , hidden]) => (text.includes(hidden) ? name : []));
  const { project, report } = await imported('forms', CHART, { ...PASSWORDS, settings });
  expect(leaksIn(report + (await staged(project)) + (await project.run(...APPLY)))).toEqual([]);

  // The same as a manifest in Git, which is no secret input.
  const data = await dataOf('configmap', 'settings', 'forms');
  const texts = Object.fromEntries(Object.entries(data).filter(([name]) => typeof settings[name] === 'string'));
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'forms' }, data: {} };
  const addons = [{ use: 'manifests', with: { paths: ['a.json'] } }];
  const open = new Project(cluster, { name: 'open', addons }, { 'a.json': object });
  await open.run(...APPLY);
  open.write({ 'a.json': { ...object, data: { ...texts, image: 'quay.io/oauth2-proxy/oauth2-proxy:v7.6.0' } } });
  const printed = [await open.try('plan', '--json'), await open.try('plan', '--verbose'), await open.try(...APPLY)];
  await open.run('inspect', '-o', 'snapshot.json');
  expect(leaksIn(JSON.stringify(printed) + textOf(open, 'snapshot.json'))).toEqual([]);
  expect(printed[1].stdout).toContain('oauth2-proxy:v7.6.0');
  expect(await open.plan('--cluster', 'snapshot.json')).toMatchObject({ blocked: false });
});

describe('a file that sops has encrypted', () => {
  const TEXT = '\uFEFF# Ours\r\nsettings:\r\n  colour: Ultramarine-5\r\n';
  let project: Project;
  let recipient: string;
  beforeEach(async () => {
    project = new Project(cluster, { name: 'sops', addons: [] }, CHART);
    const key = join(scratch(), 'key');
    await succeed(project.exec('age-keygen', ['-o', key]));
    recipient = /age1\w+/.exec(readFileSync(key, 'utf8'))![0];
    project.env.SOPS_AGE_KEY_FILE = key;
  });

  /** Encrypts a text under one name, as sops sees fit, and declares the result under another. */
  async function declare(text: string, name: string, finalName = name, edit = (encrypted: string) => encrypted) {
    project.write({ [name]: text });
    project.write({ [finalName]: edit(await succeed(project.exec('sops', ['encrypt', '--age', recipient, name]))) });
    project.declare([{ use: 'helm', with: { chart: './shop', valueFiles: [finalName] } }]);
  }

  test('is used whatever its ending', async () => {
    for (const [index, names] of [['prod.values'], ['prod.yaml.dec', 'prod.yaml']].entries()) {
      await declare(TEXT.replace('5', String(index)), names[0], names[1]);
      expect(await project.run(...APPLY)).not.toContain('Ultramarine');
      expect((await dataOf('configmap', 'settings', 'default')).colour).toBe(`Ultramarine-${index}`);
    }
  });

  test('may hold manifests', async () => {
    const manifest = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\ndata: { a: b }\n`;
    await declare(`${manifest('one')}---\n${manifest('two')}`, 'objects.enc');
    project.declare([{ use: 'manifests', with: { paths: ['objects.enc'] } }], { name: 'sops-manifests' });
    expect((await project.plan()).objects.map(({ name }) => name)).toEqual(expect.arrayContaining(['one', 'two']));
  });

  test('is refused where its values would be lost', async () => {
    await declare('colour=red\n', 'prod.env');
    await expectRefused(project, /prod\.env as a dotenv or INI file/);
    await declare('[settings]\ncolour = red\n', 'prod.ini');
    await expectRefused(project, /prod\.ini as a dotenv or INI file/);
    await declare(TEXT, 'prod.values', 'prod.json');
    await expectRefused(project, 'prod.json holds only "data"');
    await declare('settings: { a: b }\n', 'cut.yaml', 'cut.yaml', (text) => text.slice(0, text.indexOf('sops:')));
    await expectRefused(project, /cut\.yaml has values that sops encrypted/);
    await declare('\n', 'blank.txt', 'secret-values.yaml');
    await expectRefused(project, 'secret-values.yaml is blank');
  });
});
