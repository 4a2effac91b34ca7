import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from '../support/scratch';
import { sha256 } from './support/chart-server';
import { ControlPlane } from './support/control-plane';
import { exec, succeed } from './support/exec';
import { helmProject } from './support/helm';
import { job, WEB } from './support/hooked-chart';
import { APPLY, type Project } from './support/project';
import { chartRepository, ociRegistry, type Publisher } from './support/publishers';

let cluster: ControlPlane;
beforeAll(async () => void (cluster = await ControlPlane.start()));

/** Returns the archive's sha256. */
async function publish(publisher: Publisher, version: string, metadata: object = {}) {
  const folder = scratch({
    'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version, ...metadata },
    'shop/values.yaml': { v: version },
    'shop/templates/all.yaml': [
      WEB,
      job('migrate', 'pre-upgrade'),
      job('export', 'pre-delete').replace('/job:', '/export:'),
    ].join('---'),
  });
  await succeed(exec('helm', ['package', 'shop'], { cwd: folder }));
  const archive = join(folder, `shop-${version}.tgz`);
  await publisher.publish(archive);
  return sha256(readFileSync(archive));
}

const read = (project: Project, file: string) => readFileSync(join(project.folder, file), 'utf8');
const remove = (project: Project, file: string) => rmSync(join(project.folder, file), { recursive: true });
const outdated = async (project: Project, ...flags: string[]) =>
  JSON.parse((await project.try('outdated', '--json', ...flags)).stdout).addons;
const imageIn = async (namespace: string) =>
  (await cluster.get('deployment', 'web', '-n', namespace)).spec.template.spec.containers[0].image;

