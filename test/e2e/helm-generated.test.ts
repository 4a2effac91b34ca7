import { createHash, X509Certificate } from 'node:crypto';
import { compareSync } from 'bcryptjs';
import { DATABASE_CHART, VAULT_CHART, WEBHOOK_CHART } from '../support/generating-charts';
import { ControlPlane } from './support/control-plane';
import { succeed } from './support/exec';
import { helm, helmProject } from './support/helm';
import { APPLY, DESTROY } from './support/project';

let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await ControlPlane.start();
});

/** A chart in a namespace and a platform of this name. */
async function projectOf(files: Record<string, unknown>, where: string, options: object = {}, major = 3) {
  const chart = `./${Object.keys(files)[0].split('/')[0]}`;
  const addons = (values = {}) => [{ use: 'helm', with: { chart, namespace: where, values, ...options } }];
  const project = await helmProject(cluster, major, { name: where, addons: addons() }, files);
  const get = (kind: string, name: string) => cluster.get(kind, name, '-n', where);
  const set = (values: object) => project.declare(addons(values));
  return Object.assign(project, {
    get,
    set,
    kubectl: (...args: string[]) => cluster.kubectl('-n', where, ...args),
    async secret(name: string): Promise<Record<string, string>> {
      const { data } = await get('secret', name);
      return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
    },
    async apply(values?: object) {
      if (values) set(values);
      await project.run('apply', '--yes');
      await project.expectSettled();
    },
    async left() {
      const { items } = await cluster.get('secrets,configmaps', '-n', where);
      return items
        .map(({ metadata }) => metadata.name)
        .filter((name) => !/^(kube-root|sh\.helm)/.test(name))
        .sort();
    },
  });
}

const checksumOf = async (project) => (await project.get('deployment', 'web')).spec.template.metadata.annotations;

describe('values that a chart generates', () => {
  test('the text around a generated part follows the values, and restarts the pods', async () => {
    const project = await projectOf(DATABASE_CHART, 'wording');
    const settings = async () => (await project.get('configmap', 'settings')).data['settings.yaml'];
    await project.apply();
    const [server, client, before] = [await project.secret('server'), await project.secret('client'), await settings()];
    const first = await checksumOf(project);

    const values = { mail: 'another@password', user: 'operator' };
    project.set(values);
    expect((await project.plan()).text).not.toMatch(new RegExp(`${server.password}|another@password`));
    await project.apply();
    expect(await project.secret('server')).toEqual({
      password: server.password,
      'app.ini': server['app.ini'].replace('first-mail-password', 'another@password'),
    });
    expect((await project.secret('client')).url).toBe(client.url.replace('//shop:', '//operator:'));
    const second = await checksumOf(project);
    expect(second).not.toEqual(first);

    await project.apply({ ...values, level: 'debug' });
    expect(await settings()).toBe(before.replace('info', 'debug'));
    expect(await checksumOf(project)).not.toEqual(second);
  });

  test.each([3, 4])('Helm %i: a lost or a new object gets the kept password, in each form', async (major) => {
    const project = await projectOf(DATABASE_CHART, `shared-${major}`, {}, major);
    await project.apply();
    const client = await project.secret('client');
    const { password } = client;
    for (const lost of ['client', 'server']) {
      await project.kubectl('delete', 'secret', lost);
      await project.run(...APPLY);
      expect([await project.secret('client'), (await project.secret('server')).password]).toEqual([client, password]);
    }

    project.set({ more: true });
    await project.run('inspect', '-o', 'snapshot.json');
    expect(await project.plan('--cluster', 'snapshot.json')).toMatchObject({
      status: 2,
      codes: expect.arrayContaining(['unknown']),
    });
    await project.apply();
    const more = await project.secret('more');
    expect(atob(JSON.parse(more['auth.json']).auth)).toBe(`shop:${password}`);
    expect(compareSync(password, more.htpasswd.replace('shop:', ''))).toBe(true);
    expect(more.sha256).toBe(createHash('sha256').update(password).digest('hex'));
    const [job] = (await cluster.get('jobs', '-n', project.name)).items;
    expect(job.spec.template.spec.containers[0].env[0].value).toBe(`--password=${password}`);
  });

  test('a Job that has run is enough to know the password', async () => {
    const project = await projectOf(DATABASE_CHART, 'from-job');
    await project.apply({ more: true });
    const { password } = await project.secret('server');
    await project.kubectl('delete', 'secret', 'server', 'client', 'more');
    await project.apply();
    expect((await project.secret('client')).password).toBe(password);
  });

  test('certificates stay with their authority, or the plan is blocked with a remedy that works', async () => {
    const project = await projectOf(WEBHOOK_CHART, 'signed');
    const expectTrusted = async (count: number, ...secrets: string[]) => {
      const { webhooks } = await project.get('validatingwebhookconfiguration', 'signed');
      expect(webhooks).toHaveLength(count);
      for (const name of secrets) {
        const certificate = new X509Certificate((await project.secret(name))['tls.crt']);
        for (const { clientConfig } of webhooks)
          expect(certificate.verify(new X509Certificate(atob(clientConfig.caBundle)).publicKey)).toBe(true);
      }
    };
    await project.apply();
    const serving = await project.secret('serving');
    const webhooks = ['added', 'first'];
    await project.apply({ webhooks });
    await expectTrusted(2, 'serving');
    expect(await project.secret('serving')).toEqual(serving);

    project.set({ webhooks, secrets: ['serving', 'client'] });
    const { problems, status } = await project.plan();
    const { remedy } = problems.find(({ code }) => code === 'cannot-keep-generated');
    expect(status).toBe(2);
    await succeed(project.exec('sh', ['-c', /kubectl.*(?=\. Then)/.exec(remedy)![0]]));
    await project.apply();
    await expectTrusted(2, 'serving', 'client');
  });
});

