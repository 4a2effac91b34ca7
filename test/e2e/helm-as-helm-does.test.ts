import { randomBytes } from 'node:crypto';
import { load } from 'js-yaml';
import { FACTS_CHART } from '../support/charts';
import { namespace, objectOf, secret, widget, widgetCrd } from '../support/objects';
import { ControlPlane } from './support/control-plane';
import { helm, helmProject } from './support/helm';
import { APPLY } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const chart = (folder: string, files: Record<string, unknown>) =>
  Object.fromEntries(
    Object.entries({ 'Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' }, ...files }).map(
      ([path, content]) => [`${folder}/${path}`, content],
    ),
  );
const entry = (name: string, folder: string, more = {}) => ({
  use: 'helm',
  name,
  with: { chart: `./${folder}`, release: name, namespace: name, ...more },
});
const settings = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings }\ndata: { a: "{{ .Values.a }}" }\n';

test('two releases share what is in crds/, while one is upgraded, rolled back or removed', async () => {
  const withFields = (folder: string, fields: Record<string, string | number>) => {
    const schemas = Object.entries(fields).map(([name, value]) => [
      name,
      { type: typeof value === 'string' ? 'string' : 'integer' },
    ]);
    return chart(folder, {
      'crds/widget.yaml': widgetCrd({ v1: objectOf(Object.fromEntries(schemas)) }),
      'templates/widget.yaml': { ...widget('main', fields), metadata: { name: 'main' } },
    });
  };
  const project = await helmProject(
    cluster,
    3,
    { name: 'twins', addons: [entry('east', 'v1'), entry('west', 'v1')] },
    {
      ...withFields('v1', { size: 1, old: 'kept' }),
      ...withFields('v2', { size: 1, colour: 'red', shape: 'round' }),
      ...withFields('v3', { size: 'large' }),
    },
  );
  const specs = async () => (await cluster.get('widgets', '-A')).items.map(({ spec }) => spec);
  const [first, second] = [
    { size: 1, old: 'kept' },
    { size: 1, colour: 'red', shape: 'round' },
  ];
  await project.run(...APPLY);

  project.declare([entry('east', 'v1'), entry('west', 'v2')]);
  await project.run(...APPLY, '--addon', 'west');
  expect(await specs()).toEqual([first, second]);
  await project.expectSettled();
  await project.run('rollback', '--yes', '--no-wait');
  expect(await specs()).toEqual([first, first]);
  await project.run(...APPLY);

  project.declare([entry('east', 'v1'), entry('west', 'v3')]);
  expect((await project.plan()).text).toContain('no CRD serves both');

  project.declare([{ ...entry('east', 'v1'), enabled: false }, entry('west', 'v2')]);
  await project.run(...APPLY);
  expect(await specs()).toEqual([second]);
  await project.expectSettled();
});

test.each([3, 4])('Helm %i: a release with a dot and its values file are taken as Helm takes them', async (major) => {
  const where = `dots-${major}`;
  const values = `base: &base { a: 1, b: 1 }
twice: { a: 1 }
twice: { b: 2 }
merged: { a: 2, <<: *base, b: 2 }
public: no
---
twice: { c: 3 }
`;
  const project = await helmProject(cluster, major, { name: where, addons: [] }, { ...FACTS_CHART, 'v.yaml': values });
  await helm(project, 'install', 'my.app', './facts', '-n', where, '--create-namespace', '-f', 'v.yaml');
  await project.run('import', 'helm', `${where}/my.app`, '--chart', './facts');
  await project.run(...APPLY);

  project.declare(
    [entry(where, 'facts', { release: 'my.app', valueFiles: ['v.yaml'] })].map((one) => ({ ...one, name: 'my.app' })),
  );
  const plan = await project.plan();
  expect(plan.object('ConfigMap', 'my.app').action).toBe('unchanged');
  expect(plan.codes.includes('values-ignored')).toBe(major === 3);
  await project.run(...APPLY);
  await project.run('eject', 'my.app', '--yes');
  const stored: any = load(await helm(project, 'get', 'values', 'my.app', '-n', where, '-o', 'yaml'));
  expect(stored).toMatchObject({ twice: major === 3 ? { b: 2 } : { b: 2, c: 3 }, merged: { a: 1, b: 2 } });
});

