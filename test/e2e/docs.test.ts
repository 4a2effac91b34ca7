import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { blocksIn } from '../support/manual';
import { ROOT, scratch } from '../support/scratch';
import { exec, succeed } from './support/exec';

test("the manual's TypeScript compiles against the built package, and runs", async () => {
  const examples = Object.fromEntries(blocksIn('ts').map(([, code], index) => [`example-${index}.ts`, code]));
  const cwd = scratch(examples);
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/brownfield'));
  for (const name of ['@cdktf', '@types', 'cdk8s', 'cdk8s-plus-28', 'cdktf'])
    symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name));

  const flags = ['--strict', '--skipLibCheck', '--module', 'node16', '--types', 'node'];
  await succeed(exec(join(ROOT, 'node_modules/.bin/tsc'), [...flags, ...Object.keys(examples)], { cwd }));
  expect(Object.keys(examples).length).toBeGreaterThan(2);
  for (const name of Object.keys(examples)) await succeed(exec('node', [name.replace('.ts', '.js')], { cwd }));
});
