import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { rebuiltChart } from '../../lib/import/helm/rebuilt-chart';
import { splitDefaults, splitValues } from '../../lib/import/helm/values';
import { cleanManifest } from '../../lib/import/namespace/clean';
import { withEntry } from '../../lib/config/edit/config-text';
import { ImportProject } from '../../lib/import/project/project';
import { isFields } from '../../lib/kubernetes/objects/object';
import { Passwords } from '../../lib/secrets/passwords';
import { cli } from '../support/cli';
import { configMap } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

const ENTRY = { use: 'helm', name: 'web' };
const ITEM = '  - use: helm\n    name: web\n';
const FLOW = JSON.stringify(ENTRY);

test.each([
  ['name: p\naddons: []\n', `name: p\naddons:\n${ITEM}`],
  ['addons: [] # none\nname: p\n', `addons: # none\n${ITEM}name: p\n`],
  ['name: p\naddons:', `name: p\naddons:\n${ITEM}`],
  ['addons: # later\nname: p\n', `addons: # later\n${ITEM}name: p\n`],
  ['addons: ~\nname: p\n', `addons:\n${ITEM}name: p\n`],
  ['name: p # ours\n', `name: p # ours\naddons:\n${ITEM}`],
  ['addons:\n  - use: a # why\n\n# next\nname: p\n', `addons:\n  - use: a # why\n${ITEM}\n# next\nname: p\n`],
  ['addons:\n- { use: a } # why\nname: p', 'addons:\n- { use: a } # why\n- use: helm\n  name: web\nname: p'],
  ['addons:\r\n  - use: a\r\n', `addons:\n  - use: a\n${ITEM}`.replaceAll('\n', '\r\n')],
  ['addons:\n  - use: |+\n      a\n\nname: p\n', `addons:\n  - use: |+\n      a\n\n${ITEM}name: p\n`],
  ['addons: [{ use: a }, ] # flow\n', `addons: [{ use: a }, ${FLOW}, ] # flow\n`],
  ['{"name": "p", "addons": []}', `{"name": "p", "addons": [${FLOW}]}`],
  ['x-list: &list [{ use: a }]\naddons: *list\nx-other: *list\n', undefined],
])('an entry is added to %j, and nothing else changes', (before, after) => {
  expect(withEntry(before, ENTRY)).toBe(after);
});

test.each([{}, { 'brownfield.yaml': 'name: p\ninventoryNamespace: db\naddons: []\n' }])(
  "an entry is added to %j by someone who may not read the cluster's id",
  (files) => {
    const path = join(scratch(files), 'brownfield.yaml');
    new ImportProject(path, 'p').add({ ...ENTRY, importedFrom: { cluster: undefined, revision: 2 } }, [], []);
    expect((load(readFileSync(path, 'utf8')) as any).addons).toStrictEqual([
      { ...ENTRY, importedFrom: { revision: 2 } },
    ]);
  },
);

test('a byte order mark stays, a password is private, and a clash writes nothing', () => {
  const folder = scratch({ 'brownfield.yaml': '\uFEFFname: p\naddons: []\n', 'imported/db/a.yaml': 'mine' });
  const open = () => new ImportProject(join(folder, 'brownfield.yaml'), 'p');
  const files = [
    { path: 'b [1].yaml', content: 'b', holdsSecrets: true },
    { path: 'a.yaml', content: 'a' },
  ];
  const before = readFiles(folder);
  expect(() => open().add({ use: 'helm', name: 'db' }, files, [])).toThrow('a.yaml exists already');
  expect(readFiles(folder)).toEqual(before);

  open().add(ENTRY, files, []);
  expect(readFileSync(join(folder, 'brownfield.yaml'), 'utf8')).toBe(`\uFEFFname: p\naddons:\n${ITEM}`);
  expect(statSync(join(folder, 'imported/web/b [1].yaml')).mode & 0o777).toBe(0o600);
  expect(readFiles(folder)['imported/web/.gitignore']).toContain('/b\\ \\[1\\].yaml\n');
  expect(() => open().requireFreeName('web')).toThrow('--name');
});

test.each([
  [['helm', 'web'], 'NAMESPACE/RELEASE'],
  [['chart', 'a/b'], 'Cannot tell what to import'],
  [['namespace', 'a', '--chart', 'b'], 'for a Helm release'],
  [['namespace', 'a', '--name', '../up', '-f', 'none.yaml'], 'cannot be named'],
  [['helm', 'a/b', '-f', 'apps/fleet/brownfield.yaml'], 'Name it with --only'],
  [['helm', 'a/b', '-f', 'apps/k3s/platform.ts'], 'is a program'],
])('import %j is refused before any cluster is read', async (args, message) => {
  expect(await cli('import', ...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData });

test('passwords are found by name, by shape, in lists, in text, and by being in a Secret', () => {
  const open = { replicas: 2, image: { tag: '1.10' }, off: null, hosts: ['a'], auth: { enabled: true } };
  const hidden = {
    adminPassword: 12345678,
    env: [{ name: 'DB_PASSWORD', value: 'swordfish' }],
    args: ['--token', 'abc'],
    database: 'postgres://app:s3cr3t@db/app',
    ini: '[smtp]\nhost = mail\npassword = letmein\n',
    seed: 'only-in-a-secret',
    motd: 'say swordfish',
  };
  const values = { ...open, ...hidden };
  const split = splitValues(values, new Passwords([secret({ conf: 'x=only-in-a-secret' })], values));
  expect(split).toMatchObject({ secret: hidden });
  expect(split.open).toEqual(open);
});

test("Helm's merge of the two files gives the values back, and the open one has no password", () => {
  const merge = (base, over) =>
    isFields(base) && isFields(over)
      ? { ...base, ...Object.fromEntries(Object.keys(over).map((key) => [key, merge(base[key], over[key])])) }
      : over;
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(fc.constantFrom('a', 'b.c', 'token', '0', 'name'), tie('value'), { noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, 0, '', 'no', 'Xy7-hidden', 'use Xy7-hidden here'),
      fc.array(tie('value'), { maxLength: 2 }),
      tie('map'),
    ),
  }));
  const passwords = new Passwords([secret({ key: 'Xy7-hidden' })]);
  const holds = (values) => {
    const { open, secret: moved } = splitValues(values, passwords);
    expect(merge(open, moved)).toEqual(values);
    expect(JSON.stringify(open)).not.toContain('Xy7');
  };
  fc.assert(fc.property(map, holds), { seed: 1, numRuns: 300 });
});

