// Runs kubernetes-schemas.ts with the same programs as the end-to-end tests.
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { toolEnvironment } from './tools.mjs';

const script = resolve('scripts/kubernetes-schemas.ts');
process.exit(spawnSync('npx', ['jiti', script], { env: toolEnvironment(), stdio: 'inherit' }).status ?? 1);
