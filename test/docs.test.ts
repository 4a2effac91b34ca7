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

const outputOn = (page: string) => blocksIn('text').find(([one]) => one === page)![1];
const planOf = async (app: string, config: string) =>
  (await cli('plan', '-f', `apps/${app}/${config}`, '--cluster', `apps/${app}/snapshot.json`)).stdout;

test("the plans that the manual quotes are the real ones, and so is the README's config", async () => {
  const k3s = await planOf('k3s', 'brownfield.yaml');
  expect(k3s).toBe(outputOn('docs/stories/k3s.md'));
  expect(k3s).toContain(outputOn('README.md'));
  expect(k3s).toContain(outputOn('docs/reference/problems.md'));
  expect(await planOf('eks-wordpress', 'without-storage.yaml')).toContain(outputOn('docs/stories/eks-wordpress.md'));
  expect(blocksIn('yaml')).toContainEqual(['README.md', readFileSync(join(ROOT, 'apps/k3s/brownfield.yaml'), 'utf8')]);
});

test('each test that docs/safety.md names exists', () => {
  const tests = Object.keys(readFiles(join(ROOT, 'test'))).filter((path) => path.endsWith('.test.ts'));
  const cells = [...new Map(PAGES).get('docs/safety.md')!.matchAll(/\| (`[^|]+)\|$/gm)].map(([, cell]) => cell);
  const named = cells.flatMap((cell) => cell.match(/[^`, ]+/g) ?? []);
  const exists = (name: string) =>
    tests.some((path) => (name.endsWith('*') ? path.startsWith(name.slice(0, -1)) : path === `${name}.test.ts`));
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((name) => !exists(name))).toEqual([]);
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
