// ESLint rules that keep lib/ in layers, and free of cycles. Imports of types count too.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import ts from 'typescript';

const LIB = resolve(import.meta.dirname, '../lib');

/** Each imports only from itself and from those before it. Every error is masked, so masking text comes first. */
export const LAYERS = [
  ['support/', 'secrets/text/'],
  ['kubernetes/'],
  [/^secrets\/(?!text\/)/],
  ['model/'],
  ['cluster/'],
  ['plan/'],
  ['sources/'],
  ['constructs/'],
  ['helm/'],
  ['addon.ts'],
  ['addons/'],
  ['render/'],
  ['apply/'],
  ['status/'],
  ['outputs/'],
  ['terraform/'],
  ['config/'],
  ['import/'],
  ['commands/'],
  ['testing/'],
  ['cli/'],
  // Each command's face on the command line, beside the library function that it calls.
  [/^commands\/[\w-]+\/(cli|format|usage)\.ts$/, 'commands/registry.ts'],
  [/^cli\/(program|main|start|bin)\.ts$/],
  ['index.ts', 'cdktf.ts', 'cdktn.ts'],
];

const nameOf = (file) => relative(LIB, file).replaceAll(sep, '/');
const isAt = (name, place) => (typeof place === 'string' ? name.startsWith(place) : place.test(name));
const layerOf = (file) => LAYERS.findLastIndex((places) => places.some((place) => isAt(nameOf(file), place)));

/** The files of lib/ that a text imports, each with its position in the text. */
function importsIn(file, text) {
  return ts.preProcessFile(text).importedFiles.flatMap(({ fileName, pos }) => {
    if (!fileName.startsWith('.')) return [];
    const base = resolve(dirname(file), fileName.replace(/\.js$/, ''));
    const target = [`${base}.ts`, join(base, 'index.ts')].find(existsSync);
    return target?.startsWith(LIB + sep) ? [{ target, pos }] : [];
  });
}

const targets = new Map();

function targetsOf(file) {
  if (!targets.has(file)) targets.set(file, importsIn(file, readFileSync(file, 'utf8')));
  return targets.get(file).map(({ target }) => target);
}

/** The shortest chain of imports from one file to another. */
function chainBetween(start, end) {
  const chains = new Map([[start, [start]]]);
  for (const [file, chain] of chains) {
    if (file === end) return chain;
    for (const next of targetsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}

/** A rule that asks of each import what is wrong with it. */
const forEachImport = (faultOf) => ({
  create: (context) => ({
    Program() {
      const { filename, sourceCode } = context;
      for (const { target, pos } of importsIn(filename, sourceCode.text)) {
        const message = faultOf(filename, target);
        if (message) context.report({ loc: sourceCode.getLocFromIndex(pos), message });
      }
    },
  }),
});

export default {
  rules: {
    layers: forEachImport((file, target) => {
      const unplaced = [file, target].find((one) => layerOf(one) < 0);
      if (unplaced) return `${nameOf(unplaced)} is in no layer. Add its folder to scripts/import-rules.mjs.`;
      if (layerOf(target) <= layerOf(file)) return undefined;
      return `${nameOf(target)} is in a later layer: see docs/architecture.md.`;
    }),
    'no-cycle': forEachImport((file, target) => {
      const chain = chainBetween(target, file);
      return chain && `This import closes a cycle: ${[file, ...chain].map(nameOf).join(' -> ')}.`;
    }),
  },
};
