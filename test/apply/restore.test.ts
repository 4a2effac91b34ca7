import fc from 'fast-check';
import { managersRequest, withoutRefusedAddresses } from '../../lib/apply/write/restore';
import { ApiError } from '../../lib/cluster/client/api';
import { Ownership } from '../../lib/cluster/owners/ownership';
import { clusterOf } from '../../lib/cluster/snapshot/cluster';
import { differencesBetween, sameContent } from '../../lib/commands/restore/content';
import { decideAll } from '../../lib/commands/restore/decide';
import { findKey, imageFrom, lastImage } from '../../lib/commands/restore/images';
import { withLastConfig } from '../../lib/commands/restore/next-apply';
import { Revisions } from '../../lib/commands/restore/revisions';
import { keyOf } from '../../lib/kubernetes/objects/identity';
import { emptyCluster } from '../../lib/model/snapshot';
import { BrownfieldError } from '../../lib/support/errors';
import { cli } from '../support/cli';
import { configMap, deployment, helmRelease, ownedBy, secret, service } from '../support/objects';

const KEY = 'ConfigMap/default/app';
const version = (resourceVersion: number, uid = 'first') =>
  configMap('app', { key: `v${resourceVersion}` }, { uid, resourceVersion: String(resourceVersion) });
const changed = (object: object, rest: object = {}) => ({ before: [{ object, fate: 'changed' }], ...rest });

function history(...runs: any[]) {
  const opened: number[] = [];
  const parts = { 'kube-system': 1, default: 1 };
  const all = runs.map((run, index) => ({
    revision: index + 1,
    command: 'apply',
    result: 'succeeded',
    parts,
    before: [],
    created: [],
    unread: [],
    ...run,
  }));
  const revisions = new Revisions(all, async (one: any) => {
    opened.push(one.revision);
    if (one.isGone) throw new BrownfieldError('It is gone.', '');
    return one;
  });
  const last = (live?: object) => lastImage(KEY, revisions, async () => live as any);
  return { revisions, opened, last, lastNumber: async (live?: object) => (await last(live)).revision.revision };
}

const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => 'no error',
    ({ fault, remedy }) => `${fault} ${remedy}`,
  );

describe('the default image', () => {
  test('is that of the last change, and no older revision is opened', async () => {
    const { lastNumber, opened } = history({}, changed(version(1)), changed(version(2)), {});
    expect(await lastNumber(version(3))).toBe(3);
    expect(opened).toEqual([4, 3]);
  });

  test.each([
    ['a release', { before: [{ object: version(2), fate: 'released' }] }, version(3)],
    ['a restore', changed(version(2), { command: 'restore' }), version(3)],
    ['a killed run that did not get to it', changed(version(2), { result: 'unfinished' }), version(2)],
    ['a failed run that did not get to it', changed(version(2), { result: 'failed' }), version(2)],
  ])('is not that of %s', async (_, run, live) => {
    expect(await history(changed(version(1)), run).lastNumber(live)).toBe(1);
  });

  test('is not that of a failed run whose image a later run found unchanged', async () => {
    const runs = [
      changed(version(1)),
      changed(version(2), { result: 'failed' }),
      changed(version(2), { command: 'restore' }),
    ];
    expect(await history(...runs).lastNumber(version(4))).toBe(1);
  });

  test('is that of a failed run that did change or delete it, also once it is restored', async () => {
    const { lastNumber } = history(changed(version(1)), changed(version(2), { result: 'failed' }));
    const restored = { ...version(4), data: version(2).data };
    for (const live of [version(3), undefined, restored, version(2, 'second')]) expect(await lastNumber(live)).toBe(2);
  });

  test('is not told by a write to the status', async () => {
    const at = (resourceVersion: string, generation: number) => ({
      ...deployment('app', {}, { uid: 'a', resourceVersion, generation }),
      status: {},
    });
    const { revisions } = history(changed(at('1', 1)), changed(at('2', 2), { result: 'failed' }));
    const chosen = async (live: any) => (await lastImage(keyOf(live), revisions, async () => live)).revision.revision;
    expect([await chosen(at('3', 2)), await chosen(at('3', 3))]).toEqual([1, 2]);
  });

  test('is in doubt where a later revision cannot be read, unless that was killed as it was stored', async () => {
    const runs = [
      { unread: ['default'] },
      { isGone: true },
      { unread: ['other'] },
      { unread: ['default'], result: 'unfinished' },
    ];
    expect((await history(changed(version(1)), ...runs).last()).doubts).toEqual([3, 2]);
  });
});

