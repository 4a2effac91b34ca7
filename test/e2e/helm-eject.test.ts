import { WIKI_CHART } from '../support/charts';
import { ControlPlane } from './support/control-plane';
import { helm, helmProject } from './support/helm';
import { releaseState, roundTrip } from './support/round-trip';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['replicaset'] });
});

const WAITING = ['apply', '--yes', '--timeout', '60'];
const LESS = ['--set', 'extra=false,debug=false'];
const wiki = (where: string, rest = {}) => ({
  use: 'helm',
  name: 'wiki',
  with: { chart: './wiki', namespace: where, ...rest },
});
const envOf = (state: any) => state['Deployment/web'].spec.template.spec.containers[0].env.map(({ name }) => name);
/** But for the platform's revisions, which stay. */
const everything = async (where: string) =>
  JSON.stringify(
    await cluster.get(
      'configmaps,secrets,services,deployments,jobs',
      '-n',
      where,
      '-l',
      '!brownfield/revision-of',
      '--show-managed-fields',
    ),
  );

test.each([3, 4])('eject, Helm %i: a release is taken over, upgraded, given back and rolled back', async (major) => {
  const where = `trip-${major}`;
  const { project, output, installed, upgraded, upgradedByHelm, rolledBack } = await roundTrip(cluster, major, {
    chart: './wiki',
    files: WIKI_CHART,
    namespace: where,
    release: 'wiki',
    values: [{}, { extra: false, debug: false }],
  });
  const states = [installed, upgraded, upgradedByHelm, rolledBack];
  expect(states.map((state) => [envOf(state).length, 'ConfigMap/extra' in state])).toEqual([
    [2, true],
    [1, false],
    [2, true],
    [1, false],
  ]);
  for (const state of states) expect(state['Secret/login']).toEqual(installed['Secret/login']);
  const { token } = installed['Secret/login'].data;
  for (const secret of [token, atob(token)]) expect(output).not.toContain(secret);
  expect(cluster.standIn.jobsStartedIn(where)).toEqual(['migrate', 'seed', 'migrate', 'check', 'migrate', 'check']);

  // The entry still says takeOver.
  expect((await project.try(...WAITING)).output).toContain('has given it back to Helm');
  expect((await project.plan()).problems.map(({ code }) => code)).toEqual(['cannot-take-over']);
  await helm(project, 'rollback', 'wiki', '1', '-n', where);
  expect(envOf(await releaseState(cluster, where))).toEqual(['MODE', 'DEBUG']);
  await helm(project, 'uninstall', 'wiki', '-n', where);
  expect(await cluster.get('secret', 'login', '-n', where)).toBeUndefined();
});

