import fc from 'fast-check';
import { execute } from '../../lib/apply/execute';
import { Inspector } from '../../lib/cluster/snapshot/inspector';
import { keyOf } from '../../lib/kubernetes/objects/identity';
import { parseManifests } from '../../lib/kubernetes/yaml/manifest';
import { EXECUTOR, EXECUTOR_WITH_TERRAFORM, YAML_FILES } from '../../lib/model/consumer';
import { earlyWavesOf, executableOn, keysOf } from '../../lib/model/operation';
import { isBlocked } from '../../lib/model/plan';
import { isManagedStep, stageOfStep } from '../../lib/model/step';
import { yamlOutput } from '../../lib/outputs/yaml';
import { edgesInto } from '../../lib/plan/schedule/graph';
import { planPlatform } from '../../lib/render/flow';
import { terraformOutput } from '../../lib/terraform/emit';
import { resourceName } from '../../lib/terraform/emit/address';
import { platformOf, type TestAddon } from '../support/declare';
import { applyTo, destroyOn, FakeApi, runOn } from '../support/fake-api';
import { batchJob, configMap, crdFor, deployment, guardOn, namespace, resourceOf, service } from '../support/objects';

const CONSUMERS = { apply: EXECUTOR, kubectl: YAML_FILES, terraform: EXECUTOR_WITH_TERRAFORM };

const secret = (name: string, value: string) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default' },
  stringData: { value },
});

/** Each makes the objects of one slot. `peer` is another addon, whose kind or namespace they use. */
const MAKERS: ((name: string, variant: string, peer: number) => any)[] = [
  (name, variant, peer) => configMap(name, { variant }, { namespace: `space-${peer}` }),
  (name, variant) => secret(name, variant),
  (name, variant) => deployment(name, { image: `example.com/app:${variant}` }),
  (name) => service(name),
  (name) => batchJob(name),
  (name, _, peer) => resourceOf(`Kind${peer}`, name),
  (name, _, peer) => guardOn(name, `example.com/kind${peer}s`, { rules: rulesOn('example.com', `kind${peer}s`) }),
  (name) => guardOn(name, 'apps/deployments', { rules: rulesOn('apps', 'deployments') }),
];

const rulesOn = (group: string, plural: string) => [
  { apiGroups: [group], resources: [plural], operations: ['CREATE'] },
];

const slot = fc.record({
  maker: fc.nat(MAKERS.length - 1),
  peer: fc.nat(3),
  order: fc.constantFrom(0, 0, 0, -1, 1),
  isEdited: fc.boolean(),
});
const shapes = fc.array(fc.record({ slots: fc.array(slot, { maxLength: 5 }), requires: fc.subarray([0, 1, 2]) }), {
  minLength: 1,
  maxLength: 4,
});

/** Addons are declared in reverse, so that the config's order is never the right one by chance. */
function addonsOf(shape: any[], isEdit = false): Record<string, TestAddon> {
  const addons = shape.map(({ slots, requires }, index): [string, TestAddon] => [
    `addon-${index}`,
    {
      requires: requires.filter((other) => other < index).map((other) => `addon-${other}`),
      objects: [
        namespace(`space-${index}`),
        crdFor(`Kind${index}`),
        ...slots.map(({ maker, peer, order, isEdited }, position) => [
          order,
          MAKERS[maker](`object-${index}-${position}`, isEdit && isEdited ? 'new' : 'old', peer % shape.length),
        ]),
      ],
    },
  ]);
  return Object.fromEntries(addons.reverse());
}

/** For each step, all that it waits for, directly or not. */
function ancestorsIn(graph: any) {
  const incoming = edgesInto(graph);
  const ancestors = new Map<string, Set<string>>();
  for (const key of graph.order) {
    const direct = (incoming.get(key) ?? []).flatMap(({ from }) => from);
    // The order lists each step after those that it waits for, so there is no cycle.
    expect(direct.filter((other) => !ancestors.has(other))).toEqual([]);
    ancestors.set(key, new Set(direct.flatMap((other) => [other, ...ancestors.get(other)!])));
  }
  return ancestors;
}

function fromYaml(plan: any) {
  const files = yamlOutput(plan).files.filter(({ path }) => path.endsWith('.k8s.yaml'));
  return files
    .sort((left, right) => left.path.localeCompare(right.path))
    .flatMap(({ path, content }) =>
      parseManifests(content, path).map(({ object }) => ({
        key: keyOf(object),
        body: object,
        force: content.includes('--force-conflicts'),
      })),
    );
}

