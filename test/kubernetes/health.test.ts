import fc from 'fast-check';
import { explain } from '../../lib/apply/wait/explain';
import { ApiError } from '../../lib/cluster/client/api';
import { healthOf, reportsHealth } from '../../lib/kubernetes/health';
import { troubleOf } from '../../lib/kubernetes/health/pods';
import { credentialsIn } from '../../lib/secrets/classifier';
import { redactQuoted } from '../../lib/secrets/text/mask';

const API_VERSIONS = {
  Deployment: 'apps/v1',
  StatefulSet: 'apps/v1',
  DaemonSet: 'apps/v1',
  ReplicaSet: 'apps/v1',
  ReplicationController: 'v1',
  Job: 'batch/v1',
  Pod: 'v1',
  PersistentVolumeClaim: 'v1',
  PodDisruptionBudget: 'policy/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Widget: 'example.com/v1',
};

function live(kind: string, status: unknown, spec: object = {}, metadata: object = {}): any {
  const named = { name: 'web', namespace: 'shop', uid: 'uid', generation: 2, ...metadata };
  return { apiVersion: API_VERSIONS[kind], kind, metadata: named, spec, status };
}

const has = (type: string, status: string, rest: object = {}) => ({ conditions: [{ type, status, ...rest }] });
const seen = { observedGeneration: 2 };
const rolledOut = { ...seen, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
const overdue = has('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' });
const onDelete = { updateStrategy: { type: 'OnDelete' } };
const daemons = { ...seen, desiredNumberScheduled: 2, numberAvailable: 2 };

test.each<[string, string, unknown, object?]>([
  ['Deployment', 'waiting: its controller has not', {}, { replicas: 0 }],
  ['Deployment', 'ready', seen, { replicas: 0 }],
  ['Deployment', 'ready', rolledOut],
  ['Deployment', 'waiting: 1 of 3 ready', rolledOut, { replicas: 3 }],
  ['Deployment', 'waiting: 0 of 1 updated', { ...rolledOut, updatedReplicas: 0 }],
  ['Deployment', 'ready', { ...rolledOut, updatedReplicas: 0 }, { paused: true }],
  ['Deployment', 'waiting: old pods', { ...rolledOut, replicas: 2 }],
  ['Deployment', 'failed: Progressing=False (ProgressDeadlineExceeded)', { ...seen, ...overdue }],
  ['Deployment', 'waiting: its controller has not', { observedGeneration: 1, ...overdue }],
  ['StatefulSet', 'ready', rolledOut],
  ['StatefulSet', 'waiting: 0 of 1 ready', seen],
  ['StatefulSet', 'ready', seen, onDelete],
  ['StatefulSet', 'waiting: 0 of 1 updated', { ...rolledOut, updatedReplicas: 0 }],
  [
    'StatefulSet',
    'ready',
    { ...rolledOut, updatedReplicas: 0 },
    { updateStrategy: { rollingUpdate: { partition: 1 } } },
  ],
  ['DaemonSet', 'waiting: its controller has not', { desiredNumberScheduled: 0 }],
  ['DaemonSet', 'waiting: 1 of 2 ready', { ...daemons, numberAvailable: 1 }],
  ['DaemonSet', 'waiting: 0 of 2 updated', daemons],
  ['DaemonSet', 'ready', daemons, onDelete],
  ['ReplicaSet', 'waiting: ReplicaFailure=True', { ...rolledOut, ...has('ReplicaFailure', 'True') }],
  ['ReplicationController', 'waiting: 0 of 1 ready', seen],
  ['ReplicationController', 'ready', rolledOut],
  ['Job', 'waiting: not complete', { active: 1, failed: 1 }],
  ['Job', 'ready', has('Complete', 'True')],
  ['Job', 'ready', {}, { suspend: true }],
  ['Job', 'failed: Failed=True: too late', has('Failed', 'True', { message: 'too late' }), { suspend: true }],
  ['Job', 'failed: FailureTarget', has('FailureTarget', 'True')],
  ['Pod', 'ready', has('Ready', 'True'), { restartPolicy: 'Always' }],
  ['Pod', 'waiting: not ready', { phase: 'Running' }],
  ['Pod', 'waiting: not complete', has('Ready', 'True'), { restartPolicy: 'OnFailure' }],
  ['Pod', 'ready', { phase: 'Succeeded' }, { restartPolicy: 'Never' }],
  ['Pod', 'failed: phase Failed (Evicted)', { phase: 'Failed', reason: 'Evicted' }],
  ['PersistentVolumeClaim', 'waiting: not bound', { phase: 'Pending' }],
  ['PersistentVolumeClaim', 'ready', { phase: 'Bound' }],
  ['PodDisruptionBudget', 'ready', { observedGeneration: 1 }],
  ['CustomResourceDefinition', 'ready', has('Established', 'True')],
  ['CustomResourceDefinition', 'failed: NamesAccepted=False', has('NamesAccepted', 'False')],
  ['CustomResourceDefinition', 'waiting: Established', has('Established', 'False', { reason: 'InvalidCABundle' })],
  ['Widget', 'ready', undefined],
  ['Widget', 'ready', { observedGeneration: '5d8f7c' }],
  ['Widget', 'waiting: its controller has not', { observedGeneration: -1 }],
  ['Widget', 'waiting: its controller has not', has('Ready', 'True', { observedGeneration: 1 })],
  ['Widget', 'waiting: Reconciling', has('Reconciling', 'True')],
  ['Widget', 'failed: Stalled', has('Stalled', 'True')],
  ['Widget', 'waiting: Stalled', has('Stalled', 'True', { observedGeneration: 1 })],
  ['Widget', 'waiting: Ready=False', has('Ready', 'False')],
  ['Widget', 'waiting: Ready=Unknown', has('Ready', 'Unknown')],
  ['Widget', 'ready', has('Ready', 'True')],
])('%s is "%s" with the status %j', (...[kind, expected, status, spec]) => {
  expect(Object.values(healthOf(live(kind, status, spec))).join(': ')).toContain(expected);
});