describe('--from', () => {
  const { revisions } = history(
    {},
    { created: [KEY] },
    {},
    changed(version(1)),
    changed(version(2), { command: 'restore' }),
    {},
  );

  test.each([
    [2, 4],
    [3, 4],
    [4, 4],
    [5, 5],
  ])('%i takes the image of revision %i', async (from, expected) => {
    expect((await imageFrom(KEY, revisions, from)).revision.revision).toBe(expected);
  });

  test.each([
    [1, 'did not exist at revision 1: revision 2 created it.'],
    [6, 'Neither revision 6 nor a later one has stored ConfigMap default/app.'],
    [7, 'There is no stored revision 7.'],
  ])('%i is an error that lists the revisions to choose from', async (from, fault) => {
    expect(await failureOf(imageFrom(KEY, revisions, from))).toContain(`${fault} It is stored in revisions 4 and 5`);
  });

  test("takes the number of a release's last revision for the state before its take-over", async () => {
    const taken = history(changed(version(1), { revision: 3, inherited: [{}, {}] })).revisions;
    expect((await imageFrom(KEY, taken, 2)).revision.revision).toBe(3);
    expect(await failureOf(imageFrom(KEY, taken, 1))).toContain('There is no stored revision 1.');
  });

  test.each(['0', 'last', '1.5'])('refuses %s', async (text) => {
    expect(await cli('restore', KEY, '--from', text)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Give a number'),
    });
  });
});

describe('the last applied config', () => {
  const undone = [{}, { result: 'failed' }, { command: 'rollback', rolledBackTo: 1 }];
  const IN_FORCE = { rollback: { to: 1, time: '' } };

  test.each([
    ['the last apply while a rollback is in force', undone, IN_FORCE, 2],
    ['what a rollback went to, once an apply that stored nothing has ended it', undone, {}, 3],
    ['the same after a restore', [...undone, { command: 'restore' }], {}, 3],
    ['the same after an apply of another addon', [...undone, { only: ['other'] }], {}, 3],
    ['a later apply', [...undone, {}], {}, 4],
    ['the last apply after a rollback of another addon', [{}, {}, { command: 'rollback', only: ['other'] }], {}, 2],
    ['the last apply after a rollback that was killed', [{}, {}, { command: 'rollback', result: 'unfinished' }], {}, 2],
    ['the last apply after a destroy, which also ends a rollback', [...undone, { command: 'destroy' }], {}, 2],
  ])('is %s', (_, runs, inventory, expected) => {
    expect(withLastConfig('app', history(...runs).revisions.newestFirst, inventory)?.revision).toBe(expected);
  });
});

describe('a name', () => {
  const { revisions } = history(changed(version(1)), changed(deployment('web')));

  test('may be in any capitals, with or without its group', async () => {
    for (const typed of ['deployment/default/web', 'Deployment.apps/default/web'])
      expect(await findKey(typed, revisions)).toBe('Deployment.apps/default/web');
  });

  test.each([
    ['ConfigMap/default/ap', `Did you mean "${KEY}"?`],
    ['ConfigMap/app', KEY],
    ['ConfigMap/kube-system/brownfield-shop', 'An inventory is never stored'],
    ['Secret/kube-system/brownfield.revision.shop.1', 'A revision that is gone cannot be brought back.'],
  ])('%s is explained', async (typed, remedy) => {
    expect(await failureOf(findKey(typed, revisions))).toContain(remedy);
  });
});