test.each([3, 4])('Helm %i: the notes are shown, masked, after a new revision', async (major) => {
  const where = `notes-${major}`;
  await cluster.create(namespace(where), secret('theirs', { key: 'from-another-team' }, { namespace: where }));
  const files = chart('shop', {
    'templates/settings.yaml': settings,
    'templates/login.yaml': `apiVersion: v1
kind: Secret
metadata: { name: login }
stringData: { admin-user: admin, admin-password: "{{ .Values.phrase }}" }
`,
    'templates/NOTES.txt': `
Revision {{ .Release.Revision }}, upgrade {{ .Release.IsUpgrade }}, a is {{ .Values.a }}. Été ⚠️
Say {{ .Values.phrase }} or {{ randAlpha 9 | lower }} or {{ (lookup "v1" "Secret" "${where}" "theirs").data.key | b64dec }} there.
  export PASSWORD=$(kubectl get secret login -o jsonpath="{.data.admin-password}" | base64 -d)
`,
    'charts/part/Chart.yaml': { apiVersion: 'v2', name: 'part', version: '1.0.0' },
    'charts/part/templates/NOTES.txt': 'Of the subchart',
  });
  const project = await helmProject(cluster, major, { name: where }, files);
  await helm(project, 'package', 'shop');
  const apply = async (a: number, ...flags: string[]) => {
    project.declare([entry(where, major === 3 ? 'shop' : 'shop-1.0.0.tgz', { values: { a, phrase: 'open-sesame' } })]);
    const result = await project.try(...APPLY, ...flags);
    expect(result).toMatchObject({ status: 0 });
    return result;
  };
  expect((await apply(1)).stderr).toContain(`Notes of ${where}:
  Revision 1, upgrade false, a is 1. Été ⚠️
  Say *** or *** or *** there.
    export PASSWORD=$(kubectl get secret login -o jsonpath="{.data.admin-password}" | base64 -d)

`);
  expect((await apply(1)).output).not.toContain('Notes');
  const { stdout, stderr } = await apply(2, '--json');
  expect(JSON.parse(stdout).result).toBe('applied');
  expect(stderr).toContain('Revision 2, upgrade true, a is 2.');
});

test('eject refuses a record that Kubernetes would not store, before it asks', async () => {
  const files = chart('shop', {
    'templates/settings.yaml': settings,
    'video.txt': randomBytes(800_000).toString('base64'),
  });
  const project = await helmProject(cluster, 3, { name: 'large', addons: [entry('large', 'shop')] }, files);
  await project.run(...APPLY);
  expect((await project.try('eject', 'large')).output).toMatch(
    /would take \d+ KiB, and Kubernetes stores at most 1024/,
  );
  project.write({ 'shop/.helmignore': 'video.txt\n' });
  await project.run('eject', 'large', '--yes');
  expect(await helm(project, 'list', '-n', 'large', '--short')).toBe('large\n');
});

test('eject gives Helm an object that the chart dropped and kept, so a later upgrade can have it back', async () => {
  const kept = `{{ if .Values.a }}\n${settings.replace('settings', 'kept, annotations: { helm.sh/resource-policy: keep }')}{{ end }}`;
  const files = chart('shop', { 'templates/settings.yaml': settings, 'templates/kept.yaml': kept });
  const project = await helmProject(
    cluster,
    3,
    { name: 'kept', addons: [entry('kept', 'shop', { values: { a: 1 } })] },
    files,
  );
  await project.run(...APPLY);
  project.declare([entry('kept', 'shop', { values: { a: 0 } })]);
  await project.run(...APPLY);
  await project.run('eject', 'kept', '--yes');
  await helm(project, 'upgrade', 'kept', './shop', '-n', 'kept', '--set', 'a=2');
  expect((await cluster.get('configmap', 'kept', '-n', 'kept')).data).toEqual({ a: '2' });
});
