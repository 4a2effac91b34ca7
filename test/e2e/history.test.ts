import { randomBytes } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { FACTS_CHART } from '../support/charts';
import { configMap, deployment, guardOn, namespace, secret } from '../support/objects';
import { listOf, scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { eventually, exec, succeed } from './support/exec';
import { type Asked, Gateway } from './support/gateway';
import { APPLY, BIN, DESTROY, manifestProject, Project, redeclare } from './support/project';
import { start } from './support/running';

const SUMMARY = 'brownfield/revision-summary';
const DAY = 24 * 60 * 60 * 1000;

let cluster: ControlPlane;
let gateway: Gateway;

beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['resourcequota'] });
  gateway = await Gateway.start(cluster);
});
afterEach(() => gateway.reset());

const inside = (name: string, object: any) => ({ ...object, metadata: { ...object.metadata, namespace: name } });
const historyOf = async (project: Project, ...args: string[]) =>
  JSON.parse(await project.run('history', '--json', ...args));
const linesOf = async (project: Project) =>
  (await historyOf(project)).revisions.map(({ revision, command, result }) => `${revision} ${command} ${result}`);
const partsOf = async ({ name }: Project) =>
  (await cluster.call('GET', `/api/v1/secrets?labelSelector=brownfield/revision-of=${name}`)).items;
const numbersIn = (parts: any[]) =>
  [...new Set(parts.map(({ metadata }) => Number(metadata.name.split('.')[3])))].sort((one, other) => one - other);
const headPath = ({ name }: Project, revision: number) =>
  `/api/v1/namespaces/kube-system/secrets/brownfield.revision.${name}.${revision}`;
const passwordIn = async (home: string, name: string) =>
  atob((await cluster.call('GET', `/api/v1/namespaces/${home}/secrets/${name}`)).data.password);

async function editSummary(project: Project, revision: number, edit: (summary: any) => unknown) {
  const { metadata } = await cluster.call('GET', headPath(project, revision));
  const edited = edit(JSON.parse(metadata.annotations[SUMMARY]));
  const annotations = { [SUMMARY]: typeof edited === 'string' ? edited : JSON.stringify(edited) };
  await cluster.call('PATCH', headPath(project, revision), { metadata: { annotations } });
}

/** By revision and namespace: the content of these Secrets, unpacked. */
function unpack(parts: any[]) {
  const indexOf = ({ metadata }: any) => Number(/\.[\da-f]{6}-(\d+)$/.exec(metadata.name)?.[1] ?? 0);
  const pieces: Record<string, Buffer[]> = {};
  for (const part of parts) {
    const share = `${part.metadata.name.split('.').slice(2, 4).join('.')} ${part.metadata.namespace}`;
    (pieces[share] ??= [])[indexOf(part)] = Buffer.from(part.data['content.json.gz'], 'base64');
  }
  return Object.entries(pieces).map(([share, all]) => [share, gunzipSync(Buffer.concat(all)).toString()]);
}

