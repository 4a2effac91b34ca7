import fc from 'fast-check';
import { asDeclared } from '../../lib/cluster/owners/as-declared';
import { normalize } from '../../lib/kubernetes/objects/normalize';
import { fieldSetOf, partIn, unionOf } from '../../lib/kubernetes/schemas/field-set';
import { schemaFor } from '../../lib/kubernetes/schemas/structure';
import { deployment } from '../support/objects';

const SCHEMA = schemaFor(deployment('web'));
const fieldsOf = (object: any) => fieldSetOf(object, SCHEMA);
const some = <Item>(items: Item[]) => fc.option(fc.shuffledSubarray(items, { minLength: 1 }), { nil: undefined });
const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

/** With each kind of field: maps, atomic lists and maps, sets, and lists by one key or by two. */
const manifests = fc
  .record({
    labels: some(['app', 'example.com/tier', 'f:odd', '.']),
    finalizers: some(['example.com/one', 'example.com/two']),
    env: some(['A', 'B', 'with "quotes"']),
    args: some(['--one', '--two']),
    ports: some([{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }, { containerPort: 80 }]),
    resources: fc.constantFrom(undefined, {}, { limits: { cpu: '1' } }),
    strategy: fc.constantFrom(undefined, { type: 'Recreate' }),
    replicas: fc.constantFrom(undefined, 0, 2),
  })
  .map(({ labels, finalizers, env, replicas, strategy, ...container }) => {
    const object = deployment(
      'web',
      { ...container, env: env?.map((name) => ({ name, value: '' })) },
      { labels: labels && Object.fromEntries(labels.map((key) => [key, 'x'])), finalizers },
    );
    return plain({ ...object, spec: { ...object.spec, replicas, strategy } });
  });

const ADDED = {
  metadata: { labels: { team: 'theirs' }, finalizers: ['example.com/theirs'] },
  spec: {
    template: { spec: { containers: [{ name: 'main', env: [{ name: 'DEBUG', value: '1' }] }, { name: 'sidecar' }] } },
  },
};

/** As a server would have it: with its defaults, and with what someone else has added. */
function served(manifest: any, manager: string) {
  const live = plain(manifest);
  const { metadata, spec } = live;
  const [main] = spec.template.spec.containers;
  Object.assign(metadata, {
    uid: 'uid',
    labels: { ...metadata.labels, ...ADDED.metadata.labels },
    finalizers: [...ADDED.metadata.finalizers, ...(metadata.finalizers ?? [])],
    managedFields: [
      { manager, operation: 'Apply', fieldsV1: fieldsOf(manifest) },
      { manager: 'kubectl-edit', operation: 'Update', fieldsV1: fieldsOf(ADDED) },
      { manager, subresource: 'status', fieldsV1: { 'f:status': {} } },
    ],
  });
  Object.assign(main, {
    imagePullPolicy: 'IfNotPresent',
    env: [{ name: 'DEBUG', value: '1' }, ...(main.env ?? [])],
    ports: main.ports?.map((port) => ({ protocol: 'TCP', ...port })),
  });
  spec.template.spec.containers.unshift({ name: 'sidecar' });
  spec.replicas ??= 1;
  return plain({ ...live, status: { replicas: 1 } });
}

test('the part of an object in the fields of a manifest is that manifest', () => {
  fc.assert(
    fc.property(manifests, (manifest) => {
      expect(partIn(fieldsOf(manifest), served(manifest, 'kubectl'))).toEqual(manifest);
    }),
  );
});

test('more fields give no less, and all fields give the whole object', () => {
  fc.assert(
    fc.property(manifests, manifests, (manifest, other) => {
      const set = unionOf([fieldsOf(manifest), fieldsOf(other)]);
      const live = served(manifest, 'kubectl');
      expect(partIn(set, live)).toMatchObject(manifest);
      expect(partIn(unionOf([set, fieldsOf(live)]), live)).toEqual(live);
    }),
  );
});

test.each(['brownfield-test', 'brownfield-test.yaml', 'helm', 'kubectl'])(
  'an object that %s applied is declared as its manifest was, without marks',
  (manager) => {
    fc.assert(
      fc.property(manifests, (manifest) => {
        const labels = { ...manifest.metadata.labels, 'brownfield/platform': 'test' };
        const annotations = { 'brownfield/digest': 'abc', 'meta.helm.sh/release-name': 'web' };
        const marked = { ...manifest, metadata: { ...manifest.metadata, labels, annotations } };
        expect(asDeclared(served(marked, manager), 'test')).toEqual(normalize(manifest));
      }),
    );
  },
);

test('a field that a later declaration wrote over comes back, whoever held it', () => {
  fc.assert(
    fc.property(manifests, (manifest) => {
      const later = deployment('web', {}, { labels: { team: 'ours' } });
      const labels = { ...manifest.metadata.labels, team: 'theirs' };
      expect(asDeclared(served(manifest, 'helm'), 'test', later)).toEqual(
        normalize({ ...manifest, metadata: { ...manifest.metadata, labels } }),
      );
    }),
  );
});
