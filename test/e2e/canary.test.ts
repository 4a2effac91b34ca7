import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import {
  batchJob,
  configMap,
  deployment,
  guardOn,
  namespace,
  service,
  theirTraefik,
  widget,
  widgetCrd,
} from '../support/objects';
import { listOf, readFiles } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually, succeed } from './support/exec';
import { APPLY, BIN, DESTROY, manifestProject, Project, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

const planted = new Map<string, string>();

/** A value of its own for each place. Nothing in its shape says that it is a secret. */
function canary(place: string) {
  if (!planted.has(place)) planted.set(place, `Zq${1000 + planted.size}xVj7`);
  return planted.get(place)!;
}

const placesIn = (text: string) =>
  [...planted].filter(([, value]) => text.includes(value) || text.includes(btoa(value))).map(([place]) => place);
const read = (project: Project, file: string) => readFileSync(join(project.folder, file), 'utf8');
const modeOf = (project: Project, file: string) => statSync(join(project.folder, file)).mode & 0o777;

/** Runs a command, which must end as said and print no canary. */
async function clean(project: Project, status: number, ...args: string[]) {
  const outcome = await project.try(...args);
  const text = outcome.stdout + outcome.stderr;
  expect({ args, status: outcome.status, text, leaked: placesIn(text) }).toMatchObject({ status, leaked: [] });
  if (args.includes('json') && status !== 1) JSON.parse(outcome.stdout);
  return text;
}

const secret = (name: string, stringData: object, metadata: object = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default', ...metadata },
  stringData,
});
const openSpec = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const storageClass = (name: string, rest: object) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name },
  provisioner: 'example.com/disk',
  ...rest,
});

/** Nothing here is named like a credential: a snapshot must leave it out because planning does not read it. */
async function plantAmongOthers() {
  const note = (place: string) => ({ annotations: { 'example.com/note': canary(`annotation of ${place}`) } });
  const ofOther = { labels: { 'brownfield/platform': 'other' } };
  const container = (whose: string) => ({
    env: [{ name: 'COLOUR', value: canary(`${whose} variable`) }],
    command: ['run', canary(`${whose} command`)],
    args: [`--colour=${canary(`${whose} flag`)}`],
  });
  await cluster.create(widgetCrd({ v1: openSpec }, note('a CRD')));
  await cluster.established();
  await cluster.create(
    namespace('theirs', undefined, note('a namespace')),
    service('theirs', note('a Service')),
    secret('theirs', { key: canary('their Secret') }, note('a Secret')),
    configMap('theirs', { key: canary('their ConfigMap') }),
    configMap('other', { key: canary("another platform's ConfigMap") }, ofOther),
    deployment('theirs', container('their'), note('a Deployment')),
    deployment('other', container("another platform's"), ofOther),
    widget('theirs', { colour: canary('their custom resource') }),
    { apiVersion: 'v1', kind: 'Node', metadata: { name: 'node', ...note('a node') } },
    storageClass('theirs', {
      parameters: { name: canary('class parameter') },
      mountOptions: [`o=${canary('class mount option')}`],
    }),
    ...[
      {
        csi: {
          driver: 'example.com',
          volumeHandle: canary('volume handle'),
          volumeAttributes: { key: canary('volume attribute') },
        },
      },
      { flexVolume: { driver: 'example.com/flex', options: { type: canary('volume option') } } },
    ].map((source, index) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: `volume-${index}` },
      spec: {
        capacity: { storage: '1Gi' },
        accessModes: ['ReadWriteOnce'],
        mountOptions: [canary('volume mount option')],
        ...source,
      },
    })),
    guardOn('theirs', 'nothing.example.com/nothings', {
      clientConfig: { url: `https://127.0.0.1:1/${canary('webhook URL')}` },
    }),
  );
}

function declared(round: string) {
  const value = (place: string) => canary(`${place}, ${round}`);
  const variables = ['DB_PASS', 'PGPASSWORD', 'dbPass', 'ADMIN_PW', 'ENCRYPTION_KEY'];
  return [
    secret(
      'ours',
      { key: value('Secret'), flag: 'true', where: 'default' },
      { annotations: { password: value('Secret annotation') } },
    ),
    configMap('ours', {
      'app.ini': `host = db\npassword = ${value('file')}\n`,
      api_token: value('key'),
      copy: value('Secret'),
      round,
    }),
    deployment(
      'ours',
      {
        env: [
          ...variables.map((name) => ({ name, value: value(name) })),
          { name: 'DATABASE', value: `postgres://app:${value('URL')}@db/app` },
        ],
        args: ['--password', value('argument'), `--token=${value('flag')}`],
      },
      { annotations: { 'example.com/password': value('annotation') } },
    ),
    widget('ours', { auth: { password: value('custom resource') } }),
    storageClass('ours', { parameters: { restuserpassword: canary('our class parameter') } }),
  ];
}

