import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../../lib/cluster/client/api';
import { platformOf } from '../support/declare';
import { applyTo, destroyOn, FakeApi, readyStatus } from '../support/fake-api';
import {
  batchJob,
  configMap,
  crdFor,
  deployment,
  guardOn,
  resourceOf,
  service,
  widget,
  widgetCrd,
} from '../support/objects';

const INVENTORY = 'apply ConfigMap kube-system/brownfield-test';
const webhookDown = (name: string) => new ApiError(500, `failed calling webhook "${name}.example.com": refused`);

/** These objects get no status when they are written. */
function holdBack(api: FakeApi, ...names: string[]) {
  api.statusOf = (object) => (names.includes(object.metadata.name) ? undefined : readyStatus(object));
}

function makeReady(api: FakeApi, subject: string) {
  api.get(subject).status = readyStatus(api.get(subject));
}

async function until(holds: () => unknown) {
  while (!holds()) await sleep(5);
}

describe('order', () => {
  test('an addon waits for its provider alone, and others go on meanwhile', async () => {
    const api = new FakeApi();
    holdBack(api, 'database');
    const run = applyTo(
      api,
      platformOf({
        app: { objects: [configMap('app')], requires: ['database'] },
        database: { objects: [deployment('database')] },
        cache: { objects: [deployment('cache')] },
        web: { objects: [configMap('web')], requires: ['cache'] },
      }),
    );
    await until(() => api.get('ConfigMap default/web'));
    expect(api.get('ConfigMap default/app')).toBeUndefined();
    makeReady(api, 'Deployment default/database');
    await run;
    expect([api.log[0], api.log.at(-1)]).toEqual([INVENTORY, 'apply ConfigMap default/app']);
  });

  test('a provider that declares nothing passes on its own providers', async () => {
    const api = new FakeApi();
    holdBack(api, 'base');
    const platform = platformOf({
      base: { objects: [deployment('base')] },
      middle: { objects: [], requires: ['base'] },
      top: { objects: [configMap('top')], requires: ['middle'] },
    });
    await expect(applyTo(api, platform, { timeoutSeconds: 0.1 })).rejects.toThrow(
      /Gave up .* Deployment default\/base/,
    );
    expect(api.get('ConfigMap default/top')).toBeUndefined();
  });

  test('a CRD that is not established holds back only its own resources', async () => {
    const api = new FakeApi();
    holdBack(api, 'slows.example.com');
    const objects = [crdFor('Slow'), resourceOf('Slow', 'one'), widgetCrd(), widget('two'), deployment('operator')];
    const run = applyTo(api, platformOf({ operator: { objects } }), { wait: false });
    await until(() => api.get('Widget default/two'));
    expect(api.get('Slow default/one')).toBeUndefined();
    makeReady(api, 'CustomResourceDefinition slows.example.com');
    await run;
    expect(api.get('Slow default/one')).toBeDefined();
  });

  test('what a new webhook guards is written before it, from another addon too', async () => {
    const api = new FakeApi();
    api.admit = ({ subject }) => {
      if (subject.startsWith('Widget') && api.get('ValidatingWebhookConfiguration guard')) throw webhookDown('guard');
    };
    const platform = platformOf({
      operator: { objects: [guardOn('guard', 'example.com/widgets'), widgetCrd(), widget('own'), deployment('guard')] },
      app: { objects: [[-1, batchJob('prepare')], configMap('app'), deployment('app'), widget('other')] },
    });
    await applyTo(api, platform, { timeoutSeconds: 0.1 });
    expect(api.log.at(-1)).toBe('apply ValidatingWebhookConfiguration guard');
  });
});

