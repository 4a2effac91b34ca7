import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Ajv from 'ajv';
import { load } from 'js-yaml';
import ts from 'typescript';
import { BUILT_IN_NAMES } from '../lib/addons/catalogue';
import { createProgram } from '../lib/cli/program';
import { configJsonSchema } from '../lib/config/json-schema';
import { loadFleet } from '../lib/config/load';
import { cli } from './support/cli';
import { blocksIn, PAGES } from './support/manual';
import { readFiles, ROOT, scratch } from './support/scratch';

const schema = JSON.parse(readFileSync(join(ROOT, 'schema/brownfield.json'), 'utf8'));
const isValid = new Ajv({ strict: false, unicodeRegExp: false }).compile(schema);
const commandsIn = (language: string) =>
  blocksIn(language).flatMap(([, code]) =>
    [...code.replaceAll('\\\n', '').matchAll(/^(?:\$ )?(?:\w+=\S+ )*(?:npx )?brownfield ([^#|\n]+)(.*)/gm)].map(
      ([, args, comment]) => [args.trim(), comment],
    ),
  );

test('the published schema is up to date (npm run schema), and catches a mistyped option', async () => {
  expect(schema).toEqual(JSON.parse(JSON.stringify(await configJsonSchema())));
  expect(isValid({ name: 'p', addons: [{ use: 'traefik', with: { replica: 1 } }] })).toBe(false);
});

const apps = Object.entries(readFiles(join(ROOT, 'apps'))).filter(([path]) => path.endsWith('brownfield.yaml'));
test.each(apps)('apps/%s loads, and fits the schema', async (path, text) => {
  await loadFleet(join(ROOT, 'apps', path));
  expect(isValid(load(text)) || isValid.errors).toBe(true);
});

test.each(blocksIn('yaml').filter(([, code]) => code.startsWith('name:')))(
  'a config in %s loads, and fits the schema',
  async (_, code) => {
    await loadFleet(join(scratch({ 'brownfield.yaml': code }), 'brownfield.yaml'));
    expect(isValid(load(code.replace(/\{ \$terraform: (.+?) \}/g, 'text'))) || isValid.errors).toBe(true);
  },
);

test.each(commandsIn('sh'))('brownfield %s succeeds, unless it says that it is blocked', async (args, comment) => {
  const { status, stderr } = await cli(...args.split(/ +/), ...(args.startsWith('synth') ? ['-o', scratch()] : []));
  expect({ status, stderr }).toEqual({ status: comment.includes('blocked') ? 2 : 0, stderr });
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
  expect(k3s).toBe(outputOn('apps/k3s/README.md'));
  expect(k3s).toContain(outputOn('README.md'));
  expect(k3s).toContain(outputOn('docs/reference/problems.md'));
  expect(await planOf('eks-wordpress', 'without-storage.yaml')).toContain(outputOn('apps/eks-wordpress/README.md'));
  expect(blocksIn('yaml')).toContainEqual(['README.md', readFileSync(join(ROOT, 'apps/k3s/brownfield.yaml'), 'utf8')]);
});

/** The titles of a file's tests and suites, except those that are skipped. */
function titlesIn(name: string) {
  const path = join(ROOT, 'test', name.includes('/support/') ? `${name}.ts` : `${name}.test.ts`);
  const titles: string[] = [];
  const visit = (node: ts.Node) => {
    if (ts.isCallExpression(node) && /^(test|describe\w*)\b/.test(node.expression.getText())) {
      if (/^\w+\.(skip|todo|failing)\b/.test(node.expression.getText())) return;
      const [title] = node.arguments;
      if (ts.isStringLiteralLike(title) || ts.isTemplateExpression(title)) titles.push(title.getText());
    }
    node.forEachChild(visit);
  };
  visit(ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true));
  return titles;
}

const promises = [...new Map(PAGES).get('docs/safety.md')!.matchAll(/^\| (.+?) +\| (.*?) *\|$/gm)].slice(2);

test('docs/safety.md has its promises', () => expect(promises.length).toBeGreaterThan(20));

test.each(promises.map(([, promise, tests]) => [promise, tests]))('a test backs the promise: %s', (_, tests) => {
  for (const named of tests.split('; ')) {
    const [, file, words] = /^`(.+)`: "(.+)"$/.exec(named)!;
    expect(titlesIn(file)).toContainEqual(expect.stringContaining(words));
  }
});

const hasHeading = (path: string, anchor: string) =>
  [...readFileSync(join(ROOT, path), 'utf8').matchAll(/^#+ (.*)/gm)].some(
    ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-') === anchor,
  );
const isBroken = ({ path, anchor }: { path: string; anchor?: string }) =>
  !existsSync(join(ROOT, path)) || (anchor && !hasHeading(path, anchor));

test('every link leads somewhere, and the README leads to every page', () => {
  const pages = [...PAGES, ['CHANGELOG.md', readFileSync(join(ROOT, 'CHANGELOG.md'), 'utf8')]];
  const targets = pages.flatMap(([page, text]) =>
    [...text.matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].map(([, path, anchor]) => ({
      page,
      path: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(targets.filter(isBroken)).toEqual([]);
  const linked = targets.filter(({ page }) => page === 'README.md').map(({ path }) => path);
  expect(linked).toEqual(
    expect.arrayContaining([
      ...PAGES.slice(1).map(([page]) => page),
      ...BUILT_IN_NAMES.map((name) => (name === 'helm' ? 'docs/helm.md' : `docs/addons/${name}.md`)),
    ]),
  );
});

test('every page that a message or a comment names exists', () => {
  const mentions = ['lib', 'scripts', 'apps', 'bench'].flatMap((folder) =>
    Object.entries(readFiles(join(ROOT, folder))).flatMap(([file, text]) =>
      [...text.matchAll(/(?<![\w/])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, path, anchor]) => ({
        file,
        path,
        anchor,
      })),
    ),
  );
  expect(mentions.length).toBeGreaterThan(2);
  expect(mentions.filter(isBroken)).toEqual([]);
});
