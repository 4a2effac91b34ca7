import { withDryRun } from '../../lib/apply/dry-run';
import { describeRefusal } from '../../lib/apply/dry-run/message';
import { planAfresh } from '../../lib/apply/plan-afresh';
import { ApiError } from '../../lib/cluster/client/api';
import { registerSecrets } from '../../lib/secrets/text/mask';
import { platformOf } from '../support/declare';
import { applyTo, destroyOn, FakeApi, runOn } from '../support/fake-api';
import { configMap, deployment, guardOn, namespace, objectOf, service, widget, widgetCrd } from '../support/objects';

const of = (...objects: any[]) => platformOf({ app: { objects } });
const invalid = (field: string, message: string) =>
  new ApiError(422, `It is invalid: ${field}: ${message}`, [{ field, message }]);
const INVALID = invalid('spec.replicas', 'Invalid value: -1: must be positive');
const denied = (why = 'no') => new ApiError(400, `admission webhook "guard.example.com" denied the request: ${why}`);
const FORBIDDEN = new ApiError(403, 'it is forbidden: User "dev" cannot patch resource "configmaps"');
const binding = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'RoleBinding',
  metadata: { name: 'dev', namespace: 'default' },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'edit' },
};

/** The codes that block the plan, if the server refuses the objects whose name is "bad". */
async function codesOf(api: FakeApi, platform: any, refusal: ApiError, refused = /\/bad$/) {
  api.admitDryRun = ({ subject }) => {
    if (refused.test(subject)) throw refusal;
  };
  const run = runOn(api);
  const { plan } = await withDryRun(await planAfresh(platform, run), run);
  return plan.problems.filter(({ severity }) => severity === 'error').map(({ code }) => code);
}

test('each change is dry-run once, and an apply that changes nothing sends none', async () => {
  const api = new FakeApi();
  await applyTo(api, of(configMap('stays'), configMap('changes'), configMap('goes')));
  const next = () => of(configMap('stays'), configMap('changes', { key: 'new' }));
  api.dryRuns.length = 0;
  await applyTo(api, next());
  expect(
    api.dryRuns
      .map(({ verb, subject }) => `${verb} ${subject}`)
      .filter((line) => line.includes('default/'))
      .sort(),
  ).toEqual(['apply ConfigMap default/changes', 'delete ConfigMap default/goes']);
  await applyTo(api, next());
  api.dryRuns.length = 0;
  await applyTo(api, next());
  expect(api.dryRuns).toEqual([]);
});

test('a refused deletion keeps destroy from deleting anything', async () => {
  const api = new FakeApi();
  await applyTo(api, of(configMap('good'), configMap('bad')));
  const { log } = api;
  api.admitDryRun = ({ subject }) => {
    if (subject.endsWith('/bad')) throw FORBIDDEN;
  };
  await expect(destroyOn(api, of())).rejects.toThrow('ConfigMap default/bad: the server refuses to delete it');
  expect(api.log).toEqual(log);
});

test.each([
  [INVALID, ['server-invalid']],
  [invalid('type', 'Invalid value: "a": field is immutable'), ['server-immutable']],
  [
    new ApiError(500, 'failed to create typed patch object (a/b; /v1): .x: field not declared in schema'),
    ['server-invalid'],
  ],
  [denied(), ['server-denied']],
  [denied('bad has no owner'), ['server-denied']],
  [denied('Service "bad" not found'), []],
  [denied('nothing is named "issuer".'), []],
  [denied('nothing is named "issuer-2"'), ['server-denied']],
  [new ApiError(422, "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no"), ['server-denied']],
  [FORBIDDEN, ['server-forbidden']],
  [new ApiError(409, 'Apply failed with 1 conflict: conflict with "helm"'), ['server-conflict']],
  [new ApiError(409, 'the object has been modified'), []],
  [new ApiError(403, 'it is forbidden: exceeded quota: q'), []],
  [new ApiError(403, 'it is forbidden: error looking up service account default/app'), []],
  [new ApiError(500, 'failed calling webhook "guard.example.com": refused'), []],
  [new ApiError(404, 'HTTP 404, with no Kubernetes answer'), []],
])('%s blocks with %j', async (refusal, codes) => {
  const platform = of(configMap('bad'), configMap('issuer'), service('bad'));
  expect(await codesOf(new FakeApi(), platform, refusal, /^ConfigMap default\/bad$/)).toEqual(codes);
});