test('only kinds that can be anything but ready are polled', () => {
  const never = ['ConfigMap', 'Service', 'Role.rbac.authorization.k8s.io', 'APIService.apiregistration.k8s.io'];
  const kinds = [...never, 'PodDisruptionBudget.policy', 'constructor', 'Pod', 'Service.serving.knative.dev'];
  expect(kinds.filter(reportsHealth)).toEqual(['Pod', 'Service.serving.knative.dev']);
});

test('no condition counts while an object is being deleted, or its status is of an older generation', () => {
  const kind = fc.constantFrom(...Object.keys(API_VERSIONS).filter((one) => one !== 'PodDisruptionBudget'));
  const type = fc.constantFrom('Ready', 'Stalled', 'Failed', 'Complete', 'Established', 'NamesAccepted');
  const conditions = fc.array(fc.record({ type, status: fc.constantFrom('True', 'False') }));
  fc.assert(
    fc.property(kind, conditions, (kind, conditions) => {
      const deleted = live(kind, { ...rolledOut, conditions }, {}, { deletionTimestamp: '2030-01-01T00:00:00Z' });
      const stale = live(kind, { ...rolledOut, conditions, observedGeneration: 1 });
      expect([healthOf(deleted).state, healthOf(stale).state]).toEqual(['waiting', 'waiting']);
    }),
  );
});