describe.each([3, 4])('under Helm %d', (major) => {
  test.each([
    ['repository', chartRepository],
    ['registry', ociRegistry],
  ])('a chart in a %s is locked, updated, guarded against republishing, and taken offline', async (kind, start) => {
    const [publisher, name] = [await start(), `${kind}-${major}`];
    const options = Object.entries(publisher.optionsOf('shop')).map(([key, value]) => `      ${key}: ${value}\n`);
    const config = (version: string) =>
      `# Ask the shop team.\nname: ${name}\naddons:\n  - use: helm\n    name: shop\n    with:\n${options.join('')}      version: '${version}' # not before Monday\n      namespace: ${name}\n`;
    const project = await helmProject(cluster, major, { name }, { 'brownfield.yaml': config('1.9.0') });
    const first = await publish(publisher, '1.9.0');

    for (const command of ['plan', 'outdated'])
      expect(await project.try(command)).toMatchObject({ output: expect.stringContaining('It needs a login') });
    await publisher.logIn(project);
    await project.run(...APPLY);
    expect(read(project, 'brownfield.lock')).toMatch(new RegExp(`/shop:1\\.9\\.0"?: "?sha256:${first}`));
    expect(await outdated(project)).toEqual([{ name: 'shop', current: '1.9.0', latest: '1.9.0' }]);

    const second = await publish(publisher, '1.10.0');
    await publish(publisher, '1.11.0-rc.1');
    await publish(publisher, '2.0.0', { kubeVersion: '>=1.40.0-0' });
    expect(await outdated(project)).toMatchObject([{ latest: '1.10.0', ruledOut: { version: '2.0.0' } }]);
    expect(await outdated(project, '--kubernetes-version', '1.41')).toMatchObject([{ latest: '2.0.0' }]);
    expect(read(project, 'brownfield.yaml')).toBe(config('1.9.0'));
    await project.run('outdated', '--update');
    expect(read(project, 'brownfield.yaml')).toBe(config('1.10.0'));
    const lock = read(project, 'brownfield.lock');
    expect([lock.includes(second), lock.includes(first)]).toEqual([true, false]);

    // The cache still has what is locked. A colleague's does not.
    const republished = await publish(publisher, '1.10.0', { description: 'Something else' });
    expect((await project.plan()).status).toBe(0);
    expect(await project.try('outdated')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('was republished'),
    });
    remove(project, '.cache');
    for (const command of [APPLY, ['vendor', 'mirror']]) {
      const { status, output } = await project.try(...command);
      expect([status > 0, output]).toEqual([true, expect.stringMatching(/brownfield\.lock:4: .* was republished/)]);
    }
    expect([read(project, 'brownfield.lock'), await imageIn(name)]).toEqual([lock, 'example.com/web:1.9.0']);
    project.write({ 'brownfield.lock': lock.replace(/.*shop:1\.10\.0.*\n/, '') });

    project.write({ 'brownfield.yaml': `${config('1.10.0')}registry: mirror.example.com\n` });
    await project.run('vendor', 'mirror');
    expect(read(project, 'brownfield.lock')).toContain(republished);
    expect(read(project, 'mirror/images.txt')).toBe(
      ['export', 'job', 'web']
        .map((image) => `example.com/${image}:1.10.0 mirror.example.com/${image}:1.10.0\n`)
        .join(''),
    );

    await publisher.stop();
    remove(project, '.cache');
    expect(await project.try('outdated')).toMatchObject({ status: 1, stdout: expect.stringContaining('not checked') });
    expect(await outdated(project)).toMatchObject([{ current: '1.10.0', latest: null }]);
    expect((await project.try(...APPLY)).output).toContain('Cannot pull');
    project.env.BROWNFIELD_MIRROR = 'mirror';
    await project.run(...APPLY);
    expect(await imageIn(name)).toBe('mirror.example.com/web:1.10.0');
    await project.expectSettled();
  });

  test("a repository's index is downloaded once for all its charts, and what it lacks is named", async () => {
    const repository = await chartRepository();
    const project = await helmProject(cluster, major, { name: `index-${major}` }, {});
    const versions = ['1.0.0', '1.1.0', 'v1.2.0+build.1'];
    for (const version of versions) await publish(repository, version);
    await repository.logIn(project);
    const addon = (chart: string, version: string, index: number = 0) => ({
      use: 'helm',
      name: `shop-${index}`,
      with: { ...repository.optionsOf(chart), version, namespace: `shop-${index}` },
    });
    project.declare(versions.map((version, index) => addon('shop', version, index)));
    repository.asked.length = 0;
    await project.run('plan');
    expect(repository.asked.map(decodeURIComponent)).toEqual([
      '/index.yaml',
      ...versions.map((version) => `/shop-${version}.tgz`),
    ]);

    project.declare([addon('shop', '1.0.1')]);
    expect((await project.try('plan')).stderr).toMatch(/Cannot pull shop 1\.0\.1 from \S+: it has no such version\./);
    project.declare([addon('shpo', '1.0.0')]);
    expect((await project.try('plan')).stderr).toContain('the repository has no chart of that name.');
  });

  test('a digest names a chart whatever happens to its tag, and --update moves both', async () => {
    const [registry, name] = [await ociRegistry(), `digest-${major}`];
    const project = await helmProject(cluster, major, { name }, {});
    await registry.logIn(project);
    const { chart, plainHttp } = registry.optionsOf('shop');
    const digestOf = async (version: string) =>
      /sha256:\w{64}/.exec(
        (await project.exec('helm', ['pull', String(chart), '--plain-http', '--version', version])).output,
      )![0];
    const declare = (reference: string) =>
      project.declare([{ use: 'helm', name: 'shop', with: { chart: reference, plainHttp, namespace: name } }]);

    const first = await publish(registry, '1.0.0');
    declare(`${chart}:1.0.0@${await digestOf('1.0.0')}`);
    await publish(registry, '1.0.0', { description: 'Something else' });
    await project.run(...APPLY);
    expect(read(project, 'brownfield.lock')).toContain(first);

    await publish(registry, '1.1.0');
    await project.run('outdated', '--update', 'shop');
    expect(read(project, 'brownfield.yaml')).toContain(`${chart}:1.1.0@${await digestOf('1.1.0')}`);
    await project.run(...APPLY);
    expect(await imageIn(name)).toBe('example.com/web:1.1.0');

    declare(`${chart}:1.0.0@${await digestOf('1.1.0')}`);
    expect((await project.try('plan')).output).toContain('is that of version 1.1.0, and not of 1.0.0');
  });
});
