import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { emptyCluster, Namespaces, NodePackages, Platform, synthYaml } from 'brownfield';
import { ApiObject, App, Chart, Testing, YamlOutputType } from 'cdk8s';
import { configMap } from '../support/objects';
import { readFiles, scratch } from '../support/scratch';

const cluster = emptyCluster();
const OUTPUT_TYPES = Object.values(YamlOutputType).filter((type) => typeof type === 'number');
const flux = { path: 'dist' };
const argocd = { repoURL: 'https://git.example.com/shop.git', path: 'dist' };

function shop(props = {}) {
  const app = new App({ outdir: scratch(), ...props });
  const platform = new Platform(app, 'shop');
  new Namespaces(platform, 'namespaces', { names: ['shop'] });
  new NodePackages(platform, 'nodes', { packages: ['nfs-common'], delivery: 'ansible' });
  const web = new Chart(app, 'web', { namespace: 'shop' });
  const login = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { password: 'hunter2' } };
  const secret = new ApiObject(web, 'login', login);
  platform.manage(web);
  return { app, platform, secret };
}

test.each(OUTPUT_TYPES)('app.synth() delivers as synthYaml does, with output type %s', async (yamlOutputType) => {
  const delivery = { flux, argocd, secrets: 'plain' } as const;
  const outdir = scratch();
  await synthYaml(shop().platform, { cluster, delivery, outdir });
  const { app, platform } = shop({ yamlOutputType });
  await platform.resolve({ cluster, delivery });
  expect(readFiles(app.outdir)).toEqual({});
  app.synth();
  app.synth();
  expect(readFiles(app.outdir)).toEqual(readFiles(outdir));
  expect(Object.keys(readFiles(outdir))).toEqual(
    expect.arrayContaining([
      'flux/kustomizations.yaml',
      'argocd/applicationset.yaml',
      'files/shop/nodes-playbook.yaml',
    ]),
  );
  expect(Testing.synth(platform).map(({ kind }) => kind)).toContain('Secret');
});

test.each(OUTPUT_TYPES)('side files come with app.synth(), with output type %s', async (yamlOutputType) => {
  const { app, platform } = shop({ yamlOutputType });
  await platform.resolve({ cluster });
  expect(readFiles(app.outdir)).toEqual({});
  app.synth();
  expect(existsSync(join(app.outdir, 'files/shop/nodes-playbook.yaml'))).toBe(true);
});

test("the app's other charts are written as before", async () => {
  const { app, platform } = shop();
  const other = new Chart(app, 'other');
  new ApiObject(other, 'settings', configMap('settings'));
  other.addDependency(platform);
  await platform.resolve({ cluster, delivery: { flux, secrets: 'plain' } });
  app.synth();
  expect(Object.keys(readFiles(app.outdir)).filter((path) => !path.includes('/'))).toEqual(['0000-other.k8s.yaml']);
});

test('a secret needs a choice, a mistyped option is named, and a late edit writes nothing', async () => {
  const { app, platform, secret } = shop();
  await expect(platform.resolve({ cluster, delivery: { flux } })).rejects.toThrow('unencrypted');
  await expect(platform.resolve({ cluster, delivery: { fluxx: flux } as any })).rejects.toThrow('"flux"');
  await platform.resolve({ cluster, delivery: { flux, secrets: 'plain' } });
  secret.metadata.addLabel('late', 'yes');
  expect(() => app.synth()).toThrow('was changed after');
  expect(readFiles(app.outdir)).toEqual({});
});

test('two platforms cannot be delivered from one folder', async () => {
  const { app, platform } = shop();
  const options = { cluster, delivery: { flux, secrets: 'plain' } } as const;
  await platform.resolve(options);
  await expect(new Platform(app, 'second').resolve(options)).rejects.toThrow('an outdir of its own');
});

test.each(OUTPUT_TYPES)('the files of a run without delivery must go first, with output type %s', async (type) => {
  const before = shop({ yamlOutputType: type });
  await before.platform.resolve({ cluster });
  before.app.synth();
  const { app, platform } = shop({ yamlOutputType: type, outdir: before.app.outdir });
  await platform.resolve({ cluster, delivery: { flux, secrets: 'plain' } });
  const failure = await Promise.resolve()
    .then(() => app.synth())
    .catch(String);
  for (const path of /: rm (.*)/.exec(String(failure))![1].split(' ')) rmSync(path);
  app.synth();
  const paths = Object.keys(readFiles(app.outdir));
  expect(paths.filter((path) => !/^(\d-|flux\/|files\/)/.test(path))).toEqual([]);
});
