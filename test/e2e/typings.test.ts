import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import { ROOT } from '../support/scratch';

/** Each package that an entry point's typings import, with a chain of files that leads to it. */
function packagesBehind(entry: string) {
  const chains = new Map([[join(ROOT, `build/lib/${entry}.d.ts`), entry]]);
  const packages: Record<string, string> = {};
  for (const [file, chain] of chains) {
    const { importedFiles, typeReferenceDirectives } = ts.preProcessFile(readFileSync(file, 'utf8'));
    for (const { fileName } of [...importedFiles, ...typeReferenceDirectives]) {
      const base = join(dirname(file), fileName.replace(/\.js$/, ''));
      const next = existsSync(`${base}.d.ts`) ? `${base}.d.ts` : join(base, 'index.d.ts');
      if (!fileName.startsWith('.')) packages[fileName.split('/')[0]] ??= chain;
      else if (!chains.has(next)) chains.set(next, `${chain} > ${relative(ROOT, next)}`);
    }
  }
  return packages;
}

const ENTRY_POINTS: [string, string[]][] = [
  ['index', []],
  ['testing/index', []],
  ['cdktf', ['cdktf']],
  ['cdktn', ['cdktn']],
  ['addon', ['zod', 'node']],
];

// To mend a leak, mark the export that starts the chain as @internal.
test.each(ENTRY_POINTS)("the typings of %s import only the CDK's, and %j", (entry, allowed) => {
  const { constructs, ...others } = packagesBehind(entry);
  expect(constructs).toBeDefined();
  expect(Object.entries(others).filter(([name]) => !['cdk8s', ...allowed].includes(name))).toEqual([]);
});

test("without brownfield/addon, the typings compile with no @types package, and show an option's docs", () => {
  const files = ['index', 'testing/index', 'cdktf', 'cdktn'].map((entry) => join(ROOT, `build/lib/${entry}.d.ts`));
  const program = ts.createProgram(files, {
    strict: true,
    types: [],
    lib: ['lib.es2022.d.ts'],
    module: ts.ModuleKind.Node16,
  });
  const faults = program
    .getSourceFiles()
    .filter(({ fileName }) => !fileName.includes('node_modules'))
    .flatMap((file) => program.getSemanticDiagnostics(file));
  expect(faults.map(({ file, messageText }) => [file.fileName, messageText])).toEqual([]);

  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(files[0])));
  const props = checker.getDeclaredTypeOfSymbol(exported.find(({ name }) => name === 'TraefikProps'));
  const replicas = props.getProperty('replicas');
  expect(ts.displayPartsToString(replicas.getDocumentationComment(checker))).toBe('Pods to run.');
  expect(replicas.getJsDocTags()).toMatchObject([{ name: 'default', text: [{ text: '2' }] }]);
});

test('each generated props type is what its schema takes', () => {
  const path = join(ROOT, 'build/agreement.ts');
  const generated = readFileSync(join(ROOT, 'lib/addons/constructs.generated.ts'), 'utf8');
  const classes = [...generated.matchAll(/^export class (\w+)/gm)];
  const modules = [...generated.matchAll(/^import \{ (\w+) as \w+ \} from '\.\/(.+)';/gm)];
  const source = `
    import type * as b from './lib/index';
    import type { z } from './lib/addon';
    import type { CommonProps } from './lib/constructs/props.generated';
    ${modules.map(([, name, folder]) => `import type { ${name} as Defined${name} } from './lib/addons/${folder}';`).join('\n')}
    type Deep<T> = T extends unknown[] ? Deep<T[number]>[] : T extends object ? (string extends keyof T ? T : { [K in keyof T]-?: Deep<T[K]> }) : T;
    type Same<A, B> = [A, B, Deep<A>, Deep<B>] extends [B, A, Deep<B>, Deep<A>] ? true : false;
    ${classes.map(([, name]) => `export const ${name}: Same<Omit<b.${name}Props, keyof CommonProps>, z.input<typeof Defined${name}.definition.options>> = true;`).join('\n')}`;
  const options = { strict: true, module: ts.ModuleKind.Node16 };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === path ? source : ts.sys.readFile(name));
  const program = ts.createProgram([path], options, host);
  expect(classes.length).toBeGreaterThan(11);
  const faults = program.getSemanticDiagnostics(program.getSourceFile(path));
  expect(faults.map(({ start, messageText }) => [source.slice(start, start + 20), messageText])).toEqual([]);
});