describe('a platform with credentials, among others with theirs', () => {
  let project: Project;
  const addons = (round: string) => [
    { use: 'manifests', with: { paths: ['objects.json'] } },
    {
      use: 'helm',
      name: 'db',
      with: { chart: './db', namespace: 'default', values: { word: canary(`Helm value, ${round}`) } },
    },
  ];
  const declare = (round: string, rest: object = {}) => {
    project.declare(addons(round), rest);
    redeclare(project, ...declared(round));
  };

  beforeAll(async () => {
    await plantAmongOthers();
    project = new Project(
      cluster,
      { name: 'canary' },
      {
        'db/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' },
        'db/templates/secret.yaml': `{{ if .Values.refuse }}{{ fail (printf "%s is weak" .Values.word) }}{{ end }}
{ apiVersion: v1, kind: Secret, metadata: { name: db }, stringData: { word: {{ .Values.word | quote }} } }`,
      },
    );
    declare('first');
    for (const format of ['text', 'markdown', 'json'])
      expect(await clean(project, 0, 'plan', '--show-created', '--format', format)).toContain('host = db');
    await clean(project, 0, ...APPLY, '--verbose');
  });

  test('a snapshot is private, holds no value and no hash of one, and plans to a fixed point', async () => {
    await cluster.kubectl('annotate', 'deployment', 'ours', `example.com/note=${canary('annotation added to ours')}`);
    project.write({ 'snapshot.json': 'older' });
    chmodSync(join(project.folder, 'snapshot.json'), 0o644);
    await clean(project, 0, 'inspect', '-o', 'snapshot.json');
    expect(modeOf(project, 'snapshot.json')).toBe(0o600);
    await succeed(project.exec('sh', ['-c', 'umask 022; node "$0" inspect > redirected.json', BIN]));
    expect(modeOf(project, 'redirected.json')).toBe(0o600);
    const saved = read(project, 'snapshot.json');
    expect(placesIn(saved)).toEqual([]);

    mkdirSync(join(project.folder, 'elsewhere'));
    const { stdout: withoutConfig } = await project.exec('node', [BIN, 'inspect'], 'elsewhere');
    expect(placesIn(withoutConfig)).toEqual([]);
    project.write({ 'plain.json': withoutConfig });
    for (const kind of ['deployment', 'configmap', 'secret', 'widget', 'storageclass']) {
      const digest = (await cluster.get(kind, 'ours')).metadata.annotations['brownfield/digest'];
      expect([kind, `${saved}${withoutConfig}`.includes(digest)]).toEqual([kind, false]);
    }

    await project.expectSettled('--cluster', 'snapshot.json');
    for (const file of ['snapshot.json', 'plain.json']) {
      const plan = await project.plan('--cluster', file);
      expect(plan.object('Deployment', 'ours')).toMatchObject({
        action: 'unchanged',
        reason: expect.stringContaining('could not be compared'),
      });
    }
  });

  test('changed credentials show in no format, and the rest stays readable', async () => {
    declare('second');
    for (const source of [[], ['--cluster', 'snapshot.json'], ['--server-dry-run']]) {
      for (const format of ['text', 'markdown', 'json']) {
        const text = await clean(project, 0, 'plan', '--verbose', '--format', format, ...source);
        expect(text).toMatch(/first.*second/s);
      }
    }
    expect((await project.plan()).object('Deployment', 'ours')).toMatchObject({
      action: 'update',
      namespace: 'default',
    });
    for (const args of [['doctor'], ['doctor', '--json'], ['addons', '--json'], ['vendor', 'pins'], ['init', 'new']])
      await clean(project, 0, ...args);
    expect(placesIn(JSON.stringify(readFiles(join(project.folder, 'new'))))).toEqual([]);
  });

  test('outputs hold the declared values and no others; Secrets are private, and are kept from GitOps', async () => {
    declare('second', { delivery: { flux: { path: './dist' } } });
    expect(await clean(project, 2, 'synth', '--cluster', 'snapshot.json')).toMatch(/plain-secrets.*sops.*Sealed/s);
    declare('second', { delivery: { flux: { path: './dist' }, secrets: 'plain' } });
    await clean(project, 0, 'synth', '--cluster', 'snapshot.json');
    expect(await clean(project, 0, 'synth', '--target', 'terraform')).not.toContain('plain-secrets');
    const expected = [...planted.keys()].filter((place) => /second|our class/.test(place));
    for (const folder of ['dist', 'cdktf.out']) {
      const files = readFiles(join(project.folder, folder));
      const all = Object.values(files).join('');
      expect(placesIn(all)).toEqual(expected);
      expect(all).not.toContain('withheld');
      const holders = Object.keys(files).filter((file) => placesIn(files[file]).includes('Helm value, second'));
      expect(holders.map((file) => modeOf(project, join(folder, file)))).toEqual([0o600]);
    }
  });

  test('mistakes in files, options and charts are reported without the values', async () => {
    project.env = { BROWNFIELD_DEBUG: '1' };
    const manifests = (file: string) => ({ use: 'manifests', with: { paths: [file] } });
    project.write({
      'alias.yaml': `p: *${canary('alias')}`,
      'tag.yaml': `p: !${canary('tag')} x`,
      'cut.json': `{"password": "${canary('cut JSON')}`,
      'broken.js': `const password = "${canary('source line')}" oops`,
      'built/kustomization.yaml': 'resources: [one.yaml]',
      'built/one.yaml': `p: *${canary('kustomize')}`,
    });
    const mistakes: [object, RegExp][] = [
      ...['alias.yaml', 'tag.yaml', 'cut.json'].map((file): [object, RegExp] => [
        manifests(file),
        new RegExp(`${file}:\\d`),
      ]),
      [manifests('built'), /cannot build/],
      [{ use: './broken.js' }, /failed to load/],
      [{ use: 'traefik', with: { namespace: `https://me:${canary('option')}@host` } }, /namespace/],
      [
        { use: 'helm', with: { chart: './db', values: { refuse: true, word: canary('refused value') } } },
        /\*\*\* is weak/,
      ],
      [
        { use: 'helm', with: { chart: 'db', version: '1.0.0', repo: `http://me:${canary('repository')}@127.0.0.1:1` } },
        /without credentials/,
      ],
    ];
    for (const [addon, fault] of mistakes) {
      project.declare([addon]);
      expect(await clean(project, 1, 'plan', '--assume-empty')).toMatch(fault);
    }
    project.env = {};
  });

  test('an upgrade, forget and destroy print none', async () => {
    declare('second');
    await clean(project, 0, ...APPLY, '--verbose');
    await clean(project, 0, 'forget', 'ConfigMap/default/ours', '--yes');
    await clean(project, 0, ...DESTROY, '--no-wait');
  });
});

