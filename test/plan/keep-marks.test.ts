import { NO_PRUNE_ANNOTATIONS } from '../../lib/model/marks';
import { clusterWithOurs, planObjects } from '../support/declare';
import { configMap, secret } from '../support/objects';

const STAYS = configMap('stays');

async function dropped(object: any, edit: (metadata: any) => object) {
  const cluster = await clusterWithOurs([STAYS, object]);
  const live: any = cluster.get(object.kind, 'dropped');
  cluster.put({ ...live, metadata: { ...live.metadata, ...edit(live.metadata) } });
  return (await planObjects([STAYS], cluster)).object(object.kind, 'dropped');
}

test.each([
  ['helm.sh/resource-policy', 'keep', 'release'],
  ['helm.sh/resource-policy', ' KEEP ', 'release'],
  ['helm.sh/resource-policy', 'delete', 'delete'],
  ['argocd.argoproj.io/sync-options', 'ServerSideApply=true, Prune=False', 'release'],
  ['argocd.argoproj.io/sync-options', 'Delete=confirm', 'release'],
  ['argocd.argoproj.io/sync-options', 'PruneLast=false', 'delete'],
  ['kustomize.toolkit.fluxcd.io/prune', 'Disabled', 'release'],
  ['kustomize.toolkit.fluxcd.io/prune', 'enabled', 'delete'],
  ['kapp.k14s.io/delete-strategy', 'orphan', 'release'],
  ['cli-utils.sigs.k8s.io/on-remove', 'keep', 'release'],
  ['client.lifecycle.config.k8s.io/deletion', 'detach', 'release'],
  ['harness.io/skipPruning', 'true', 'release'],
])('with the live annotation %s=%j, a dropped object gets %s', async (key, value, action) => {
  for (const object of [configMap('dropped'), secret('dropped')]) {
    const step = await dropped(object, ({ annotations }) => ({ annotations: { ...annotations, [key]: value } }));
    expect(step?.action).toBe(action);
  }
});

test("Flux's mark counts as a label too, and the plan names it", async () => {
  const mark = { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' };
  expect(await dropped(configMap('dropped'), ({ labels }) => ({ labels: { ...labels, ...mark } }))).toMatchObject({
    action: 'release',
    reason: expect.stringContaining('kustomize.toolkit.fluxcd.io/prune=disabled'),
  });
});

test('the marks that we give a generated Secret do not keep it, but one beside them does', async () => {
  const generated = (more: object) =>
    dropped(secret('dropped'), () => ({
      annotations: { 'brownfield/origin': 'created', ...NO_PRUNE_ANNOTATIONS, ...more },
    }));
  expect((await generated({}))?.action).toBe('delete');
  expect((await generated({ 'cli-utils.sigs.k8s.io/on-remove': 'keep' }))?.action).toBe('release');
});
