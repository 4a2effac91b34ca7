import fc from 'fast-check';
import { changesIn } from '../../lib/apply/history/changes';
import { expiredAmong } from '../../lib/apply/history/retention';
import { planAfresh } from '../../lib/apply/plan-afresh';
import { applying } from '../../lib/commands/apply/plan';
import { defaultRollbackTarget, type Revision } from '../../lib/model/revision';
import { platformOf } from '../support/declare';
import { applyTo, FakeApi, runOn } from '../support/fake-api';
import { configMap, namespace, secret } from '../support/objects';
import { revision } from '../support/revisions';

const DAY = 24 * 60 * 60 * 1000;
const INVENTORY = 'ConfigMap/kube-system/brownfield-test';
const numbersOf = (revisions: Revision[]) => revisions.map((one) => one.revision);

test.each<[string, Revision[], number | undefined]>([
  ['nothing', [], undefined],
  ['a first run', [revision(1)], undefined],
  ['a success', [revision(1), revision(2)], 1],
  ['two failures', [revision(1), revision(2, { result: 'failed' }), revision(3, { result: 'failed', previous: 1 })], 1],
  ['a rollback', [revision(1), revision(2), revision(3, { rolledBackTo: 1 })], 2],
  ['a rollback that was killed', [revision(1), revision(2), revision(3, { rolledBackTo: 1, result: 'unfinished' })], 1],
  ['a gap', [revision(1), revision(5)], 4],
])('after %s, the default for a rollback is known', (_, revisions, target) => {
  expect(defaultRollbackTarget(revisions)).toBe(target);
});

test('over any series of runs, what must stay does, and nothing else', () => {
  const runs = fc.record({
    days: fc.constantFrom(0, 1, 3, 8),
    isDestructive: fc.boolean(),
    result: fc.constantFrom('succeeded' as const, 'failed' as const, 'unfinished' as const),
  });
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 4 }), fc.array(runs, { maxLength: 20 }), (keep, series) => {
      const all: Revision[] = [];
      let [stored, now]: [Revision[], number] = [[], 0];
      for (const { days, ...run } of series) {
        now += days * DAY;
        const previous = stored.findLast(({ result }) => result === 'succeeded')?.revision;
        const newest = revision(all.length + 1, { ...run, previous, time: new Date(now).toISOString() });
        all.push(newest);
        stored.push(newest);
        const expired = expiredAmong(stored, keep, now);
        stored = stored.filter((one) => !expired.includes(one));

        const promised = all.filter(
          (one) => one.revision > all.length - keep || (one.isDestructive && now - Date.parse(one.time) <= 7 * DAY),
        );
        expect(numbersOf(stored)).toEqual(expect.arrayContaining(numbersOf(promised)));
        const others = numbersOf(stored.filter((one) => !promised.includes(one)));
        expect(others.filter((number) => number !== previous)).toEqual([]);
        const lastSuccess = all.findLast(({ result }) => result === 'succeeded');
        if (keep > 0 && lastSuccess) expect(stored).toContain(lastSuccess);
      }
    }),
  );
});

describe('what a run is about to do', () => {
  async function changesOf(api: FakeApi, objects: object[]) {
    const run = runOn(api);
    const plan = await applying(await planAfresh(platformOf({ app: { objects } }, { onExisting: 'adopt' }), run), run);
    return Object.fromEntries(changesIn(plan, INVENTORY).map(({ key, ...change }) => [key, change]));
  }

  test('tells what it destroys from what it only changes', async () => {
    const api = new FakeApi(configMap('theirs', { key: 'value' }));
    const [same, data] = [configMap('same'), { password: 'correct-horse' }];
    const before = [
      same,
      configMap('edited'),
      configMap('dropped'),
      secret('new-value'),
      secret('labelled'),
      namespace('kept'),
    ];
    await applyTo(api, platformOf({ app: { objects: before } }));
    expect(await changesOf(api, before)).toEqual({});

    const after = [
      ...[same, configMap('edited', { key: 'other' }), configMap('added'), configMap('theirs')],
      ...[secret('new-value', { password: 'another-one' }), secret('labelled', data, { labels: { a: 'b' } })],
    ];
    const changes = await changesOf(api, after);
    expect(Object.keys(changes)).toHaveLength(7);
    expect(changes).toMatchObject({
      'ConfigMap/default/added': { fate: 'created', isDestructive: false },
      'ConfigMap/default/edited': { fate: 'changed', isDestructive: false, wasForeign: false },
      'ConfigMap/default/theirs': { fate: 'changed', isDestructive: false, wasForeign: true },
      'ConfigMap/default/dropped': { fate: 'deleted', isDestructive: true, entry: { addon: 'app' } },
      'Secret/default/new-value': { fate: 'changed', isDestructive: true },
      'Secret/default/labelled': { fate: 'changed', isDestructive: false },
      'Namespace/kept': { fate: 'released', isDestructive: false },
    });
  });

  test('names every object that is then written', async () => {
    const states = fc.array(fc.constantFrom(undefined, 'first-value', 'second-value'), { minLength: 4, maxLength: 4 });
    const objectsOf = (values: (string | undefined)[]) => [
      configMap('always'),
      ...values.flatMap((key, index) => (key ? (index % 2 ? secret : configMap)(`o-${index}`, { key }) : [])),
    ];
    await fc.assert(
      fc.asyncProperty(states, states, async (before, after) => {
        const api = new FakeApi();
        await applyTo(api, platformOf({ app: { objects: objectsOf(before) } }));
        const changes = await changesOf(api, objectsOf(after));
        api.sent.length = 0;
        await applyTo(api, platformOf({ app: { objects: objectsOf(after) } }), { allowMassDelete: true });
        const written = api.sent.filter(({ key }) => key !== INVENTORY);
        expect(new Set(Object.keys(changes))).toEqual(new Set(written.map(({ key }) => key)));
        for (const { key, verb } of written) expect(changes[key].fate === 'deleted').toBe(verb === 'delete');
      }),
      { numRuns: 25 },
    );
  });
});
