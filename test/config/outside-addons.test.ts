import { join } from 'node:path';
import { TestCluster, testPlan } from 'brownfield/testing';
import { Whoami } from '../../apps/addon-package';
import { cli } from '../support/cli';
import { managedByHelm } from '../support/managed-by-helm';
import { deployment, ingressClass, theirTraefik } from '../support/objects';
import { scratch } from '../support/scratch';

const addonSource = (fields: string) =>
  `{ contract: 1, name: 'mine', description: '', options: { safeParse: (data) => ({ success: true, data }) }, render() {}, ${fields} }`;

async function planWith(use: string, files: object) {
  const folder = scratch({ 'brownfield.yaml': `name: p\naddons:\n  - use: "${use}"\n    name: chosen\n`, ...files });
  const { status, stdout, stderr } = await cli('plan', '-f', join(folder, 'brownfield.yaml'), '--assume-empty');
  return { status, stdout, stderr: stderr.replaceAll(`${folder}/`, '') };
}

test('the example addon uses the class that is there, and is reused if it runs', async () => {
  const ingress = [theirTraefik(), ingressClass('public', 'traefik.io/ingress-controller')];
  const declare = (platform) => new Whoami(platform, 'whoami', { host: 'a.example.com' });
  expect((await testPlan(declare, new TestCluster(ingress))).manifest('Ingress', 'whoami')?.spec).toMatchObject({
    ingressClassName: 'public',
  });
  const running = managedByHelm('echo', 'default', [deployment('echo', { image: 'traefik/whoami' })]);
  expect((await testPlan(declare, new TestCluster([...ingress, ...running]))).addon('whoami')).toMatchObject({
    action: 'reuse',
    owner: 'Helm release default/echo',
  });
});

test.each([
  ['./mine.js', { 'mine.js': `module.exports = ${addonSource('')}` }],
  ['./mine.ts', { 'mine.ts': `const addon: object = ${addonSource('')}; export default addon;` }],
  [
    '@acme/catalogue#Second',
    { 'node_modules/@acme/catalogue/index.js': `exports.First = { contract: 9 }; exports.Second = ${addonSource('')}` },
  ],
])('%s is loaded', async (use, files) => {
  expect(await planWith(use, files)).toMatchObject({ status: 0, stdout: expect.stringContaining('chosen (install)') });
});

test.each([
  ['is missing', './gone.ts', {}, 'brownfield.yaml:3: addons[0]: the addon ./gone.ts does not exist.'],
  ['is not installed', '@acme/gone', {}, 'npm install @acme/gone'],
  ['throws as it loads', './mine.js', { 'mine.js': 'throw new Error("boom")' }, './mine.js failed to load: boom'],
  [
    'throws as it renders',
    './mine.js',
    { 'mine.js': `module.exports = ${addonSource('render() { null.x }')}` },
    'Addon chosen (mine.js) failed: Cannot read',
  ],
  [
    'throws as it is ordered',
    './mine.js',
    { 'mine.js': `module.exports = ${addonSource('requires() { throw "boom" }')}` },
    'Addon chosen (mine.js) failed: boom',
  ],
  [
    'declares a non-object',
    './mine.js',
    { 'mine.js': `module.exports = ${addonSource('render(c) { c.add([{ kind: "X" }]) }')}` },
    'Addon chosen (mine.js): addon chosen: apiVersion is missing',
  ],
  [
    'has another contract',
    './mine.js',
    { 'mine.js': `module.exports = ${addonSource('contract: 2')}` },
    'The addon mine was built for version 2 of the addon contract',
  ],
  ['exports no addon', './mine.js', { 'mine.js': 'exports.x = 1' }, './mine.js exports no addon.'],
])('an addon that %s gives an error that names it', async (_, use, files, message) => {
  const { status, stderr } = await planWith(use, files);
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(stderr.trim().split('\n')).toHaveLength(2);
});
