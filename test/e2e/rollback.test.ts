import {
  configMap,
  deployment,
  guardOn,
  namespace,
  objectOf,
  secret,
  service,
  widget,
  widgetCrd,
} from '../support/objects';
import { listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { contentOf, onCall } from './support/on-call';
import { DESTROY, manifestProject, Project, redeclare } from './support/project';
import { start } from './support/running';
import { BROKEN_IMAGE } from './support/stand-in';

const APPLY = ['apply', '--yes'];
const BRIEFLY = ['--timeout', '2'];

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

const decoded = async (name: string, key: string, where = 'default') =>
  atob((await cluster.get('secret', name, '-n', where)).data[key]);
const valueOf = async (name: string) => (await cluster.get('configmap', name))?.data.key;

async function killAt(line: string, project: Project, ...args: string[]) {
  const killed = start(project, ...args);
  await killed.says(line);
  process.kill(-killed.pid, 'SIGKILL');
  await killed.ended;
  await cluster.kubectl('delete', 'lease', '-n', 'kube-system', `brownfield-${project.name}`);
}

function hookJob(name: string, events: string) {
  const spec = {
    template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/job' }] } },
  };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, annotations: { 'helm.sh/hook': events } }, spec };
}

/** A chart with a generated password, a configured one, and hooks. */
function chartProject(name: string) {
  const inRelease = { namespace: null };
  const project = new Project(
    cluster,
    { name },
    {
      'chart/Chart.yaml': { apiVersion: 'v2', name, version: '1.0.0' },
      'chart/templates/login.yaml': secret(
        'login',
        { password: '{{ .Values.password | default (randAlphaNum 20) }}', token: '{{ .Values.token }}' },
        inRelease,
      ),
      'chart/templates/web.yaml': deployment(
        'web',
        { image: '{{ .Values.image }}', env: [{ name: 'GREETING', value: '{{ .Values.token }}' }] },
        inRelease,
      ),
      'chart/templates/seed.yaml': hookJob('seed', 'post-install'),
      'chart/templates/migrate.yaml': hookJob('migrate', 'pre-upgrade'),
    },
  );
  const use = (token: string, values: object = {}) => {
    project.env = { TOKEN: token };
    const all = { image: 'example.com/web:1', token: { $env: 'TOKEN' }, ...values };
    project.declare([{ use: 'helm', name, with: { chart: './chart', namespace: name, values: all } }]);
  };
  use('first-Token-4711');
  return { project, use };
}

function twoAddons(name: string) {
  const project = new Project(cluster, { name });
  const use = (values: Record<string, string>) => {
    for (const [addon, key] of Object.entries(values))
      project.write({ [`${addon}.json`]: listOf(configMap(`${name}-${addon}`, { key })) });
    project.declare(
      Object.keys(values).map((addon) => ({ use: 'manifests', name: addon, with: { paths: [`${addon}.json`] } })),
    );
  };
  return { project, use, values: () => Promise.all(['a', 'b'].map((addon) => valueOf(`${name}-${addon}`))) };
}