test.each(['yaml', 'terraform'])("the server's refusals lose the values that they quote: %s", async (target) => {
  const name = `refusing-${target}`;
  const admission = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name } };
  const job = batchJob(name);
  job.spec.template.spec.containers[0].env = [{ name: 'DB_PASS', value: canary(`Job variable, ${target}`) }];
  // Only the real write is refused, so the dry run cannot catch it first.
  await cluster.create(
    {
      ...admission,
      kind: 'ValidatingAdmissionPolicy',
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: ['batch'], apiVersions: ['*'], resources: ['jobs'], operations: ['CREATE'] }],
        },
        validations: [
          {
            expression: `request.dryRun || object.metadata.name != '${name}'`,
            messageExpression: "object.spec.template.spec.containers[0].env[0].value + ' is weak'",
          },
        ],
      },
    },
    { ...admission, kind: 'ValidatingAdmissionPolicyBinding', spec: { policyName: name, validationActions: ['Deny'] } },
  );
  await eventually(async () => {
    const probe = manifestProject(cluster, [job]);
    const { stderr } = await probe.exec('kubectl', ['create', '-f', 'objects.json']);
    if (!stderr) await cluster.kubectl('delete', 'job', name);
    expect(placesIn(stderr)).toEqual([`Job variable, ${target}`]);
  });
  const project = manifestProject(cluster, [job]);
  project.env = { BROWNFIELD_DEBUG: '1' };
  expect(await clean(project, 1, ...APPLY, '--target', target)).toContain('*** is weak');
});