test('a denial may pass if the run changes the webhook or its server, and not for any other change', async () => {
  const api = new FakeApi();
  const platform = (operator: any[], app: any[]) =>
    platformOf({ operator: { objects: operator }, app: { objects: app } });
  const [guard, server] = [guardOn('guard', '/configmaps'), deployment('guard')];
  await applyTo(api, platform([guard, server], []));
  const codes = (...operator: any[]) =>
    codesOf(api, platform(operator, [configMap('bad'), deployment('web')]), denied());
  expect(await codes(guard, server)).toEqual(['server-denied']);
  expect(await codes(guardOn('guard', '/secrets'), server)).toEqual([]);
  expect(await codes(server)).toEqual([]);
  expect(await codes(guard, deployment('guard', { image: 'example.com/app:2' }))).toEqual([]);
});

test('a webhook that an operator registered belongs to the addon of its Service', async () => {
  const api = new FakeApi(guardOn('guard', '/configmaps'));
  await applyTo(api, of(service('guard'), deployment('guard')));
  const codes = (image: string) =>
    codesOf(api, of(service('guard'), deployment('guard', { image }), configMap('bad')), denied());
  expect(await codes('example.com/app:1')).toEqual(['server-denied']);
  expect(await codes('example.com/app:2')).toEqual([]);
});

test('a binding may lift an RBAC refusal, unless it is forbidden too', async () => {
  const platform = () => of(configMap('bad'), binding);
  expect(await codesOf(new FakeApi(), platform(), FORBIDDEN)).toEqual([]);
  expect(await codesOf(new FakeApi(), platform(), FORBIDDEN, /default\//)).toEqual([
    'server-forbidden',
    'server-forbidden',
  ]);
});

test('a custom resource is judged only by the CRD that it will meet', async () => {
  const api = new FakeApi();
  expect(await codesOf(api, of(widgetCrd(), widget('bad')), INVALID)).toEqual([]);
  await applyTo(api, of(widgetCrd()));
  expect(await codesOf(api, of(widgetCrd(), widget('bad')), INVALID)).toEqual(['server-invalid']);
  const wider = widgetCrd({ v1: objectOf({ size: { type: 'integer' }, colour: { type: 'string' } }) });
  expect(await codesOf(api, of(wider, widget('bad')), INVALID)).toEqual([]);
});

test('an object of a new namespace is tried in another, where only its fields count', async () => {
  const codes = (refusal: ApiError) =>
    codesOf(new FakeApi(), of(namespace('new'), configMap('bad', {}, { namespace: 'new' })), refusal, /default\/bad$/);
  expect(await codes(INVALID)).toEqual(['server-invalid']);
  expect(await codes(denied())).toEqual([]);
  expect(await codes(FORBIDDEN)).toEqual([]);
});

test('a handover is judged by a PUT of its outcome, whose 403 proves nothing', async () => {
  const api = new FakeApi();
  await applyTo(api, of(configMap('bad')));
  const run = runOn(api);
  const resolved = await planAfresh(of(configMap('bad', { key: 'new' })), run);
  const handover = { fields: {}, from: ['helm'], outcome: configMap('bad', { key: 'outcome' }) };
  const steps = resolved.plan.steps
    .filter(({ key }) => key.endsWith('/bad'))
    .map((step: any) => ({ ...step, write: { ...step.write, handover } }));
  const actionAfter = async (refusal: ApiError) => {
    api.admitDryRun = () => {
      throw refusal;
    };
    return (await withDryRun({ ...resolved, plan: { ...resolved.plan, steps } }, run)).plan.steps[0].action;
  };
  expect(await actionAfter(INVALID)).toBe('blocked');
  expect(await actionAfter(FORBIDDEN)).toBe('update');
  const { resourceVersion } = api.get('ConfigMap default/bad').metadata;
  expect(api.dryRuns.at(-1)).toMatchObject({
    method: 'PUT',
    body: { data: { key: 'outcome' }, metadata: { resourceVersion } },
  });
});

test.each([
  [
    invalid('spec.template', 'Invalid value: {"env":[{"value":"a\\"}: b"}]}: field is immutable'),
    'spec.template: Invalid value: field is immutable',
  ],
  [
    invalid('spec.template', 'Invalid value: core.Spec{Env:[]core.Var{Value:"x"}, P:(*int)(nil)}: field is immutable'),
    'spec.template: Invalid value: field is immutable',
  ],
  [invalid('spec.password', 'Duplicate value: "x"'), 'spec.password: Duplicate value'],
  [invalid('spec', 'Forbidden: may not change\n- "old"\n+ "new"'), 'spec: Forbidden: may not change'],
  [
    new ApiError(
      500,
      'failed to create typed patch object (a/b; /v1): errors:\n  .data.a: expected string, got &value{Value:1}\n  .b: field not declared',
    ),
    'data.a: expected string; b: field not declared',
  ],
  [denied('hunter2-hunter2 is too weak'), 'admission webhook "guard.example.com" denied the request: *** is too weak'],
])('a refusal is shown without its values: %#', (refusal, shown) => {
  registerSecrets(['hunter2-hunter2']);
  expect(describeRefusal(refusal)).toBe(shown);
});