test('eject: what brownfield installed goes to Helm with its patches, once applied, even if a run is cut short', async () => {
  const patches = [{ target: { kind: 'Deployment', name: 'web' }, patch: { spec: { minReadySeconds: 7 } } }];
  const other = { use: 'namespaces', name: 'other', with: { names: ['elsewhere'] } };
  const project = await helmProject(cluster, 4, { name: 'ours', addons: [{ ...wiki('ours'), patches }] }, WIKI_CHART);
  const refusal = async (...args: string[]) => {
    const { status, output } = await project.try('eject', ...args);
    expect(status).toBe(1);
    return output;
  };
  await project.run(...WAITING);
  const before = await releaseState(cluster, 'ours');
  expect(await refusal('wiki')).toContain('Pass --yes');
  project.declare([wiki('ours'), other]);
  expect(await refusal('wiki', '--yes')).toContain('update Deployment ours/web');
  expect(await refusal('other', '--yes')).toContain('not a chart');
  expect(await helm(project, 'list', '-n', 'ours', '--short')).toBe('');

  // A policy refuses one object, halfway through.
  const policy = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'frozen' } };
  const binding = {
    ...policy,
    kind: 'ValidatingAdmissionPolicyBinding',
    spec: { policyName: 'frozen', validationActions: ['Deny'] },
  };
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['services'] };
  const spec = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'false' }] };
  await cluster.create({ ...policy, kind: 'ValidatingAdmissionPolicy', spec });
  await cluster.create(binding);
  const untilFrozenIs = async (wanted: boolean) => {
    const probe = ['label', 'service', 'web', '-n', 'ours', 'a=b', '--dry-run=server'];
    while (((await project.exec('kubectl', probe)).status !== 0) !== wanted);
  };
  await untilFrozenIs(true);
  project.declare([{ ...wiki('ours'), patches }]);
  expect(await refusal('wiki', '--yes')).toContain('Cannot stop managing Service ours/web');
  await cluster.send(['delete'], binding);
  await untilFrozenIs(false);
  expect(await project.run('eject', 'wiki', '--yes')).toContain('This run finishes the job');

  expect(await releaseState(cluster, 'ours')).toEqual(before);
  expect(cluster.standIn.jobsStartedIn('ours')).toEqual(['migrate', 'seed']);
  expect((await everything('ours')).replaceAll('brownfield/ejected-from', '')).not.toMatch(
    /brownfield[/.]|Prune=false/,
  );
  const { metadata } = await cluster.get('deployment', 'web', '-n', 'ours', '--show-managed-fields');
  expect(JSON.stringify(metadata.managedFields)).not.toContain('brownfield');
  expect(await helm(project, 'get', 'manifest', 'wiki', '-n', 'ours')).toContain('minReadySeconds: 7');
  expect(await refusal('wiki', '--yes')).toContain('already ejected: Helm manages the release ours/wiki');

  await helm(project, 'upgrade', 'wiki', './wiki', '-n', 'ours', ...LESS);
  const after = await releaseState(cluster, 'ours');
  expect([envOf(after), after['ConfigMap/extra'], after['Deployment/web'].spec.minReadySeconds]).toEqual([
    ['MODE'],
    undefined,
    undefined,
  ]);
});

test("eject: the addon leaves Terraform's state, and the stand-in for a pruned first revision goes", async () => {
  const addons = [wiki('late', { takeOver: true })];
  const project = await helmProject(cluster, 3, { name: 'late', addons }, WIKI_CHART);
  await helm(project, 'install', 'wiki', './wiki', '-n', 'late', '--create-namespace', '--no-hooks');
  for (let count = 0; count < 2; count++)
    await helm(project, 'upgrade', 'wiki', './wiki', '-n', 'late', '--history-max', '1', '--no-hooks');
  await project.run(...WAITING, '--target', 'terraform');
  const before = await releaseState(cluster, 'late');

  expect(await project.run('eject', 'wiki', '--yes', '--target', 'terraform')).toContain('run synth again');
  expect(await releaseState(cluster, 'late')).toEqual(before);
  expect((await project.terraform('addons', 'state', 'list')).stdout).not.toContain('kubernetes_manifest');
  expect(await cluster.get('secret', 'sh.helm.release.v1.wiki.v1', '-n', 'late')).toBeUndefined();
  const history = JSON.parse(await helm(project, 'history', 'wiki', '-n', 'late', '-o', 'json'));
  expect(history.slice(-2)).toMatchObject([
    { revision: 3, status: 'superseded' },
    { revision: 4, status: 'deployed' },
  ]);
  await helm(project, 'upgrade', 'wiki', './wiki', '-n', 'late', '--no-hooks', ...LESS);
  expect(envOf(await releaseState(cluster, 'late'))).toEqual(['MODE']);
});

