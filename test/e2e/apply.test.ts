import { configMap, deployment, namespace } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { eventually } from './support/exec';
import { APPLY, manifestProject, redeclare } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start({ standIn: false })));

test('without a terminal and without --yes, nothing is written', async () => {
  const result = await manifestProject(cluster, [configMap('unasked')]).try('apply');
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('Pass --yes') });
  expect(cluster.writes()).toEqual([]);
});

test('apply waits for a rollout before what requires it, gives up in time, and carries on when run again', async () => {
  const project = manifestProject(cluster, [deployment('slow')]);
  project.write({ 'later.json': configMap('later') });
  project.declare([
    { use: 'manifests', name: 'later', with: { paths: ['later.json'] }, requires: ['database'] },
    { use: 'manifests', with: { paths: ['objects.json'] }, provides: ['database'] },
  ]);
  const timedOut = await project.try('apply', '--yes', '--timeout', '2');
  expect(timedOut).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Waiting for Deployment default\/slow[^]*Gave up after 2 seconds/),
  });
  expect(await cluster.get('configmap', 'later')).toBeUndefined();

  const resumed = project.run('apply', '--yes');
  const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await cluster.kubectl(
    'patch',
    'deployment',
    'slow',
    '--subresource=status',
    '--type=merge',
    '-p',
    JSON.stringify({ status }),
  );
  await resumed;
  await eventually(async () => expect(await cluster.get('configmap', 'later')).toBeDefined());
});

test('a dropped field, key and object go; a stripped mark comes back; a copy of our label is not pruned', async () => {
  const secret = (stringData: object) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys' }, stringData });
  const project = manifestProject(cluster, [
    configMap('shrinks', { a: '1', b: '2' }),
    configMap('goes'),
    secret({ a: '1', b: '2' }),
  ]);
  await project.run(...APPLY);
  await cluster.create(configMap('copy', {}, { labels: { 'brownfield/platform': project.name } }));
  await cluster.kubectl('label', 'configmap', 'shrinks', 'goes', 'brownfield/platform-');

  redeclare(project, configMap('shrinks', { a: '1' }), secret({ a: 'changed' }));
  await project.run(...APPLY);
  expect(await cluster.get('configmap', 'shrinks')).toMatchObject({
    data: expect.not.objectContaining({ b: '2' }),
    metadata: { labels: { 'brownfield/platform': project.name } },
  });
  expect((await cluster.get('secret', 'keys')).data).toEqual({ a: Buffer.from('changed').toString('base64') });
  expect(await cluster.get('configmap', 'goes')).toBeUndefined();
  expect(await cluster.get('configmap', 'copy')).toBeDefined();
  await project.expectSettled();
});

test.each(['yaml', 'terraform'])(
  'with --target %s, the plan names what an adopted object loses, and it loses no label',
  async (target) => {
    const name = `shop-${target}`;
    await cluster.create(
      namespace(name, { tier: 'web' }),
      configMap(name, { a: '1', b: '2' }, { labels: { tier: 'web' } }),
    );
    const app = (env: object[]) => deployment(name, { env, ports: [{ containerPort: 80 }] });
    const declared = [
      namespace(name, { tier: 'data', added: 'x' }),
      configMap(name, { a: '1', b: '3' }, { labels: { tier: 'data' } }),
      app([{ name: 'A' }, { name: 'B' }]),
    ];
    const project = manifestProject(cluster, declared, { onExisting: 'adopt' });
    await project.run(...APPLY, '--target', target);

    redeclare(project, namespace(name), configMap(name, {}), app([{ name: 'A' }]));
    const plan = await project.plan();
    const paths = ['Namespace', 'ConfigMap', 'Deployment'].map((kind) =>
      plan.object(kind, name).differences.map(({ path }) => path),
    );
    expect(paths).toEqual([
      ['metadata.labels.added'],
      ['data.a', 'data.b'],
      ['spec.template.spec.containers[0].env[1]'],
    ]);
    await project.run(...APPLY, '--target', target);
    expect((await cluster.get('namespace', name)).metadata.labels).toMatchObject({ tier: 'data' });
    expect((await cluster.get('namespace', name)).metadata.labels.added).toBeUndefined();
    const { data, metadata } = await cluster.get('configmap', name);
    expect([data, metadata.labels.tier]).toEqual([undefined, 'data']);
    await project.expectSettled();
  },
);

test('a mistyped field is refused with its place before any write, and an exported Job applies', async () => {
  const writes = cluster.writes();
  const mistyped = manifestProject(cluster, [
    namespace('new'),
    deployment('typo', { imagee: 'x' }, { namespace: 'new' }),
  ]);
  const refused = await mistyped.try(...APPLY);
  expect(refused.status).toBe(2);
  for (const part of ['objects.json:1, item 2', 'Deployment new/typo', 'imagee'])
    expect(refused.stdout).toContain(part);
  expect(cluster.writes()).toEqual(writes);

  await cluster.kubectl('create', 'job', 'old', '--image=example.com/job');
  const exported = await cluster.get('job', 'old');
  await manifestProject(cluster, [{ ...exported, metadata: { ...exported.metadata, name: 'copy' } }]).run(...APPLY);
  expect((await cluster.get('job', 'copy')).spec.template.metadata.labels['job-name']).toBe('copy');
});

test.each([
  ['Flux', 'kustomize-controller', ['label', 'kustomize.toolkit.fluxcd.io/name=platform']],
  ['Argo CD', 'argocd-controller', ['annotate', 'argocd.argoproj.io/tracking-id=platform:/ConfigMap:default/x']],
])('objects stay ours when %s applies our output', async (_, manager, [verb, mark]) => {
  const name = `by-${manager}`;
  const project = manifestProject(cluster, [configMap(name)]);
  await project.run('synth');
  await project.applyYaml(`--field-manager=${manager}`);
  await cluster.kubectl(verb, 'configmap', name, mark, `--field-manager=${manager}`);
  expect((await project.expectSettled()).object('ConfigMap', name).action).toBe('unchanged');
  project.declare([]);
  expect((await project.plan()).object('ConfigMap', name).action).toBe('delete');
});