test('a revision names the user, the commit and a dirty tree, and a run that changes nothing stores none', async () => {
  const project = manifestProject(cluster, [configMap('who')]);
  expect(await historyOf(project)).toMatchObject({ version: 1, revisions: [], rollbackTarget: null });
  expect(await project.run('history')).toContain('has no revisions');
  await project.run(...APPLY);

  const git = (...args: string[]) =>
    succeed(project.exec('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args]));
  redeclare(project, configMap('who', { key: 'committed' }));
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) await git(...args);
  const commit = (await git('rev-parse', 'HEAD')).trim();
  await project.run(...APPLY);
  await project.run(...APPLY);
  redeclare(project, configMap('who', { key: 'edited' }));
  await project.run(...APPLY, '--addon', 'manifests', '--kubeconfig', `${cluster.folder}/tester.kubeconfig`);

  const writes = cluster.writes().length;
  const { revisions, rollbackTarget } = await historyOf(project);
  const addons = (change: string) => [{ name: 'manifests', version: null, change }];
  expect(revisions).toMatchObject([
    { revision: 1, user: 'admin', commit: null, dirty: false, command: 'apply', addons: addons('install') },
    { revision: 2, user: 'admin', commit, dirty: false, result: 'succeeded', addons: addons('update') },
    { revision: 3, user: 'tester', commit, dirty: true, only: ['manifests'] },
  ]);
  expect(Math.abs(Date.parse(revisions[2].time) - Date.now())).toBeLessThan(DAY / 24);
  expect(rollbackTarget).toBe(2);

  const elsewhere = (...args: string[]) =>
    exec('node', [BIN, 'history', ...args], { cwd: scratch(), env: cluster.env });
  expect(await succeed(elsewhere('--platform', project.name))).toMatch(
    new RegExp(`^3 .* tester +${commit.slice(0, 7)}-dirty +apply --addon manifests +succeeded +1 changed `, 'm'),
  );
  for (const args of [[], ['--platform', 'unknown']])
    expect(await elsewhere(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(project.name) });
  expect(cluster.writes()).toHaveLength(writes);

  const clusters = [{ name: 'here', kubeconfig: cluster.kubeconfig, context: (await historyOf(project)).context }];
  project.write({ 'fleet.yaml': { name: project.name, addons: [], clusters } });
  expect((await historyOf(project, '-f', 'fleet.yaml')).clusters).toMatchObject([{ name: 'here', revisions }]);
});

test.each(['yaml', 'terraform'])('with %s, each command that writes stores one revision', async (target) => {
  const name = `each-${target}`;
  const addons = [
    { use: 'manifests', with: { paths: ['objects.json'] } },
    { use: 'helm', name: 'facts', with: { chart: './facts', release: name, namespace: 'default' } },
  ];
  const kept = [configMap(`${name}-a`), secret(name)];
  const files = {
    ...FACTS_CHART,
    'facts/templates/labelled.yaml': configMap(`${name}-c`, {}, { labels: { 'helm.sh/chart': 'facts-1.2.3' } }),
    'objects.json': listOf(...kept, configMap(`${name}-b`)),
  };
  const project = new Project(cluster, { name, addons }, files);
  const run = (...args: string[]) => project.run(...args, '--target', target);
  await run(...APPLY);
  await run(...APPLY);
  redeclare(project, ...kept);
  await run('forget', `ConfigMap/default/${name}-b`, '--yes');
  await run('eject', 'facts', '--yes');
  project.declare(addons.slice(0, 1));
  expect(await run(...DESTROY)).toContain('Destroyed. Nothing is left but its history.');
  expect(await linesOf(project)).toEqual(
    ['1 apply', '2 forget', '3 eject', '4 destroy'].map((one) => `${one} succeeded`),
  );
  expect((await historyOf(project)).revisions[0].addons).toContainEqual({
    name: 'facts',
    version: '1.2.3',
    change: 'install',
  });
});

test("the commands that destroy prints bring the platform back, and remove its history and nobody else's", async () => {
  await cluster.create(namespace('twin'));
  const project = manifestProject(cluster, [secret('gone'), configMap('gone-too')]);
  const twin = manifestProject(cluster, [configMap('twin')], { name: project.name, inventoryNamespace: 'twin' });
  await project.run(...APPLY);
  await twin.run(...APPLY);
  const runPrinted = async (said: string, program: string) => {
    const commands = said.split('\n').filter((line) => line.startsWith(`  ${program} `));
    expect(commands).not.toEqual([]);
    const script = [`brownfield() { node "${BIN}" "$@" --yes; }`, ...commands].join('\n');
    await succeed(exec('bash', ['-ec', script], { cwd: scratch(), env: cluster.env }));
  };
  for (const flags of [[], ['--no-history']]) {
    await runPrinted(await project.run(...DESTROY, ...flags), 'brownfield');
    expect(await passwordIn('default', 'gone')).toBe('correct-horse');
  }
  expect(await project.run('status')).toMatch(/A rollback is in force: admin rolled .* back to revision 3/);
  await project.run('forget', 'ConfigMap/default/gone-too', '--yes', '--no-history');
  expect(await linesOf(project)).toHaveLength(4);

  await runPrinted(await project.run(...DESTROY), 'kubectl');
  expect((await partsOf(project)).map(({ metadata }) => metadata.namespace).sort()).toEqual(['default', 'twin']);
  expect(await linesOf(twin)).toEqual(['1 apply succeeded']);
});

test('a kill at any write leaves a history that can be read, and says what did not finish', async () => {
  const declare = (round: number) => redeclare(project, secret('killed', { password: `password-${round}` }));
  const project = manifestProject(cluster, [], { history: { keep: 1 } });
  declare(0);
  await project.run(...APPLY);
  project.env = gateway.env;
  const moments: [RegExp, string][] = [
    [/^POST .*kube-system\/secrets$/, 'unfinished'],
    [/^POST .*default\/secrets$/, 'unfinished'],
    [/^PATCH .*secrets\/killed$/, 'unfinished'],
    [/^PATCH .*secrets\/brownfield\.revision/, 'succeeded'],
  ];
  for (const [index, [moment, result]] of moments.entries()) {
    declare(index + 1);
    gateway.on(moment, async (forward) => {
      await forward();
      process.kill(-running.pid, 'SIGKILL');
      return 'drop';
    });
    const running = start(project, ...APPLY);
    expect(await running.ended).toMatchObject({ signal: 'SIGKILL' });
    expect((await linesOf(project)).at(-1)).toBe(`${index + 2} apply ${result}`);
    // So that the next run need not wait for it to expire.
    await cluster.kubectl('delete', 'lease', '-n', 'kube-system', `brownfield-${project.name}`);
  }
  expect(await project.run('history')).toContain('An unfinished run is still under way, or was stopped.');
  await project.run('rollback', '--yes');
  expect(await passwordIn('default', 'killed')).toBe('password-0');
});

test('the last ones stay, and so do those that destroyed something this week; no part is left over', async () => {
  const project = manifestProject(cluster, [], { history: { keep: 2 } });
  let round = 0;
  const apply = async (...others: object[]) => {
    redeclare(project, configMap('aging', { round: String(++round) }), ...others);
    await project.run(...APPLY);
    const { revisions } = await historyOf(project);
    expect(numbersIn(await partsOf(project))).toEqual(revisions.map(({ revision }) => revision));
    return revisions.map(({ revision }) => revision);
  };
  const age = (revision: number, days: number) =>
    editSummary(project, revision, (one) => ({ ...one, time: new Date(Date.now() - days * DAY).toISOString() }));
  await apply(secret('aging'), configMap('dropped'));
  await apply(secret('aging'));
  const changed = secret('aging', { password: 'another-one' });
  expect(await apply(changed)).toEqual([2, 3]);
  await apply(changed);
  await age(2, 6.9);
  expect(await apply(changed)).toEqual([2, 3, 4, 5]);
  await age(2, 7.1);
  expect(await apply(changed)).toEqual([3, 5, 6]);
});

test("whoever may read one namespace's Secrets learns nothing of another's, and no command prints a value", async () => {
  const homes = ['red', 'blue'];
  const canaries = Object.fromEntries(
    homes.map((home) => [home, ['old', 'new', 'input', 'dropped'].map(() => `c"n/${randomBytes(9).toString('hex')}`)]),
  );
  await cluster.create(...homes.map((home) => namespace(home)));
  const addons = homes.map((home) => ({
    use: 'helm',
    name: home,
    with: { chart: './facts', release: home, namespace: home, values: { token: { $env: `TOKEN_${home}` } } },
  }));
  const project = new Project(
    cluster,
    { name: 'canaries', addons: [...addons, { use: 'manifests', with: { paths: ['objects.json'] } }] },
    FACTS_CHART,
  );
  project.env = Object.fromEntries(homes.map((home) => [`TOKEN_${home}`, canaries[home][2]]));
  const objectsOf = (home: string, index: number) => {
    const password = canaries[home][index];
    return [
      secret('login', { password }),
      deployment('web', { env: [{ name: 'DB_PASSWORD', value: password }] }),
      ...(index === 0 ? [secret('dropped', { password: canaries[home][3] })] : []),
    ].map((one) => inside(home, one));
  };
  let printed = '';
  const run = async (...args: string[]) => {
    const { status, stdout, stderr } = await project.try(...args);
    expect({ status, stderr }).toMatchObject({ status: 0 });
    printed += stdout + stderr;
  };
  for (const index of [0, 1]) {
    redeclare(project, ...homes.flatMap((home) => objectsOf(home, index)));
    await run(...APPLY, '-v');
  }
  await run('rollback', '--yes', '--no-wait', '-v');
  await run(...DESTROY);
  await run('history');
  await run('history', '--json');

  // The hexadecimal part is the same in JSON and YAML. Base64 has a form for each offset.
  const formsOf = (canary: string) => {
    const core = canary.slice(4);
    const encoded = ['', 'x', 'xx'].map((offset) => btoa(offset + core).slice(4, -4));
    return [core, ...encoded, Buffer.from(core).toString('hex')];
  };
  const foundIn = (text: string) =>
    homes.flatMap((home) => canaries[home].filter((one) => formsOf(one).some((form) => text.includes(form))));
  expect(foundIn(printed)).toEqual([]);
  for (const home of [...homes, 'kube-system']) {
    await cluster.kubectl('create', 'role', 'read', '-n', home, '--verb=get,list', '--resource=secrets');
    await cluster.kubectl('create', 'rolebinding', 'read', '-n', home, '--role=read', `--user=${home}`);
    expect((await cluster.tryKubectl(['get', 'secrets', '-A', `--as=${home}`])).status).toBe(1);
    const { items } = await eventually(() => cluster.get('secrets', '-n', home, `--as=${home}`));
    const parts = items.filter(({ type }) => type === 'brownfield/revision');
    expect(foundIn(JSON.stringify([items, unpack(parts)]))).toEqual(canaries[home] ?? []);
  }
  expect(foundIn(JSON.stringify(await cluster.get('configmaps,leases,events', '-A')))).toEqual([]);
});

test('no other command sees a revision, or fetches its content', async () => {
  await cluster.create(namespace('quiet'), inside('quiet', configMap('loose')));
  const lookup = `
apiVersion: v1
kind: ConfigMap
metadata: { name: seen }
data:
  secrets: "{{ range (lookup "v1" "Secret" "" "").items }}{{ if eq .metadata.namespace "quiet" }}{{ .metadata.name }}{{ end }}{{ end }}"
`;
  const addons = [{ use: 'helm', with: { chart: './facts', release: 'quiet', namespace: 'quiet' } }];
  const project = new Project(
    cluster,
    { name: 'quiet', inventoryNamespace: 'quiet', addons },
    { ...FACTS_CHART, 'facts/templates/seen.yaml': lookup },
  );
  await project.run(...APPLY);
  expect(await partsOf(project)).toHaveLength(1);

  const replies: { asked: Asked; text: string }[] = [];
  gateway.on(
    () => true,
    async (forward, asked) => {
      const reply = await forward();
      replies.push({ asked, text: reply.body.toString() });
      return reply;
    },
    Infinity,
  );
  const requestsWith = (text: string) =>
    replies.filter((one) => one.text.includes(text)).map(({ asked }) => `${asked.path}?${asked.query.toString()}`);
  project.env = gateway.env;
  await project.expectSettled();
  expect(await project.run(...APPLY)).toContain('No changes');
  for (const command of [['status'], ['doctor'], ['inspect', '-o', 'a.json'], ['import']])
    await project.run(...command);
  await project.run('inspect', '-f', 'brownfield.yaml', '-o', 'b.json');
  await project.run('import', 'namespace', 'quiet', '-f', 'imported/brownfield.yaml');
  project.write({ 'none.yaml': { name: 'quiet', inventoryNamespace: 'quiet', addons: [] } });
  expect((await project.plan('-f', 'none.yaml')).object('ConfigMap', 'seen').action).toBe('delete');
  expect(requestsWith('brownfield.revision.')).toEqual([]);

  await project.run('history');
  await project.run(...DESTROY);
  expect(requestsWith('brownfield.revision.')).not.toEqual([]);
  expect(requestsWith('"content.json.gz":"')).toEqual([]);
});

test('a revision that is too large for one Secret is split, and comes back whole', async () => {
  const large = () =>
    ['a', 'b', 'c'].map((name) => configMap(`large-${name}`, { noise: randomBytes(500_000).toString('base64') }));
  const first = large();
  const project = manifestProject(cluster, first, { inventoryNamespace: 'default' });
  await project.run(...APPLY);
  redeclare(project, ...large());
  await project.run(...APPLY);
  const parts = await partsOf(project);
  expect(parts.length).toBeGreaterThanOrEqual(2 + 4);
  expect(unpack(parts)).toHaveLength(2);
  await project.run('rollback', '--yes');
  for (const { metadata, data } of first)
    expect((await cluster.get('configmap', metadata.name)).data.noise === data.noise).toBe(true);
});

test('a head that was edited is passed over, and its number is not used again; a newer format is refused', async () => {
  const project = manifestProject(cluster, []);
  const apply = (key: string) => (redeclare(project, configMap('edited', { key })), project.try(...APPLY));
  for (const key of ['a', 'b']) await succeed(apply(key));
  await editSummary(project, 2, () => '{"version":1,"revis');
  expect(await linesOf(project)).toEqual(['1 apply succeeded']);
  await succeed(apply('c'));
  expect(await linesOf(project)).toEqual(['1 apply succeeded', '3 apply succeeded']);

  await editSummary(project, 3, (one) => ({ ...one, version: 2 }));
  for (const result of [await project.try('history'), await apply('d')])
    expect(result).toMatchObject({ status: 1, stderr: expect.stringMatching(/has version 2.*\nUpgrade brownfield/) });
  expect((await cluster.get('configmap', 'edited')).data.key).toBe('c');
});

describe('where a revision cannot be stored', () => {
  const quota = (home: string) => ({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'full', namespace: home },
    spec: { hard: { secrets: '1' } },
  });
  // Nothing listens on that port.
  const webhook = (home: string) =>
    guardOn(home, '/secrets', {
      clientConfig: { url: 'https://127.0.0.1:1/' },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': home } },
    });

  test.each([
    ['quota', quota, 'exceeded quota'],
    ['webhook', webhook, 'failed calling webhook'],
  ])('a %s blocks a deletion before any write, and only warns of an update', async (home, obstacle, cause) => {
    await cluster.create(namespace(home));
    const [kept, dropped] = ['kept', 'dropped'].map((name) => inside(home, configMap(name)));
    const project = manifestProject(cluster, [kept, dropped]);
    await project.run(...APPLY);
    await cluster.create(obstacle(home));
    await eventually(async () => {
      const probe = await cluster.tryKubectl(['create', 'secret', 'generic', 'a', '-n', home, '--dry-run=server']);
      expect(probe.stderr).toContain(cause);
    });

    redeclare(project, kept);
    const writes = cluster.writes().length;
    const blocked = await project.try('apply', '--json');
    expect(blocked.status).toBe(2);
    expect(JSON.parse(blocked.stdout).problems).toMatchObject([
      { code: 'history-not-stored', message: expect.stringContaining(cause) },
    ]);
    expect(cluster.writes().slice(writes)).toEqual([]);

    const changed = { ...kept, data: { key: 'changed' } };
    redeclare(project, changed, dropped);
    expect(await project.try(...APPLY)).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/warning: This run cannot be undone/),
    });
    redeclare(project, changed);
    await project.run(...APPLY, '--no-history');
    expect(await cluster.get('configmap', 'dropped', '-n', home)).toBeUndefined();
  });

  test('a namespace that is being deleted stops nothing', async () => {
    await cluster.create(namespace('ending'));
    const held = configMap('held', {}, { namespace: 'ending', finalizers: ['example.com/hold'] });
    const project = manifestProject(cluster, [configMap('stays'), held]);
    await project.run(...APPLY);
    await cluster.kubectl('delete', 'namespace', 'ending', '--wait=false');
    await eventually(async () => expect((await cluster.get('secrets', '-n', 'ending')).items).toEqual([]));
    redeclare(project, configMap('stays', { key: 'changed' }));
    await project.run(...APPLY);
    expect(await linesOf(project)).toEqual(['1 apply succeeded', '2 apply succeeded']);
  });
});
