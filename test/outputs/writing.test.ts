import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { emptyCluster, Platform, readSnapshot, synthYaml } from 'brownfield';
import * as forCdktf from 'brownfield/cdktf';
import * as forCdktn from 'brownfield/cdktn';
import * as cdk8s from 'cdk8s';
import * as cdktf from 'cdktf';
import * as cdktn from 'cdktn';
import { dataPlatform } from '../../apps/k3s/platform';
import { cli } from '../support/cli';
import { Objects } from '../support/declare';
import { configMap, widget, widgetCrd } from '../support/objects';
import { readFiles, ROOT, scratch, writeFiles } from '../support/scratch';

function synth(outdir: string, addons: Record<string, object[]>, name = 'p') {
  const platform = new Platform(name);
  for (const [id, objects] of Object.entries(addons)) new Objects(platform, id, { objects });
  return synthYaml(platform, { cluster: emptyCluster(), outdir });
}

test("stale files of ours go, and nobody else's file is touched", async () => {
  const outdir = scratch();
  await synth(outdir, { old: [configMap('a'), widgetCrd(), widget('w')] });
  writeFiles(outdir, { '2-addons/mine.yaml': 'mine', 'notes.txt': 'mine' });
  await synth(outdir, { new: [configMap('b')] });
  expect(Object.keys(readFiles(outdir))).toEqual([
    '1-retained/01-inventory.k8s.yaml',
    '1-retained/Kustomization',
    '2-addons/01-new.k8s.yaml',
    '2-addons/Kustomization',
    '2-addons/mine.yaml',
    'notes.txt',
  ]);
});

test("a file in the way, another platform's output or a failed write leaves everything as it was", async () => {
  const outdir = scratch({ '2-addons/01-b.k8s.yaml': 'mine' });
  await synth(outdir, { a: [configMap('a')] });
  const before = readFiles(outdir);
  await expect(synth(outdir, { b: [configMap('b')] })).rejects.toThrow(
    '01-b.k8s.yaml exists, and brownfield did not write it',
  );
  await expect(synth(outdir, { a: [configMap('a')] }, 'other')).rejects.toThrow(
    'Each platform needs a YAML folder of its own',
  );
  writeFiles(outdir, { '3-resources': 'a file where a folder must go' });
  await expect(synth(outdir, { a: [configMap('changed'), widgetCrd(), widget('w')] })).rejects.toThrow('Cannot write');
  expect(readFiles(outdir)).toEqual({ ...before, '3-resources': expect.any(String) });
});

test('no name leaves the output folder, and a file with a Secret is private', async () => {
  const folder = scratch();
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: '..\\..\\up' } };
  await synth(join(folder, 'a/b'), {
    '../../../up\n': [role, { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' } }],
  });
  const paths = Object.keys(readFiles(folder));
  expect(paths.filter((path) => !/^a\/b\/\d-\w+\/[\w.-]+$/.test(path))).toEqual([]);
  expect(
    statSync(
      join(
        folder,
        paths.find((path) => path.includes('up'))!,
      ),
    ).mode & 0o077,
  ).toBe(0);
});

test('Terraform state survives a new synth', async () => {
  const state = { 'stacks/nebari-addons/terraform.tfstate': 'state', 'stacks/nebari-addons/mine.tf': 'mine' };
  const outdir = scratch(state);
  for (const flags of [['--assume-empty', '--target', 'terraform'], ['--portable'], ['--assume-empty']]) {
    expect((await cli('synth', '-f', join(ROOT, 'apps/k3s/brownfield.yaml'), '-o', outdir, ...flags)).status).toBe(0);
  }
  expect(readFiles(outdir)).toMatchObject({ ...state, 'stacks/nebari-addons/cdk.tf.json': expect.any(String) });
});

test("a platform stands beside the user's own charts, and leaks nothing into them", async () => {
  const app = new cdk8s.App({ outdir: join(scratch(), 'dist') });
  mkdirSync(app.outdir);
  new cdk8s.ApiObject(new cdk8s.Chart(app, 'mine'), 'own', configMap('own'));
  await synth(app.outdir, { planned: [configMap('planned')] });
  app.synth();
  await synth(app.outdir, { planned: [configMap('planned')] });
  expect(readFiles(app.outdir)).toMatchObject({
    'mine.k8s.yaml': expect.not.stringContaining('planned'),
    '2-addons/01-planned.k8s.yaml': expect.any(String),
  });
});

test.each([false, true])('cdktn and cdktf give the same resources and imports (portable: %s)', async (portable) => {
  const cluster = portable ? undefined : readSnapshot(join(ROOT, 'apps/k3s/snapshot.json'));
  const blocksIn = (outdir: string) =>
    Object.entries(readFiles(join(outdir, 'stacks'))).map(([path, text]) => {
      const { resource, import: imports, variable, data } = JSON.parse(text);
      return { path, resource, imports, variable, data };
    });
  const [old, fork] = [new cdktf.App({ outdir: scratch() }), new cdktn.App({ outdir: scratch() })];
  await forCdktf.mount(old, dataPlatform(), { cluster, portable });
  await forCdktn.mount(fork, dataPlatform(), { cluster, portable });
  old.synth();
  fork.synth();
  expect(blocksIn(old.outdir).map(({ imports }) => imports?.length > 0)).toContain(true);
  expect(blocksIn(fork.outdir)).toEqual(blocksIn(old.outdir));
});
