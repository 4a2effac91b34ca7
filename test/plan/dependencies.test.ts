import { emptyCluster, Platform } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { ApiObject, Chart } from 'cdk8s';
import fc from 'fast-check';
import { snapshotSource } from '../../lib/cluster/snapshot/source';
import { appliedAs } from '../../lib/model/plan';
import { planPlatform } from '../../lib/render/flow';
import { Objects } from '../support/declare';
import { configMap, deployment, namespace, secret, widget, widgetCrd } from '../support/objects';

const add = (scope: any, object: any) => new ApiObject(scope, object.metadata.name, object);
const waveOf = (plan: any, name: string) => plan.objects.find((one) => one.name === name).wave;

test('whatever the kinds, each object is written after those it depends on, and deleted before them', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.record({
          make: fc.constantFrom<any>(configMap, secret, deployment, widget),
          on: fc.array(fc.nat(), { maxLength: 2 }),
        }),
        { minLength: 2, maxLength: 8 },
      ),
      fc.boolean(),
      async (nodes, isReversed) => {
        const platform = new Platform('test');
        new Objects(platform, 'base', { objects: [widgetCrd(), deployment('operator')] });
        const indexes = [...nodes.keys()];
        const made = new Map(
          (isReversed ? indexes.reverse() : indexes).map((index) => [
            index,
            add(platform, nodes[index].make(`n${index}`)),
          ]),
        );
        const pairs = nodes.flatMap(({ on }, index) => (index === 0 ? [] : on.map((other) => [other % index, index])));
        for (const [first, next] of pairs) made.get(next)!.addDependency(made.get(first)!);

        const cluster = new TestCluster();
        const plan = await testPlan(platform, cluster);
        for (const [first, next] of pairs) expect(waveOf(plan, `n${first}`)).toBeLessThan(waveOf(plan, `n${next}`));
        for (const index of indexes) expect(waveOf(plan, 'operator')).toBeLessThan(waveOf(plan, `n${index}`));
        plan.apply();
        expect((await testPlan(platform, cluster)).hasChanges).toBe(false);

        const removal = await testPlan(new Platform('test'), cluster);
        for (const [first, next] of pairs)
          expect(waveOf(removal, `n${next}`)).toBeLessThan(waveOf(removal, `n${first}`));
        removal.apply();
        expect((await testPlan(new Platform('test'), cluster)).hasChanges).toBe(false);
      },
    ),
    { seed: 13, numRuns: 80 },
  ));

test('addons, charts and their own parts can be depended on, and a namespace waits for nothing', async () => {
  const plan = await testPlan((platform) => {
    const late = new Objects(platform, 'late', { objects: [namespace('both'), configMap('of-late')] });
    const early = new Objects(platform, 'early', { objects: [deployment('of-early', {}, { namespace: 'both' })] });
    late.node.addDependency(early);
    const chart = new Chart(platform, 'chart');
    add(chart, configMap('rest'));
    chart.addDependency(add(chart, deployment('part')));
  });
  expect(plan.codes).toEqual([]);
  expect(waveOf(plan, 'both')).toBeLessThan(waveOf(plan, 'of-early'));
  expect(waveOf(plan, 'of-early')).toBeLessThan(waveOf(plan, 'of-late'));
  expect(waveOf(plan, 'part')).toBeLessThan(waveOf(plan, 'rest'));
});

test('a cycle is blocked and named, and an order that the stages cannot keep gets a warning', async () => {
  const cyclic = await testPlan((platform) => {
    const [a, b, behind] = ['a', 'b', 'behind'].map((name) => add(platform, configMap(name)));
    behind.addDependency(a);
    a.addDependency(b);
    b.addDependency(a);
  });
  expect(cyclic.problems).toMatchObject([
    { code: 'dependency-cycle', message: expect.stringMatching(/test\/[ab] and test\/[ab]\.$/) },
  ]);

  const backwards = await testPlan((platform) => {
    add(platform, widgetCrd());
    add(platform, deployment('web')).addDependency(add(platform, widget('rule')));
  });
  expect(backwards.codes).toEqual(['dependency-not-kept']);
});

test('the graph grows with the objects: for chained charts, and for a chain of 5,000', async () => {
  const sizeOf = async (groups: number, size: number) => {
    const platform = new Platform('test');
    let previous: Chart | undefined;
    for (let group = 0; group < groups; group++) {
      const chart = new Chart(platform, `g${group}`);
      for (let index = 0; index < size; index++) add(chart, configMap(`c-${group}-${index}`));
      if (previous) previous.addDependency(chart);
      previous = chart;
    }
    const { plan } = await planPlatform(platform, snapshotSource(emptyCluster()), appliedAs('yaml'));
    expect(plan.problems).toEqual([]);
    expect(plan.schedule.writes.order.at(-1)).toBe(`ConfigMap/default/c-0-${size - 1}`);
    return plan.schedule.writes.edges.reduce((sum, { from, to }) => sum + from.length + to.length, 0) / (groups * size);
  };
  expect(await sizeOf(20, 50)).toBeLessThan(4);
  expect(await sizeOf(5000, 1)).toBeLessThan(4);
});
