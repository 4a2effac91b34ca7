import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Waits } from '../../lib/apply/wait/waiting';
import { Watches } from '../../lib/apply/wait/watches';

/** A wait for one object, whose watch reports only what the test tells it to. */
function waiting(timeoutSeconds = 30) {
  const events = new PassThrough({ objectMode: true });
  const watches = new Watches({ watch: () => events[Symbol.asyncIterator]() as never }, 'shop');
  const object = { version: '1', isReady: false, reads: 0 };
  const done = new Waits({ timeoutSeconds, progress: () => undefined }, watches).until('Deployment web', async () => {
    object.reads++;
    const seen = { collection: '/apis/apps/v1/deployments', uid: 'web', resourceVersion: object.version };
    return object.isReady ? undefined : { message: 'rolling out', seen };
  });
  const report = (resourceVersion: string, type = 'MODIFIED') =>
    events.write({ type, object: { metadata: { uid: 'web', resourceVersion } } });
  return { object, done, report, events };
}

test.each(['MODIFIED', 'DELETED'])('an object is read again only once the watch says %s', async (type) => {
  const { object, done, report } = waiting();
  report('1', 'ADDED');
  await sleep(400);
  expect(object.reads).toBe(1);
  object.isReady = true;
  report(type === 'DELETED' ? '1' : '2', type);
  await done;
  expect(object.reads).toBe(2);
});

test('a watch that has gone silent hides no change', async () => {
  const { object, done, report } = waiting();
  report('1', 'ADDED');
  Object.assign(object, { version: '2', isReady: true });
  await done;
  expect(object.reads).toBe(2);
});

test('nor does it cause a failure at the time limit', async () => {
  const { object, done, report } = waiting(0.3);
  report('1', 'ADDED');
  Object.assign(object, { version: '2', isReady: true });
  await expect(done).resolves.toBeUndefined();
});

test.each([
  ['is refused', ({ events }) => events.end()],
  ['stays behind', ({ report }) => report('0', 'ADDED')],
])('with a watch that %s, the object is read at growing intervals', async (_, fault) => {
  const wait = waiting(1);
  fault(wait);
  await expect(wait.done).rejects.toThrow('Gave up after 1 second of waiting for Deployment web (rolling out)');
  expect(wait.object.reads).toBeGreaterThan(1);
  expect(wait.object.reads).toBeLessThan(8);
});
