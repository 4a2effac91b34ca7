import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from 'brownfield';
import { TestCluster, testPlan } from 'brownfield/testing';
import { emptyInChart, emptyInKustomization } from '../../lib/sources/empty-files';
import { configMap } from '../support/objects';
import { listOf, scratch, writeFiles } from '../support/scratch';

const BLANKS = [
  '',
  '\n',
  '\uFEFF\r\n',
  '# kind: ConfigMap\n',
  '---\n',
  '---\n# a\n---\n',
  'null\n',
  JSON.stringify(listOf()),
];

async function appliedProject() {
  const addons = ['app', 'other'].map((name) => ({ use: 'manifests', name, with: { paths: [name] } }));
  const folder = scratch({
    'brownfield.yaml': { name: 'p', addons },
    'app/a.yaml': configMap('a'),
    'app/more/b.yaml': configMap('b'),
    'app/docs/README.md': 'No manifests are here.',
    'other/c.yaml': listOf(configMap('c'), configMap('d')),
  });
  const cluster = new TestCluster();
  const plan = async () => testPlan((await loadConfig(join(folder, 'brownfield.yaml'))).platform, cluster);
  (await plan()).apply();
  return { folder, plan };
}

test.each(BLANKS)('a manifest that became %j blocks the deletions of its addon, until it is removed', async (blank) => {
  const { folder, plan } = await appliedProject();
  writeFiles(folder, { 'app/a.yaml': blank, 'other/c.yaml': configMap('c') });
  const blocked = await plan();
  expect(blocked.codes.toSorted()).toEqual(['empty-source', 'mass-delete']);
  expect(blocked.problems.at(-1)?.message).toContain(join('app', 'a.yaml'));
  expect(['a', 'd'].map((name) => blocked.object('ConfigMap', name)?.action)).toEqual(['blocked', 'delete']);
  rmSync(join(folder, 'app/a.yaml'));
  expect((await plan()).codes).toEqual([]);
});

test('so does an empty folder, as a submodule that was not checked out leaves', async () => {
  const { folder, plan } = await appliedProject();
  rmSync(join(folder, 'app/more'), { recursive: true });
  mkdirSync(join(folder, 'app/more'));
  expect((await plan()).object('ConfigMap', 'b')?.action).toBe('blocked');
});

test('a config that is cut off after "addons:" deletes not even one object', async () => {
  const { folder, plan } = await appliedProject();
  writeFiles(folder, {
    'brownfield.yaml': { name: 'p', addons: [{ use: 'manifests', name: 'app', with: { paths: ['app/a.yaml'] } }] },
  });
  (await plan()).apply();
  writeFiles(folder, { 'brownfield.yaml': 'name: p\naddons:\n' });
  expect((await plan()).codes).toEqual(['mass-delete']);
});

test.each(BLANKS)('%j is found in a kustomization at any depth, and among templates', (blank) => {
  const folder = scratch({
    'kustomization.yaml': { resources: ['base', 'none', 'full.yaml'] },
    'full.yaml': configMap('a'),
    'base/kustomization.yaml': { resources: ['blank.yaml', '..'] },
    'base/blank.yaml': blank,
    'none/kustomization.yaml': { kind: 'Kustomization', resources: null },
    'templates/deep/blank.yaml': blank,
    'templates/off.yaml': '{{ if .Values.on }}{{ end }}',
    'templates/_helpers.tpl': '',
    'templates/NOTES.txt': '',
  });
  const at = (...names: string[]) => names.map((name) => join(folder, name));
  expect(emptyInKustomization(folder)).toEqual(at('base/blank.yaml', 'none/kustomization.yaml'));
  expect(emptyInChart(folder, [])).toEqual(at('templates/deep/blank.yaml'));
});

test('a value file is empty without a document, and not with an empty map', () => {
  const folder = scratch({ 'blank.yaml': '# replicas: 1\n', 'none.yaml': '{}\n' });
  const [blank, none] = [join(folder, 'blank.yaml'), join(folder, 'none.yaml')];
  expect(emptyInChart(undefined, [blank, none])).toEqual([blank]);
});
