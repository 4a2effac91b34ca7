import { clusterWithOurs, planObjects } from '../support/declare';
import { configMap, crdFor, deployment, ownedBy, resourceOf } from '../support/objects';

const STAYS = [configMap('stays'), crdFor('Database')];
const role = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  metadata: { name: 'web', namespace: 'default' },
};
const OWNERS = {
  ConfigMap: [configMap('web')],
  Database: [resourceOf('Database', 'web')],
  Deployment: [deployment('web'), role],
};

const linking = (manager: string) => ({ manager, fieldsV1: { 'f:metadata': { 'f:ownerReferences': {} } } });
const writing = (manager: string) => ({ manager, fieldsV1: { 'f:data': {} } });

test.each([
  ["an operator's child", 'Database', true, [linking('main')], 'delete'],
  ['the same, edited by hand', 'Database', true, [linking('main'), writing('kubectl-edit')], 'delete'],
  ['a child without the controller mark', 'Database', false, [linking('database-operator')], 'delete'],
  [
    'the same, from a nameless program that writes the status',
    'Database',
    false,
    [linking('Go-http-client')],
    'delete',
  ],
  ['a delete hook of ours', 'ConfigMap', false, [linking('brownfield-test')], 'delete'],
  ["our operator's lock", 'Deployment', false, [linking('manager')], 'delete'],
  [
    "a person's manifest that an operator has claimed",
    'Database',
    true,
    [writing('kubectl-create'), linking('main')],
    'blocked',
  ],
  [
    'an object that a person has tied to it',
    'Database',
    false,
    [writing('manager'), linking('kubectl-patch')],
    'blocked',
  ],
  ["Helm's object", 'Database', true, [linking('helm')], 'blocked'],
  ["another platform's object", 'ConfigMap', false, [linking('brownfield-other')], 'blocked'],
  ["a script's object", 'Database', false, [linking('backup-script')], 'blocked'],
  ["another operator's object", 'ConfigMap', false, [linking('backup-operator')], 'blocked'],
] as const)('%s, of a %s', async (_, kind, controller, managedFields, action) => {
  const cluster = await clusterWithOurs([...STAYS, ...OWNERS[kind]]);
  const owner: any = cluster.get(kind, 'web');
  const status = { manager: 'Go-http-client', subresource: 'status', fieldsV1: { 'f:status': {} } };
  cluster.put({ ...owner, metadata: { ...owner.metadata, managedFields: [status] } });
  const ownerReferences = ownedBy(owner).ownerReferences.map((one) => ({ ...one, controller }));
  cluster.put(configMap('child', {}, { ownerReferences, managedFields }));
  expect((await planObjects(STAYS, cluster)).object(kind, 'web')).toMatchObject({
    action,
    reason: expect.stringContaining('along ConfigMap default/child'),
  });
});

test('an object that is still declared keeps its owner, and one that is dropped with it does not', async () => {
  const cluster = await clusterWithOurs([...STAYS, configMap('owner'), configMap('child')]);
  const child: any = cluster.get('ConfigMap', 'child');
  cluster.put({ ...child, metadata: { ...child.metadata, ...ownedBy(cluster.get('ConfigMap', 'owner')) } });
  expect((await planObjects([...STAYS, configMap('child')], cluster)).object('ConfigMap', 'owner')?.action).toBe(
    'blocked',
  );
  expect((await planObjects(STAYS, cluster)).problems).toEqual([]);
});
