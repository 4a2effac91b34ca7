import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import { load } from 'js-yaml';
import { BUILT_IN_NAMES } from '../lib/addons/catalogue';
import { createProgram } from '../lib/cli/program';
import { configJsonSchema } from '../lib/config/json-schema';
import { loadProjectOrFleet } from '../lib/config/load';
import { cli } from './support/cli';
import { blocksIn, PAGES } from './support/manual';
import { readFiles, ROOT, scratch } from './support/scratch';

const schema = JSON.parse(readFileSync(join(ROOT, 'schema/brownfield.json'), 'utf8'));
const isValid = new Ajv({ strict: false, unicodeRegExp: false }).compile(schema);
const commandsIn = (language: string) =>
  blocksIn(language).flatMap(([, code]) =>
    [...code.replaceAll('\\\n', '').matchAll(/^(?:\$ )?(?:\w+=\S+ )*(?:npx )?brownfield ([^#|\n]+)/gm)].map(
      ([, args]) => args.trim(),
    ),
  );

test('the published schema is up to date (npm run schema), and catches a mistyped option', async () => {
  expect(schema).toEqual(JSON.parse(JSON.stringify(await configJsonSchema())));
  expect(isValid({ name: 'p', addons: [{ use: 'traefik', with: { replica: 1 } }] })).toBe(false);
});

const apps = Object.entries(readFiles(join(ROOT, 'apps'))).filter(([path]) => path.endsWith('brownfield.yaml'));
test.each(apps)('apps/%s loads, and fits the schema', async (path, text) => {
  await loadProjectOrFleet(join(ROOT, 'apps', path));
  expect(isValid(load(text)) || isValid.errors).toBe(true);
});

test.each(blocksIn('yaml').filter(([, code]) => code.startsWith('name:')))(
  'a config in %s loads, and fits the schema',
  async (_, code) => {
    await loadProjectOrFleet(join(scratch({ 'brownfield.yaml': code }), 'brownfield.yaml'));
    expect(isValid(load(code.replace(/\{ \$terraform: (.+?) \}/g, 'text'))) || isValid.errors).toBe(true);
  },
);

test.each(commandsIn('sh'))('brownfield %s runs', async (args) => {
  const { status, stderr } = await cli(...args.split(/ +/), ...(args.startsWith('synth') ? ['-o', scratch()] : []));
  expect({ failed: status === 1 && stderr }).toEqual({ failed: false });
});

// These need a cluster or a download, and the end-to-end suites run their like.
test.each(commandsIn('console'))('brownfield %s has only flags that exist', (args) => {
  const [name, ...rest] = args.split(/ +/);
  const command = createProgram({} as any, () => undefined).commands.find((one) => one.name() === name);
  expect(command?.parseOptions(rest).unknown).toEqual([]);
});

test("the README's plan is the real one", async () => {
  const [[, shown]] = blocksIn('text');
  expect((await cli('plan', '-f', 'apps/k3s/brownfield.yaml', '--cluster', 'apps/k3s/snapshot.json')).stdout).toBe(
    shown,
  );
});

test('every link leads somewhere, and the README leads to every page', () => {
  const targets = PAGES.flatMap(([page, text]) =>
    [...text.matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
      page,
      path: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  const hasHeading = (path: string, anchor: string) =>
    [...readFileSync(join(ROOT, path), 'utf8').matchAll(/^#+ (.*)/gm)].some(
      ([, title]) => title.toLowerCase().replaceAll(' ', '-') === anchor,
    );
  expect(
    targets.filter(({ path, anchor }) => !existsSync(join(ROOT, path)) || (anchor && !hasHeading(path, anchor))),
  ).toEqual([]);
  const linked = targets.filter(({ page }) => page === 'README.md').map(({ path }) => path);
  expect(linked).toEqual(
    expect.arrayContaining([
      ...PAGES.slice(1).map(([page]) => page),
      ...BUILT_IN_NAMES.map((name) => `docs/addons/${name}.md`),
    ]),
  );
});