describe('a chart', () => {
  test('goes back with no hook run and no secret printed, and the next plan says who did it', async () => {
    const { project, use } = chartProject('wiki');
    await project.run(...APPLY);
    const first = await contentOf(cluster, 'wiki');
    use('second-Token-0815', { image: 'example.com/web:2', password: 'set-by-Mistake-1' });
    await project.run(...APPLY);

    const said = await onCall(project).tryRollback();
    expect(said).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Rolled back to revision 1 (apply by admin'),
    });
    expect(await contentOf(cluster, 'wiki')).toEqual(first);
    expect(cluster.standIn.jobsStartedIn('wiki')).toEqual(['seed', 'migrate']);
    const generated = await decoded('login', 'password', 'wiki');
    expect(said.stdout + said.stderr).not.toMatch(new RegExp(`Token-|Mistake|${generated}`));

    await project.run('inspect', '-o', 'snapshot.json');
    for (const source of [[], ['--cluster', 'snapshot.json']]) {
      const { problems } = await project.plan(...source);
      expect(problems.find(({ code }) => code === 'rollback-in-force').message).toMatch(
        /admin rolled wiki back to revision 1/,
      );
    }

    use('first-Token-4711');
    const reverted = await project.expectSettled();
    expect(reverted.objects.filter(({ reason }) => reason.includes('annotations are updated'))).toEqual([]);
    await project.run(...APPLY);
    expect((await project.expectSettled()).codes).not.toContain('rollback-in-force');
    expect(await onCall(project).history()).toHaveLength(3);
  });

  test("has its Chart.yaml's versions in headings and in the history, although no label shows them", async () => {
    const { project, use } = chartProject('versioned');
    await project.run(...APPLY);
    project.write({ 'chart/Chart.yaml': { apiVersion: 'v2', name: 'versioned', version: '1.10.0' } });
    use('second-Token-0815');
    expect(await project.run(...APPLY)).toContain('versioned (upgrade, chart 1.0.0 -> 1.10.0)');
    expect(await onCall(project).rollback()).toContain('versioned (downgrade, chart 1.10.0 -> 1.0.0)');
    const versions = (await onCall(project).history()).map(({ addons }) => addons[0].version);
    expect(versions).toEqual(['1.0.0', '1.10.0', '1.0.0']);
  });

  test('keeps a generated password that someone has rotated since', async () => {
    const { project, use } = chartProject('rotated');
    await project.run(...APPLY);
    use('second-Token-0815');
    await project.run(...APPLY);
    const patch = JSON.stringify({ stringData: { password: 'RotatedByHand2027xyz' } });
    await cluster.kubectl('patch', 'secret', 'login', '-n', 'rotated', '-p', patch);

    await onCall(project).rollback();
    expect(await decoded('login', 'password', 'rotated')).toBe('RotatedByHand2027xyz');
    expect(await decoded('login', 'token', 'rotated')).toBe('first-Token-4711');
  });

  test('comes back after destroy, with its passwords and without its install hook', async () => {
    const { project } = chartProject('reborn');
    await project.run(...APPLY);
    const first = await contentOf(cluster, 'reborn');
    await project.run(...DESTROY);
    expect(await cluster.get('deployment', 'web', '-n', 'reborn')).toBeUndefined();

    await onCall(project).rollback();
    expect(await contentOf(cluster, 'reborn')).toEqual(first);
    await project.expectSettled();
    expect(cluster.standIn.jobsStartedIn('reborn')).toEqual(['seed']);
  });
});

describe('--rollback-on-failure', () => {
  test('goes back when a hook fails, and reports that first', async () => {
    const { project, use } = chartProject('hooked');
    await project.run(...APPLY);
    const first = await contentOf(cluster, 'hooked');
    use('second-Token-0815');
    cluster.standIn.failingJobs = /^hooked\/migrate/;

    const { status, stdout } = await project.try(...APPLY, '--rollback-on-failure', '--json');
    expect({ status, ...JSON.parse(stdout) }).toMatchObject({
      status: 1,
      result: 'failed',
      rolledBackTo: 1,
      error: { message: expect.stringMatching(/^Job hooked\/migrate failed/) },
    });
    expect(await contentOf(cluster, 'hooked')).toEqual(first);
    const runs = (await onCall(project).history()).map(({ command, result }) => `${command} ${result}`);
    expect(runs).toEqual(['apply succeeded', 'apply failed', 'rollback succeeded']);
  });

  test('removes a first installation, and leaves what it adopted as it was', async () => {
    await cluster.create(configMap('theirs', { key: 'before', other: 'kept' }));
    const objects = [deployment('first', { image: BROKEN_IMAGE }), configMap('theirs', { key: 'after' })];
    const project = manifestProject(cluster, objects, {
      objects: { 'ConfigMap/default/theirs': { onExisting: 'adopt' } },
    });

    const { status, stderr } = await project.try(...APPLY, ...BRIEFLY, '--rollback-on-failure');
    expect(stderr).toMatch(/Gave up after 2 seconds[^]*Rolled back to the state before revision 1/);
    expect(status).toBe(1);
    expect(await cluster.get('deployment', 'first')).toBeUndefined();
    expect((await cluster.get('configmap', 'theirs')).data).toEqual({ key: 'before', other: 'kept' });
  });

  test('is refused before any write where no revision would be stored', async () => {
    const project = manifestProject(cluster, [configMap('unrecorded')], { history: { keep: 0 } });
    const { status, stderr } = await project.try(...APPLY, '--rollback-on-failure');
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining('history: { keep: 1 }') });
    expect(await valueOf('unrecorded')).toBeUndefined();
  });
});

