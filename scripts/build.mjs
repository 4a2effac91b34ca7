import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { bundle } from './bundle.mjs';

// tsc leaves the output of a file that has moved, and an old x.js would hide a new x/index.js.
for (const file of existsSync('build') ? readdirSync('build', { recursive: true }) : []) {
  const source = file.replace(/\.(js|d\.ts)$/, '.ts');
  if (source !== file && !existsSync(source)) rmSync(join('build', file));
}

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
// "npm run typecheck" checks the types.
const { status } = spawnSync(process.execPath, [tsc, '--noCheck'], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);
chmodSync('build/lib/cli/bin.js', 0o755);

await bundle();
