import { ControlPlane } from './support/control-plane';
import { APPLY, Project } from './support/project';

const chart = (version: string) => ({
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'wiki', version },
  'chart/templates/settings.yaml': `
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels: { helm.sh/chart: "{{ .Chart.Name }}-{{ .Chart.Version }}" }
data: { theme: dark, word: "{{ .Values.word }}", drawn: "made-{{ randNumeric 6 }}" }
`,
});

test("a plan shows a chart's new objects without its secrets, its upgrade, and what is missing", async () => {
  const cluster = await ControlPlane.start();
  const values = { word: { $env: 'WORD' } };
  const addons = [{ use: 'helm', name: 'wiki', with: { chart: './chart', namespace: 'default', values } }];
  const project = new Project(cluster, { name: 'review', addons }, chart('9.5.18'));
  project.env.WORD = 'canary';
  const printed = async (...flags: string[]) => (await project.try('plan', ...flags)).stdout;

  const first = await printed('--show-created');
  expect(first).toMatch(/^wiki \(install, chart 9\.5\.18\)[^]*theme: dark/);
  expect(first).not.toMatch(/canary|made-/);
  await project.run(...APPLY);
  expect(await printed()).toMatch(/^wiki \(unchanged\)/);

  project.write(chart('10.1.1'));
  await project.run('inspect', '-o', 'snapshot.json');
  for (const source of [[], ['--cluster', 'snapshot.json']])
    expect(await printed(...source)).toMatch(/^wiki \(upgrade, chart 9\.5\.18 -> 10\.1\.1\)/);

  await cluster.kubectl('delete', 'configmap', 'settings');
  expect((await project.plan()).object('ConfigMap', 'settings')).toMatchObject({ action: 'create', missing: true });
});
