import { join } from 'node:path';
import { PAGES } from './support/manual';
import { problemCodesIn } from './support/problem-codes';
import { readFiles, ROOT } from './support/scratch';

const page = new Map(PAGES).get('docs/problems.md')!;
const rows = [...page.matchAll(/^\| `([^`]+)` +\|(.*)\|$/gm)].map(([, code, rest]) => ({
  code,
  cells: rest.split('|').map((cell) => cell.trim()),
}));

test('docs/problems.md lists each code that lib/ can emit, once, and no other', () => {
  const sources = Object.entries(readFiles(join(ROOT, 'lib'))).filter(([path]) => path.endsWith('.ts'));
  const { codes, unreadable } = problemCodesIn(Object.fromEntries(sources));
  // These only forward their arguments to error() and warning().
  expect(unreadable).toEqual(['plan/checks/addon-checks.ts: ...details', 'render/addons/rendering.ts: ...details']);
  expect(codes.length).toBeGreaterThan(100);
  expect(rows.map(({ code }) => code).sort()).toEqual(codes);
});

test('each code has a level, a meaning and something to do', () => {
  const isComplete = ([level, meaning, remedy]: string[]) =>
    /^(error|warning|either)$/.test(level) && meaning && remedy;
  expect(rows.filter(({ cells }) => !isComplete(cells))).toEqual([]);
});

describe('finding codes', () => {
  const declarations = `
    export function error(code: string, message: string) {}
    export function warning(code: string, message: string) {}
    export function block(subject: string, code: string) { return error(code, subject); }
    interface Context { warn(code: string): void; block(code: string): void }`;
  const find = (source: string) => problemCodesIn({ 'declarations.ts': declarations, 'use.ts': source });

  test.each([
    `error('a', 'message'); warning('b', 'message');`,
    `block('subject', 'a'); context.block('b', 'message');`,
    `context.warn(x ? 'a' : 'b');`,
    `(x ? error : warning)('a'); context[x ? 'warn' : 'block']('b');`,
    `const report = x ? 'warn' : 'block'; context[report]('a'); context.warn('b');`,
    `import { error as fail } from '.'; const report = x ? warning : error; fail('a'); report('b');`,
    `const code = 'a'; error(code); const rule = { code: 'b' }; error(rule.code);`,
  ])('%s', (source) => {
    expect(find(source)).toEqual({ codes: ['a', 'b'], unreadable: [] });
  });

  test("a code that is built from a function's argument", () => {
    expect(find('const lacks = (x: string) => warning(`no-${x}`); lacks("a");').codes).toEqual(['no-a']);
  });

  test.each(['error(CODE)', 'error(codeOf(x))', 'error(`no-${x}`)'])('%s is reported, and not missed', (source) => {
    expect(find(source).unreadable).toHaveLength(1);
  });
});