test.each([
  [3, 4],
  [4, 3],
])('eject: records that Helm %i kept in ConfigMaps go back there, for Helm %i', async (first, last) => {
  const where = `stored-${first}`;
  const config = { name: where, addons: [wiki(where, { takeOver: true })] };
  const [before, after] = await Promise.all([first, last].map((one) => helmProject(cluster, one, config, WIKI_CHART)));
  for (const { env } of [before, after]) env.HELM_DRIVER = 'configmap';
  await helm(before, 'install', 'wiki', './wiki', '-n', where, '--create-namespace');
  const installed = await releaseState(cluster, where);
  await after.run(...WAITING);
  expect(await helm(after, 'list', '-n', where, '--short')).toBe('');
  await after.run('eject', 'wiki', '--yes');
  expect(await releaseState(cluster, where)).toEqual(installed);

  await helm(after, 'upgrade', 'wiki', './wiki', '-n', where, ...LESS);
  expect(envOf(await releaseState(cluster, where))).toEqual(['MODE']);
  await helm(after, 'rollback', 'wiki', '1', '-n', where);
  expect(envOf(await releaseState(cluster, where))).toEqual(['MODE', 'DEBUG']);
});

const KEPT_CHART = {
  'wiki/Chart.yaml': { apiVersion: 'v2', name: 'wiki', version: '1.0.0' },
  'wiki/templates/all.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: { name: kept, annotations: { helm.sh/resource-policy: keep } }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: plain }
`,
};

test('eject: it says once what an uninstall keeps, and import names the step that takes the release over again', async () => {
  const addons = [wiki('again', { takeOver: true })];
  const project = await helmProject(cluster, 4, { name: 'again', addons }, KEPT_CHART);
  await project.run(...WAITING);
  const { stdout, output } = await project.try('eject', 'wiki', '--yes');
  expect(stdout).toMatch(/may delete:\n {2}ConfigMap again\/plain\n.*keeps.*\n {2}ConfigMap again\/kept\n/);
  expect(output.match(/again\/plain/g)).toHaveLength(1);
  expect(output).not.toContain('synth');

  const step = 'kubectl label secret -n again -l owner=helm,name=wiki brownfield/ejected-from-';
  expect(await project.run('import')).toContain(step);
  expect(await project.run('import', 'helm', 'again/wiki')).toContain(`Next:\n  ${step}\n`);
  project.write({ 'other.yaml': { name: 'other', addons: [] } });
  expect(await project.run('import', 'helm', 'again/wiki', '-f', 'other.yaml', '--name', 'b')).not.toContain(step);
  project.declare([]);
  expect(await project.run('import', 'helm', 'again/wiki')).toContain(`Next:\n  ${step}\n  brownfield plan\n`);
  await cluster.kubectl(...step.split(' ').slice(1));
  await project.run(...WAITING);

  await project.run('eject', 'wiki', '--yes');
  await helm(project, 'uninstall', 'wiki', '-n', 'again');
  expect(await cluster.get('configmap', 'kept', '-n', 'again')).toBeDefined();
  expect(await cluster.get('configmap', 'plain', '-n', 'again')).toBeUndefined();
});

test('eject: before the take-over and after an eject, it says that Helm has the release', async () => {
  const addons = [wiki('twice', { takeOver: true })];
  const project = await helmProject(cluster, 4, { name: 'twice', addons }, KEPT_CHART);
  const expectRefusal = async (message: RegExp) =>
    expect(await project.try('eject', 'wiki', '--yes')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(message),
    });
  await helm(project, 'install', 'wiki', './wiki', '-n', 'twice', '--create-namespace');
  await expectRefusal(/Helm still has the release twice\/wiki.*nothing to eject.\n.*remove the entry/);
  await project.run('inspect', '-o', 'snapshot.json');
  await project.run(...WAITING);

  const { problems } = await project.plan('--cluster', 'snapshot.json');
  expect(problems).toMatchObject([{ remedy: expect.stringContaining('take the snapshot again') }]);
  await project.run('inspect', '-o', 'snapshot.json');
  await project.run('plan', '--cluster', 'snapshot.json');

  await project.run('eject', 'wiki', '--yes');
  await expectRefusal(/already ejected.*\nRemove its entry/);
  await helm(project, 'upgrade', 'wiki', './wiki', '-n', 'twice');
  await expectRefusal(/already ejected/);
  project.declare([wiki('twice')]);
  await expectRefusal(/already ejected/);
});
