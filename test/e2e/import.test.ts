import { readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { WIKI_CHART } from '../support/charts';
import { later, readFiles, scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { APPLY, Project } from './support/project';
import { describeWithShared } from './support/shared';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['replicaset'] });
});

const VALUES = {
  user: 'Canary-user-1',
  db: { password: 'Canary-db-2', port: 5432, tag: '1.10', mode: 'no', unset: null },
  env: [{ name: 'API_TOKEN', value: 'Canary-list-3' }],
  ini: '[smtp]\npassword = Canary-text-4\n',
};
const ECHO =
  'apiVersion: v1\nkind: Secret\nmetadata: { name: echo }\nstringData: { db: {{ toJson .Values.db | quote }} }';

const read = (project: Project, path: string) => load(readFileSync(join(project.folder, path), 'utf8')) as any;

/** All that `git add -A` stages. */
async function staged(project: Project) {
  for (const args of ['init -q', 'add -A']) await succeed(project.exec('git', args.split(' ')));
  return succeed(project.exec('git', ['diff', '--cached', '--text']));
}

async function stateOf(where: string, kinds = 'configmaps,secrets,services,deployments,replicasets') {
  const { items } = await cluster.get(kinds, '-n', where);
  return items
    .filter(({ metadata }) => !/^(sh\.helm|brownfield)/.test(metadata.name))
    .map(({ kind, metadata, data, spec }) => ({ kind, name: metadata.name, uid: metadata.uid, data, spec }));
}

/** A release whose chart and values lie outside the project. */
async function installed(where: string, major: number, chart: Record<string, unknown>) {
  const source = scratch({ ...chart, 'wiki/templates/echo.yaml': ECHO, 'values.json': VALUES });
  const project = await helmProject(cluster, major, { name: where, addons: [] }, {});
  project.env.BROWNFIELD_CACHE = scratch();
  const release = ['wiki', join(source, 'wiki'), '-n', where];
  await helm(project, 'install', ...release, '--create-namespace', '-f', join(source, 'values.json'));
  return { project, source, release };
}

async function expectQuietTakeOver(project: Project, where: string) {
  const before = await stateOf(where);
  await project.run(...APPLY);
  expect(await stateOf(where)).toEqual(before);
  expect(await helm(project, 'list', '-n', where, '--short')).toBe('');
}

test('a chart is rebuilt from its record, no password reaches Git, and nothing restarts', async () => {
  const chart = Object.fromEntries(Object.entries(WIKI_CHART).filter(([path]) => !path.includes('/charts/')));
  const { project, release } = await installed('rebuilt', 4, chart);
  await helm(project, 'upgrade', ...release, '--no-hooks', '--reuse-values', '--set', 'db.password=Canary-new-5');
  rmSync(join(project.folder, 'brownfield.yaml'));

  const writes = cluster.writes().length;
  const printed = [await project.try('import'), await project.try('import', 'helm', 'rebuilt/wiki')];
  expect(printed.map(({ status, stderr }) => status && stderr)).toEqual([0, 0]);
  expect(printed[0].stdout).toContain('brownfield import helm rebuilt/wiki');
  expect(cluster.writes()).toHaveLength(writes);
  expect(JSON.stringify(printed) + (await staged(project))).not.toContain('Canary');
  expect(statSync(join(project.folder, 'imported/wiki/secret-values.yaml')).mode & 0o777).toBe(0o600);

  const files = readFiles(project.folder);
  expect(await project.run('import', 'helm', 'rebuilt/wiki')).toContain('Nothing was written');
  expect(readFiles(project.folder)).toEqual(files);
  await expectQuietTakeOver(project, 'rebuilt');
});

