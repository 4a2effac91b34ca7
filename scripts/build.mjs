import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { createRequire } from 'node:module';
import { buildSync } from 'esbuild';

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const { status } = spawnSync(process.execPath, [tsc], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);
chmodSync('build/lib/cli/bin.js', 0o755);

buildSync({
  entryPoints: ['lib/cli/commands/index.ts'],
  outfile: 'build/lib/cli/commands/index.js',
  bundle: true,
  packages: 'external',
  platform: 'node',
  target: 'node20',
  // As tsc does: require() is quicker than import().
  supported: { 'dynamic-import': false },
  logLevel: 'warning',
});