function fromTerraform(plan: any, step: any) {
  const file = terraformOutput(plan, false).files.find(({ path }) => path.includes(`test-${stageOfStep(step)}`))!;
  const { resource, locals } = JSON.parse(file.content);
  const name = resourceName(step.key);
  const joined = (_, value) => locals[/^\$\{join\("", local\.(\w+)\)\}$/.exec(value)?.[1] ?? '']?.join('') ?? value;
  const { manifest, field_manager } = JSON.parse(JSON.stringify(resource.kubernetes_manifest[name]), joined);
  const upstream = new Set([`kubernetes_manifest.${name}`]);
  for (const address of upstream) {
    const [type, id] = address.split('.');
    resource[type][id].depends_on?.forEach((other) => upstream.add(other));
  }
  return {
    body: manifest.kind === 'Secret' ? { ...manifest, data: locals[name] } : manifest,
    force: field_manager.force_conflicts,
    comesAfter: (key: string) => upstream.has(`kubernetes_manifest.${resourceName(key)}`),
  };
}

const withoutPreconditions = ({ metadata, ...rest }: any) => ({
  ...rest,
  metadata: { ...metadata, uid: undefined, resourceVersion: undefined },
});

test('apply, YAML and Terraform agree on each body, on forcing and on order', async () => {
  const seen = { forced: 0, ordered: 0 };
  const history = fc.record({
    shape: shapes,
    isInstalled: fc.boolean(),
    meddles: fc.boolean(),
    consumer: fc.constantFrom('apply', 'kubectl', 'terraform'),
  });
  await fc.assert(
    fc.asyncProperty(history, async ({ shape, isInstalled, meddles, consumer }: any) => {
      const api = new FakeApi();
      if (isInstalled) await applyTo(api, platformOf(addonsOf(shape)));
      for (const { subject } of api.sent.splice(0)) {
        if (meddles && subject.startsWith('ConfigMap space'))
          api.put({ ...api.get(subject), data: { variant: 'theirs' } });
      }
      const mode = { consumer: CONSUMERS[consumer] };
      const resolved = await planPlatform(platformOf(addonsOf(shape, true)), new Inspector(api), mode);
      const { plan } = resolved;
      expect(isBlocked(plan)).toBe(false);
      const write = { kind: 'write', keys: keysOf(plan.steps), wait: true } as const;
      const operations = [...earlyWavesOf(plan, () => true), write, { kind: 'record-answers' } as const];
      await execute(executableOn(resolved, operations), runOn(api));

      const yaml = fromYaml(plan);
      const ancestors = ancestorsIn(plan.schedule.writes);
      const steps = plan.steps.filter(isManagedStep);
      const position = (list: { key: string }[], key: string) => list.findIndex((one) => one.key === key);
      for (const step of steps) {
        const { key, write } = step;
        const [sent, document, resource] = [
          api.sent[position(api.sent, key)],
          yaml[position(yaml, key)],
          fromTerraform(plan, step),
        ];
        const body = JSON.parse(JSON.stringify(write.body));
        expect(sent !== undefined).toBe(write.isNeeded);
        if (sent)
          expect({ body: withoutPreconditions(sent.body), force: sent.force }).toEqual({ body, force: write.force });
        expect({ body: resource.body, force: resource.force }).toEqual({ body, force: write.force });
        expect(withoutPreconditions(document.body)).toEqual(body);
        // kubectl takes one flag for a whole stage.
        expect(document.force).toBe(
          steps.some((other) => stageOfStep(other) === stageOfStep(step) && other.write.force),
        );
        if (meddles && isInstalled && key.startsWith('ConfigMap/space')) {
          expect(write).toMatchObject({ force: true, forcedFields: expect.arrayContaining([['data', 'variant']]) });
          seen.forced++;
        }

        for (const earlier of steps.filter((other) => ancestors.get(key)!.has(other.key))) {
          if (sent) expect(position(api.sent, earlier.key)).toBeLessThan(position(api.sent, key));
          if (stageOfStep(earlier) !== stageOfStep(step)) continue;
          expect(position(yaml, earlier.key)).toBeLessThan(position(yaml, key));
          expect(resource.comesAfter(earlier.key)).toBe(true);
          seen.ordered++;
        }
      }
    }),
    { numRuns: 60 },
  );
  expect(seen.forced).toBeGreaterThan(3);
  expect(seen.ordered).toBeGreaterThan(200);
});

test('deletion is a reverse order of writing, rebuilt from the inventory alone', async () => {
  let pairs = 0;
  await fc.assert(
    fc.asyncProperty(shapes, async (shape) => {
      const api = new FakeApi();
      const platform = platformOf(addonsOf(shape));
      const ancestors = ancestorsIn((await applyTo(api, platform)).schedule.writes);
      api.sent.length = 0;
      await destroyOn(api, platform);

      const deleted = api.sent.filter(({ verb }) => verb === 'delete').map(({ key }) => key);
      expect(deleted).toHaveLength(shape.flatMap(({ slots }) => slots).length);
      deleted.forEach((key, index) => {
        const writtenBefore = deleted.filter((other) => ancestors.get(key)!.has(other));
        expect({ key, deletedTooEarly: writtenBefore.filter((other) => deleted.indexOf(other) < index) }).toEqual({
          key,
          deletedTooEarly: [],
        });
        pairs += writtenBefore.length;
      });
    }),
    { numRuns: 150 },
  );
  expect(pairs).toBeGreaterThan(500);
});
