import { ControlPlane, WITH_PODS } from './support/control-plane';
import { CorpusProject } from './support/corpus';
import { corpusEntries } from './support/corpus-files';
import { contentOf, onCall } from './support/on-call';
import { describeWithShared } from './support/shared';
import { BROKEN_IMAGE } from './support/stand-in';

describeWithShared('an upgrade of a real chart, whose image never becomes ready', () => {
  let cluster: ControlPlane;
  beforeAll(async () => {
    cluster = await ControlPlane.start(WITH_PODS);
    await cluster.addNode('worker');
  });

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
    const upgrade = (...flags: string[]) => project.try('apply', '--yes', '--timeout', '6', ...flags);
    const timedOut = { status: 1, stderr: expect.stringContaining('Gave up after 6 seconds') };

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
