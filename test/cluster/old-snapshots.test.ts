import { snapshotSource } from '../../lib/cluster/snapshot/source';
import { emptyCluster } from '../../lib/model/snapshot';
import { Managers } from '../../lib/plan/diff/managers';
import { configMap } from '../support/objects';

const read = (stored: object) => snapshotSource({ ...emptyCluster(), ...stored }).cover([]);

test('version 1 still tells which fields are ours alone, and does not pass for knowing the rest', async () => {
  const alone = { 'f:metadata': { 'f:labels': { 'f:brownfield/platform': {} } }, 'f:data': { 'f:ours': {} } };
  const object = configMap('one');
  const writers = [{ manager: 'kubectl', marked: true, alone }, { manager: 'kubectl-edit' }];
  const snapshot = await read({ version: 1, objects: [{ ...object, metadata: { ...object.metadata, writers } }] });
  expect([snapshot.version, snapshot.survey]).toEqual([2, undefined]);

  const managers = new Managers(snapshot.objects[0], 'shop');
  expect(managers.isKnown).toBe(false);
  expect(['f:ours', 'f:theirs'].map((key) => managers.isOurs(['f:data', key]))).toEqual([true, false]);
});

test('a survey from before owned objects were read says that none was', async () => {
  const survey = { read: {}, unread: {}, ties: [] };
  expect((await read({ survey })).survey).toEqual({ ...survey, owned: { found: [], unread: 'everything' } });
  const owned = { found: [], unread: ['Secret'] };
  expect((await read({ survey: { ...survey, owned } })).survey).toEqual({ ...survey, owned });
});