describe('what stays when a chart is removed', () => {
  const STAYING = ['first-only', 'identity', 'kept', 'root-key'];

  test('hooks that hold data stay as under Helm, and a later install finds them again', async () => {
    const oracle = await projectOf(VAULT_CHART, 'by-helm');
    await helm(oracle, 'install', 'vault', './vault', '-n', 'by-helm', '--create-namespace');
    await helm(oracle, 'uninstall', 'vault', '-n', 'by-helm');
    expect(await oracle.left()).toEqual(STAYING);

    const project = await projectOf(VAULT_CHART, 'hooks');
    const data = async () => [await project.secret('root-key'), (await project.get('configmap', 'identity')).data];
    await project.apply();
    const before = await data();
    await project.apply({ level: 'upgraded' });
    await project.run(...DESTROY);
    expect(await project.left()).toEqual(STAYING);
    await project.apply();
    expect(await data()).toEqual(before);
  });

  test('so do the hooks of a release that is taken over', async () => {
    const project = await projectOf(VAULT_CHART, 'taken', { takeOver: true });
    await helm(project, 'install', 'vault', './vault', '-n', 'taken', '--create-namespace');
    await helm(project, 'upgrade', 'vault', './vault', '-n', 'taken', '--set', 'level=1');
    const key = await project.secret('root-key');
    await project.apply({ level: 2 });
    await project.run(...DESTROY);
    expect(await project.left()).toEqual(STAYING);
    expect(await project.secret('root-key')).toEqual(key);
  });

  test.each(['yaml', 'terraform'])(
    '%s: a mark on the live object counts, also on a generated Secret',
    async (target) => {
      const project = await projectOf(VAULT_CHART, `marked-${target}`);
      await project.run(...APPLY, '--target', target);
      await project.kubectl('annotate', 'secret', 'session', 'helm.sh/resource-policy=keep');
      await project.kubectl('annotate', 'configmap', '--all', 'cli-utils.sigs.k8s.io/on-remove=Keep');
      project.declare([]);
      await project.run('apply', '--yes', '--target', target);
      expect(await project.left()).toEqual([...STAYING, 'plain', 'session'].sort());
    },
  );
});
