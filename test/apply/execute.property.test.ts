import fc from 'fast-check';
import { execute } from '../../lib/apply/execute';
import { planAfresh } from '../../lib/apply/plan-afresh';
import { readInventory } from '../../lib/cluster/inventory/format';
import { clusterOf } from '../../lib/cluster/snapshot/cluster';
import { Inspector } from '../../lib/cluster/snapshot/inspector';
import { applying } from '../../lib/commands/apply/plan';
import { destroying } from '../../lib/commands/destroy/operations';
import { planDestroy } from '../../lib/commands/destroy/plan';
import { ejecting } from '../../lib/commands/eject/plan';
import { forgetting } from '../../lib/commands/forget/operations';
import { planForget } from '../../lib/commands/forget/plan';
import { identityOf } from '../../lib/constructs/platform-root';
import { standingFor } from '../../lib/helm/chart/declared-release';
import { planEjection } from '../../lib/helm/eject/plan';
import { deleteHooksSecret } from '../../lib/helm/hooks/delete-hooks-secret';
import { decodeRecord, encodeRecord } from '../../lib/helm/records/read';
import type { ExecutablePlan } from '../../lib/model/operation';
import { unlessBlocked } from '../../lib/plan/blocked';
import { reportOf } from '../../lib/plan/report';
import { Platform } from 'brownfield';
import { defineAddon, z } from 'brownfield/addon';
import { applyTo, FakeApi, readyStatus, runOn } from '../support/fake-api';
import { batchJob, configMap, crdFor, deployment, namespace, resourceOf, secret, service } from '../support/objects';

let renders = 0;

/** Takes `[object, handling]` pairs. */
const Handled = defineAddon({
  contract: 1,
  name: 'handled',
  description: 'For tests.',
  options: z.object({ objects: z.array(z.any()) }),
  render(context) {
    renders++;
    for (const [object, handling] of context.options.objects) context.add([object], handling);
  },
});

function platformWith(addons: Record<string, any[][]>) {
  const platform = new Platform('test');
  for (const [name, objects] of Object.entries(addons)) new Handled(platform, name, { objects });
  return platform;
}

const MAKERS: ((name: string, variant: string) => any[])[] = [
  (name, variant) => [configMap(name, { variant }, { namespace: 'space' })],
  (name, variant) => [secret(name, { password: `correct-horse-${variant}` })],
  (name, variant) => [deployment(name, { image: `example.com/app:${variant}` }), { order: 1 }],
  (name) => [service(name)],
  (name) => [resourceOf('Gadget', name)],
  (name) => [configMap(name), { retain: true }],
  (name, variant) => [batchJob(`${name}-${variant}`), { order: -1, isTransient: true }],
];

const slot = fc.record({
  maker: fc.nat(MAKERS.length - 1),
  fate: fc.constantFrom('same', 'edited', 'added', 'dropped'),
});
const shapes = fc.array(fc.array(slot, { maxLength: 3 }), { minLength: 1, maxLength: 3 });

function platformAt(moment: 'before' | 'after', shape: any[][]) {
  const addons = shape.map((slots, index) => [
    `addon-${index}`,
    [
      [configMap(`always-${index}`)],
      ...slots.flatMap(({ maker, fate }, position) =>
        fate === (moment === 'before' ? 'added' : 'dropped')
          ? []
          : [MAKERS[maker](`object-${index}-${position}`, fate === 'edited' ? moment : 'same')],
      ),
    ],
  ]);
  return platformWith({ base: [[namespace('space')], [crdFor('Gadget')]], ...Object.fromEntries(addons) });
}

/**
 * Builds one plan, and carries it out on one cluster and a JSON copy of it on a twin.
 * @returns The first cluster, with only that plan's writes in its log.
 */
async function expectSameFromCopy(
  prepare: (api: FakeApi) => unknown,
  build: (api: FakeApi) => Promise<ExecutablePlan>,
) {
  const [api, twin] = [new FakeApi(), new FakeApi()];
  for (const one of [api, twin]) {
    await prepare(one);
    one.sent.length = 0;
  }
  const plan = await build(api);
  const copy = JSON.parse(JSON.stringify(plan));
  expect(api.sent).toEqual([]);

  const rendersBefore = renders;
  expect(await execute(copy, runOn(twin))).toEqual(await execute(plan, runOn(api)));
  expect(renders).toBe(rendersBefore);
  expect(twin.sent).toEqual(api.sent);
  expect(twin.objects).toEqual(api.objects);
  return api;
}

const BUILDERS = {
  apply: async (api: FakeApi, shape: any[][]) => {
    const planned = await planAfresh(platformAt('after', shape), runOn(api));
    unlessBlocked(planned.plan);
    return applying(planned, runOn(api));
  },
  destroy: async (api: FakeApi, shape: any[][]) =>
    (await destroying(await planDestroy(platformAt('before', shape), runOn(api)), runOn(api))).executable,
  forget: async (api: FakeApi, shape: any[][]) => {
    const config = platformAt('before', shape);
    return forgetting(await planForget(identityOf(config), { objects: [], addons: ['addon-0'], config }, runOn(api)));
  },
};