describe('masking', () => {
  test.each([
    ['DB_PASSWORD=hunter2 user=app', 'DB_PASSWORD=*** user=app'],
    ['{"token":"a \\" b","n":1}', '{"token":***,"n":1}'],
    ['msg="{\\"password\\":\\"a b\\"}"', 'msg="{\\"password\\":***}"'],
    ['run --api-key abc --port 80', 'run --api-key *** --port 80'],
    ['GET /x?a=1&access_token=abc', 'GET /x?a=1&access_token=***'],
    ['redis://:p@ss@cache:6379/0', 'redis://***@cache:6379/0'],
    ['Authorization: Bearer abc', 'Authorization: ***'],
    ['sent Bearer abcdef.123456', 'sent Bearer ***'],
    ['QUJD\nREVG\n-----END RSA PRIVATE KEY-----\nbye', '***\nbye'],
    ['a\x1b[31mb\x1b]0;title\x07\r\x00\u202ec\td', 'abc\td'],
  ])('%j becomes %j', (text, masked) => expect(redactQuoted(text, [])).toBe(masked));

  test.each(['secret "db" not found', 'pulling example.com/auth:1.2', 'secretName: db'])('%j stays', (text) =>
    expect(redactQuoted(text, [])).toBe(text),
  );

  test('a known secret goes, plain or encoded, and no control character is left', () => {
    const noise = fc.string({ unit: 'binary-ascii' });
    fc.assert(
      fc.property(fc.stringMatching(/^[\w/+@"]{8,30}$/), noise, (secret, after) => {
        const forms = [secret, btoa(secret), encodeURIComponent(secret)];
        const masked = redactQuoted(`${forms.join(' ')} ${after}`, [secret]);
        expect(forms.filter((form) => masked.includes(form))).toEqual([]);
        expect(masked).not.toMatch(/[^\P{Cc}\t\n]/u);
      }),
    );
  });

  test("a variable's value is a secret only if its name says so", () => {
    const values = { DB_PASSWORD: 'hunter2', AUTH_ENABLED: 'true', SECRET_NAME: 'db-login', HOST: 'database' };
    const env = Object.entries(values).map(([name, value]) => ({ name, value }));
    expect(credentialsIn({ initContainers: [{ env }] }, 'fixed')).toEqual(['hunter2']);
  });
});

describe('explaining', () => {
  const waits = (name: string, reason: string, message?: string) => ({ name, state: { waiting: { reason, message } } });

  /** Answers by the last part of the path, and refuses all else. */
  const apiWith = (answers: Record<string, unknown>): any => ({
    request: async (path: string) => answers[path.split('/').at(-1)!] ?? Promise.reject(new ApiError(403, 'forbidden')),
  });

  test('an init container is blamed, and not those that wait for it', () => {
    const pod = live('Pod', {
      initContainerStatuses: [waits('setup', 'CreateContainerConfigError', 'secret "db" not found')],
      containerStatuses: [waits('main', 'PodInitializing')],
    });
    expect(troubleOf(pod)).toEqual({
      subject: 'Pod web, init container setup',
      state: 'waiting (CreateContainerConfigError): secret "db" not found',
    });
  });

  test('what cannot be read is named, and the failure stays', async () => {
    expect(await explain(apiWith({}), live('Job', has('Failed', 'True')), [])).toEqual({
      nodes: [],
      message: 'Failed=True',
      details: ['Job shop/web:', '  Could not read pods: forbidden', '  Could not read events: forbidden'],
    });
  });

  test("the last event of each reason is shown, masked, and another workload's pod is not", async () => {
    const event = (lastTimestamp: string, message: string) => ({
      type: 'Warning',
      reason: 'No',
      lastTimestamp,
      message,
    });
    const theirs = live('Pod', {}, {}, { ownerReferences: [{ controller: true, uid: 'other' }] });
    const api = apiWith({ pods: { items: [theirs] }, events: { items: [event('2', 'hunter2'), event('1', 'old')] } });
    expect((await explain(api, live('StatefulSet', seen), ['hunter2'])).details).toEqual([
      'StatefulSet shop/web:',
      '  StatefulSet event: Warning (No): ***',
    ]);
  });

  test('a log that was cut at the size limit loses its last line, which may end in half a secret', async () => {
    const pod = live('Pod', { containerStatuses: [{ name: 'main', state: { terminated: { exitCode: 1 } } }] });
    const log = `${'x'.repeat(128 * 1024)}\nhunt`;
    const { details } = await explain(apiWith({ log, events: {} }), pod, ['hunter2']);
    expect(details.slice(-2)).toEqual(['  End of the log:', `    | ${'x'.repeat(500)}...`]);
  });
});