describe('a rebuilt chart', () => {
  const values = { db: { password: 'new-Pass1' }, gone: null, login: { credentials: { username: 'wiki_user' } } };
  const objects = [
    secret({ key: 'written-Out1', weak: 'changeit', word: 'registry', DB_USERNAME: 'wiki_admin' }),
    configMap('a', { 'a.yml': 'htpasswd:\n  realm: basic-realm\n  path: /etc/passwd\n' }),
  ];
  const passwords = new Passwords(objects, values);

  test('keeps its harmless defaults, and loses those that are passwords', () => {
    const harmless = {
      authPath: 'auth/kubernetes',
      licence: { secretName: '', secretKey: 'license' },
      requiredSecretKeys: ['client-id', 'cookie-secret'],
      cdn: { privateKeySecret: 'my-secret' },
      external: { password: 'password' },
      config: 'ui = true\n# crypto_key = "my-unseal-key"\n',
    };
    const secrets = {
      apiKey: 'default-Key1',
      admin: { password: 'changeit' },
      backup: { password: 'swordfish' },
      seed: 'written-Out1',
      conf: 'requirepass opensesame\n',
    };
    const stored = { ...harmless, ...secrets, db: { password: 'old-Pass1', port: 1 }, gone: { token: 'unused-1' } };
    const { open, secret: moved } = splitDefaults(stored, values, [['db', 'password']], passwords);
    expect(moved).toEqual(secrets);
    expect(open).toEqual({
      ...harmless,
      ...{ apiKey: '', admin: { password: '' }, backup: { password: '' }, seed: '', conf: '' },
      ...{ db: { password: '', port: 1 }, gone: { token: '' } },
    });
  });

  const rebuild = (path: string, text: string) =>
    rebuiltChart(
      { templates: [{ path, content: Buffer.from(text) }], otherFiles: [], metadata: {} } as any,
      { open: {}, secret: {}, secretPaths: [] },
      passwords,
    );

  test.each([
    [false, 'templates/a.yaml', 'password: {{ .Values.registry.password | quote }}\ncomponent: registry'],
    [false, 'templates/a.yaml', 'htpasswd:\n  realm: basic-realm\n  path: /etc/passwd'],
    [false, 'README.md', 'Log in as wiki_user or wiki_admin. Try --set password=newPassword123'],
    [false, 'Makefile', 'CLOUD_CREDENTIALS?=account.json\nrun:\n\tlogin --token=${TOKEN}'],
    [false, 'ci/a-values.yaml', 'clientSecret: fake-client-secret\npassword: hunter2'],
    [true, 'templates/a.yaml', `key: ${btoa('written-Out1')}`],
    [true, 'templates/a.yaml', 'kind: Secret\nstringData:\n  word: registry\n'],
    [true, 'templates/a.yaml', 'password: {{ .Values.password | default "registry" }}'],
    [true, 'templates/a.yaml', 'command: mysql -pUnused-9'],
    [true, 'README.md', 'Ours is new-Pass1.'],
    [true, 'ci/a-values.yaml', 'password: Xk29fjq0Lm3z'],
    [true, 'files/c.ini', 'password = other'],
    [true, 'values-prod.yaml', 'db:\n  password: swordfish'],
  ])('private: %s, for %s with %j', (isPrivate, path, text) => {
    expect(rebuild(path, text).at(-1)).toMatchObject({ path: `chart/${path}`, holdsSecrets: isPrivate });
  });

  test('stays within its folder', () => expect(() => rebuild('../up', '')).toThrow('outside the chart'));
});

test('what only looks like a default stays in a manifest', () => {
  const workload = load(`
    apiVersion: batch/v1
    kind: CronJob
    metadata: { name: a }
    spec:
      jobTemplate:
        spec:
          template:
            spec:
              volumes: [{ name: a, emptyDir: {} }]
              initContainers: [{ name: a, image: "host:5000/a", imagePullPolicy: IfNotPresent, restartPolicy: Always }]
              containers: [{ name: b, image: "b:1", imagePullPolicy: Always, securityContext: {} }]
  `) as any;
  const spec = { clusterIP: 'None', ports: [{ port: 80, targetPort: 8080, protocol: 'UDP' }] };
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'a' }, spec };
  const claim = { ...service, kind: 'PersistentVolumeClaim', spec: { volumeName: 'made-by-hand' } };
  for (const object of [workload, service, claim]) expect(cleanManifest(object)).toEqual(object);
});
