import fc from 'fast-check';
import { omit } from '../../lib/kubernetes/objects/object';
import { clusterWithOurs, planObjects } from '../support/declare';
import { configMap, deployment, objectOf, widget, widgetCrd } from '../support/objects';

type Values = Record<string, string>;

/** Three ways in which an object holds named values: a map, a keyed list, and a custom resource's fields. */
const SHAPES = {
  ConfigMap: {
    declare: (values: Values) => configMap('x', { always: 'there', ...values }),
    read: ({ data }: any) => omit(data, ['always']),
  },
  Deployment: {
    declare: (values: Values) =>
      deployment('x', {
        env: Object.entries({ always: 'there', ...values }).map(([name, value]) => ({ name, value })),
      }),
    read: ({ spec }: any) =>
      omit(Object.fromEntries(spec.template.spec.containers[0].env.map(({ name, value }) => [name, value])), [
        'always',
      ]),
  },
  Widget: {
    declare: (values: Values) => widget('x', { always: 'there', ...values }),
    read: ({ spec }: any) => omit(spec, ['always']),
  },
};
const NAMES = ['a', 'b', 'c', 'd'];
const CRD = widgetCrd({
  v1: objectOf(Object.fromEntries(['always', ...NAMES].map((name) => [name, { type: 'string' }]))),
});

/** Always in the order of the names, since another order of variables is a change too. */
const someValues = (...values: string[]) =>
  fc
    .dictionary(fc.constantFrom(...NAMES), fc.constantFrom(...values))
    .map((chosen) => Object.fromEntries(Object.entries(chosen).sort()));
const anyKind = fc.constantFrom(...(Object.keys(SHAPES) as (keyof typeof SHAPES)[]));
const anyTarget = fc.constantFrom('yaml' as const, 'terraform' as const);

/** Our object of this kind, applied once. */
async function installed(kind: keyof typeof SHAPES, target: 'yaml' | 'terraform', values: Values) {
  const { declare, read } = SHAPES[kind];
  const cluster = await clusterWithOurs([declare(values)], [CRD], { target });
  return {
    live: () => read(cluster.get(kind, 'x')),
    /** What it does not change keeps its place. */
    edit: (manager: string, edits: Values) =>
      cluster.edit(manager, declare({ ...read(cluster.get(kind, 'x')), ...edits })),
    /** Also checks that the plan foretold whether the values change, and that a second one has nothing to do. */
    async deploy(declared: Values) {
      const planNow = () => planObjects([declare(declared)], cluster, { target });
      const before = cluster.get(kind, 'x');
      const plan = await planNow();
      plan.apply();
      const settled = cluster.objects;
      const again = await planNow();
      again.apply();
      expect(again.hasChanges && again.objects).toBe(false);
      expect(cluster.objects).toEqual(settled);
      const step = plan.object(kind, 'x')!;
      if (step.action === 'unchanged') expect(read(cluster.get(kind, 'x'))).toEqual(read(before));
      return { ...step, codes: plan.codes };
    },
  };
}

const check = (property: fc.IAsyncProperty<any>) => fc.assert(property, { numRuns: 60 });

test("a person's change to a declared field is named and set back, and what they added stays", () =>
  check(
    fc.asyncProperty(
      anyKind,
      anyTarget,
      someValues('ours'),
      someValues('edited'),
      async (kind, target, ours, edits) => {
        const object = await installed(kind, target, ours);
        object.edit('kubectl-edit', edits);
        const { action, reason } = await object.deploy(ours);
        const hasDrift = Object.keys(edits).some((name) => name in ours);
        expect([action, reason.includes('changed by kubectl-edit')]).toEqual([
          hasDrift ? 'update' : 'unchanged',
          hasDrift,
        ]);
        expect(object.live()).toEqual({ ...edits, ...ours });
      },
    ),
  ));

test('a field that a controller took is left to it, while the others follow the declaration', () =>
  check(
    fc.asyncProperty(anyKind, anyTarget, someValues('ours'), someValues('taken'), async (kind, target, ours, taken) => {
      const object = await installed(kind, target, ours);
      object.edit('example-controller', taken);
      expect((await object.deploy(ours)).action).toBe('unchanged');
      expect(object.live()).toEqual({ ...ours, ...taken });

      const changed = Object.fromEntries(Object.keys(ours).map((name) => [name, 'changed']));
      await object.deploy(changed);
      expect(object.live()).toEqual({ ...changed, ...taken });
    }),
  ));

test('a field that is no longer declared is named and goes', () =>
  check(
    fc.asyncProperty(
      anyKind,
      anyTarget,
      someValues('ours'),
      someValues('ours'),
      async (kind, target, before, after) => {
        const object = await installed(kind, target, before);
        const { differences = [] } = await object.deploy(after);
        expect(object.live()).toEqual(after);
        expect(differences).toHaveLength(NAMES.filter((name) => before[name] !== after[name]).length);
      },
    ),
  ));

test('after any history of edits and deploys, each declared field arrives unless a controller has it, and the plan settles', () => {
  const round = fc.record({
    manager: fc.constantFrom('kubectl-edit', 'example-controller'),
    edited: fc.subarray(NAMES),
    declared: someValues('one', 'two'),
  });
  return check(
    fc.asyncProperty(
      anyKind,
      anyTarget,
      fc.array(round, { minLength: 2, maxLength: 4 }),
      async (kind, target, rounds) => {
        const object = await installed(kind, target, {});
        for (const { manager, edited, declared } of rounds) {
          object.edit(manager, Object.fromEntries(edited.map((name) => [name, manager])));
          const taken = Object.entries(object.live()).filter(
            ([name, value]) => name in declared && value === 'example-controller',
          );
          await object.deploy(declared);
          expect(object.live()).toMatchObject({ ...declared, ...Object.fromEntries(taken) });
        }
      },
    ),
  );
});

test('a controller that reorders our variables as it adds its own costs us none of them', async () => {
  const withEnv = (...names: string[]) => deployment('x', { env: names.map((name) => ({ name, value: name })) });
  const cluster = await clusterWithOurs([withEnv('B', 'A')]);
  cluster.edit('example-controller', withEnv('A', 'B', 'C'));
  (await planObjects([withEnv('B', 'A')], cluster)).apply();
  expect(cluster.get('Deployment', 'x')!.spec).toEqual(withEnv('B', 'A', 'C').spec);
});
