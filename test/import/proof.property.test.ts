import fc from 'fast-check';
import { patchesFor } from '../../lib/import/helm/proof/patches';
import { neededAmong } from '../../lib/import/helm/proof/search';
import { asCustomized } from '../../lib/render/objects/customize';

const SEEDED = { seed: 24, numRuns: 300 };

test('the search finds just the corrections that help, among those that do nothing, do harm or break the chart', async () => {
  const effects = fc.array(fc.constantFrom('helps', 'nothing', 'harms', 'breaks'), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(effects, async (all) => {
      const indexes = all.map((_, index) => index);
      const outcomeOf = (chosen: readonly number[]) => {
        if (chosen.some((index) => all[index] === 'breaks')) return { distance: Infinity, signature: 'fault' };
        const wrong = indexes.filter((index) => all[index] === (chosen.includes(index) ? 'harms' : 'helps'));
        return { distance: wrong.length, signature: wrong.join() };
      };
      const { chosen } = await neededAmong(indexes, outcomeOf([]), (some) => Promise.resolve(outcomeOf(some)));
      expect(chosen).toEqual(indexes.filter((index) => all[index] === 'helps'));
    }),
    SEEDED,
  );
});

test('the patches for a pair of objects turn one into the other, in the order of its lists', () => {
  const word = fc.constantFrom('a', 'b', 'c', 'd');
  const named = <Item extends { name: string }>(item: fc.Arbitrary<Item>) =>
    fc.uniqueArray(item, { selector: ({ name }) => name, minLength: 1 });
  const container = fc.record(
    {
      name: word,
      image: word,
      args: fc.array(word, { minLength: 1, maxLength: 3 }),
      env: named(fc.record({ name: word, value: word })),
      ports: named(fc.record({ name: word, containerPort: fc.integer({ min: 80, max: 83 }) })).filter(
        (ports) => new Set(ports.map(({ containerPort }) => containerPort)).size === ports.length,
      ),
      volumeMounts: fc.uniqueArray(fc.record({ name: word, mountPath: word }), {
        selector: ({ mountPath }) => mountPath,
        minLength: 1,
      }),
    },
    { requiredKeys: ['name'] },
  );
  const pod = fc
    .record(
      { containers: named(container), nodeSelector: fc.dictionary(word, word, { minKeys: 1 }) },
      { requiredKeys: ['containers'] },
    )
    .map((spec) => JSON.parse(JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec })));
  fc.assert(
    fc.property(pod, pod, (ours, helms) => {
      const patches = patchesFor({ kind: 'Pod', name: 'web' }, ours, helms);
      expect(asCustomized(ours, 'shop', { patches })).toEqual(helms);
    }),
    SEEDED,
  );
});
