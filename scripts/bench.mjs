// Runs the benchmark with the same programs as the end-to-end tests. Arguments choose rows: npm run bench -- fleet
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { toolEnvironment } from './tools.mjs';

const env = { ...toolEnvironment(), BROWNFIELD_SHARED: resolve(process.env.BROWNFIELD_SHARED ?? '../shared') };
// Node reads that file at every start, which would pad both sides and flatter the ratios of short runs.
delete env.NODE_EXTRA_CA_CERTS;
process.exit(
  spawnSync('npx', ['jiti', resolve('bench/run.ts'), ...process.argv.slice(2)], { env, stdio: 'inherit' }).status ?? 1,
);
