import { Platform } from 'brownfield';
import fc from 'fast-check';
import { handedOver } from '../../lib/apply/write/handover';
import { fieldSetOf } from '../../lib/kubernetes/schemas/field-set';
import { schemaFor } from '../../lib/kubernetes/schemas/structure';
import { appliedAs } from '../../lib/model/plan';
import { isManagedStep } from '../../lib/model/step';
import { planPlatform } from '../../lib/render/flow';
import { clusterWithOurs, Objects } from '../support/declare';
import { configMap } from '../support/objects';

/** What has become of one key since we adopted the ConfigMap. */
const HISTORIES = {
  ours: { holders: ['brownfield-test'], isDeclared: true, expected: 'declared' },
  drifted: { holders: ['kubectl-edit'], isDeclared: true, expected: 'declared' },
  taken: { holders: ['some-operator'], isDeclared: true, expected: 'live' },
  ignored: { holders: ['brownfield-test'], isDeclared: true, expected: 'live' },
  'ignored and edited': { holders: ['kubectl-edit'], isDeclared: true, expected: 'live' },
  dropped: { holders: ['brownfield-test'], isDeclared: false, expected: undefined },
  "dropped, and still the installer's too": {
    holders: ['brownfield-test', 'kubectl-create'],
    isDeclared: false,
    expected: undefined,
  },
  "dropped, and a person's too": { holders: ['brownfield-test', 'kubectl-edit'], isDeclared: false, expected: 'live' },
  added: { holders: ['kubectl-edit'], isDeclared: false, expected: 'live' },
  'never declared': { holders: ['kubectl-create'], isDeclared: false, expected: 'live' },
};

test('each key of an adopted object ends as the table of field ownership says, and the plan names just those that change', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom(...Object.keys(HISTORIES)), { minLength: 1, maxLength: 8 }),
      async (names) => {
        const keys = names.map((name, index) => ({ key: `key${index}`, name, ...HISTORIES[name] }));
        const dataOf = (chosen: any[], value: string) => Object.fromEntries(chosen.map(({ key }) => [key, value]));
        const cluster = await clusterWithOurs([configMap('x')], [configMap('x')], { onExisting: 'adopt' });
        const { metadata }: any = cluster.get('ConfigMap', 'x');
        const managedFields = ['brownfield-test', 'kubectl-edit', 'kubectl-create', 'some-operator'].map((manager) => {
          const held = configMap(
            'x',
            dataOf(
              keys.filter(({ holders }) => holders.includes(manager)),
              '',
            ),
          );
          const operation = manager === 'brownfield-test' ? 'Apply' : 'Update';
          return { manager, operation, fieldsV1: fieldSetOf({ data: held.data }, schemaFor(held)) };
        });
        const live = configMap('x', dataOf(keys, 'live'), { ...metadata, resourceVersion: '7', managedFields });
        cluster.put(live);

        const ignore = keys.filter(({ name }) => name.startsWith('ignored')).map(({ key }) => `data.${key}`);
        const platform = new Platform('test', { objects: { 'ConfigMap/default/x': { ignore } } });
        new Objects(platform, 'objects', {
          objects: [
            configMap(
              'x',
              dataOf(
                keys.filter(({ isDeclared }) => isDeclared),
                'declared',
              ),
            ),
          ],
        });
        const { plan } = await planPlatform(platform, cluster.source(), appliedAs('yaml'));
        const { write, differences = [] } = plan.steps
          .filter(isManagedStep)
          .find(({ key }) => key === 'ConfigMap/default/x')!;

        // Server-side apply: what we send wins, and what we held alone and no longer send goes.
        const entries: any[] = write.handover ? handedOver(live, write.handover, 'brownfield-test') : managedFields;
        const stays = (key: string) =>
          entries.some(({ manager, fieldsV1 }) => manager !== 'brownfield-test' && fieldsV1['f:data']?.[`f:${key}`]);
        const outcome = keys.map(({ key }) => (write.body.data as any)?.[key] ?? (stays(key) ? 'live' : undefined));
        expect(outcome).toEqual(keys.map(({ expected }) => expected));
        const changing = keys.filter(({ expected }) => expected !== 'live').map(({ key }) => `data.${key}`);
        // Where every key goes, the plan names the map.
        const named = differences.flatMap(({ path }) => (path === 'data' ? changing : path));
        expect(named.sort()).toEqual(changing);
      },
    ),
    { numRuns: 200 },
  ));
