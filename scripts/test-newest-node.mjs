// Runs the unit tests on the newest Node. Arguments go to jest.
import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { newestNodeFolder } from './tools.mjs';

// On PATH, so that the programs that the tests start are that Node too.
const options = { env: { ...process.env, PATH: newestNodeFolder() + delimiter + process.env.PATH }, stdio: 'inherit' };
const jest = ['node_modules/jest/bin/jest.js', '--selectProjects=unit', ...process.argv.slice(2)];
spawnSync('node', ['--version'], options);
process.exit(spawnSync('node', jest, options).status ?? 1);