test('a chart with a subchart needs a source: --chart in each form, or a repository that Helm knows', async () => {
  const { project, source } = await installed('found', 3, WIKI_CHART);
  expect(await project.try('import', 'helm', 'found/wiki')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('--chart'),
  });
  expect(Object.keys(readFiles(project.folder))).toEqual(['brownfield.yaml']);

  const server = createServer((request, response) => response.end(readFileSync(join(source, request.url!))));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  later(() => server.close());
  const repo = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await helm(project, 'package', join(source, 'wiki'), '-d', source);
  await helm(project, 'repo', 'index', source);
  await helm(project, 'repo', 'add', 'ours', repo);

  const inRepository = { chart: 'wiki', repo, version: '1.2.3' };
  const url = `${repo}/wiki-1.2.3.tgz`;
  const forms: [string, object][] = [
    [join(source, 'wiki'), { chart: expect.stringMatching(/^\.\.\/.*\/wiki$/) }],
    ['ours/wiki', inRepository],
    [url, { chart: { url, sha256: expect.any(String) } }],
  ];
  for (const [index, [chart, expected]] of forms.entries()) {
    await project.run('import', 'helm', 'found/wiki', '--chart', chart, '-f', `${index}/config.yaml`);
    expect(read(project, `${index}/config.yaml`).addons[0].with).toMatchObject(expected);
  }
  await project.run('import', 'helm', 'found/wiki');
  expect(read(project, 'brownfield.yaml').addons).toMatchObject([{ name: 'wiki', with: inRepository }]);
  expect(await staged(project)).not.toContain('Canary');

  const record = ['label', '--overwrite', 'secret', 'sh.helm.release.v1.wiki.v1', '-n', 'found'];
  await cluster.kubectl(...record, 'status=failed');
  const { releases } = JSON.parse((await project.try('import', '--json')).stdout);
  expect(releases).toContainEqual(
    expect.objectContaining({ namespace: 'found', reason: expect.stringMatching('failed') }),
  );
  await cluster.kubectl(...record, 'status=deployed');
  await expectQuietTakeOver(project, 'found');
});

const NOTES_CHART = {
  'wiki/Chart.yaml': { apiVersion: 'v2', name: 'wiki', version: '1.0.0' },
  'wiki/values.yaml': { adminPassword: 'Canary-default-6', authPath: 'auth/wiki' },
  'wiki/README.md': 'Set `password: example123`.',
  'wiki/templates/login.yaml': `
apiVersion: v1
kind: Secret
metadata: { name: login }
stringData: { password: {{ .Values.adminPassword }} }
`,
};

test("a chart's default password stays out of Git and below the user's values, and a clone says what it lacks", async () => {
  const { project } = await installed('defaults', 4, NOTES_CHART);
  const output = await project.run('import', 'helm', 'defaults/wiki');
  expect(output.match(/^ {2}imported.*/gm)).toEqual([
    '  imported/wiki/secret-defaults.yaml',
    '  imported/wiki/secret-values.yaml',
  ]);
  expect(output).toContain('read the other files before you commit');
  expect(await staged(project)).not.toContain('Canary-default');
  expect(read(project, 'imported/wiki/chart/values.yaml').authPath).toBe('auth/wiki');
  await project.run('inspect', '-o', 'snapshot.json');
  const { problems } = await project.plan('--cluster', 'snapshot.json');
  expect(problems.map(({ code }) => code)).toEqual(['cannot-take-over']);
  await expectQuietTakeOver(project, 'defaults');

  const path = 'imported/wiki/values.yaml';
  project.write({ [path]: { ...read(project, path), adminPassword: 'mine' } });
  await project.run(...APPLY);
  expect((await cluster.get('secret', 'login', '-n', 'defaults')).data.password).toBe(btoa('mine'));

  rmSync(join(project.folder, 'imported/wiki/secret-values.yaml'));
  expect((await project.try('plan')).stderr).toContain('imported/wiki/.gitignore keeps it out of Git');
  expect(await project.run('destroy', '--yes')).toContain('Secret defaults/login: owned by this platform');
});

test("a namespace's import leaves a release its name, and adds nothing if all is the release's", async () => {
  const { project } = await installed('wiki', 4, NOTES_CHART);
  expect(await project.try('import', 'namespace', 'wiki')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/nothing to import[^]*brownfield import helm wiki\/wiki/),
  });
  await cluster.kubectl('create', 'configmap', 'extra', '-n', 'wiki');
  await project.run('import', 'namespace', 'wiki');
  await project.run('import', 'helm', 'wiki/wiki');
  expect(await project.run('import', 'namespace', 'wiki')).toContain('Nothing was written');
  expect(read(project, 'brownfield.yaml').addons.map(({ name }) => name)).toEqual(['wiki-manifests', 'wiki']);
});

