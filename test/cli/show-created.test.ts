import { join } from 'node:path';
import { cli } from '../support/cli';
import { configMap, secret, widgetCrd } from '../support/objects';
import { scratch } from '../support/scratch';

async function planOf(objects: object[], ...flags: string[]) {
  const folder = scratch({
    'brownfield.yaml': { name: 'test', addons: [{ use: 'manifests', with: { paths: ['x.json'] } }] },
    'x.json': { apiVersion: 'v1', kind: 'List', items: objects },
  });
  const { status, stdout } = await cli('plan', '-f', join(folder, 'brownfield.yaml'), '--assume-empty', ...flags);
  expect(status).toBe(0);
  return stdout;
}

test('text and JSON show new objects only when asked, also those that share a line', async () => {
  const objects = ['a', 'b', 'c'].map((name) => configMap(name, { theme: `dark-${name}` }));
  expect((await planOf(objects)) + (await planOf(objects, '--json'))).not.toContain('dark');
  expect(await planOf(objects, '--show-created')).toMatch(/3 ConfigMaps[^]* theme: dark-a\n[^]* ---\n[^]*dark-c\n/);
  const report = JSON.parse(await planOf(objects, '--show-created', '--json'));
  expect(report.objects.flatMap(({ object }) => object ?? [])).toMatchObject(objects);
});

test.each(['text', 'markdown', 'json'])("%s shows a Secret's keys, and no value, hash or schema", async (format) => {
  const annotations = { 'checksum/secret': 'ab12'.repeat(16) };
  const objects = [secret('db', { pin: 'q7', word: 'Canary-1' }), configMap('a', { x: 'Canary-1' }, { annotations })];
  const page = await planOf([...objects, widgetCrd()], '--show-created', '--format', format);
  expect(page).toMatch(/pin"?: "\(masked\)"/);
  expect(page).toMatch(/openAPIV3Schema"?: "\(left out\)"/);
  expect(page).not.toMatch(/q7|cTc=|Canary|Q2FuYXJ5|ab12|brownfield\/digest/);
});

test("in Markdown, an object's text stays inside its fence and its summary", async () => {
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: '<b>@all' } };
  const page = await planOf([role, configMap('a', { text: 'a\n````\n</details>\n' })], '--format', 'markdown');
  expect(page).toContain('<summary>ClusterRole &#60;b&#62;@\u200Ball</summary>');
  expect(page).toMatch(/default\/a<\/summary>\n\n`{5}yaml\n[^]* <\/details>\n[^]*`{5}\n\n<\/details>/);
});

test('Markdown leaves out what a comment could not hold, unless it is asked for', async () => {
  const objects = [configMap('a', { text: 'a line of text\n'.repeat(5000) })];
  const page = await planOf(objects, '--format', 'markdown');
  expect(page).toContain('too long to show here');
  expect(page).not.toContain('a line');
  expect(await planOf(objects, '--format', 'markdown', '--show-created')).toContain('a line');
});

test('Markdown says so when it leaves out new objects for their number', async () => {
  const page = await planOf(
    Array.from({ length: 401 }, (_, index) => configMap(`c${index}`)),
    '--format',
    'markdown',
  );
  expect(page).not.toContain('<details>');
  expect(page).toContain('The new objects are too many to show here. See `--show-created`.');
  expect(await planOf([configMap('a')], '--format', 'markdown')).not.toContain('to show here');
});
