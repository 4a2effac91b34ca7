import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { namespace } from '../support/objects';
import { ControlPlane, WITH_PODS, withCluster } from './support/control-plane';
import { CorpusProject } from './support/corpus';
import { corpusEntries, type CorpusEntry } from './support/corpus-files';
import { isWorkload, theirsOf, TWINS, WITHOUT_ROLE } from './support/corpus-theirs';
import { helm } from './support/helm';
import { APPLY, Project } from './support/project';
import { describeWithShared } from './support/shared';
import { WebhookServer } from './support/webhook-server';

const entries = corpusEntries();
const withRole = entries.filter(({ name }) => !WITHOUT_ROLE.includes(name));

function reusing(project: Project) {
  const { addons } = JSON.parse(readFileSync(join(project.folder, 'brownfield.yaml'), 'utf8'));
  project.declare([{ ...addons[0], ifInstalled: 'reuse' }]);
}

/** A chart by Helm, and a manifest by kubectl. */
async function installTheirs(cluster: ControlPlane, entry: CorpusEntry) {
  const [where, objects] = [`their-${entry.name}`, theirsOf(entry)];
  await cluster.create(namespace(where));
  const byKubectl = objects.filter(({ kind }) => !entry.isChart || kind === 'CustomResourceDefinition');
  if (byKubectl.length > 0) await cluster.send(['apply', '--server-side', '--force-conflicts'], ...byKubectl);
  if (!entry.isChart) return;
  const files = {
    'chart/Chart.yaml': { apiVersion: 'v2', name: entry.name, version: '0.1.0' },
    'chart/objects.txt': objects.flatMap((one) => (byKubectl.includes(one) ? [] : JSON.stringify(one))).join('\n---\n'),
    'chart/templates/all.yaml': '{{ .Files.Get "objects.txt" }}',
  };
  const flags = ['-n', where, '--disable-openapi-validation'];
  await helm(new Project(cluster, { name: 'theirs' }, files), 'install', 'other', './chart', ...flags);
}

describeWithShared('with the whole corpus installed by others', () => {
  let cluster: ControlPlane;
  beforeAll(async () => {
    cluster = await ControlPlane.start({ standIn: false });
    for (const entry of entries) await installTheirs(cluster, entry);
    await cluster.established();
  });
  const scaleDown = (name: string) =>
    cluster.kubectl('delete', 'deployments,daemonsets,statefulsets', '--all', '-n', `their-${name}`);
  const scaleUp = (name: string) =>
    cluster.create(...theirsOf(entries.find((one) => one.name === name)!).filter(isWorkload));

  for (const entry of withRole) {
    const { name } = entry;
    test(`${name} is found and reused, and without its workloads nothing passes for it`, async () => {
      const twins = TWINS.includes(name) ? TWINS : [name];
      const itsOwn = expect.stringMatching(new RegExp(` in their-(${twins.join('|')}) `));
      const project = new CorpusProject(cluster, entry, 'new');
      const blocked = await project.plan();
      expect(blocked.problems).toContainEqual(expect.objectContaining({ code: 'already-installed', message: itsOwn }));

      reusing(project);
      for (const one of twins) await scaleDown(one);
      const alone = await project.plan();
      for (const one of twins) await scaleUp(one);
      expect(alone.addon(name).reason).not.toContain('already installed');

      await project.run(...APPLY);
      expect((await project.expectSettled()).addon(name)).toMatchObject({ action: 'reuse', reason: itsOwn });
    });
  }
});

describeWithShared('on an empty cluster', () => {
  for (const entry of withRole) {
    test(`the same config installs ${entry.name}`, () =>
      withCluster(WITH_PODS, async (cluster) => {
        const project = new CorpusProject(cluster, entry, 'new');
        const webhooks = new WebhookServer(cluster);
        reusing(project);
        try {
          await cluster.addNode('worker');
          await project.installAndWait('new', webhooks);
          expect((await project.plan()).addon(entry.name).action).toBe('install');
        } finally {
          await webhooks.stop();
        }
      }));
  }
});
