import { certManagerChart, certManagerCrds } from '../support/charts';
import { ControlPlane } from './support/control-plane';
import { helm, helmProject } from './support/helm';
import { releaseState } from './support/round-trip';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

const APPLY = ['apply', '--yes', '--no-wait'];
const problemsOf = async (project: any, code: string) =>
  (await project.plan()).problems.filter((problem) => problem.code === code);

describe.each([3, 4])('Helm %i', (major) => {
  test('cert-manager is taken over under its release name, rolled back and ejected', async () => {
    const namespace = `security-${major}`;
    const crds = certManagerCrds().map((crd) => JSON.stringify(crd));
    const files = certManagerChart(crds.join('\n---\n'));
    const project = await helmProject(cluster, major, { name: namespace, addons: [] }, files);
    const run = (...args: string[]) => helm(project, ...args, '-n', namespace);
    const other = { use: 'namespaces', with: { names: [`other-${major}`] } };
    const declare = (options: object) =>
      project.declare([
        other,
        { use: 'cert-manager', with: { chart: './cert-manager', issuers: { own: { selfSigned: true } }, ...options } },
      ]);
    const replicas = async () => (await cluster.get('deployment', 'cert-manager', '-n', namespace)).spec.replicas;
    await run('install', 'certs', './cert-manager', '--create-namespace', '--set', 'crds.enabled=true,replicas=2');
    await run('upgrade', 'certs', './cert-manager', '--reset-values', '--set', 'crds.enabled=true');
    await cluster.established();
    const installed = await releaseState(cluster, namespace);

    declare({ takeOver: true });
    expect(await problemsOf(project, 'release-not-found')).toMatchObject([
      { remedy: expect.stringContaining(`"release: certs" and "namespace: ${namespace}"`) },
    ]);
    await project.run(...APPLY);

    const named = { release: 'certs', namespace };
    declare({ ...named, takeOver: true });
    expect((await project.try('eject', 'cert-manager', '--yes')).output).toContain('has not taken it over');
    expect(await project.run(...APPLY)).toContain('is taken over at revision 2');
    expect(await releaseState(cluster, namespace)).toEqual(installed);
    expect(await run('list', '--short')).toBe('');
    await project.expectSettled();

    for (const options of [{}, { namespace }, { release: 'certs' }]) {
      declare(options);
      expect(await problemsOf(project, 'release-changed')).toHaveLength(1);
    }
    project.declare([other]);
    expect((await project.try('plan')).output).toContain('the config lacks what was taken over');

    await project.run('rollback', '--yes', '--no-wait');
    expect(await releaseState(cluster, namespace)).toEqual(installed);
    const { revisions } = JSON.parse(await project.run('history', '--json'));
    const [first] = revisions.filter(({ command }) => /helm/i.test(command));
    await project.run('rollback', String(first.revision), '--yes', '--no-wait');
    expect(await replicas()).toBe(2);
    expect(await cluster.get('clusterissuer', 'own')).toBeDefined();

    declare(named);
    await project.run(...APPLY);
    expect(await replicas()).toBe(1);
    await project.run('eject', 'cert-manager', '--yes');
    // The rollback to Helm's first revision, the upgrade and the eject have each used a number.
    expect(JSON.parse(await run('list', '-o', 'json'))).toMatchObject([{ name: 'certs', revision: '5' }]);
    expect(await releaseState(cluster, namespace)).toEqual(installed);
    expect((await cluster.get('clusterissuer', 'own')).metadata.labels).toBeUndefined();
    await run('upgrade', 'certs', './cert-manager', '--reuse-values');
    await run('uninstall', 'certs');
    await cluster.kubectl('wait', '--for=delete', ...certManagerCrds().map(({ metadata }) => `crd/${metadata.name}`));
  });
});
