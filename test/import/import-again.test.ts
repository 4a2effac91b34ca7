import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { releasesAmong } from '../../lib/cluster/snapshot/helm-releases';
import { mergeValues } from '../../lib/import/helm/merge-values';
import { rotationOf } from '../../lib/import/helm/rotated-values';
import { withEntryChanged } from '../../lib/config/edit/entry-text';
import { ImportProject } from '../../lib/import/project/project';
import { at } from '../../lib/kubernetes/objects/object';
import { readFiles, scratch, writeFiles } from '../support/scratch';

test("merging values takes all that Helm changed, and keeps or names each of the user's edits", () => {
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value'), { noNullPrototype: true }),
    value: fc.oneof({ maxDepth: 2 }, fc.constantFrom(null, 1, 'x', [1]), tie('map')),
  }));
  const holds = (earlier, edited, latest) => {
    expect(mergeValues(earlier, earlier, latest)).toEqual({ values: latest, kept: [], lost: [] });
    expect(mergeValues(earlier, edited, earlier)).toMatchObject({ values: edited, lost: [] });
    const { values, kept, lost } = mergeValues(earlier, edited, latest);
    for (const path of kept) expect(at(values, ...path)).toEqual(at(edited, ...path));
    for (const path of lost) expect(at(values, ...path)).toEqual(at(latest, ...path));
    if (kept.length === 0) expect(values).toEqual(latest);
  };
  fc.assert(fc.property(map, map, map, holds), { seed: 1, numRuns: 500 });
});

const BLOCK = `name: p # ours
addons:
  - use: a
  # The wiki.
  - use: helm
    with:
      chart: wiki # why
      version: 1.0.0 # pinned
      plainHttp: true
      valueFiles:
        - a.yaml
  - use: b
`;
const CHANGED = {
  use: 'helm',
  with: { chart: 'wiki', version: '1.1.0', valueFiles: ['a.yaml', 'b.yaml'], namespace: 'no' },
  importedFrom: { revision: 2 },
};

test.each([
  ['block style', BLOCK],
  ['CRLF', BLOCK.replaceAll('\n', '\r\n')],
  ['no final newline', BLOCK.replace('\n  - use: b\n', '')],
  ['JSON', JSON.stringify(load(BLOCK), null, 2)],
  ['flow style', 'addons: [a, { use: helm, with: { plainHttp: true, chart: wiki, version: 1.0.0, } }] # why\n'],
])('an entry is changed in %s, and all comments stay', (_, text) => {
  const edited = withEntryChanged(text, ['addons', 1], CHANGED)!;
  expect((load(edited) as any).addons[1]).toEqual(CHANGED);
  expect(edited.match(/#.*/g)).toEqual(text.match(/#.*/g));
  expect(/[^\r]\n/.test(edited)).toBe(!text.includes('\r'));
});

test('an entry whose options another shares is not changed', () => {
  const text = 'addons:\n  - { use: helm, with: &all { version: 1.0.0 } }\n  - { use: helm, with: *all }\n';
  for (const index of [0, 1]) expect(withEntryChanged(text, ['addons', index], CHANGED)).toBeUndefined();
});

describe('revising an import', () => {
  const revise = (folder: string, change: object) => {
    const project = new ImportProject(join(folder, 'brownfield.yaml'), 'p');
    const files = project.folderOf(['imported/web/values.yaml'], 'values.yaml')!;
    project.revise(
      project.entries[0],
      project.entries[0],
      files,
      { written: [], removed: [], edited: [], ...change },
      [],
    );
  };
  const imported = () => {
    const folder = scratch({ 'brownfield.yaml': 'name: p\naddons: []\n' });
    const files = [
      { path: 'values.yaml', content: 'a: 1\n' },
      { path: 'secret-values.yaml', content: 'b: old\n', holdsSecrets: true },
    ];
    new ImportProject(join(folder, 'brownfield.yaml'), 'p').add({ use: 'helm', name: 'web' }, files, []);
    return folder;
  };

  test('stages its new open files, and no private file or copy', () => {
    const folder = imported();
    const written = [
      { path: 'chart/open.yaml', content: 'c' },
      { path: 'chart/closed.yaml', content: 'd', holdsSecrets: true },
    ];
    revise(folder, { written, edited: ['secret-values.yaml'] });
    const git = (...args: string[]) => execFileSync('git', args, { cwd: join(folder, 'imported/web') }).toString();
    git('init', '-q');
    expect(git('ls-files', '--others', '--exclude-standard')).toBe('.gitignore\nchart/open.yaml\nvalues.yaml\n');
  });

  test('never puts plain text in place of an encrypted file', () => {
    const folder = imported();
    writeFiles(folder, { 'imported/web/secret-values.yaml': 'b: ENC[AES256_GCM,data:abc]\n' });
    const before = readFiles(folder);
    const written = [{ path: 'secret-values.yaml', content: 'b: new\n', holdsSecrets: true }];
    expect(() => revise(folder, { written })).toThrow('sops has encrypted it');
    expect(readFiles(folder)).toEqual(before);
  });
});

test.each([
  ['as a whole', { a: 'old-1' }, { a: 'new "2"' }, 'new "2"', 0],
  ['within a URL', { a: 'db://me:old-1@db' }, { a: 'db://me:new-2@db' }, 'new-2', 0],
  ['to a longer one', { a: 'old-1' }, { a: 'old-12' }, 'old-12', 0],
  ['in an escaped form', { a: 'db://me:old-1@db' }, { a: 'db://me:new%202@db' }, undefined, 1],
  ['in one place of two', { a: 'old-1', b: 'old-1' }, { a: 'new-2', b: 'old-1' }, undefined, 1],
  ['behind a hash', { a: '$2y$first' }, { a: '$2y$second' }, undefined, 1],
])('a password that changed %s is read back, or else left in doubt', (_, before, after, found, doubts) => {
  const secret = (data): any => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's' },
    data: Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, btoa(value)])),
  });
  const object = { manifest: secret(before), live: secret(after), schema: {}, isHook: false, isUnread: false };
  const { replacements, unexplained } = rotationOf(['old-1'], [object]);
  expect([replacements.get('old-1'), unexplained.length]).toEqual([found, doubts]);
});

test("a release counts by its newest record, and marks alone make none of another namespace's release", () => {
  const record = (namespace: string, version: number, status: string): any => ({
    metadata: { namespace, labels: { name: 'web', version: String(version), status } },
  });
  const marked = (namespace: string): any => ({
    metadata: { annotations: { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': namespace } },
  });
  const where = (records, objects) => releasesAmong(records, objects).map(({ namespace }) => namespace);
  expect(where([record('a', 10, 'uninstalled'), record('a', 9, 'deployed')], [])).toEqual([]);
  expect(where([record('a', 1, 'uninstalled'), record('a', 2, 'deployed')], [])).toEqual(['a']);
  expect(where([record('a', 1, 'deployed')], [marked('a'), marked('b')])).toEqual(['a']);
  expect(where([record('a', 1, 'deployed')], [marked('b')])).toEqual(['a', 'b']);
});