test('a newer CRD that still serves stays, with what its resources hold', async () => {
  const size = { type: 'integer' };
  const project = manifestProject(cluster, [widgetCrd(), widget('ours', { size: 1 })]);
  await project.run(...APPLY);
  redeclare(project, widgetCrd({ v1: objectOf({ size, colour: { type: 'string' } }) }), widget('ours', { size: 2 }));
  await project.run(...APPLY);
  await cluster.create(widget('theirs', { size: 1, colour: 'red' }));

  expect(await onCall(project).rollback()).toContain('keeps its newer schema');
  expect((await cluster.get('widget', 'ours')).spec).toEqual({ size: 1 });
  expect((await cluster.get('widget', 'theirs')).spec).toEqual({ size: 1, colour: 'red' });
  await project.run(...APPLY);
  await project.expectSettled();
});

test('a webhook that comes back has the certificate authority that a hook had given it', async () => {
  const guard = guardOn('certified', 'example.org/nothings', { failurePolicy: 'Ignore' });
  const project = manifestProject(cluster, [guard]);
  await project.run(...APPLY);
  const caBundle = btoa('a certificate');
  const patch = JSON.stringify([{ op: 'add', path: '/webhooks/0/clientConfig/caBundle', value: caBundle }]);
  await cluster.kubectl('patch', guard.kind, 'certified', '--type=json', '--field-manager=certgen', '-p', patch);
  await project.run(...DESTROY);

  await onCall(project).rollback();
  await project.expectSettled();
  redeclare(project, guardOn('certified', 'example.org/others', { failurePolicy: 'Ignore' }));
  await project.run(...APPLY);
  expect((await cluster.get(guard.kind, 'certified')).webhooks[0].clientConfig.caBundle).toBe(caBundle);
});

test('a Service that comes back has its address and node port, as far as they are free', async () => {
  const exposed = (name: string, port = 80) => service(name, {}, { type: 'NodePort', ports: [{ port }] });
  const addresses = async (name: string) => {
    const { spec } = await cluster.get('service', name);
    return { clusterIP: spec.clusterIP, nodePort: spec.ports[0].nodePort };
  };
  const project = manifestProject(cluster, [exposed('free'), exposed('taken')]);
  await project.run(...APPLY);
  const [free, taken] = [await addresses('free'), await addresses('taken')];
  await project.run(...DESTROY);
  await cluster.create(service('squatter', {}, { clusterIP: taken.clusterIP }));

  await onCall(project).rollback();
  expect(await addresses('free')).toEqual(free);
  expect((await addresses('taken')).nodePort).toBe(taken.nodePort);
  await project.expectSettled();
  redeclare(
    project,
    { ...exposed('free'), metadata: { ...exposed('free').metadata, labels: { new: 'label' } } },
    exposed('taken'),
  );
  expect((await project.plan()).object('Service', 'free').differences).toHaveLength(1);
});

test('a password that was rotated by hand survives a failed run, and a rollback says how to get it back', async () => {
  const login = secret('by-hand');
  const project = manifestProject(cluster, [login]);
  await project.run(...APPLY);
  const rotate = () =>
    cluster.kubectl('patch', 'secret', 'by-hand', '-p', '{"stringData":{"password":"rotated-horse"}}');
  await rotate();
  redeclare(project, login, deployment('doomed', { image: BROKEN_IMAGE }));
  expect((await project.try(...APPLY, ...BRIEFLY, '--rollback-on-failure')).status).toBe(1);
  expect(await decoded('by-hand', 'password')).toBe('rotated-horse');

  redeclare(project, login);
  await project.run(...APPLY);
  await rotate();
  redeclare(project, login, configMap('harmless'));
  await project.run(...APPLY);
  const remedy = /run: brownfield (restore .*)/.exec(await onCall(project).rollback())![1];
  await project.run(...remedy.split(' '), '--yes');
  expect(await decoded('by-hand', 'password')).toBe('rotated-horse');
});

