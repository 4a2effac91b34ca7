import { TestCluster } from 'brownfield/testing';
import fc from 'fast-check';
import { planObjects } from '../support/declare';
import { managedByHelm } from '../support/managed-by-helm';
import { configMap, namespace, objectOf, widget, widgetCrd } from '../support/objects';

const FIELDS = [{ a: { type: 'string' } }, { a: { type: 'string' }, b: { type: 'string' } }, { c: { type: 'string' } }];
const claim = (size: number) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data', namespace: 'default' },
  spec: { storageClassName: '', resources: { requests: { storage: size } } },
});

/** A few names with a few contents each, so that declarations and other people's objects often meet. */
const MAKERS: ((variant: number) => any)[] = [
  ...['default', 'team'].map(
    (name) => (variant: number) => namespace(name, [{}, { tier: 'a' }, { tier: 'b', extra: 'x' }][variant]),
  ),
  ...['one', 'two'].map((name) => (variant: number) => configMap(name, { key: String(variant) })),
  (variant) => widgetCrd({ v1: objectOf(FIELDS[variant]) }),
  (variant) => claim(variant + 1),
];

const variant = fc.integer({ min: 0, max: 2 });
const slot = fc.nat(MAKERS.length - 1);
const event = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      type: fc.constant('deploy'),
      variants: fc.tuple(...MAKERS.map(() => fc.option(variant, { freq: 2 }))),
      onExisting: fc.constantFrom('auto', 'auto', 'adopt', 'adopt', 'reuse', 'fail'),
      isCutShort: fc.nat(4).map((roll) => roll === 0),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({ type: fc.constant('someone creates or replaces'), slot, variant, byHelm: fc.boolean() }),
  },
  { weight: 1, arbitrary: fc.record({ type: fc.constantFrom('someone strips a mark', 'someone deletes'), slot }) },
);

test('rules 1 and 3 hold through any history of deploys, half-failed ones, and other people', async () => {
  let deploys = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(event, { minLength: 4, maxLength: 12 }), async (history: any[]) => {
      const cluster = new TestCluster();
      const find = ({ kind, metadata }: any): any => cluster.get(kind, metadata.name);
      /** By UID, what other people made, as they made it. */
      const theirs = new Map<unknown, any>();

      for (const step of history) {
        if (step.type !== 'deploy') {
          const made = MAKERS[step.slot](step.variant ?? 0);
          const live = find(made);
          if (step.type === 'someone strips a mark') {
            if (live?.metadata.annotations?.['brownfield/origin'])
              cluster.put({
                ...live,
                metadata: {
                  ...live.metadata,
                  labels: Object.fromEntries(
                    Object.entries(live.metadata.labels).filter(([key]) => key !== 'brownfield/platform'),
                  ),
                },
              });
          } else if (made.metadata.name !== 'default') {
            theirs.delete(live?.metadata.uid);
            cluster.delete(made);
            if (step.type === 'someone deletes') continue;
            made.metadata.labels = { ...made.metadata.labels, owner: 'them' };
            cluster.put(...(step.byHelm ? managedByHelm('theirs', 'default', [made]) : [made]));
            theirs.set(find(made).metadata.uid, { made, byHelm: step.byHelm });
          }
          continue;
        }

        // Someone's resource uses every field that the CRD has.
        const fieldsBefore = Object.keys(
          find(widgetCrd())?.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties ?? {},
        );
        cluster.put(widget('in-use', Object.fromEntries(fieldsBefore.map((field) => [field, 'x']))));

        const declared = step.variants.flatMap((chosen, index) => (chosen === null ? [] : MAKERS[index](chosen)));
        const planNow = () => planObjects(declared, cluster, { onExisting: step.onExisting });
        const plan = await planNow();
        if (plan.blocked) {
          expect(plan.problems.every(({ remedy }) => remedy.length > 0)).toBe(true);
          continue;
        }
        if (step.isCutShort) {
          cluster.apply('brownfield-test.yaml', plan.manifest('ConfigMap', 'brownfield-test')!);
          continue;
        }
        const retained = cluster.objects.filter(({ kind }) => kind !== 'ConfigMap').map(({ metadata }) => metadata.uid);
        plan.apply();
        deploys++;

        // Rule 1: nothing that was there is lost.
        expect(cluster.objects.map(({ metadata }) => metadata.uid)).toEqual(
          expect.arrayContaining([...retained, ...theirs.keys()]),
        );
        expect(
          Object.keys(find(widgetCrd())?.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties ?? {}),
        ).toEqual(expect.arrayContaining(fieldsBefore));
        for (const { made, byHelm } of theirs.values()) {
          expect(find(made).metadata.labels.owner).toBe('them');
          if (byHelm) expect(find(made)).toMatchObject(JSON.parse(JSON.stringify(made)));
        }

        // Rule 3: the next plan changes nothing, and neither does applying it or the old one.
        const settled = JSON.stringify(cluster.objects.map(sorted));
        const again = await planNow();
        expect({ blocked: again.blocked, changes: again.hasChanges && again.objects }).toEqual({
          blocked: false,
          changes: false,
        });
        again.apply();
        plan.apply();
        expect(JSON.stringify(cluster.objects.map(sorted))).toBe(settled);
      }
    }),
    { numRuns: 200 },
  );
  expect(deploys).toBeGreaterThan(200);
});

function sorted(value: any): any {
  if (typeof value !== 'object' || value === null) return value;
  return Object.keys(value)
    .sort()
    .map((key) => [key, sorted(value[key])]);
}
