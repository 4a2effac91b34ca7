// Runs the end-to-end suites. Arguments go to jest: npm run test:e2e -- --testPathPatterns k3s
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { toolEnvironment } from './tools.mjs';

const env = {
  ...toolEnvironment(),
  // Terraform, its provider and the API server otherwise spend much of their time collecting garbage.
  GOGC: '600',
  // Each start of a provider would make keys for its private socket to Terraform.
  TF_DISABLE_PLUGIN_TLS: '1',
};

function announceSkipped(tests, cause) {
  console.error(`${cause}, so ${tests} ${env.BROWNFIELD_NO_SKIPS ? 'cannot run' : 'are SKIPPED'}.\n`);
  if (env.BROWNFIELD_NO_SKIPS) process.exit(1);
}

if (env.BROWNFIELD_SHARED) env.BROWNFIELD_SHARED = resolve(env.BROWNFIELD_SHARED);
else announceSkipped('the tests that need its cluster states and upstream files', 'BROWNFIELD_SHARED is not set');

// What these commits wrote to clusters, files and Terraform state must keep working.
const RELEASED = ['df328f2', '838130b'];
const inClone = RELEASED.filter((commit) => spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`]).status === 0);
env.BROWNFIELD_RELEASED = inClone.join();
for (const commit of RELEASED.filter((one) => !inClone.includes(one)))
  announceSkipped('the tests of upgrading from it', `This clone lacks ${commit} (run "git fetch --unshallow")`);

const jest = [
  'node_modules/jest/bin/jest.js',
  '--selectProjects=e2e',
  '--reporters=default',
  '--reporters=./scripts/suite-times.cjs',
  '--reporters=./scripts/skipped-tests.cjs',
  '--testSequencer=./scripts/suite-order.cjs',
  '--verbose',
  '--testTimeout=600000',
  '--maxWorkers=3',
];
process.exit(spawnSync(process.execPath, [...jest, ...process.argv.slice(2)], { env, stdio: 'inherit' }).status ?? 1);