describe('a decision', () => {
  const served = (plural: string, versions = ['v1']) => ({ plural, namespaced: true, versions });
  const kinds = [
    'ConfigMap',
    'Secret',
    'Deployment.apps',
    'StatefulSet.apps',
    'PersistentVolume',
    'HorizontalPodAutoscaler.autoscaling',
  ];

  function decide(
    subjects: { image: any; live?: any; doubts?: number[] }[],
    related: any[] = [],
    helmReleases: any[] = [],
  ) {
    const cluster = clusterOf({
      ...emptyCluster(),
      helmReleases,
      served: Object.fromEntries(kinds.map((kind) => [kind, served(kind)])),
    });
    return decideAll({
      subjects: subjects.map(({ image, live, doubts = [] }) => ({
        key: keyOf(image),
        live,
        image: { object: image, fate: 'changed', revision: { revision: 2 } as any, doubts },
      })),
      cluster,
      ownership: new Ownership({ cluster, platform: { name: 'shop', inventoryNamespace: 'kube-system' } }),
      related: new Map(related.map((one) => [keyOf(one), one])),
    });
  }
  const outcomeOf = (...args: Parameters<typeof decide>) =>
    decide(...args).map(({ action, problem }) => problem?.code ?? action)[0];

  const set = (replicas: number, whenScaled: string) => ({
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'db', namespace: 'default' },
    spec: {
      replicas,
      persistentVolumeClaimRetentionPolicy: { whenScaled },
      volumeClaimTemplates: [{ metadata: { name: 'data' } }],
    },
  });

  test('never makes Kubernetes delete claims or a volume', () => {
    expect(outcomeOf([{ image: set(1, 'Delete'), live: set(3, 'Delete') }])).toBe('would-delete-volumes');
    expect(outcomeOf([{ image: set(1, 'Retain'), live: set(3, 'Delete') }])).toBe('update');
    expect(outcomeOf([{ image: set(3, 'Delete'), live: set(1, 'Delete') }])).toBe('update');

    const spec = { maxReplicas: 2, scaleTargetRef: { kind: 'StatefulSet', name: 'db' } };
    const autoscaler = { ...set(0, ''), apiVersion: 'autoscaling/v1', kind: 'HorizontalPodAutoscaler', spec };
    expect(outcomeOf([{ image: autoscaler }], [set(3, 'Delete')])).toBe('would-delete-volumes');
    expect(outcomeOf([{ image: autoscaler }], [set(2, 'Delete')])).toBe('create');

    const volume = (persistentVolumeReclaimPolicy: string, phase: string) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: 'disk' },
      spec: { persistentVolumeReclaimPolicy },
      status: { phase },
    });
    expect(outcomeOf([{ image: volume('Delete', 'Bound'), live: volume('Retain', 'Released') }])).toBe(
      'would-delete-volumes',
    );
    expect(outcomeOf([{ image: volume('Delete', 'Bound'), live: volume('Retain', 'Bound') }])).toBe('update');
  });

  test("blocks what is in doubt, being deleted or another platform's", () => {
    const live = (metadata: object) => configMap('app', { key: 'other' }, { uid: 'second', ...metadata });
    const image = version(1);
    expect(outcomeOf([{ image, doubts: [3] }])).toBe('revision-incomplete');
    expect(outcomeOf([{ image, live: live({ deletionTimestamp: 'now' }) }])).toBe('being-deleted');
    expect(outcomeOf([{ image, live: live({ labels: { 'brownfield/platform': 'theirs' } }) }])).toBe(
      'owned-by-another',
    );
  });

  test('undoes our own change to an object that another tool managed then too', () => {
    const ofFlux = (key: string) =>
      configMap('app', { key }, { uid: 'same', labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } });
    expect(outcomeOf([{ image: ofFlux('old'), live: ofFlux('new') }])).toBe('update');
    const before = configMap('app', { key: 'old' }, { uid: 'same' });
    expect(outcomeOf([{ image: before, live: ofFlux('new') }])).toBe('owned-by-another');
  });

  test("brings back only a record that Helm cannot see, while its release's name is free", () => {
    const hidden = helmRelease();
    hidden.metadata.labels = { ...hidden.metadata.labels, owner: 'brownfield', 'brownfield/taken-over-by': 'shop' };
    expect(outcomeOf([{ image: hidden }])).toBe('create');
    expect(outcomeOf([{ image: hidden }], [], [{ name: 'theirs', namespace: 'default' }])).toBe('not-restorable');
    expect(outcomeOf([{ image: helmRelease() }])).toBe('not-restorable');
  });

  test('keeps a living owner, drops its namesake, and orders objects that own each other', () => {
    const owner = (uid: string, metadata: object = {}) => deployment('web', {}, { uid, ...metadata });
    const image = configMap('app', {}, { uid: 'child', ...ownedBy(owner('old')) });
    const referencesWith = (live: object) => decide([{ image }], [live])[0].object.metadata.ownerReferences;
    expect(referencesWith(owner('old'))).toEqual(image.metadata.ownerReferences);
    expect(referencesWith(owner('new'))).toEqual([]);
    expect(decide([{ image }, { image: owner('old', ownedBy(image)) }]).map(({ key }) => key)).toEqual([
      'Deployment.apps/default/web',
      KEY,
    ]);
  });
});