test.each(['same', 'next'])('what destroy released is imported as it first was, by the %s platform', async (name) => {
  const where = `released-${name}`;
  await cluster.kubectl('create', 'namespace', where);
  await cluster.kubectl('create', 'configmap', 'settings', '-n', where, '--from-literal=a=b');
  await cluster.kubectl('create', 'service', 'clusterip', 'web', '-n', where, '--tcp=80');
  const first = new Project(cluster, { name: where, addons: [] });
  const second = new Project(cluster, { name: name === 'same' ? where : name, addons: [] });
  await first.run('import', 'namespace', where);
  await first.run(...APPLY);
  expect((await second.try('import', 'namespace', where)).stderr).toContain('brownfield forget');
  await first.run('destroy', '--yes');

  const { namespaces, others } = JSON.parse((await second.try('import', '--json')).stdout);
  expect(namespaces).toContainEqual(expect.objectContaining({ namespace: where }));
  expect(JSON.stringify(others)).not.toContain(where);
  await second.run('import', 'namespace', where);
  expect(readFiles(join(second.folder, 'imported'))).toEqual(readFiles(join(first.folder, 'imported')));
  const before = await stateOf(where);
  await second.run(...APPLY);
  await second.expectSettled();
  await second.run('destroy', '--yes');
  expect(await stateOf(where)).toEqual(before);
});

const LOOSE = `
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: 0
  serviceName: db
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      volumes: [{ name: tmp, emptyDir: {} }, { name: settings, configMap: { name: settings } }]
      containers:
        - { name: db, image: example.com/db, ports: [{ containerPort: 1 }], readinessProbe: { httpGet: { port: 1 } } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { storageClassName: disks, accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: Service
metadata: { name: db }
spec: { type: NodePort, selector: { app: db }, ports: [{ name: a, port: 1, nodePort: NODE_PORT }] }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: files }
spec: { storageClassName: disks, accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: closed }
spec: { podSelector: {}, policyTypes: [Ingress] }
---
apiVersion: example.com/v1
kind: Dial
metadata: { name: one }
spec: { label: loud }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 0
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: "example.com/web:1", env: [{ name: DB_PASSWORD, value: Canary-env }] }] }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { app.ini: "password = Canary-ini" }
`;

test.each([
  ['create', '30111'],
  ['apply', '30112'],
])('what kubectl %s made is written as it was, and adopted unchanged', async (verb, port) => {
  const manifests = LOOSE.replace('NODE_PORT', port);
  const where = `by-${verb}`;
  const spec = { type: 'object', properties: { label: { type: 'string' }, level: { type: 'integer', default: 3 } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  await cluster.send(['apply'], {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'dials.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Dial', plural: 'dials' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await cluster.send(['apply'], {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    metadata: { name: 'disks' },
    provisioner: 'example.com/disks',
  });
  await cluster.established();
  await cluster.kubectl('create', 'namespace', where);
  await succeed(cluster.tryKubectl([verb, '-n', where, '-f', '-'], manifests));
  const project = new Project(cluster, { name: where, addons: [] });
  await project.run('import', 'namespace', where);

  const written = Object.entries(readFiles(project.folder)).filter(([path]) => path.includes('manifests/'));
  const originals = manifests.split('---').map((text) => load(text) as any);
  expect(new Set(written.map(([, text]) => load(text)))).toEqual(
    new Set([
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: where } },
      ...originals.map((one) => ({ ...one, metadata: { ...one.metadata, namespace: where } })),
    ]),
  );
  expect(await staged(project)).not.toContain('Canary');

  const kinds = 'statefulsets,services,pvc,networkpolicies,dials,deployments,replicasets,configmaps';
  const before = await stateOf(where, kinds);
  expect((await project.plan()).objects.flatMap(({ differences = [] }) => differences)).toEqual([]);
  await project.run(...APPLY);
  expect(await stateOf(where, kinds)).toEqual(before);
  await project.expectSettled();
});

describeWithShared('on a cluster of tenants', () => {
  test('importing team-1 and applying changes only our marks', async () => {
    await cluster.load('tenants');
    const project = new Project(cluster, { name: 'tenants', addons: [] });
    expect(JSON.parse((await project.try('import', '--json')).stdout).namespaces).toContainEqual({
      namespace: 'team-1',
      objects: ['Deployment/shop'],
      command: 'brownfield import namespace team-1',
    });
    expect(await project.run('import', 'namespace', 'team-1')).toContain('Secret shop-db');
    expect(JSON.stringify(readFiles(project.folder))).not.toMatch(/do-not-copy|ZG8tbm90/);

    const before = await stateOf('team-1');
    await project.run(...APPLY);
    expect(await stateOf('team-1')).toEqual(before);
    expect((await project.expectSettled()).object('Deployment', 'shop').action).toBe('unchanged');
    expect((await cluster.get('namespace', 'team-1')).metadata.labels['cost-centre']).toBe('1001');
  });
});
