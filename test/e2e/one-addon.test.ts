import { configMap, namespace } from '../support/objects';
import { listOf } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { APPLY, Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

const addon = (name: string, file = name, rest = {}) => ({
  use: 'manifests',
  name,
  with: { paths: [`${file}.json`] },
  ...rest,
});
const inventoryOf = async ({ name }: Project) =>
  (await cluster.get('configmap', `brownfield-${name}`, '-n', 'kube-system')).data;
const names = async (prefix: string) =>
  (await cluster.get('configmaps')).items
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.startsWith(prefix));

test('apply --addon writes and prunes within that addon, also once it is dropped', async () => {
  const files = {
    'a.json': listOf(configMap('x-a'), configMap('x-a2')),
    'b.json': listOf(configMap('x-b'), configMap('x-b2')),
  };
  const project = new Project(cluster, { name: 'some', addons: [addon('a'), addon('b')] }, files);
  await project.run(...APPLY);
  project.write({ 'a.json': configMap('x-a', { key: 'new' }), 'b.json': configMap('x-b', { key: 'new' }) });
  const before = cluster.objectWrites().length;
  await project.run(...APPLY, '--addon', 'a');
  expect(
    cluster
      .objectWrites()
      .slice(before)
      .filter((write) => !write.includes('brownfield-some')),
  ).toEqual(['patch configmaps default/x-a', 'delete configmaps default/x-a2']);
  await project.expectSettled('--addon', 'a');

  project.declare([]);
  await project.run(...APPLY, '--addon', 'b');
  expect(await names('x-')).toEqual(['x-a']);
});

test('forget --addon follows a rename, works without a config, and leaves objects and labels for good', async () => {
  await cluster.create(namespace('shared', {}, { labels: { 'kustomize.toolkit.fluxcd.io/name': 'theirs' } }));
  const files = {
    'a.json': listOf(configMap('y-a'), namespace('shared', { tier: 'web' })),
    'b.json': configMap('y-b'),
    'c.json': configMap('y-c'),
  };
  const others = [addon('b', 'b', { requires: ['database'] }), addon('c')];
  const project = new Project(
    cluster,
    { name: 'gone', addons: [addon('a', 'a', { provides: ['database'] }), ...others] },
    files,
  );
  await project.run(...APPLY);
  project.declare([addon('renamed', 'a', { provides: ['database'] }), ...others]);
  expect((await project.try('forget')).stderr).toContain('Nothing was named');
  expect((await project.try('forget', '--addon', 'renamde')).stderr).toContain('Did you mean "renamed"?');

  expect(await project.run('forget', '--addon', 'renamed')).toContain('Forgot ConfigMap/default/y-a.');
  expect(await inventoryOf(project)).toMatchObject({ links: '{}', labels: '{}', labelledBy: '{}' });
  await project.run('forget', '--addon', 'b', '--platform', 'gone');

  project.declare([]);
  await project.run(...APPLY);
  expect(await names('y-')).toEqual(['y-a', 'y-b']);
  expect((await cluster.get('configmap', 'y-a')).metadata.labels?.['brownfield/platform']).toBeUndefined();
  expect((await cluster.get('namespace', 'shared')).metadata.labels.tier).toBe('web');
});
