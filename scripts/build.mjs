import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { createRequire } from 'node:module';
import { bundle } from './bundle.mjs';

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
// "npm run typecheck" checks the types.
const { status } = spawnSync(process.execPath, [tsc, '--noCheck'], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);
chmodSync('build/lib/cli/bin.js', 0o755);

await bundle();
