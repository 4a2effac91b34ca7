import { listerOver } from '../../lib/cluster/snapshot/source';
import { discardedRecords } from '../../lib/helm/rollback/discarded-records';
import { RELEASE_PREFIX } from '../../lib/model/marks';

const record = (version: number, { uid = `uid-${version}`, owner = 'brownfield', namespace = 'db' } = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: {
    name: `sh.helm.release.v1.pg.v${version}`,
    namespace,
    uid,
    labels: { name: 'pg', version: String(version), owner, 'brownfield/taken-over-by': 'shop' },
  },
});
const ours = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `${RELEASE_PREFIX}pg`, namespace: 'db' } };
const uninstalling = (...records: object[]) => ({
  before: [ours, ...records].map((object: any) => ({ object, fate: 'deleted' as const })),
});
const BOTH = uninstalling(record(1), record(2));

test.each([
  ['all, if the name is free', [BOTH], [], ['uid-1', 'uid-2']],
  ['the rest, after a run that was cut short', [BOTH], [record(1)], ['uid-2']],
  ['those that lay in another namespace', [uninstalling(record(1, { namespace: 'flux' }))], [], ['uid-1']],
  ['those of the first uninstallation', [BOTH, uninstalling(record(1, { uid: 'later' }))], [], ['uid-1', 'uid-2']],
  ['none, if the release had none then', [uninstalling(), BOTH], [], []],
  ['none, if Helm has the name again', [BOTH], [record(1, { owner: 'helm', uid: 'later' })], []],
  ['none, beside those of a later take-over', [BOTH], [record(1, { uid: 'later' })], []],
])('the hidden records that a rollback brings back are %s', async (_, later, live, expected) => {
  const discarded = await discardedRecords(later, 'shop', listerOver(live));
  expect(discarded.flatMap(({ records }) => records.map(({ metadata }) => metadata.uid))).toEqual(expected);
});
