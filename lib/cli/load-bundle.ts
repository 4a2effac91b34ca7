// Loads the bundle of all commands, which the build puts beside this file. See scripts/bundle.mjs.

import { readFileSync } from 'node:fs';
import { Module } from 'node:module';
import { Script } from 'node:vm';

type WrappedModule = (exports: unknown, require: NodeJS.Require, module: NodeJS.Module) => void;

const filename = require.resolve('./bundle.js');

if (process.env.BROWNFIELD_DEBUG) {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- Only Node's own loader applies the source map.
  module.exports = require(filename) as unknown;
} else {
  // Compiling is a third of a short run. V8 ignores a code cache that another version of it has made.
  const cachedData = readFileSync(`${filename}.cache`);
  const script = new Script(Module.wrap(readFileSync(filename, 'latin1')), { filename, cachedData });
  (script.runInThisContext() as WrappedModule)(module.exports, require, module);
}
