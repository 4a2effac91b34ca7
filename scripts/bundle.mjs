// Bundles the command line, because finding and compiling hundreds of files takes longer than most plans.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire, Module } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const OUTDIR = 'build/lib/cli';
// A user's code must share these with ours, or few runs need them.
const NOT_BUNDLED = [
  '@cdktn/hcl2json',
  '#token-rules',
  'bcryptjs',
  'brownfield',
  'constructs',
  'cdk8s',
  'cdk8s-plus-28',
  'cdktf',
  'cdktn',
  'jiti',
  'undici',
  'yaml',
];

const withoutZodLocales = {
  name: 'without-zod-locales',
  setup: (bundler) => bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {}' })),
};

// V8 parses JSON quicker than the same data as code.
const jsonAsText = {
  name: 'json-as-text',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.json$/ }, ({ path }) => ({
      contents: `module.exports = JSON.parse(${JSON.stringify(readFileSync(path, 'utf8'))})`,
    })),
};

const COMMANDS = readdirSync('lib/commands').filter((name) => existsSync(`lib/commands/${name}/cli.ts`));

// The parser and the commands are two bundles, so that "--help" need not load the second.
const commandsApart = {
  name: 'commands-apart',
  setup(bundler) {
    const namespace = 'commands';
    bundler.onResolve({ filter: /^all-commands$/ }, ({ path }) => ({ path, namespace }));
    bundler.onResolve({ filter: /^\.\/cli\.js$/ }, ({ resolveDir }) => ({ path: basename(resolveDir), namespace }));
    // A command's code is evaluated only when it runs.
    const loaders = COMMANDS.map((name) => `'${name}': () => require('./${name}/cli.ts')`);
    bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `module.exports = ${path === 'all-commands' ? `{ ${loaders} }` : `require('./load-bundle.js')['${path}']()`}`,
      resolveDir: 'lib/commands',
    }));
  },
};

export async function bundle() {
  const { metafile } = await build({
    entryPoints: { start: 'lib/cli/start.ts', bundle: 'all-commands' },
    outdir: OUTDIR,
    bundle: true,
    external: [...NOT_BUNDLED, './load-bundle.js'],
    plugins: [commandsApart, withoutZodLocales, jsonAsText],
    platform: 'node',
    target: 'node20',
    // As tsc does: require() is quicker than import().
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    sourcemap: true,
    sourcesContent: false,
    metafile: true,
    logLevel: 'warning',
  });
  await writeCodeCache(join(OUTDIR, 'bundle.js'));
  writeLicences([...Object.keys(metafile.inputs), ...(await bundleTokenRules())]);
}

/** Turns secretlint's rules into CommonJS, and returns the files that went in. */
async function bundleTokenRules() {
  // Only the rule for .p12 files, which is not run, imports anything late.
  const withoutLateImports = {
    name: 'without-late-imports',
    setup: (bundler) =>
      bundler.onResolve({ filter: /./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined)),
  };
  const { metafile } = await build({
    entryPoints: ['lib/secrets/text/token-rules.ts'],
    outdir: 'build/lib/secrets/text',
    bundle: true,
    plugins: [withoutLateImports],
    platform: 'node',
    target: 'node20',
    minify: true,
    sourcemap: true,
    sourcesContent: false,
    metafile: true,
    logLevel: 'warning',
  });
  return Object.keys(metafile.inputs);
}

/** V8 compiles a function when it is first called, so the cache is taken after a typical run. */
async function writeCodeCache(file) {
  const source = readFileSync(file, 'utf8');
  // It is read as Latin-1, which is quickest.
  if (/\P{ASCII}/u.test(source)) throw new Error(`${file} must be ASCII. Escape what is not, in a regular expression.`);
  const script = new Script(Module.wrap(source), { filename: file });
  const loaded = { exports: {} };
  script.runInThisContext()(loaded.exports, createRequire(resolve(file)), loaded);

  const output = mkdtempSync(join(tmpdir(), 'brownfield-build-'));
  const flags = {
    file: 'apps/k3s/brownfield.yaml',
    cluster: 'apps/k3s/snapshot.json',
    output,
    format: 'text',
    target: 'yaml',
  };
  const silent = { out() {}, err() {}, hasColour: () => false };
  for (const command of ['plan', 'synth']) await loaded.exports[command]().run(flags, silent, []);
  rmSync(output, { recursive: true });
  writeFileSync(`${file}.cache`, script.createCachedData());
}

function writeLicences(inputs) {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const licences = [...new Set(folders)].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(join(folder, file), 'utf8')}`;
  });
  writeFileSync(join(OUTDIR, 'bundled-licences.txt'), licences.join('\n\n'));
}