describe('failures', () => {
  test('a Job that fails stops the run at once, while another addon still waits', async () => {
    const api = new FakeApi();
    const failed = { conditions: [{ type: 'Failed', status: 'True', message: 'backoff limit' }] };
    api.statusOf = ({ kind }) => (kind === 'Job' ? failed : undefined);
    const platform = platformOf({
      slow: { objects: [deployment('slow')] },
      later: { objects: [configMap('later')], requires: ['slow'] },
      job: { objects: [batchJob('migrate')] },
    });
    await expect(applyTo(api, platform, { timeoutSeconds: 600 })).rejects.toThrow(
      /Job default\/migrate.*backoff limit/,
    );
  });

  test('a lasting refusal names the object and its place, is not retried, and nothing after it is written', async () => {
    const api = new FakeApi();
    let tries = 0;
    api.admit = ({ subject }) => {
      if (subject === 'ConfigMap default/bad' && ++tries) throw new ApiError(403, 'denied by policy');
    };
    const run = applyTo(api, platformOf({ app: { objects: [configMap('bad'), deployment('app')] } }));
    await expect(run).rejects.toThrow('Cannot apply ConfigMap default/bad (addon app): denied by policy');
    expect({ tries, log: api.log }).toEqual({ tries: 1, log: [INVENTORY] });
  });

  test("a write is retried until someone else's webhook answers, or the time is up", async () => {
    const api = new FakeApi();
    let refusals = 2;
    api.admit = ({ subject }) => {
      if (subject === 'ConfigMap default/app' && refusals-- > 0) throw webhookDown('theirs');
    };
    await applyTo(api, platformOf({ app: { objects: [configMap('app')] } }));
    refusals = Infinity;
    const run = applyTo(api, platformOf({ app: { objects: [configMap('app', { a: 'b' })] } }), { timeoutSeconds: 0.1 });
    await expect(run).rejects.toThrow(/Gave up .* ConfigMap default\/app .*theirs.example.com/);
  });

  test.each([
    ['created', []],
    ['replaced or changed', [configMap('raced')]],
  ])('an object that someone %s after the plan is left alone', async (what, before) => {
    const api = new FakeApi();
    await applyTo(api, platformOf({ app: { objects: before } }));
    api.admit = ({ subject }) => {
      if (subject !== 'ConfigMap default/raced') return;
      if (api.get(subject)) api.remove(subject);
      api.put(configMap('raced', { from: 'them' }));
    };
    const run = applyTo(api, platformOf({ app: { objects: [configMap('raced', { from: 'us' })] } }));
    await expect(run).rejects.toThrow(`was ${what} by someone else`);
    expect(api.get('ConfigMap default/raced').data).toEqual({ from: 'them' });
  });
});

describe('a webhook of ours that guards its own server', () => {
  const serverAt = (image: string) =>
    platformOf({ hook: { objects: [deployment('guard', { image }), guardOn('guard', 'apps/deployments')] } });
  const policies = (api: FakeApi) =>
    api.sent
      .filter(({ subject }) => subject.startsWith('Validating'))
      .map(({ body }) => body.webhooks[0].failurePolicy ?? 'Fail');

  test('is left alone while it answers', async () => {
    const api = new FakeApi();
    await applyTo(api, serverAt('one'));
    const plan = await applyTo(api, serverAt('two'));
    expect(plan.problems.map(({ code }) => code)).toEqual(['webhook-guards-itself']);
    expect(policies(api)).toEqual(['Fail']);
  });

  test('fails closed again even if the repair is refused for another reason', async () => {
    const api = new FakeApi();
    await applyTo(api, serverAt('one'));
    api.admit = ({ subject }) => {
      if (!subject.startsWith('Deployment')) return;
      throw policies(api).at(-1) === 'Fail' ? webhookDown('guard') : new ApiError(422, 'invalid');
    };
    await expect(applyTo(api, serverAt('two'), { timeoutSeconds: 60 })).rejects.toThrow('invalid');
    expect(policies(api)).toEqual(['Fail', 'Ignore', 'Fail']);
  });
});

describe('deleting', () => {
  const finalizers = ['example.com/cleanup'];

  test.each([
    [
      'in an addon that requires it',
      { app: { objects: [service('held', { finalizers })], requires: ['operator'] } },
      [],
    ],
    ['in an unrelated addon', { app: { objects: [service('held', { finalizers })] } }, []],
    ['in its own addon', {}, [service('held', { finalizers })]],
    ['that was written before it', {}, [[-1, service('held', { finalizers })]]],
  ])('a controller stays until an object with a finalizer %s is gone, even with --no-wait', async (_, others, own) => {
    const api = new FakeApi();
    const platform = platformOf({ ...others, operator: { objects: [deployment('operator'), ...own] } });
    await applyTo(api, platform);
    await expect(destroyOn(api, platform, { wait: false, timeoutSeconds: 0.1 })).rejects.toThrow(
      /example.com\/cleanup/,
    );
    expect(api.get('Deployment default/operator')).toBeDefined();

    api.remove('Service default/held');
    await destroyOn(api, platform, { wait: false });
    expect(api.get('Deployment default/operator')).toBeUndefined();
  });

  test('nothing is pruned while what is declared is not ready', async () => {
    const api = new FakeApi();
    await applyTo(api, platformOf({ app: { objects: [deployment('old')] } }));
    holdBack(api, 'new');
    await expect(
      applyTo(api, platformOf({ app: { objects: [deployment('new')] } }), { timeoutSeconds: 0.1 }),
    ).rejects.toThrow('Gave up');
    expect(api.get('Deployment default/old')).toBeDefined();
  });
});