describe('the differences', () => {
  const word = fc.constantFrom('a', 'b', 'c');
  const workload = fc
    .record({
      env: fc.option(fc.array(fc.record({ name: word, value: word }), { maxLength: 3 }), { nil: undefined }),
      args: fc.option(fc.array(word, { maxLength: 2 }), { nil: undefined }),
      stdin: fc.option(fc.boolean(), { nil: undefined }),
      labels: fc.dictionary(word, word),
    })
    .map(({ labels, ...container }) => JSON.parse(JSON.stringify(deployment('web', container, { labels }))));

  test('are empty only if nothing changes', () => {
    fc.assert(
      fc.property(workload, workload, (live, image) => {
        expect(differencesBetween(live, image).length === 0).toBe(sameContent(live, image));
        expect(differencesBetween(live, structuredClone(live))).toEqual([]);
      }),
    );
  });

  test("show none of a Secret's values, whether they come, go or change", () => {
    const copy = 'kubectl.kubernetes.io/last-applied-configuration';
    const ofSecret = fc.option(fc.dictionary(word, fc.constantFrom('QQQ', 'ZZZ')), { nil: undefined }).map((data) => ({
      ...secret('db', undefined, { annotations: data && { [copy]: JSON.stringify({ data }) } }),
      stringData: undefined,
      data,
    }));
    fc.assert(
      fc.property(ofSecret, ofSecret, (live, image) => {
        expect(JSON.stringify(differencesBetween(live, image))).not.toMatch(/QQQ|ZZZ/);
      }),
    );
  });

  test('mask a password in a variable that comes or goes', () => {
    const [plain, withPassword] = [[], [{ name: 'DB_PASSWORD', value: 'meadow' }]].map((more) =>
      deployment('web', { env: [{ name: 'MODE', value: 'fast' }, ...more] }),
    );
    for (const found of [differencesBetween(plain, withPassword), differencesBetween(withPassword, plain)]) {
      expect(found.map(({ keyedPath }) => keyedPath)).toEqual([expect.stringContaining('env[name=DB_PASSWORD]')]);
      expect(JSON.stringify(found)).not.toContain('meadow');
    }
  });
});

describe('the write', () => {
  const entry = (manager: string, field: string, rest: object = {}) => ({
    manager,
    operation: 'Update',
    fieldsV1: { [field]: {} },
    ...rest,
  });
  const managedBy = (...managedFields: object[]) => configMap('app', {}, { managedFields, resourceVersion: '7' });

  test('gives back the former managers, and keeps those of the status and of later writes', () => {
    const [ours, replaced, status] = [
      entry('restorer', 'f:a'),
      entry('editor', 'f:b'),
      entry('kubelet', 'f:s', { subresource: 'status' }),
    ];
    const now = managedBy(ours, replaced, status, entry('controller', 'f:new'));
    const { body } = managersRequest(
      managedBy(entry('controller', 'f:a')),
      managedBy(ours, replaced, status),
      now,
      'restorer',
    );
    expect(body).toEqual([
      {
        op: 'add',
        path: '/metadata/managedFields',
        value: [{ ...entry('controller', ''), fieldsV1: { 'f:a': {}, 'f:new': {} } }, status],
      },
      { op: 'add', path: '/metadata/resourceVersion', value: '7' },
    ]);
    expect(managersRequest(managedBy(), managedBy(ours), managedBy(ours), 'restorer').body).toContainEqual(
      expect.objectContaining({ value: [{}] }),
    );
  });

  test('gives up only the address that the server refuses', () => {
    const ports = [{ port: 80, nodePort: 30080 }];
    const web = service('web', {}, { clusterIP: '10.0.0.9', clusterIPs: ['10.0.0.9'], ports });
    const refused = (message: string) =>
      withoutRefusedAddresses(web, new ApiError(422, '', [{ field: 'spec.clusterIPs', message }]));
    expect(refused('failed to allocate IP 10.0.0.9')?.object.spec).toEqual({ selector: { app: 'web' }, ports });
    expect(refused('may not change once set')).toBeUndefined();
  });
});
