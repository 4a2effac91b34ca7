import { WIKI_CHART } from '../support/charts';
import { crdFor } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { helm, helmProject } from './support/helm';
import { DESTROY } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start({ controllers: true, extraControllers: ['replicaset'] });
});

const WAITING = ['apply', '--yes', '--timeout', '60'];
const wiki = (where: string, rest = {}) => [
  { use: 'helm', with: { chart: './wiki', namespace: where, takeOver: true, ...rest } },
];

async function installed(where: string, major = 3, files = {}) {
  const project = await helmProject(cluster, major, { name: where, addons: wiki(where) }, { ...WIKI_CHART, ...files });
  await helm(project, 'install', 'wiki', './wiki', '-n', where, '--create-namespace');
  return project;
}

/** What must not change: UIDs, Secrets' values, node ports, and with the ReplicaSets, pods. */
async function stateOf(where: string) {
  const { items } = await cluster.get('configmaps,secrets,services,deployments,replicasets', '-n', where);
  const theCharts = items.filter(({ metadata }) => !/^(sh\.helm|brownfield)/.test(metadata.name));
  return Object.fromEntries(
    theCharts.map(({ kind, metadata, data, spec }) => [`${kind}/${metadata.name}`, [metadata.uid, data, spec?.ports]]),
  );
}

test.each([3, 4])(
  'Helm %i: nothing restarts, Helm can do no harm, and upgrades prune objects and fields',
  async (major) => {
    const where = `taken-${major}`;
    const project = await installed(where, major);
    const before = await stateOf(where);
    const plan = await project.plan();
    expect(plan.object('Deployment', 'web')).toMatchObject({ action: 'adopt', owner: `Helm release ${where}/wiki` });
    expect(plan.objects.flatMap(({ differences = [] }) => differences)).toEqual([]);

    await project.run(...WAITING);
    expect(await stateOf(where)).toEqual(before);
    expect(cluster.standIn.jobsStartedIn(where)).toEqual(['migrate', 'seed']);
    await project.expectSettled();
    for (const stray of [
      ['uninstall', 'wiki'],
      ['upgrade', 'wiki', './wiki'],
      ['upgrade', '--install', '--take-ownership', 'wiki', './wiki'],
    ])
      expect((await project.exec('helm', [...stray, '-n', where])).status).toBe(1);
    expect(await stateOf(where)).toEqual(before);

    project.declare(wiki(where, { values: { extra: false, debug: false } }));
    await project.run(...WAITING);
    expect(await cluster.get('configmap', 'extra', '-n', where)).toBeUndefined();
    expect((await cluster.get('deployment', 'web', '-n', where)).spec.template.spec.containers[0].env).toHaveLength(1);
    expect((await stateOf(where))['Secret/login']).toEqual(before['Secret/login']);
    expect(cluster.standIn.jobsStartedIn(where).slice(2)).toEqual(['migrate', 'check']);
    await project.expectSettled();

    await project.run(...DESTROY);
    await helm(project, 'install', 'wiki', './wiki', '-n', where);
  },
);

test('a take-over that is also an upgrade prunes, and one that is cut short goes on', async () => {
  const project = await installed('cut');
  const before = await stateOf('cut');
  project.declare(wiki('cut', { values: { extra: false, debug: false } }));
  cluster.standIn.failingJobs = /cut\/migrate/;
  expect((await project.try(...WAITING)).status).toBe(1);
  expect(await helm(project, 'list', '-n', 'cut', '--short')).toBe('');
  cluster.standIn.failingJobs = /^$/;
  await project.run(...WAITING);

  const after = await stateOf('cut');
  expect([after['ConfigMap/extra'], after['Secret/login'], after['Secret/once']]).toEqual([
    undefined,
    before['Secret/login'],
    before['Secret/once'],
  ]);
  expect((await cluster.get('deployment', 'web', '-n', 'cut')).spec.template.spec.containers[0].env).toHaveLength(1);
  await project.expectSettled();
});

test('through Terraform, at a later revision that a pod template names, with the first record pruned', async () => {
  const template = WIKI_CHART['wiki/templates/web.yaml'] as string;
  const files = {
    'wiki/templates/web.yaml': template.replace(
      'checksum/secret:',
      'revision: "r{{ .Release.Revision }}"\n        checksum/secret:',
    ),
  };
  const project = await installed('late', 3, files);
  for (let count = 0; count < 2; count++)
    await helm(project, 'upgrade', 'wiki', './wiki', '-n', 'late', '--history-max', '1', '--no-hooks');
  const before = await stateOf('late');
  expect((await project.try('synth')).output).toContain('brownfield apply');

  await project.run(...WAITING, '--target', 'terraform');
  expect(await stateOf('late')).toEqual(before);
  expect(cluster.standIn.jobsStartedIn('late')).toEqual(['migrate', 'seed']);
  await project.expectSettled('--target', 'terraform');
  expect(
    (await project.exec('helm', ['upgrade', '--install', '--take-ownership', 'wiki', './wiki', '-n', 'late'])).status,
  ).toBe(1);
});

test('what is unfinished, or would be installed again, is blocked with the steps; "adopt" names takeOver', async () => {
  const project = await installed('held');
  const refusal = async () => (await project.plan()).problems.find(({ code }) => code === 'cannot-take-over');
  const record = ['secret', 'sh.helm.release.v1.wiki.v1', '-n', 'held'];

  await cluster.kubectl('label', '--overwrite', ...record, 'status=pending-upgrade');
  expect(await refusal()).toMatchObject({ remedy: expect.stringContaining('helm rollback wiki -n held') });
  await cluster.kubectl('label', '--overwrite', ...record, 'status=deployed');

  for (const [kind, group, step] of [
    ['HelmRelease', 'helm.toolkit.fluxcd.io', 'flux suspend'],
    ['HelmChart', 'helm.cattle.io', 'unmanaged=true'],
  ]) {
    const crd = crdFor(kind, { group });
    await cluster.create({ ...crd, metadata: { name: `${crd.spec.names.plural}.${group}` } });
    const driver = { apiVersion: `${group}/v1`, kind, metadata: { name: 'wiki', namespace: 'held' } };
    await cluster.create(driver);
    expect(await refusal()).toMatchObject({ remedy: expect.stringContaining(step) });
    await cluster.send(['delete'], driver);
  }

  await cluster.kubectl(
    'label',
    'configmap',
    'extra',
    '-n',
    'held',
    'a=b',
    '--field-manager=terraform-provider-helm_v2.17.0_x5',
  );
  const { remedy } = await refusal();
  await cluster.kubectl(...remedy.split('kubectl ')[1].split(' '));
  expect(await refusal()).toBeUndefined();

  project.declare([{ ...wiki('held', { takeOver: false })[0], onExisting: 'adopt' }]);
  expect(await project.run('plan')).toContain('takeOver: true');
});
