import { join } from 'node:path';
import { blankedSecrets, emptiesOnPurpose } from '../../lib/secrets/inputs/blanked';
import { asPrivateYaml, isPrivateFile, requirePrivateFiles } from '../../lib/secrets/inputs/private-files';
import { readDocuments } from '../../lib/secrets/inputs/sops';
import { configMap, deployment } from '../support/objects';
import { scratch, writeFiles } from '../support/scratch';

const IGNORE_FILE = '# These hold passwords.\r\n/secret-values.yaml\r\n/chart/templates/a\\ b.yaml\r\n*.draft\r\n';
const BLANKS = [
  '',
  '\n',
  ' \t\r\n',
  '\uFEFF',
  '# later\n',
  '---\n',
  'null\n',
  '~',
  '{}\n',
  Buffer.from('\uFEFF\r\n', 'utf16le'),
];
const read = (name: string, content: unknown, others = {}) =>
  readDocuments(join(scratch({ [name]: content, ...others }), name));

test.each([...BLANKS, 'db:\n  password:\n', 'password: ""\n'])(
  '%j is an error in a private file only',
  async (text) => {
    for (const name of ['secret-values.yaml', 'secret-defaults.yaml', 'secret-manifests/a.yaml'])
      await expect(read(name, text)).rejects.toThrow(/private file .* is blank/);
    await expect(read('values.yaml', text)).resolves.toEqual(expect.any(Array));
  },
);

test.each(BLANKS)('%j is an error in a private template', (text) => {
  const folder = scratch({ '.gitignore': IGNORE_FILE, 'chart/templates/a b.yaml': text });
  expect(() => requirePrivateFiles(undefined, [join(folder, 'chart')])).toThrow('a b.yaml is blank');
});

test('the empty map beside a private template is no error, and any other blank is', async () => {
  expect(await read('secret-values.yaml', '{}\n', { '.gitignore': IGNORE_FILE })).toMatchObject([{ value: {} }]);
  await expect(read('secret-values.yaml', '\n', { '.gitignore': IGNORE_FILE })).rejects.toThrow('is blank');
});

test('a private file that is cut off at any character is an error', async () => {
  const whole = asPrivateYaml('a: Pelican-1\nb: Pelican-2\n');
  for (let length = 0; length < whole.length - 1; length++)
    await expect(read('secret-values.yaml', whole.slice(0, length))).rejects.toThrow();
  expect(await read('secret-values.yaml', `${whole}c: added\n`)).toMatchObject([{ value: { c: 'added' } }]);
});

test("only import's .gitignore makes files private, and the config's list comes before it", () => {
  const [ours, theirs] = [IGNORE_FILE, '/chart/templates/a\\ b.yaml\n'].map((rules) =>
    scratch({ '.gitignore': rules }),
  );
  expect([ours, theirs].map((folder) => isPrivateFile(join(folder, 'chart/templates/a b.yaml')))).toEqual([
    true,
    false,
  ]);
  expect(() => requirePrivateFiles(undefined, [join(ours, 'chart')])).toThrow('a b.yaml does not exist');
  expect(() => requirePrivateFiles(undefined, [join(theirs, 'chart')])).not.toThrow();
  expect(() => requirePrivateFiles([], [join(ours, 'chart')])).not.toThrow();
  // The chart has been replaced by another.
  expect(() => requirePrivateFiles([join(ours, 'chart/a.yaml')], [join(ours, 'next')])).not.toThrow();
});

const withVariable = (variable: object) => deployment('a', { env: [{ name: 'DB_PASSWORD', ...variable }] });
const withFile = (file: string) => configMap('a', { file });

test.each([
  [true, withVariable({ value: '' }), withVariable({ value: 'Pelican-3' })],
  [true, withVariable({}), withVariable({ value: 'Pelican-3' })],
  [true, withFile('user = a\npassword = \n'), withFile('user = a\npassword = Pelican-3\n')],
  [true, withFile('redis://a:@cache'), withFile('redis://a:Pelican-3@cache')],
  [false, withVariable({ value: 'new' }), withVariable({ value: 'Pelican-3' })],
  [false, withVariable({ valueFrom: { secretKeyRef: { name: 'a', key: 'b' } } }), withVariable({ value: 'Pelican-3' })],
  [false, withFile(''), withFile('colour')],
])('a live password is blanked: %s, by %j', (isBlanked, declared, live) => {
  expect(blankedSecrets(declared, live)).toHaveLength(Number(isBlanked));
});

test.each([
  [true, { auth: { password: '' } }],
  [true, { colour: '' }],
  [false, { storageClass: '', auth: { user: 'admin' } }],
  [false, { existingSecret: '' }],
  [false, { password: 'set' }],
])('%s: %j empties a password on purpose', (expected, values) => {
  expect(emptiesOnPurpose(values, [['data', 'colour']])).toBe(expected);
});

test('a new private manifest must be named, and its backup need not', () => {
  const files = { 'a.yaml': configMap('a'), 'a.yaml~': configMap('a'), 'b.yaml': configMap('b') };
  const folder = join(scratch(), 'secret-manifests');
  writeFiles(folder, files);
  const requiring = (names: string[]) => () =>
    requirePrivateFiles(
      names.map((name) => join(folder, name)),
      [folder],
    );
  expect(requiring(['a.yaml'])).toThrow(/does not name the private file .*b\.yaml/);
  expect(requiring(['a.yaml', 'b.yaml'])).not.toThrow();
});
