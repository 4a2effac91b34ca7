import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './support/scratch';

const page = readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8');

/** Runs a script beside the linter's rules, which jest cannot load. */
function withRules(script: string) {
  const source = `import rules, { LAYERS } from './scripts/import-rules.mjs'; import { Linter } from 'eslint'; ${script}`;
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', source], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

test('each file and folder that the page names exists', () => {
  const named = [...page.matchAll(/`([a-z][\w/-]*\/[\w.-]*)`/g)].map(([, path]) => path);
  const missing = named.filter((path) => !['lib', '.'].some((root) => existsSync(join(ROOT, root, path))));
  expect(named.length).toBeGreaterThan(40);
  expect(missing).toEqual(['brownfield/testing', 'commands/NAME/']);
});

test("its layers are lib's folders, in the linter's order", () => {
  const listed = [...page.matchAll(/^\| `(\w+)\/` +\|/gm)].map(([, name]) => name).filter((name) => name !== 'lib');
  const folders = readdirSync(join(ROOT, 'lib')).filter((name) => !name.endsWith('.ts'));
  const firsts: string[] = withRules('console.log(JSON.stringify(LAYERS.map(([first]) => /\\w+/.exec(first)[0])))');
  expect(listed.toSorted()).toEqual(folders.toSorted());
  expect(listed).toEqual([...new Set(firsts)].filter((name) => folders.includes(name)));
});

test('the linter refuses an import of a later layer, and one that closes a cycle', () => {
  const cases = [
    ['lib/model/new.ts', "import '../plan/planner';"],
    ['lib/model/new.ts', "export const later = () => import('../plan/planner.js');"],
    ['lib/model/step.ts', "export * from './plan';"],
    ['lib/plan/new.ts', "import '../model/plan';"],
  ];
  const found = withRules(`
    const config = { files: ['**/*.ts'], plugins: { rules }, rules: { 'rules/layers': 2, 'rules/no-cycle': 2 } };
    const faults = ([file, text]) => new Linter().verify(text, config, process.cwd() + '/' + file);
    console.log(JSON.stringify(${JSON.stringify(cases)}.map((one) => faults(one).map(({ ruleId }) => ruleId))));`);
  expect(found).toEqual([['rules/layers'], ['rules/layers'], ['rules/no-cycle'], []]);
});
