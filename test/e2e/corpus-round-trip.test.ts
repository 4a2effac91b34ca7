import { ControlPlane } from './support/control-plane';
import { corpusChart } from './support/corpus-files';
import { helm } from './support/helm';
import { roundTrip } from './support/round-trip';
import { describeWithShared } from './support/shared';

/** The corpus's upgrades drop little, so each old chart also gets an object and a field that the new one lacks. */
const dropped = (keys: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\ndata: { ${keys} }\n`;
const EXTRAS = {
  'old/templates/extras.yaml': `${dropped('stays: a, goes: b')}---\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: goes }\n`,
  'new/templates/extras.yaml': dropped('stays: a'),
};

describeWithShared.each([3, 4])('Helm %i', (major) => {
  let cluster: ControlPlane;
  beforeAll(async () => {
    cluster = await ControlPlane.start({ controllers: true, extraControllers: ['replicaset'] });
  });
  afterAll(() => cluster.stop());

  test.each(['grafana', 'ingress-nginx', 'external-secrets'])(
    '%s comes in, is upgraded, and goes back',
    async (name) => {
      const { project, installed, upgraded, upgradedByHelm, rolledBack } = await roundTrip(cluster, major, {
        chart: './old',
        nextChart: './new',
        files: { ...corpusChart(name, 'old', 'old'), ...corpusChart(name, 'new', 'new'), ...EXTRAS },
        namespace: name,
        release: name,
        values: [{}, {}],
        applyFlags: ['--no-wait'],
      });
      const extrasIn = (state: any) => ['ConfigMap/goes' in state, 'goes' in state['ConfigMap/settings'].data];
      expect([installed, upgraded, upgradedByHelm, rolledBack].map(extrasIn)).toEqual([
        [true, true],
        [false, false],
        [true, true],
        [false, false],
      ]);
      await helm(project, 'uninstall', name, '-n', name);
    },
  );
});