test('one addon goes back to before its own last change, also under a new name', async () => {
  const { project, use, values } = twoAddons('single');
  for (const [a, b] of ['11', '21', '22']) {
    use({ a, b });
    await project.run(...APPLY);
  }
  await onCall(project).rollback('--addon', 'a');
  expect(await values()).toEqual(['1', '2']);

  project.declare(
    ['a', 'b'].map((one) => ({ use: 'manifests', name: `new-${one}`, with: { paths: [`${one}.json`] } })),
  );
  await project.run(...APPLY);
  await onCall(project).rollback('1', '--addon', 'new-b');
  expect(await values()).toEqual(['2', '1']);
});

test('a mass deletion is undone with no flag', async () => {
  const maps = (prefix: string) => [1, 2, 3].map((index) => configMap(`${prefix}-${index}`));
  const project = manifestProject(cluster, maps('wanted'));
  await project.run(...APPLY);
  const first = await contentOf(cluster, project.name);
  redeclare(project, ...maps('mistaken'));
  await project.run(...APPLY, '--allow-mass-delete');

  await onCall(project).rollback();
  expect(await contentOf(cluster, project.name)).toEqual(first);
});

test('runs that were limited to addons add up to the state at the target', async () => {
  const { project, use, values } = twoAddons('parts');
  use({ a: '1', b: '1' });
  await project.run(...APPLY);
  use({ a: '2', b: 'never applied' });
  await project.run(...APPLY, '--addon', 'a');
  use({ a: 'never applied', b: '3' });
  await project.run(...APPLY, '--addon', 'b');

  await onCall(project).rollback();
  expect(await values()).toEqual(['2', '1']);
  await onCall(project).rollback('3');
  expect(await values()).toEqual(['2', '3']);
  await onCall(project).rollback('1', '--addon', 'a');
  expect(await values()).toEqual(['1', '3']);
  expect((await project.plan('--addon', 'b')).codes).not.toContain('rollback-in-force');
  expect((await project.plan()).codes).toContain('rollback-in-force');
});

test('with one revision kept, that one can still be undone', async () => {
  const project = manifestProject(cluster, [configMap('only', { key: '1' }), configMap('extra')], {
    history: { keep: 1 },
  });
  await project.run(...APPLY);
  for (const key of ['2', '3', '4']) {
    redeclare(project, configMap('only', { key }));
    await project.run(...APPLY);
  }
  // The second deleted something, so it stays, and must not pass for the one before the newest.
  expect((await onCall(project).history()).map(({ revision }) => revision)).toEqual([2, 4]);
  await onCall(project).rollback();
  expect([await valueOf('only'), await valueOf('extra')]).toEqual(['3', undefined]);
});

test('what was forgotten before the target stays forgotten, and a forget can be undone', async () => {
  const { project, use, values } = twoAddons('forgetful');
  use({ a: '1', b: '1' });
  await project.run(...APPLY);
  await project.run('forget', '--addon', 'a');
  use({ b: '2' });
  await project.run(...APPLY);
  await cluster.kubectl('patch', 'configmap', 'forgetful-a', '-p', '{"data":{"key":"by hand"}}');

  await onCall(project).rollback();
  expect(await values()).toEqual(['by hand', '1']);
  await onCall(project).rollback('1');
  expect(await values()).toEqual(['1', '1']);
  expect(Object.keys(await contentOf(cluster, 'forgetful'))).toHaveLength(2);
});

