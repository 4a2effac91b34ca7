import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../support/scratch';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { APP_CHART, editConfig, liveApp, readYaml } from './support/imports';
import { APPLY, type Project } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const CHECKED = 'Checked: the entry renders what Helm applied';
const UPGRADE_HOOK = APP_CHART['app/templates/seed.yaml']
  .replaceAll('seed', 'migrate')
  .replace('post-install', 'pre-upgrade');
const configMap = (name: string, data: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\ndata:\n${data.replace(/^/gm, '  ')}\n`;

async function release(where: string, major: number, files: Record<string, unknown>) {
  const project = await helmProject(cluster, major, { name: where, addons: [] }, {});
  const source = scratch({ ...APP_CHART, ...files });
  await succeed(project.exec('git', ['init', '-q']));
  const withHelm = (verb: string, chart: string, ...rest: string[]) =>
    helm(project, verb, 'app', join(source, chart), '-n', where, '--create-namespace', '--no-hooks', ...rest);
  const importIt = async (...rest: string[]) => {
    const { stdout, stderr } = await project.try('import', 'helm', `${where}/app`, ...rest);
    return stdout + stderr;
  };
  const contents = async () => {
    const { items } = await cluster.get('configmaps,secrets,deployments,jobs', '-n', where);
    return items
      .filter(({ metadata }) => !/^(brownfield|sh\.helm)/.test(metadata.name))
      .map(({ metadata, data, spec }) => ({ name: metadata.name, data, spec }));
  };
  const expectQuietTakeOver = async () => {
    const before = await contents();
    await project.run(...APPLY);
    expect(await contents()).toEqual(before);
    await project.expectSettled();
  };
  /** Helm's next upgrade, with the values that it gets back, changes no more than a generated password. */
  const expectQuietEject = async (chart: string, ...rest: string[]) => {
    const steady = async () => (await contents()).map((one) => ({ ...one, data: { ...one.data, generated: '' } }));
    const before = await steady();
    await project.run('eject', 'app', '--yes');
    await withHelm('upgrade', chart, ...rest);
    expect(await steady()).toEqual(before);
  };
  return { project, source, withHelm, importIt, expectQuietTakeOver, expectQuietEject };
}

async function committed(project: Project) {
  const files = await succeed(project.exec('git', ['ls-files', '--others', '--exclude-standard']));
  return files
    .trim()
    .split('\n')
    .map((file) => readFileSync(join(project.folder, file), 'utf8'))
    .join('\n');
}

/** The flag for a post-renderer that runs kustomize. Helm 4 takes only a plugin. */
function kustomizing(project: Project, major: number, files: Record<string, unknown>) {
  const plugins = scratch({
    ...Object.fromEntries(Object.entries(files).map(([name, content]) => [`post/${name}`, content])),
    'post/run': '#!/bin/sh\ncd "$(dirname "$0")" && cat > all.yaml && kubectl kustomize .\n',
    'post/plugin.yaml': {
      apiVersion: 'v1',
      type: 'postrenderer/v1',
      name: 'post',
      version: '1.0.0',
      runtime: 'subprocess',
      runtimeConfig: { platformCommand: [{ command: '${HELM_PLUGIN_DIR}/run' }] },
    },
  });
  chmodSync(join(plugins, 'post/run'), 0o755);
  if (major === 4) project.env = { ...project.env, HELM_PLUGINS: plugins };
  return `--post-renderer=${major === 4 ? 'post' : join(plugins, 'post/run')}`;
}

describe.each([3, 4])('Helm %i', (major) => {
  test('numbers print as they did, and what is new in each render is no difference', async () => {
    const where = `numbers-${major}`;
    const { project, source, withHelm, importIt, expectQuietTakeOver } = await release(where, major, {
      'floats.yaml': { limit: 50000000, list: [{ name: 'a', size: 3000000 }] },
      'app/templates/migrate.yaml': UPGRADE_HOOK,
      'app/templates/numbers.yaml': configMap(
        'numbers',
        `both: "{{ .Values.limit }} {{ .Values.huge }} {{ index .Values "a.b" }} {{ range .Values.list }}{{ .size }} {{ end }}"
kind: {{ kindOf .Values.replicas }}
revision: "{{ .Release.Revision }} {{ .Release.IsUpgrade }}"
time: {{ now | date "2006-01-02 15:04:05" | quote }}`,
      ),
    });
    const set = 'tag=20260114,replicas=2,huge=9007199254740993,a\\.b=-7000000,list[1].size=4000000,password=83920175';
    for (const verb of ['install', 'upgrade'])
      await withHelm(verb, 'app', '-f', join(source, 'floats.yaml'), '--set', set);

    const said = await importIt();
    expect(said).toContain(CHECKED);
    expect(said + (await committed(project))).not.toContain('83920175');
    const [entry] = readYaml(project).addons;
    expect(entry.with.integers).toEqual(expect.arrayContaining(['tag', 'replicas', 'list[1].size']));
    expect(entry.patches).toBeUndefined();
    expect(await importIt()).toContain(CHECKED);
    expect(readYaml(project).addons).toEqual([entry]);
    await expectQuietTakeOver();

    const values = 'imported/app/values.yaml';
    project.write({ [values]: readFileSync(join(project.folder, values), 'utf8').replace('20260114', '20260115') });
    await project.run(...APPLY);
    expect(await liveApp(cluster, where)).toMatchObject({ image: 'example.com/web:20260115', password: '83920175' });
  });

  test('every way to set a value, also in a subchart, and after --reset-then-reuse-values', async () => {
    const where = `typed-${major}`;
    const printing = (name: string) =>
      configMap(
        name,
        `{{- range $key, $value := omit .Values "sub" "global" }}
{{ $key }}: {{ printf "%s %v" (kindOf $value) $value | quote }}
{{- end }}
global: "{{ .Values.global.build }}"`,
      );
    const version = (name: string, number: string, tag: string) => ({
      [`${name}/Chart.yaml`]: { apiVersion: 'v2', name: 'app', version: number },
      [`${name}/values.yaml`]: { tag, dropped: 'default', big: 7000000 },
      [`${name}/templates/typed.yaml`]: printing('typed'),
      [`${name}/charts/sub/Chart.yaml`]: { apiVersion: 'v2', name: 'sub', version: number },
      [`${name}/charts/sub/values.yaml`]: { tag, dropped: 'default' },
      [`${name}/charts/sub/templates/typed.yaml`]: printing('sub'),
    });
    const { project, source, withHelm, importIt, expectQuietTakeOver } = await release(where, major, {
      ...version('old', '1.0.0', 'v15'),
      ...version('new', '2.0.0', 'v17'),
    });
    await withHelm('install', 'old', '--set', 'earlier=20250101,sub.earlier=20250102,global.build=1');
    await withHelm(
      'upgrade',
      'new',
      '--reset-then-reuse-values',
      '--set-string=text=20260114,sub.text=true,octal=0755',
      '--set-json=json={"sizes":[30000000,1.5,1e21],"none":null},sub.ratio=0.25',
      '--set=global.build=20260115,sub.ids={20260116,7},version=1.10,dropped=null,sub.dropped=null',
    );

    expect(await importIt('--chart', join(source, 'new'))).toContain(CHECKED);
    const [entry] = readYaml(project).addons;
    expect(entry.with.integers.toSorted()).toEqual(['global.build', 'sub.ids[0]']);
    expect(entry.patches).toBeUndefined();
    await expectQuietTakeOver();
  });

  test('the defaults that --reuse-values carried over stay', async () => {
    const where = `reused-${major}`;
    const more = configMap('more', 'all: {{ toJson .Values.more | quote }}\nunused: same');
    const version = (name: string, number: string, values: object) => ({
      [`${name}/Chart.yaml`]: { apiVersion: 'v2', name: 'app', version: number },
      [`${name}/values.yaml`]: { replicas: 1, level: 'info', ...values },
      [`${name}/templates/all.yaml`]: APP_CHART['app/templates/all.yaml'],
      [`${name}/templates/more.yaml`]: more,
    });
    const { project, source, withHelm, importIt, expectQuietTakeOver, expectQuietEject } = await release(where, major, {
      ...version('old', '1.0.0', { tag: 'v15', password: 'Old-default-15', unused: 1, more: { gone: 'a', list: [1] } }),
      ...version('new', '2.0.0', {
        tag: 'v17',
        password: 'New-default-17',
        unused: 2,
        more: { added: 'b', list: [2] },
      }),
    });
    await withHelm('install', 'old', '--set', 'level=debug');
    await withHelm('upgrade', 'new', '--reuse-values');

    const said = await importIt('--chart', join(source, 'new'));
    expect(said).toContain(CHECKED);
    expect(said + (await committed(project))).not.toContain('Old-default-15');
    const values = 'imported/app/values.yaml';
    const imported = { level: 'debug', tag: 'v15', more: { gone: 'a', added: null, list: [1] } };
    expect(readYaml(project, values)).toEqual(imported);
    expect(readYaml(project).addons[0].patches).toBeUndefined();

    project.write({ [values]: { ...imported, tag: 'v16' } });
    expect(await importIt()).toMatch(
      /take-over changes:\s+Deployment \S+web: spec.template.spec.containers\[0\].image/,
    );
    expect(readYaml(project, values).tag).toBe('v16');
    project.write({ [values]: imported });
    await expectQuietTakeOver();
    await expectQuietEject('new');
  });

  test("a post-renderer's changed, added and removed objects stay so", async () => {
    const where = `post-${major}`;
    const { project, withHelm, importIt, expectQuietTakeOver, expectQuietEject } = await release(where, major, {
      'app/templates/migrate.yaml': UPGRADE_HOOK,
      'app/templates/unwanted.yaml': configMap('unwanted', 'a: b'),
    });
    const secrets = ['Injected-token-41', 'Replaced-pass-42', 'Added-pass-43'];
    const operations = (kind: string, name: string, ...patch: object[]) => ({
      target: { kind, name },
      patch: JSON.stringify(patch),
    });
    const pod = '/spec/template/spec';
    const flag = kustomizing(project, major, {
      'added.yaml': `${configMap('added', 'a: b')}---\napiVersion: v1\nkind: Secret\nmetadata: { name: more }\nstringData: { password: ${secrets[2]} }\n`,
      'kustomization.yaml': {
        resources: ['all.yaml', 'added.yaml'],
        patches: [
          operations(
            'Deployment',
            'web',
            { op: 'remove', path: `${pod}/containers/0/env/1` },
            { op: 'add', path: `${pod}/containers/0/env/0`, value: { name: 'API_TOKEN', value: secrets[0] } },
            { op: 'add', path: `${pod}/containers/-`, value: { name: 'proxy', image: 'example.com/proxy:1' } },
            { op: 'add', path: `${pod}/nodeSelector`, value: { pool: 'web' } },
          ),
          operations('Secret', 'login', { op: 'replace', path: '/stringData/password', value: secrets[1] }),
          operations('ConfigMap', 'settings', { op: 'remove', path: '/data/theme' }),
          { patch: '{ apiVersion: v1, kind: ConfigMap, metadata: { name: unwanted }, $patch: delete }' },
        ],
      },
    });
    await withHelm('install', 'app', '--set', 'password=First-pass-1', flag);

    const said = await importIt();
    expect(said).toContain(CHECKED);
    const { generated } = await liveApp(cluster, where);
    const open = said + (await committed(project));
    for (const secret of [...secrets, ...secrets.map(btoa), generated, atob(generated)])
      expect(open).not.toContain(secret);

    const own = { target: { kind: 'Deployment' }, patch: { metadata: { labels: { team: 'shop' } } } };
    const [{ patches }] = readYaml(project).addons;
    const values = { unused: { $env: 'UNUSED' } };
    project.env = { ...project.env, UNUSED: 'From-outside-44' };
    editConfig(project, ({ addons }) => {
      addons[0].patches.push(own);
      addons[0].with.values = values;
    });
    await withHelm('upgrade', 'app', '--set', 'password=First-pass-1,tag=v2', flag);
    expect(await importIt()).toMatch(/take-over changes:\s+Deployment \S+web: metadata.labels\s/);
    expect(readYaml(project).addons[0]).toMatchObject({ patches: [...patches, own], with: { values } });
    await expectQuietTakeOver();

    for (const lost of ['secret-patches', 'secret-manifests'])
      rmSync(join(project.folder, 'imported/app', lost), { recursive: true });
    expect((await project.try('plan')).status).not.toBe(0);
    await importIt();
    await project.expectSettled();

    editConfig(project, ({ addons }) => (addons[0].with.values = { tag: 'v3' }));
    await project.run(...APPLY);
    expect(await liveApp(cluster, where)).toMatchObject({
      image: 'example.com/web:v3',
      password: secrets[1],
      env: [{ name: 'API_TOKEN', value: secrets[0] }, { name: 'MODE' }],
    });
    await expectQuietEject('app', flag);
  });

  test("a later chart's default wins over one that went to a private file", async () => {
    const where = `defaults-${major}`;
    const defaults = APP_CHART['app/values.yaml'];
    const { project, withHelm, importIt, expectQuietTakeOver } = await release(where, major, {
      'app/values.yaml': { ...defaults, password: 'Old-default-15' },
    });
    await withHelm('install', 'app');
    expect(await importIt()).toContain(CHECKED);
    expect(await committed(project)).not.toContain('Old-default-15');
    await expectQuietTakeOver();

    project.write({ 'imported/app/chart/values.yaml': { ...defaults, password: 'New-default-17' } });
    await project.run(...APPLY);
    expect((await liveApp(cluster, where)).password).toBe('New-default-17');
  });
});
