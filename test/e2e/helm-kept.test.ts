import { namespace as namespaceNamed, widgetCrd } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { helm, helmProject } from './support/helm';

const CHART = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
  'chart/templates/always.yaml': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'always' } },
  'chart/templates/login.yaml': `{{- if .Values.login }}
apiVersion: v1
kind: Secret
metadata: { name: login, annotations: { helm.sh/resource-policy: keep } }
stringData: { password: {{ randAlphaNum 16 | quote }} }
{{- end }}`,
};

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

test.each(['helm', 'take-over'])('a kept object that %s dropped comes back with its value', async (namespace) => {
  const project = await helmProject(cluster, 3, { name: namespace, addons: [] }, CHART);
  const apply = async (login: boolean) => {
    const options = { chart: './chart', release: 'app', namespace, takeOver: true, values: { login } };
    project.declare([{ use: 'helm', name: 'app', with: options }]);
    await project.run('apply', '--yes');
    await project.expectSettled();
  };
  const secret = () => cluster.call('GET', `/api/v1/namespaces/${namespace}/secrets/login`);
  await helm(project, 'install', 'app', './chart', '-n', namespace, '--create-namespace', '--set', 'login=true');
  if (namespace === 'helm') await helm(project, 'upgrade', 'app', './chart', '-n', namespace, '--set', 'login=false');
  const { data } = await secret();

  await apply(false);
  await apply(true);
  expect(await secret()).toMatchObject({ data, metadata: { labels: { 'brownfield/platform': namespace } } });
});

test('Helm can take back a CRD and a namespace that the chart dropped before an eject', async () => {
  const optional = (object: object) => `{{- if .Values.more }}\n${JSON.stringify(object, undefined, 1)}\n{{- end }}`;
  const files = {
    ...CHART,
    'chart/templates/crd.yaml': optional(widgetCrd()),
    'chart/templates/room.yaml': optional(namespaceNamed('room')),
  };
  const project = await helmProject(cluster, 3, { name: 'dropped', addons: [] }, files);
  for (const more of [true, false]) {
    project.declare([
      { use: 'helm', name: 'app', with: { chart: './chart', release: 'app', namespace: 'dropped', values: { more } } },
    ]);
    await project.run('apply', '--yes');
  }
  await project.run('eject', 'app', '--yes');
  expect((await cluster.get('namespace', 'dropped')).metadata.annotations ?? {}).toEqual({});
  await helm(project, 'upgrade', 'app', './chart', '-n', 'dropped', '--set', 'more=true');
  expect(await helm(project, 'get', 'manifest', 'app', '-n', 'dropped')).toContain('CustomResourceDefinition');
});