test('a rollback that was killed goes on to the same revision', async () => {
  const project = manifestProject(cluster, [deployment('stuck', { image: BROKEN_IMAGE })]);
  await project.run(...APPLY, '--no-wait');
  redeclare(project, deployment('stuck'));
  await project.run(...APPLY);
  await killAt('update Deployment default/stuck', project, 'rollback', '--yes');

  expect(await onCall(project).rollback('--no-wait')).toContain('Already as in revision 1');
});

test('a first revision that was killed in a new namespace can be undone', async () => {
  const project = manifestProject(cluster, [configMap('unrecorded-start', { key: '1' })]);
  await project.run(...APPLY, '--no-history');
  const added = [namespace('brand-new'), deployment('stuck', { image: BROKEN_IMAGE }, { namespace: 'brand-new' })];
  redeclare(project, configMap('unrecorded-start', { key: '2' }), ...added);
  await killAt('create Deployment brand-new/stuck', project, ...APPLY);

  await onCall(project).rollback();
  expect(await valueOf('unrecorded-start')).toBe('1');
  expect(await cluster.get('deployment', 'stuck', '-n', 'brand-new')).toBeUndefined();
});

test('a platform that Terraform applies goes back without Terraform, and Terraform goes on from there', async () => {
  const terraform = [...APPLY, '--target', 'terraform'];
  const project = manifestProject(cluster, [configMap('tf-changed', { key: '1' }), secret('tf-dropped')]);
  await project.run(...terraform);
  const first = await contentOf(cluster, project.name);
  redeclare(project, configMap('tf-changed', { key: '2' }), configMap('tf-added'));
  await project.run(...terraform);
  const second = await contentOf(cluster, project.name);

  await onCall(project).rollback();
  expect(await contentOf(cluster, project.name)).toEqual(first);
  await project.run(...terraform);
  expect(await contentOf(cluster, project.name)).toEqual(second);
  expect((await project.expectSettled('--target', 'terraform')).codes).not.toContain('rollback-in-force');

  await project.run('rollback', '1', '--yes', '--target', 'terraform');
  expect(await contentOf(cluster, project.name)).toEqual(first);
  expect((await project.plan('--target', 'terraform')).codes).toContain('rollback-in-force');
});

describe('a mistaken call changes nothing', () => {
  let project: Project;
  beforeAll(async () => {
    project = manifestProject(cluster, [namespace('lost'), secret('login', undefined, { namespace: 'lost' })], {
      id: 'a1',
    });
    await project.run(...APPLY);
  });
  const refusal = async (run: Promise<{ status: number | null; stdout: string; stderr: string }>) => {
    const before = cluster.writes().length;
    const { status, stdout, stderr } = await run;
    expect(cluster.writes().slice(before)).toEqual([]);
    return `${status}: ${stdout}${stderr}`;
  };

  test('a first installation is not removed by default', async () =>
    expect(await refusal(onCall(project).tryRollback())).toMatch(/^1: [^]*no earlier state[^]*brownfield rollback 0/));

  test.each([
    ['9', /has no revision 9.\nIt has 1./],
    ['wiki', /not the number of a revision/],
  ])('the revision %s', async (typed, message) =>
    expect(await refusal(onCall(project).tryRollback(typed))).toMatch(message),
  );

  test('without a config or a name, the platforms are listed', async () =>
    expect(await refusal(onCall(project).project.try('rollback'))).toMatch(
      /--platform. This cluster has revisions of /,
    ));

  test.each([[{ id: 'b2' }], [{}]])("another team's config of that name, with %j", async (identity) => {
    const theirs = new Project(cluster, { name: project.name, addons: [], ...identity });
    expect(await refusal(theirs.try('rollback', '0', '--yes'))).toMatch(/^1: [^]*\bid\b/);
  });

  test('a revision whose part is gone is not taken for one that lacks those objects', async () => {
    redeclare(project, namespace('lost'), secret('login', { password: 'another-horse' }, { namespace: 'lost' }));
    await project.run(...APPLY);
    await succeed(cluster.tryKubectl(['delete', 'secret', '-n', 'lost', '-l', 'brownfield/revision-of']));
    expect(await refusal(onCall(project).tryRollback())).toMatch(/^2: [^]*revision-incomplete/);
  });
});