test('what a snapshot withholds of a shared object is never stripped from it', async () => {
  const annotations = { 'example.com/password': canary('shared annotation') };
  const project = manifestProject(cluster, [namespace('applied', { team: 'a' })]);
  project.write({ 'theirs.json': listOf(namespace('applied', undefined, { annotations })) });
  await cluster.applyFile(join(project.folder, 'theirs.json'));
  await clean(project, 0, 'inspect', '-o', 'snapshot.json');
  expect(placesIn(read(project, 'snapshot.json'))).toEqual([]);
  expect(await clean(project, 2, 'synth', '--cluster', 'snapshot.json')).toMatch(/leaves out.*kubectl would remove/s);

  // kubectl leaves alone what "kubectl annotate" set, and Flux does not.
  await cluster.create(namespace('annotated'));
  await cluster.kubectl('annotate', 'namespace', 'annotated', `note=${canary('shared note')}`);
  redeclare(project, namespace('annotated', { team: 'a' }));
  await clean(project, 0, 'inspect', '-o', 'snapshot.json');
  expect(placesIn(read(project, 'snapshot.json'))).toEqual([]);
  await project.deployYaml('--cluster', 'snapshot.json');
  expect((await cluster.get('namespace', 'annotated')).metadata).toMatchObject({
    labels: { team: 'a' },
    annotations: { note: canary('shared note') },
  });
  project.declare([{ use: 'manifests', with: { paths: ['objects.json'] } }], {
    delivery: { flux: { path: './dist' } },
  });
  // Flux merges into a namespace, and into nothing else.
  await clean(project, 0, 'synth', '--cluster', 'snapshot.json');
  await cluster.create(configMap('annotated'));
  await cluster.kubectl('annotate', 'configmap', 'annotated', `note=${canary('shared map note')}`);
  project.declare([{ use: 'manifests', with: { paths: ['objects.json'] }, onExisting: 'adopt' }], {
    delivery: { flux: { path: './dist' } },
  });
  redeclare(project, configMap('annotated'));
  await clean(project, 0, 'inspect', '-o', 'snapshot.json');
  expect(await clean(project, 1, 'synth', '--cluster', 'snapshot.json')).toContain('Flux would remove');
});

test('an entry point named like a credential is seen, live and from a snapshot', async () => {
  await cluster.create(
    theirTraefik('v3.1.0', [
      '--entryPoints.keycloak.address=:8443',
      `--providers.redis.username=${canary('provider')}`,
    ]),
  );
  const project = new Project(cluster, {
    name: 'edge',
    addons: [{ use: 'traefik', with: { entryPoints: { keycloak: 8443 } } }],
  });
  await clean(project, 0, 'inspect', '-o', 'snapshot.json');
  expect(placesIn(read(project, 'snapshot.json'))).toEqual([]);
  for (const source of [[], ['--cluster', 'snapshot.json']])
    expect((await project.plan(...source)).codes).toEqual(['entry-point-not-exposed']);
});

test("a killed run leaves none of Helm's values on disk", async () => {
  const values = { word: canary('killed run') };
  const project = new Project(
    cluster,
    { name: 'killed', addons: [{ use: 'helm', with: { chart: './db', values } }] },
    {
      'db/Chart.yaml': { apiVersion: 'v2', name: 'db', version: '1.0.0' },
      'bin/helm': '#!/bin/sh\ncat > /dev/null; kill -KILL "$BROWNFIELD_PID"',
      'tmp/.keep': '',
    },
  );
  chmodSync(join(project.folder, 'bin/helm'), 0o755);
  const script = 'BROWNFIELD_PID=$$ TMPDIR="$PWD/tmp" PATH="$PWD/bin:$PATH" exec node "$0" plan --assume-empty';
  expect((await project.exec('sh', ['-c', script, BIN])).status).toBe(null);
  expect(readdirSync(join(project.folder, 'tmp')).join()).toContain('brownfield-helm-');
  expect(placesIn(JSON.stringify(readFiles(join(project.folder, 'tmp'))))).toEqual([]);
});

describe('output that cannot be written', () => {
  const shell = (project: Project, script: string) => project.exec('bash', ['-o', 'pipefail', '-c', script, BIN]);

  test('a closed pipe stops no run half-way, and is no failure of a plan', async () => {
    const project = manifestProject(cluster, [configMap('piped')]);
    expect(await shell(project, 'node "$0" plan 2>&1 | true')).toMatchObject({ status: 0 });
    expect(await shell(project, `node "$0" ${APPLY.join(' ')} 2>&1 | true`)).toMatchObject({ status: 1 });
    await project.expectSettled();
    const { status, stderr } = await shell(project, 'node "$0" inspect | true');
    expect({ status, stderr }).toMatchObject({ status: 1, stderr: expect.stringContaining('closed the pipe') });
  });

  test('a file that cannot grow gets an error, and nothing half-written stays', async () => {
    const project = manifestProject(cluster, [configMap('large', { text: 'x'.repeat(20_000) })]);
    for (const command of ['synth --assume-empty -o out/dist', 'inspect -o out/snapshot.json', 'inspect > cut.json']) {
      const { status, stderr } = await shell(project, `trap '' XFSZ; ulimit -f 8; node "$0" ${command}`);
      expect({ status, stderr }).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(/error: Cannot write .*EFBIG/),
      });
      expect(stderr).not.toMatch(/^ +at /m);
      expect(existsSync(join(project.folder, 'out'))).toBe(false);
    }
  });
});