test.each([
  ['apply', ['apply', 'delete']],
  ['destroy', ['apply', 'delete']],
  ['forget', ['merge']],
])('a JSON copy of a plan to %s sends the same requests, and leaves the same cluster', async (command, verbs) => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(shapes, async (shape) => {
      const { sent } = await expectSameFromCopy(
        (api) => applyTo(api, platformAt('before', shape)),
        (api) => BUILDERS[command](api, shape),
      );
      for (const { verb } of sent) seen.add(verb);
    }),
    { numRuns: 10 },
  );
  expect([...seen].sort()).toEqual(verbs);
});

describe('a transient object', () => {
  const hooked = () =>
    platformWith({
      app: [
        [configMap('script'), { order: -2, isTransient: true }],
        [batchJob('migrate'), { order: -1, isTransient: true }],
        [deployment('web')],
      ],
    });

  test('goes in the run that creates it, after the inventory has said so', async () => {
    const api = new FakeApi();
    await applyTo(api, hooked());
    expect(api.log.slice(-4)).toEqual([
      'apply Deployment default/web',
      'apply ConfigMap kube-system/brownfield-test',
      'delete Job default/migrate',
      'delete ConfigMap default/script',
    ]);
  });

  test('stays while a Job of its addon has yet to succeed', async () => {
    const api = new FakeApi();
    api.statusOf = (object) => (object.kind === 'Job' ? { active: 1 } : readyStatus(object));
    await applyTo(api, hooked(), { wait: false });
    expect(api.log).toContain('apply Job default/migrate');
    expect(api.log.filter((line) => line.startsWith('delete'))).toEqual([]);
  });
});

describe('a release that was taken over', () => {
  const PASSWORD = 'battery-staple-horse';
  const hiddenRecord = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      name: 'sh.helm.release.v1.shop.v1',
      namespace: 'default',
      labels: {
        name: 'shop',
        version: '1',
        status: 'deployed',
        owner: 'brownfield',
        'brownfield/taken-over-by': 'test',
      },
    },
    data: { release: encodeRecord({ config: { password: PASSWORD }, info: { status: 'deployed' } }, 'Secret') },
  };
  const hooks = [
    { event: 'pre-delete', object: secret('token', { token: PASSWORD }) },
    { event: 'pre-delete', object: batchJob('drain') },
    { event: 'post-delete', object: batchJob('sweep') },
  ] as const;
  const shop = () =>
    platformWith({
      shop: [
        [deleteHooksSecret({ name: 'shop', namespace: 'default' }, hooks, true), { order: -1 }],
        [deployment('web')],
        [configMap('brownfield.helm.shop'), { order: 1 }],
      ],
    });
  const prepare = async (api: FakeApi) => {
    api.put(hiddenRecord);
    await applyTo(api, shop());
  };

  test('is uninstalled alike from a copy: hooks around the deletions, and its history with its record', async () => {
    const api = await expectSameFromCopy(prepare, async (one) => {
      const agreed = await planDestroy(shop(), runOn(one));
      const { executable } = await destroying(agreed, runOn(one));
      expect(JSON.stringify(executable.beforeDeleting).includes(PASSWORD)).toBe(true);
      expect(JSON.stringify(reportOf(executable.basis!.plan))).not.toContain(PASSWORD);
      return executable;
    });
    expect(api.log.map((line) => line.replace('default/', ''))).toEqual([
      'apply Secret token',
      'apply Job drain',
      'delete Job drain',
      'delete Secret token',
      'delete Secret sh.helm.release.v1.shop.v1',
      'delete ConfigMap brownfield.helm.shop',
      'delete Deployment web',
      'apply Job sweep',
      'delete Job sweep',
      'delete Secret brownfield.helm.shop.delete-hooks',
      'delete ConfigMap kube-system/brownfield-test',
    ]);
  });

  test("is ejected alike from a copy: Helm's record first, and the inventory last", async () => {
    const api = await expectSameFromCopy(prepare, async (one) => {
      const planned = await planAfresh(shop(), runOn(one));
      const offered = { objects: [{ object: deployment('web'), place: 'web.yaml' }], record: async () => ({}) };
      const definition = standingFor(() => ({ name: 'shop', namespace: 'default', takeOver: true }));
      const rendered = [{ addon: { definition }, outcome: planned.rendered[0].outcome, offered }];
      const { platform } = planned.plan;
      const ejection = await planEjection({
        platform,
        addon: 'shop',
        stored: readInventory(clusterOf(planned.observed.snapshot), platform),
        inspector: new Inspector(one),
        planConfig: async () => ({ ...planned, rendered }),
      });
      return (await ejecting(ejection, runOn(one))).executable;
    });
    expect(api.log.map((line) => line.replace('default/', ''))).toEqual([
      'apply Secret sh.helm.release.v1.shop.v2',
      'merge Secret sh.helm.release.v1.shop.v1',
      'json-patch Deployment web',
      'delete ConfigMap brownfield.helm.shop',
      'delete Secret brownfield.helm.shop.delete-hooks',
      'merge ConfigMap kube-system/brownfield-test',
    ]);
    expect(decodeRecord(api.get('Secret default/sh.helm.release.v1.shop.v1')).info).toEqual({ status: 'superseded' });
    expect(api.get('Deployment default/web').metadata.labels).toEqual({ 'app.kubernetes.io/managed-by': 'Helm' });
  });
});
