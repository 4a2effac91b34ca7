import { formatHistory } from '../../lib/commands/history/format';
import { historyReportOf } from '../../lib/commands/history/report';
import type { Revision } from '../../lib/model/revision';
import { revision } from '../support/revisions';

const platform = { name: 'shop', inventoryNamespace: 'kube-system' };
const reportOf = (...revisions: Revision[]) => historyReportOf({ platform, revisions }, 'prod');
const helm = { addon: 'web', release: 'shop/web', result: 'succeeded' as const };
const takeOver = revision(3, {
  previous: undefined,
  addons: [{ name: 'web', version: '2.0.0', change: 'take-over' }],
  inherited: [
    { ...helm, revision: 7, command: 'helm install' },
    { ...helm, revision: 8, command: 'helm upgrade', version: '2.0.0', time: '2025-01-01T08:00:00.123456Z' },
  ],
});

test("every row of the JSON has the same keys, also Helm's, and none says where content is stored", () => {
  const stored = { ...takeOver, token: 'abc123', parts: { shop: 1 } };
  const { revisions } = JSON.parse(JSON.stringify(reportOf(stored)));
  expect(revisions.map((one) => [one.revision, one.helm?.revision])).toEqual([
    [1, 7],
    [2, 8],
    [3, undefined],
  ]);
  for (const one of revisions) {
    const keys = Object.keys(one);
    expect(keys.slice(0, 8)).toEqual(['revision', 'time', 'user', 'commit', 'dirty', 'command', 'result', 'addons']);
    expect(keys.filter((key) => ['token', 'parts'].includes(key))).toEqual([]);
  }
});

test('the table names only the addons that changed, and says where a rollback would go', () => {
  const many = Array.from({ length: 30 }, (_, index) => ({
    name: `addon-${index}`,
    change: index < 4 ? 'update' : 'unchanged',
  }));
  const report = reportOf(
    takeOver,
    revision(4, {
      user: 'ada\u001b[2J\n',
      commit: { id: '0123456789abcdef', isDirty: true },
      result: 'failed',
      counts: { created: 2, changed: 5, deleted: 1 },
      addons: [...many, { name: 'web', version: '2.1.0', change: 'upgrade' }],
    }),
    revision(5, { command: 'rollback', rolledBackTo: 3, only: ['web'], result: 'unfinished', previous: 3 }),
  );
  expect(formatHistory(report, false)).toMatchInlineSnapshot(`
   "revision  time                     user      commit         command                           result      objects                          addons
   1         -                        -         -              helm install (Helm's revision 7)  succeeded   -                                web
   2         2025-01-01 08:00:00 UTC  -         -              helm upgrade (Helm's revision 8)  succeeded   -                                web 2.0.0
   3         2026-03-01 10:00:00 UTC  -         -              apply                             succeeded   1 changed                        web 2.0.0 (take-over)
   4         2026-03-01 10:00:00 UTC  ada�[2J   0123456-dirty  apply                             failed      2 created, 5 changed, 1 deleted  web 2.1.0 (upgrade), addon-0 (update), addon-1 (update) and 2 more
   5         2026-03-01 10:00:00 UTC  -         -              rollback to 3 --addon web         unfinished  1 changed                        -

   An unfinished run is still under way, or was stopped. It may have made only some of its changes.
   A failed run lists what it set out to do, and may have done only some of it.
   A dirty commit had uncommitted changes beside it.
   Helm's revisions are from before the take-over. A rollback to one of them changes only its addon.
   "brownfield rollback" would go back to revision 3.
   "
  `);
});

test.each([
  [[takeOver], 'the state before revision 3, if anything was installed then.'],
  [[revision(2), revision(9)], 'the state before revision 9.'],
])('where the revision to go back to is not stored, it is named by the next', (revisions, target) => {
  expect(formatHistory(reportOf(...revisions), false)).toContain(`"brownfield rollback" would go back to ${target}`);
});
