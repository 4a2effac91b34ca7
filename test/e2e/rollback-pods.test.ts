import { deployment } from '../support/objects';
import { ControlPlane, WITH_PODS } from './support/control-plane';
import { CorpusProject } from './support/corpus';
import { corpusEntries } from './support/corpus-files';
import { eventually } from './support/exec';
import { contentOf, onCall } from './support/on-call';
import { APPLY, manifestProject, redeclare } from './support/project';
import { describeWithShared } from './support/shared';
import { BROKEN_IMAGE } from './support/stand-in';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start(WITH_PODS);
  await cluster.addNode('worker');
});

test('a StatefulSet comes back from a pod that never became ready, and its other pod stays', async () => {
  const database = (image: string) => {
    const { spec, ...rest } = deployment('database', { image });
    return { ...rest, kind: 'StatefulSet', spec: { ...spec, replicas: 2, serviceName: 'database' } };
  };
  const pod = (name: string) => cluster.get('pod', name);
  const project = manifestProject(cluster, [database('example.com/database:1')]);
  await project.run('apply', '--yes');
  const untouched = await pod('database-0');
  redeclare(project, database(BROKEN_IMAGE));
  await project.run(...APPLY);
  await eventually(async () => expect((await pod('database-1'))?.spec.containers[0].image).toBe(BROKEN_IMAGE));

  redeclare(project, database('example.com/database:2'));
  const { stderr } = await project.try('apply', '--yes', '--timeout', '3');
  expect(stderr).toContain('kubectl delete pod database-1 -n default');

  await onCall(project).rollback('1', '--timeout', '60');
  expect((await pod('database-1')).spec.containers[0].image).toBe('example.com/database:1');
  expect((await pod('database-0')).metadata.uid).toBe(untouched.metadata.uid);
});

describeWithShared('an upgrade of a real chart, whose image never becomes ready', () => {
  // Grafana's Secret differs between the two versions. Traefik's CRDs do.
  test.each(['grafana', 'traefik'])('%s goes back by rollback, and by --rollback-on-failure', async (name) => {
    const project = new CorpusProject(
      cluster,
      corpusEntries().find((entry) => entry.name === name)!,
      'old',
    );
    await project.run('apply', '--yes');
    const first = await contentOf(cluster, name);
    project.use('new');
    const patch = [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: BROKEN_IMAGE }];
    const options = { chart: './chart', release: name, namespace: name };
    project.declare([{ use: 'helm', name, with: options, patches: [{ target: { kind: 'Deployment' }, patch }] }]);
    const upgrade = (...flags: string[]) => project.try('apply', '--yes', '--timeout', '10', ...flags);
    const timedOut = { status: 1, stderr: expect.stringContaining('Gave up after 10 seconds') };

    expect(await upgrade()).toMatchObject(timedOut);
    expect(await contentOf(cluster, name)).not.toEqual(first);
    await onCall(project).rollback();
    expect(await contentOf(cluster, name)).toEqual(first);

    const undone = await upgrade('--rollback-on-failure');
    expect(undone).toMatchObject(timedOut);
    expect(undone.stderr).toContain('Rolled back to revision 3');
    expect(await contentOf(cluster, name)).toEqual(first);
    project.use('old');
    await project.expectSettled();
  });
});
