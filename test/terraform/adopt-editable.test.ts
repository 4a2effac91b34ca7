import { join } from 'node:path';
import * as cdktf from 'cdktf';
import { adoptExisting } from '../../lib/cdktf';
import { emptyCluster } from '../../lib/model/snapshot';
import { choicesOf, holdFor, withChoices } from '../../lib/terraform/adopt/choices';
import { platformFor } from '../../lib/terraform/adopt/decide';
import { configMap } from '../support/objects';
import { scratch } from '../support/scratch';

const POD = 'spec[0].template[0].spec[0]';
const web = { name: 'web', image: 'web:1' };
const labels = { app: 'web' };

const live = (pod: object) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', namespace: 'default' },
  spec: {
    revisionHistoryLimit: 10,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { dnsPolicy: 'ClusterFirst', containers: [web], ...pod } },
  },
});

async function adopting(object: object, container: object = web, options: any = { onExisting: 'adopt' }, more = {}) {
  const stack = new cdktf.TerraformStack(new cdktf.App({ outdir: scratch() }), 'shop');
  new cdktf.LocalBackend(stack, { path: join(scratch(), 'state') });
  const template = { metadata: { labels }, spec: { container: [container] } };
  const spec = { selector: { match_labels: labels }, template };
  stack.addOverride('resource.kubernetes_deployment_v1.web', { metadata: { name: 'web' }, spec, ...more });
  stack.addOverride('output.id.value', '${kubernetes_deployment_v1.web.id}');
  const cluster = { ...emptyCluster(), objects: [...emptyCluster().objects, object] };
  const { resources, problems } = await adoptExisting(stack, { cluster, ...options });
  const { lifecycle } = stack.toTerraform().resource.kubernetes_deployment_v1.web;
  return { ...resources[0], problems, ignored: lifecycle?.ignore_changes };
}

test.each([
  [{}, undefined],
  [{ nodeSelector: { zone: 'a' } }, [`${POD}.node_selector["zone"]`]],
  [{ imagePullSecrets: [{ name: 'a' }], dnsPolicy: 'Default' }, [`${POD}.dns_policy`, `${POD}.image_pull_secrets`]],
  [{ terminationGracePeriodSeconds: 0 }, [`${POD}.termination_grace_period_seconds`]],
  [{ initContainers: [{ name: 'mesh' }] }, [`${POD}.init_container`]],
  [{ containers: [{ ...web, env: [{ name: 'A' }] }] }, [`${POD}.container[0].env`]],
])('an adopted Deployment ignores only what others have set (%#)', async (pod, ignored) => {
  expect(await adopting(live(pod), { ...web, image: 'web:2' })).toMatchObject({ treatment: 'applied', ignored });
});

test("the user's own ignore_changes are kept", async () => {
  const own = { lifecycle: { ignore_changes: ['spec[0].replicas'] } };
  const { ignored } = await adopting(live({ hostNetwork: true }), web, undefined, own);
  expect(ignored).toEqual(['spec[0].replicas', `${POD}.host_network`]);
});

test("others' entries in a declared list are never removed", async () => {
  const withEnv = (value: string) => ({ ...web, env: [{ name: 'OURS', value }] });
  const shared = live({ containers: [{ ...web, env: [...withEnv('1').env, { name: 'THEIRS', value: '1' }] }] });
  expect((await adopting(shared, withEnv('1'))).ignored).toEqual([`${POD}.container[0].env`]);
  expect(await adopting(shared, withEnv('2'))).toMatchObject({
    action: 'manual',
    reason: expect.stringContaining('containers[0].env[1]'),
  });
  expect((await adopting(live({ containers: [web, { name: 'sidecar' }] }))).action).toBe('manual');
});

test('what matches is applied only if that restarts no pod, and never if it is reused', async () => {
  const spelledOut = live({ automountServiceAccountToken: true, enableServiceLinks: true });
  expect((await adopting(spelledOut, web, {})).treatment).toBe('applied');
  expect((await adopting(live({}), web, {})).ignored).toBe('all');
  expect((await adopting(spelledOut, web, { onExisting: 'reuse' })).ignored).toBe('all');
});

test('choices hold for their own cluster, and yield to new ones', () => {
  const on = (clusterId: string): any[] => ['a', 'b'].map((name) => ({ clusterId, object: configMap(name, {}) }));
  const adopt = { onExisting: 'adopt' } as const;
  const objects = { 'ConfigMap/default/a': adopt, 'ConfigMap/default/b': adopt, 'ConfigMap/default/gone': adopt };
  const earlier = choicesOf(platformFor({ onExisting: 'reuse', objects }), on('one'))!;
  expect([holdFor(earlier, on('one')), holdFor(earlier, on('two'))]).toEqual([true, false]);
  expect(withChoices({ objects: { 'ConfigMap/default/b': { onExisting: 'reuse' } } }, earlier, on('one'))).toEqual({
    onExisting: 'reuse',
    objects: { 'ConfigMap/default/a': adopt, 'ConfigMap/default/b': { onExisting: 'reuse' } },
  });
});
